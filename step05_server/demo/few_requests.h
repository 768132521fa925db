// The whole server, with few enough requests to follow each one.
#ifndef STEP05_SERVER_DEMO_FEW_REQUESTS_H_
#define STEP05_SERVER_DEMO_FEW_REQUESTS_H_

#include <cstdint>
#include <cstdio>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "step02_future/completion.h"
#include "step05_server/console.h"
#include "step05_server/demo/scaffolding.h"
#include "step05_server/server.h"
#include "tools/demo/measure.h"

namespace rt::scenes {

inline Async<> print_number(Completion<int> number) {
  const std::optional<int> value = co_await number;
  print_line("The task got " + std::to_string(value.value_or(0)));
}

inline void detached_task() {
  std::pair<Completer<int>, Completion<int>> ends = completion<int>();
  const auto report = [](const Outcome<Unit>& outcome) {
    print_line(outcome ? "The task has ended" : "The task threw");
  };
  Executor executor;
  executor.spawn_detached(print_number(std::move(ends.second)), report, "printer");
  const std::jthread other([&ends] { ends.first.complete(42); });
  executor.run();
}

/// A server on a free port.
struct LocalServer {
  explicit LocalServer(ServerConfig config, TcpListener listener = must(TcpListener::bind(0)))
      : port(listener.port()), server(std::move(listener), std::move(config)) {}

  std::uint16_t port;
  Server server;
};

inline Async<TcpStream> connect_and_send(std::uint16_t port, std::string bytes) {
  TcpStream stream = co_await must(TcpStream::connect(port));
  co_await must(TcpSender(stream, std::move(bytes)));
  co_return stream;
}

/// Sends four requests, 40 ms apart, and then reads the replies.
inline Async<> four_clients(std::uint16_t port) {
  std::vector<TcpStream> streams;
  for (int i = 0; i < 4; ++i) {
    co_await sleep(40ms);
    TcpStream stream = co_await connect_and_send(port, serialize(request_number(i)));
    streams.push_back(std::move(stream));
  }
  for (TcpStream& stream : streams) co_await must(TcpReceiver(stream));
}

inline void four_requests() {
  const LocalServer local({.delay = 200ms, .log = print_line, .warn = print_line});
  SceneExecutor executor;
  executor.spawn(four_clients(local.port), "clients");
  executor.run();
}

inline Async<> dial(std::uint16_t port, std::string bytes, std::optional<TcpStream>& kept) {
  TcpStream stream = co_await connect_and_send(port, std::move(bytes));
  kept.emplace(std::move(stream));
}

inline Async<> print_reply(TcpStream stream, std::string who) {
  const std::string reply = co_await must(TcpReceiver(stream));
  print_line(who + " was told: " + reply);
}

inline void stopping() {
  LocalServer local({.delay = 300ms, .timeout = 10s, .warn = print_line});
  std::optional<TcpStream> good;
  std::optional<TcpStream> silent;
  SceneExecutor executor;
  executor.spawn(dial(local.port, serialize({1, 2, "Hello"}), good), "good");
  executor.spawn(dial(local.port, "", silent), "silent");
  executor.run();

  const demo::Stopwatch watch;
  local.server.stop();
  std::printf("stop() took %.0f ms\n", watch.wall_ms());

  executor.spawn(print_reply(std::move(good.value()), "good"), "good");
  executor.spawn(print_reply(std::move(silent.value()), "silent"), "silent");
  executor.run();
}

inline void in_turn_and_at_once() {
  const LocalServer local({.delay = 100ms, .warn = print_line});
  print_line("One task that awaits each request:");
  run_and_report({.port = local.port, .requests = 10, .at_once = 1});
  print_line("A task for each:");
  run_and_report({.port = local.port, .requests = 10, .at_once = 10});
}

inline void some_failures() {
  // "Hello, server! 9" has 16 bytes, and "Hello, server! 10" has 17.
  const LocalServer local({.delay = 100ms, .max_bytes = 16, .warn = print_line});
  run_and_report({.port = local.port, .requests = 12});
}

}  // namespace rt::scenes

#endif  // STEP05_SERVER_DEMO_FEW_REQUESTS_H_
