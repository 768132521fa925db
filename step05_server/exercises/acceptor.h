// Exercise step05/acceptor: Deal out connections
//
// Task
//   Write the server's front door. Fill in `run`, which accepts connections for ever, and `deal`,
//   which hands one to a worker.
//
//   g++ 12 miscompiles some coroutines. Give each `co_await` a statement of its own, never in a
//   condition or in braces, and name aggregates and lambdas on a line before. See
//   step04_executor/5-coroutines.md#the-g-12-traps.
//
// Contract
//   - Connections go to the workers in turn, starting with the first, however many workers there
//     are. `dealt_` counts them.
//   - Every client that is waiting is dealt at once. With none waiting, the task sleeps until one
//     comes.
//   - No error ends `run`. After each, it pauses for `kPause` and tries again.
//   - At an error, `config_.warn` gets `"Connection failed: "` and the error's `cause`, unless the
//     last warning was less than `kBetweenWarnings` ago.
//   - The thread is shared, so other tasks get turns even if clients never stop coming. Awaiting
//     `listener_.accept()` for each connection sees to that.
//
// Check
//   ./bazelw test //tests/step05:acceptor
//
// Help
//   step05_server/6-many-connections.md#the-acceptor
//   ./bazelw run //:learn -- hint step05/acceptor

// Takes connections from the listener and deals them out like cards.
#ifndef STEP05_SERVER_ACCEPTOR_H_
#define STEP05_SERVER_ACCEPTOR_H_

#include <cerrno>
#include <chrono>
#include <cstdint>
#include <exception>
#include <optional>
#include <utility>

#include "step04_executor/async.h"
#include "step04_executor/sleep.h"
#include "step05_server/any_worker.h"
#include "step05_server/listener.h"
#include "tools/exercises/not_started.h"

namespace rt {

class Acceptor {
 public:
  static constexpr Duration kPause = std::chrono::milliseconds(25);
  static constexpr Duration kBetweenWarnings = std::chrono::seconds(5);

  /// It borrows the workers, of which there is at least one, and the config.
  Acceptor(TcpListener listener, const Workers& workers, const ServerConfig& config)
      : listener_(std::move(listener)), workers_(workers), config_(config) {}

  /// Accepts and deals until it is cancelled. No error ends it.
  ///
  /// After an error it pauses for kPause. It also warns "Connection failed: " and
  /// the cause, unless it did so within the last kBetweenWarnings.
  Async<> run() {
    // TODO: Accept for ever. The time is `Timers::current()->now()`.
    rt::not_started();
  }

  /// Deals the connections that are already waiting. Their requests may have
  /// arrived, and closing the listener would reset them.
  Async<> drain() {
    Duration paused{};
    for (int taken = 0; taken <= TcpListener::kBacklog;) {
      IoResult<Connection> connection = listener_.try_accept();
      if (connection) {
        deal(std::move(*connection));
        ++taken;
        paused = {};
        continue;
      }
      // Out of descriptors? Some open connection will end within a delay and a timeout.
      if (connection.error().number != EMFILE || paused - config_.delay > config_.timeout) break;
      co_await sleep(kPause);
      paused += kPause;
    }
  }

  std::uint64_t dealt() const { return dealt_; }

 private:
  /// Gives the connection to the next worker in turn, starting with the first.
  void deal(Connection connection) try {
    // TODO: Pick the worker, and count the connection in `dealt_`.
    rt::not_started();
  } catch (const std::exception& error) {  // It costs this one connection.
    config_.warn("Connection failed: " + quote(error.what()));
  }

  TcpListener listener_;
  const Workers& workers_;
  const ServerConfig& config_;
  std::uint64_t dealt_ = 0;
};

}  // namespace rt

#endif  // STEP05_SERVER_ACCEPTOR_H_
