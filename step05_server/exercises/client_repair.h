// Exercise step05/client_repair: Mend a client (optional)
// Do step05/client first: this file shows most of its answer.
//
// Task
//   Against a healthy server this client looks perfect. Against one in trouble it has more than one
//   fault. Run the check, mend what it shows, and run it again.
//
//   g++ 12 miscompiles some coroutines. Give each `co_await` a statement of its own, never in a
//   condition or in braces, and name aggregates and lambdas on a line before. See
//   step04_executor/5-coroutines.md#the-g-12-traps.
//
// Contract
//   - `send_data` connects with `TcpStream::connect`, sends the serialized `data`, and reads the
//     reply to its end. It gives the first error unchanged. A reply other than `kGreeting` is
//     `not_a_greeting`.
//   - Each `request_number(i)`, from 0 up to but not including `config.requests`, is sent once,
//     whatever becomes of the others. Its result goes to `run->record` once.
//   - Each request has one `config.timeout`, from its connect to the end of its reply. When that
//     runs out, its result is `no_reply_in_time()`.
//   - `tasks` requests are under way together, for as long as that many are left.
//   - `run_client` gives the tally once every request is in it.
//
// Check
//   ./bazelw test //tests/step05:client_repair
//
// Help
//   step05_server/7-your-server.md#the-client
//   ./bazelw run //:learn -- hint step05/client_repair

// The client: thousands of requests at once, on one thread.
//
//   Executor executor(std::make_shared<Reactor>());
//   Tally tally = executor.block_on(run_client(ClientConfig{}));
#ifndef STEP05_SERVER_CLIENT_H_
#define STEP05_SERVER_CLIENT_H_

#include <fcntl.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdint>
#include <expected>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "step04_executor/async.h"
#include "step04_executor/spawner.h"
#include "step04_executor/timeout.h"
#include "step05_server/codec.h"
#include "step05_server/receiver.h"
#include "step05_server/sender.h"
#include "step05_server/tally.h"

namespace rt {

struct ClientConfig {
  std::uint16_t port = 7878;
  std::int64_t requests = 4000;
  std::int64_t at_once = 4000;                  ///< The most connections open together.
  Duration timeout = std::chrono::seconds(10);  ///< For each request, from its connect.
  std::function<void(const IoResult<std::string>&)> on_result{};  ///< May be empty.
};

/// What the tasks of one run share. They are on one thread, so it needs no lock.
struct ClientRun {
  ClientConfig config;
  std::int64_t started = 0;  ///< Also the number of the next request.
  Tally tally{};

  void record(const IoResult<std::string>& result) {
    tally.add(result);
    if (config.on_result) config.on_result(result);
  }
};

inline Data request_number(std::int64_t i) {
  return {static_cast<std::uint32_t>(i), static_cast<std::uint16_t>(i),
          "Hello, server! " + std::to_string(i)};
}

inline std::unexpected<Error> no_reply_in_time() {
  return failure("timed out waiting for a reply");
}
inline std::unexpected<Error> not_a_greeting(const std::string& reply) {
  return failure("the server said " + quote(reply));
}

/// A connection to `port`, made non-blocking for the sender and the receiver.
inline IoResult<TcpStream> open_connection(std::uint16_t port) {
  Socket socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (socket.fd() < 0) return system_failure("socket", errno);
  const sockaddr_in server = loopback(port);
  if (::connect(socket.fd(), reinterpret_cast<const sockaddr*>(&server), sizeof server) < 0) {
    return system_failure("connect", errno);
  }
  ::fcntl(socket.fd(), F_SETFL, O_NONBLOCK);
  return TcpStream(std::move(socket));
}

/// One request, on a connection of its own.
inline Async<IoResult<std::string>> send_data(std::uint16_t port, Data data) {
  IoResult<TcpStream> stream = open_connection(port);
  if (!stream) co_return std::unexpected(stream.error());
  co_await TcpSender(*stream, serialize(data));
  IoResult<std::string> reply = co_await TcpReceiver(*stream);
  co_return reply;
}

/// Sends the run's next request and records its result, until none is left.
inline Async<> send_in_turn(std::shared_ptr<ClientRun> run) {
  while (run->started < run->config.requests) {
    auto request = send_data(run->config.port, request_number(run->started++));
    auto in_time = co_await timeout(run->config.timeout, std::move(request));
    if (in_time && *in_time) run->record(*in_time);
  }
}

/// Sends all the requests, from as many tasks as may have a connection open. If
/// that is all of them, each task sends one; otherwise they go out in waves.
inline Async<Tally> run_client(ClientConfig config) {
  const std::int64_t tasks = std::min(config.requests, std::max<std::int64_t>(config.at_once, 1));
  const auto run = std::make_shared<ClientRun>(std::move(config));
  std::vector<JoinHandle<Unit>> handles;
  handles.reserve(tasks);
  for (std::int64_t i = 0; i < tasks; ++i) handles.push_back(spawn(send_in_turn(run), "client"));
  // Only now. Awaiting each as it was spawned would run them one by one.
  for (JoinHandle<Unit>& handle : handles) co_await handle;
  co_return run->tally;
}

}  // namespace rt

#endif  // STEP05_SERVER_CLIENT_H_
