// Exercise step04/executor_repair: Mend an executor that never rests
//
// Task
//   This executor keeps a core busy while all its tasks wait. It has more than one fault, and the
//   first hides the others.
//
//   Find them from what the check reports. Make one change at a time, and run the check after each.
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
// Check
//   ./bazelw test //tests/step04:executor_repair
//
// Help
//   step04_executor/3-wakes.md#an-executor-to-mend
//   ./bazelw run //:learn -- hint step04/executor_repair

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
    const std::lock_guard lock(mutex_);
    ready_.push_back(std::move(task));
  }

  /// One round: sleeps until there is something to do, and does it.
  void turn() {
    driver_->park(Duration::zero());
    {
      const std::lock_guard lock(mutex_);
      batch_.swap(ready_);
    }
    for (const TaskRef& task : batch_) {
      task->run();
      task->request_turn();
    }
    batch_.clear();
  }

  std::shared_ptr<Driver> driver_;
  std::atomic<bool> running_ = false;
  std::mutex mutex_;  // Guards `ready_`.
  std::vector<TaskRef> ready_;
  std::vector<TaskRef> batch_;  // A member only so that its memory is reused.
};

}  // namespace rt

#endif  // STEP04_EXECUTOR_EXECUTOR_H_
