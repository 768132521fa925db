// Exercise step04/executor_repair: Mend an executor that ignores wakes
// Do step04/executor first: this file shows most of its answer.
//
// Task
//   This executor gets every result right. But it polls tasks that nobody has woken, and keeps a
//   core busy while they all wait. The needless polls hide three more faults, which show once those
//   polls are gone.
//
//   Mend `turn` and `schedule` in place, one change at a time, and run the check after each.
//   Pasting in your own executor would pass, but you wouldn't see what each fault looks like.
//
// Contract
//   - `schedule` queues the task and runs nothing. Any thread may call it, at any moment. A task
//     from another thread ends the executor's park, or prevents it.
//   - A turn begins with `driver_->park`: for zero if a task is ready, and otherwise for
//     `timers().time_to_next()`, with no other timeout.
//   - Then it calls `timers().fire_due()`, and `run()` on each task that is ready, oldest first,
//     and on no other. A task that is scheduled during the park, or by a timer, may run in this
//     turn or the next. One that is scheduled during the polls waits for the next.
//   - Tasks, timers and the driver may all call `schedule` on the executor's own thread. There
//     `on_own_thread()` is true and no unpark is needed, though one does no harm.
//
// Check
//   ./bazelw test //tests/step04:executor_repair
//
// Help
//   step04_executor/README.md#the-wake-driven-executor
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

  /// One round: park, fire the timers, and run the tasks that are then ready.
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
