// Exercise step05/client: 4000 requests on one thread
//
// Task
//   Send 4000 requests from one thread, in the time that one takes. Fill in `send_data`,
//   `send_in_turn` and `run_client`.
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
//   ./bazelw test //tests/step05:client
//
// Help
//   step05_server/7-your-server.md#the-client
//   ./bazelw run //:learn -- hint step05/client

// The client: thousands of requests at once, on one thread.
//
//   Executor executor(std::make_shared<Reactor>());
//   Tally tally = executor.block_on(run_client(ClientConfig{}));
#ifndef STEP05_SERVER_CLIENT_H_
#define STEP05_SERVER_CLIENT_H_

#include <algorithm>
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
#include "tools/exercises/not_started.h"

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

/// One request, on a connection of its own. Succeeds only with the greeting.
inline Async<IoResult<std::string>> send_data(std::uint16_t port, Data data) {
  // TODO: Connect, send, receive and check the reply. Stop at the first error.
  rt::not_started();
}

/// Sends the run's next request and records its result, until none is left.
inline Async<> send_in_turn(std::shared_ptr<ClientRun> run) {
  // TODO: Take request numbers from `run`, and give each request the timeout.
  rt::not_started();
}

/// Sends all the requests, from as many tasks as may have a connection open. If
/// that is all of them, each task sends one; otherwise they go out in waves.
inline Async<Tally> run_client(ClientConfig config) {
  const std::int64_t tasks = std::min(config.requests, std::max<std::int64_t>(config.at_once, 1));
  const auto run = std::make_shared<ClientRun>(std::move(config));
  // TODO: Spawn that many `send_in_turn` tasks under the name "client", and await them.
  rt::not_started();
}

}  // namespace rt

#endif  // STEP05_SERVER_CLIENT_H_
