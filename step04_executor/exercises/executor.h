// Exercise step04/executor: Poll only what was woken
//
// Task
//   Write the ready queue, `schedule` and `turn` of an executor that polls only the tasks that were
//   woken, and sleeps when there are none. A task calls `schedule` itself whenever it needs a poll.
//
// Contract
//   - Any thread may call `schedule`, at any moment, and it runs nothing. The executor never sleeps
//     on with a task waiting.
//   - Tasks, timers and the driver may all call `schedule` on the executor's own thread.
//   - Every turn begins with one park in `driver_`, so that the driver is heard however busy the
//     tasks are. With a task ready it is for no time. Otherwise it is for just the time that
//     `timers()` gives to the next timer, or has no limit if there is none.
//   - A timer that is due when the park ends fires in that turn.
//   - A turn gives each task that is ready one `run()`, oldest first. No task runs unless it was
//     new or woken. One that is scheduled during the park, or by a timer, may run in this turn or
//     the next. One that is scheduled during the polls waits for the next.
//
//   The check only remarks on tasks that are lost when a park throws.
//
// Check
//   ./bazelw test //tests/step04:executor
//
// Help
//   step04_executor/3-wakes.md#the-wake-driven-executor
//   ./bazelw run //:learn -- hint step04/executor

// The executor that polls only what was woken, and sleeps when that is nothing.
//
//   Executor executor;
//   executor.spawn(sleep(1s));
//   executor.run();  // two polls, and no CPU in between
#ifndef STEP04_EXECUTOR_EXECUTOR_H_
#define STEP04_EXECUTOR_EXECUTOR_H_

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <utility>
#include <vector>

#include "step02_future/in_task.h"
#include "step04_executor/current.h"
#include "step04_executor/driver.h"
#include "step04_executor/spawner.h"
#include "tools/exercises/not_started.h"

namespace rt {

/// Runs its tasks on the one thread that calls `run` or `block_on`. Any thread
/// may spawn and wake. Destroying it cancels the tasks that are left.
///
/// `run` and `block_on` throw logic_error inside a task, or while another thread
/// is in one of them. To destroy the executor during either aborts the program.
class Executor final : public Spawner {
 public:
  explicit Executor(std::shared_ptr<Driver> driver = std::make_shared<ParkerDriver>(),
                    const Clock& clock = real_clock())
      : Spawner(clock), driver_(std::move(driver)) {}

  ~Executor() override {
    if (running_) abort_with("an Executor was destroyed while it ran, by a task or another thread");
    cancel_all();
  }

  /// Runs until every task has finished.
  void run() {
    const Running running(*this);
    while (has_tasks()) turn();
  }

  /// Runs `future` as a task, beside the others, until that one has finished.
  /// Returns its output or throws its exception.
  template <class F>
  OutputOf<F> block_on(F future, std::string_view name = {}) {
    const Running running(*this);
    using Ending = Outcome<OutputOf<F>>;
    // Shared, since the task outlives this call if the driver throws.
    const auto ending = std::make_shared<std::optional<Ending>>();
    spawn_detached(
        std::move(future), [ending](Ending outcome) { ending->emplace(std::move(outcome)); }, name);
    while (!ending->has_value()) turn();
    return unwrap(std::move(**ending));
  }

 private:
  /// Makes the calling thread the executor's own, until the end of the scope.
  class Running {
   public:
    explicit Running(Executor& executor)
        : executor_(executor),
          spawner_(executor),
          timers_(executor.timers()),
          driver_(*executor.driver_) {
      InTask::refuse("Executor::run or Executor::block_on");
      if (executor_.running_.exchange(true)) {
        throw std::logic_error(
            "this Executor is already running: for several threads, use a ThreadPool");
      }
    }
    ~Running() { executor_.running_ = false; }

   private:
    Executor& executor_;
    Current<Spawner> spawner_;
    Current<Timers> timers_;
    Current<Driver> driver_;
  };

  bool on_own_thread() const { return Current<Spawner>::find() == this; }

  /// Called from any thread, the executor's own too.
  void schedule(TaskRef task) override {
    // TODO: See that the task gets its turn, even if the executor is asleep.
    rt::not_started();
  }

  /// One round: sleeps until there is something to do, and does it.
  void turn() {
    // TODO: Use no CPU while there is nothing to do, and keep no ready task or due
    //   timer waiting.
    rt::not_started();
  }

  std::shared_ptr<Driver> driver_;
  std::atomic<bool> running_ = false;
  // TODO: Whatever the two functions need to share.
};

}  // namespace rt

#endif  // STEP04_EXECUTOR_EXECUTOR_H_
