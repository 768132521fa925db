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
//     and on no other. A task that a timer wakes may run in this turn or the next. One that is
//     scheduled during the polls waits for the next.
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

#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <utility>
#include <vector>

#include "step04_executor/current.h"
#include "step04_executor/driver.h"
#include "step04_executor/spawner.h"

namespace rt {

/// Runs its tasks on the one thread that calls `run` or `block_on`. Any thread
/// may spawn and wake. Destroying it cancels the tasks that are left.
class Executor final : public Spawner {
 public:
  explicit Executor(std::shared_ptr<Driver> driver = std::make_shared<ParkerDriver>(),
                    const Clock& clock = real_clock())
      : Spawner(clock), driver_(std::move(driver)) {}
  ~Executor() override { cancel_all(); }

  /// Runs until every task has finished.
  void run() {
    turn_while([this] { return has_tasks(); });
  }

  /// Runs `future` as a task, beside the others, until that one has finished.
  /// Returns its output or throws its exception.
  template <class F>
  OutputOf<F> block_on(F future, std::string_view name = {}) {
    refuse_inside_task();
    using Ending = Outcome<OutputOf<F>>;
    // Shared, since the task outlives this call if the driver throws.
    const auto ending = std::make_shared<std::optional<Ending>>();
    spawn_detached(
        std::move(future), [ending](Ending outcome) { ending->emplace(std::move(outcome)); }, name);
    turn_while([&] { return !ending->has_value(); });
    return unwrap(std::move(**ending));
  }

 private:
  static void refuse_inside_task() {
    if (Current<Spawner>::find() == nullptr) return;
    throw std::logic_error("running an executor inside a task would block that task's: co_await");
  }

  template <class Condition>
  void turn_while(Condition condition) {
    refuse_inside_task();
    const Current<Spawner> spawner(*this);
    const Current<Timers> current_timers(timers());
    const Current<Driver> driver(*driver_);
    while (condition()) turn();
  }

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
  std::mutex mutex_;  // Guards `ready_`.
  std::vector<TaskRef> ready_;
  std::vector<TaskRef> batch_;  // A member only so that its memory is reused.
};

}  // namespace rt

#endif  // STEP04_EXECUTOR_EXECUTOR_H_
