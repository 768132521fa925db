// Exercise step05/worker: A thread with an executor
//
// Task
//   Give a thread an executor, and let other threads hand it connections. Fill in `take`, `finish`
//   and `work`, and declare what they share. The three `log_` functions are in any_worker.h.
//
// Contract
//   - `take` logs the connection, has `handler_(stream, config_)` run as a task of `executor_`, and
//     returns at once. It may be called at any moment, from any one thread, the worker's own
//     included.
//   - What a handler's task throws goes to `log_exception`, and harms no other connection. If the
//     call of `handler_` itself throws, `take` may pass that on, and had best not count the
//     connection.
//   - Each time the last open connection ends, call `log_sleeping`, even if `take` has yet to
//     return. The constructor logs the first sleep.
//   - With nothing to do, the thread sleeps, with no timer, and is still there for the next
//     connection.
//   - `finish` returns when every task of `executor_` has ended by itself, and the thread is
//     joined. It may come at any moment, even before the thread has begun to work.
//
// Check
//   ./bazelw test //tests/step05:worker
//
// Help
//   step05_server/6-many-connections.md#the-workers
//   ./bazelw run //:learn -- hint step05/worker

// A thread with an executor and a reactor of its own.
#ifndef STEP05_SERVER_WORKER_H_
#define STEP05_SERVER_WORKER_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <thread>
#include <utility>

#include "step02_future/completion.h"
#include "step04_executor/executor.h"
#include "step05_server/any_worker.h"
#include "step05_server/reactor.h"
#include "trace/hook.h"
#include "tools/exercises/not_started.h"

namespace rt {

/// Serves all of its connections at once, a task for each, and sleeps in epoll
/// whenever none needs it. A handler that throws costs only its own connection.
///
/// It logs each connection, and that it is sleeping whenever it has none.
class Worker final : public AnyWorker {
 public:
  Worker(std::string name, const ServerConfig& config, Handler handler)
      : AnyWorker(std::move(name), config), handler_(std::move(handler)) {
    log_sleeping();
    thread_ = std::thread([this] {
      trace::name_thread(name_);
      work();
    });
  }
  ~Worker() override { finish(); }

  void take(Connection connection) override {
    // TODO: Log the connection, and spawn its handler under the name "handler". When
    //   that ends, log any exception, and that the worker is sleeping if it was the last.
    rt::not_started();
  }

  void finish() override {
    if (!thread_.joinable()) return;
    // TODO: Tell the thread that no more will come, and wait for it.
    rt::not_started();
  }

  std::uint64_t polls() const override { return executor_.polls(); }

  /// For running another task beside the connections. `finish` waits for it too.
  Spawner& executor() { return executor_; }

 private:
  /// The whole life of the thread.
  void work() {
    // TODO: Run the executor, tasks or no tasks, until `finish`. Then let the rest end.
    rt::not_started();
  }

  Handler handler_;
  // TODO: Declare how `finish` reaches the thread, and anything else you need.
  Executor executor_{std::make_shared<Reactor>()};
  std::thread thread_;
};

}  // namespace rt

#endif  // STEP05_SERVER_WORKER_H_
