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
    // [exercise] Log the connection, and spawn its handler under the name "handler". When
    //   that ends, log any exception, and that the worker is sleeping if it was the last.
    // There is no inbox and no "am I parked?" flag to get wrong: `spawn` is safe
    // from this thread, and unparks the worker if it must.
    log_connection(connection);
    Async<> handler = handler_(std::move(connection.stream), config_);
    ++open_;
    const auto report = [this](const Outcome<Unit>& outcome) {
      if (!outcome) log_exception(outcome.error());
      if (--open_ == 0) log_sleeping();
    };
    executor_.spawn_detached(std::move(handler), report, "handler");
    // [end]
  }

  void finish() override {
    if (!thread_.joinable()) return;
    // [exercise] Tell the thread that no more will come, and wait for it.
    closing_.first.complete(Unit{});
    thread_.join();
    // [end]
  }

  std::uint64_t polls() const override { return executor_.polls(); }

  /// For running another task beside the connections. `finish` waits for it too.
  Spawner& executor() { return executor_; }

 private:
  /// The whole life of the thread.
  void work() {
    // [exercise] Run the executor, tasks or no tasks, until `finish`. Then let the rest end.
    executor_.block_on(std::move(closing_.second), name_ + " on duty");
    executor_.run();
    // [end]
  }

  Handler handler_;
  // [exercise: members] Declare how `finish` reaches the thread, and anything else you need.
  std::pair<Completer<Unit>, Completion<Unit>> closing_ = completion<Unit>();
  std::atomic<int> open_ = 0;  // Connections taken and not yet closed.
  // [end]
  Executor executor_{std::make_shared<Reactor>()};
  std::thread thread_;
};

}  // namespace rt

#endif  // STEP05_SERVER_WORKER_H_
