// The key-value server and a client for it, on one thread.
#ifndef STEP06_COORDINATION_DEMO_KEY_VALUE_H_
#define STEP06_COORDINATION_DEMO_KEY_VALUE_H_

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include "step04_executor/executor.h"
#include "step05_server/quote.h"
#include "step05_server/reactor.h"
#include "step05_server/sender.h"
#include "step06_coordination/buf_reader.h"
#include "step06_coordination/kv/server.h"

namespace rt::scenes {
namespace key_value {

using namespace std::chrono_literals;

template <class T>
T or_throw(IoResult<T> result) {
  if (!result) throw std::runtime_error(result.error().cause);
  return std::move(*result);
}

/// Sends commands inline, and gives each reply as the bytes that came.
class Client {
 public:
  explicit Client(IoResult<TcpStream> stream) : stream_(or_throw(std::move(stream))) {}
  Client(Client&&) = delete;  // The reader points at the stream.

  Async<> send(std::string lines) {
    TcpSender sender(stream_, lines + "\r\n");
    IoResult<Unit> sent = co_await sender;
    or_throw(std::move(sent));
  }

  Async<std::string> receive() {
    std::string reply;
    for (int wanted = 1; wanted > 0; --wanted) {
      IoResult<std::optional<std::string>> read = co_await reader_.read_line(1024);
      const std::string line = or_throw(std::move(read)).value();
      reply += line + "\r\n";
      if (line.starts_with('*')) wanted += std::stoi(line.substr(1));
      if (!line.starts_with('$') || line == "$-1") continue;
      IoResult<std::string> bytes = co_await reader_.read_exact(std::stoul(line.substr(1)) + 2);
      reply += or_throw(std::move(bytes));
    }
    co_return reply;
  }

  Async<> ask(const char* command) {
    co_await send(command);
    const std::string reply = co_await receive();
    std::printf("%-26s %s\n", command, quote(reply).c_str());
  }

 private:
  TcpStream stream_;
  BufReader reader_{stream_};
};

inline Async<> converse(std::uint16_t port) {
  IoResult<TcpStream> stream = co_await TcpStream::connect(port);
  Client client(std::move(stream));
  co_await client.ask("SET colour blue");
  co_await client.ask("GET colour");
  co_await client.ask("INCR visits");
  co_await client.ask("INCR colour");
  co_await client.ask("SET lock mine NX EX 60");
  co_await client.ask("SET lock yours NX");
  co_await client.ask("SET code 1234 PX 20");
  co_await sleep(40ms);
  co_await client.ask("GET code");
  co_await client.ask(R"(ECHO "a\r\n+OK")");
  co_await client.ask("QUIT");
}

inline Async<> hear_once(std::uint16_t port, MpscSender<Unit> subscribed) {
  IoResult<TcpStream> stream = co_await TcpStream::connect(port);
  Client client(std::move(stream));
  co_await client.send("SUBSCRIBE news");
  co_await client.receive();
  co_await subscribed.send(Unit{});
  const std::string message = co_await client.receive();
  std::printf("%-26s %s\n", "A subscriber hears", quote(message).c_str());
}

inline Async<> publish_to_two(std::uint16_t port) {
  auto subscribed = mpsc<Unit>(2);
  auto first = spawn(hear_once(port, subscribed.first), "subscriber 1");
  auto second = spawn(hear_once(port, subscribed.first), "subscriber 2");
  IoResult<TcpStream> stream = co_await TcpStream::connect(port);
  Client client(std::move(stream));
  co_await subscribed.second.recv();
  co_await subscribed.second.recv();
  co_await client.send("PUBLISH news rain");
  co_await first;
  co_await second;
  const std::string reply = co_await client.receive();
  std::printf("%-26s %s\n", "The publisher hears", quote(reply).c_str());
}

/// Runs a server on a free port for as long as `client` takes.
inline void with_server(Async<> (*client)(std::uint16_t port), const char* name) {
  TcpListener listener = or_throw(TcpListener::bind(0));
  const std::uint16_t port = listener.port();
  kv::Server server(kv::Limits{});
  Executor executor(std::make_shared<Reactor>());
  JoinHandle<bool> serving = executor.spawn(server.run(std::move(listener)), "server");
  executor.block_on(client(port), name);
  server.stop();
  executor.run();
  serving.wait();
}

}  // namespace key_value

inline void conversation() { key_value::with_server(key_value::converse, "client"); }
inline void publishing() { key_value::with_server(key_value::publish_to_two, "publisher"); }

}  // namespace rt::scenes

#endif  // STEP06_COORDINATION_DEMO_KEY_VALUE_H_
