// The handler and its clients, good and bad, on one thread.
#ifndef STEP05_SERVER_DEMO_ONE_CONNECTION_H_
#define STEP05_SERVER_DEMO_ONE_CONNECTION_H_

#include <cstdio>
#include <string>
#include <utility>

#include "step05_server/console.h"
#include "step05_server/demo/scaffolding.h"
#include "step05_server/demo/waiting.h"
#include "step05_server/handler.h"
#include "step05_server/receiver.h"
#include "tools/demo/measure.h"

namespace rt::scenes {

/// Sends `bytes` and prints the reply, or why there is none.
inline Async<> ask(TcpStream stream, std::string who, std::string bytes) {
  const demo::Stopwatch watch;
  const IoResult<Unit> sent = co_await TcpSender(stream, std::move(bytes));
  if (!sent) {
    std::printf("%s could not send (%s)\n", who.c_str(), sent.error().cause.c_str());
    co_return;
  }
  const std::string reply = co_await must(TcpReceiver(stream));
  std::printf("%s, after %.0f ms: %s\n", who.c_str(), watch.wall_ms(), reply.c_str());
}

inline Async<> ask_in_two_pieces(TcpStream stream) {
  const std::string bytes = serialize({1, 2, "Hello, server!"});
  co_await must(TcpSender(stream, bytes.substr(0, 12)));
  co_await sleep(50ms);
  co_await must(TcpSender(stream, bytes.substr(12)));
  const std::string reply = co_await must(TcpReceiver(stream));
  std::printf("Result: %s\n", reply.c_str());
}

inline void one_request() {
  const ServerConfig config{.delay = 100ms, .log = print_line};
  auto [client, server] = connected_pair();
  SceneExecutor executor;
  executor.spawn(ask_in_two_pieces(std::move(client)), "client");
  executor.spawn(handle_client(std::move(server), config), "handler");
  executor.run();
}

/// Sends half a header, and says that no more will come.
inline Async<> quit_early(TcpStream stream) {
  co_await must(TcpSender(stream, "12345"));
  stream.shutdown_write();
  co_await ask(std::move(stream), "quitter", "");
}

/// Sends a good request at a byte every 120 ms, until it hears something.
inline Async<> drip(TcpStream stream) {
  const demo::Stopwatch watch;
  for (const char byte : serialize({1, 2, "Hello, server!"})) {
    co_await TcpSender(stream, std::string(1, byte));  // If it fails, the reply says why.
    const auto reply = co_await timeout(120ms, read_some(stream));
    if (!reply) continue;
    std::printf("dripper, after %.0f ms: %s\n", watch.wall_ms(), reply->c_str());
    co_return;
  }
}

inline void bad_clients() {
  const ServerConfig config{.delay = 100ms, .timeout = 300ms, .max_bytes = 1000};
  SceneExecutor executor;
  const auto served = [&] {
    auto [client, server] = connected_pair();
    executor.spawn(handle_client(std::move(server), config), "handler");
    return std::move(client);
  };
  executor.spawn(ask(served(), "silent", ""), "silent");
  executor.spawn(drip(served()), "dripper");
  executor.spawn(ask(served(), "boaster", std::string(10, '\xff')), "boaster");
  executor.spawn(ask(served(), "garbler", serialize({1, 2, "\xff"})), "garbler");
  executor.spawn(quit_early(served()), "quitter");
  executor.spawn(ask(served(), "good", serialize({1, 2, "Hello"})), "good");
  executor.run();
}

/// The wrong way to refuse.
inline Async<> refuse_and_close(TcpStream stream, const ServerConfig& config) {
  const IoResult<Data> request = co_await RequestReader(stream, config.max_bytes);
  if (request) co_return;
  co_await reply(stream, refusal(request.error().cause, stream.input(), config), config);
}

inline void hanging_up() {
  const ServerConfig config{.max_bytes = 1000};
  const auto too_much_for = [&](const char* title, const auto& handler) {
    std::puts(title);
    auto [client, server] = connected_pair();
    SceneExecutor executor;
    executor.spawn(
        ask(std::move(client), "  client", serialize({1, 2, std::string(2'000'000, 'x')})),
        "client");
    executor.spawn(handler(std::move(server), config), "handler");
    executor.run();
  };
  too_much_for("Refuse and close:", refuse_and_close);
  too_much_for("Refuse, and read on to the end:", handle_client);
}

}  // namespace rt::scenes

#endif  // STEP05_SERVER_DEMO_ONE_CONNECTION_H_
