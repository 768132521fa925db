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
    // [exercise] See that the task gets its turn, even if the executor is asleep.
    std::unique_lock lock(mutex_);
    ready_.push_back(std::move(task));
    const bool was_asleep = std::exchange(asleep_, false);
    lock.unlock();
    // An unpark can cost a system call. Only the first task of a burst needs
    // one, and none does if it was woken by the driver or a timer.
    if (was_asleep && !on_own_thread()) driver_->unpark();
    // [end]
  }

  /// One round: sleeps until there is something to do, and does it.
  void turn() {
    // [exercise] Use no CPU while there is nothing to do, and keep no ready task or due
    //   timer waiting.
    // A busy executor parks too, for no time, so that sockets still get heard.
    driver_->park(fall_asleep() ? timers().time_to_next() : Duration::zero());
    timers().fire_due();
    {
      const std::lock_guard lock(mutex_);
      asleep_ = false;
      batch_.swap(ready_);
    }
    // Unlocked, since tasks wake and spawn. And a fixed batch, or a task that
    // always wakes itself would keep the timers waiting for ever.
    for (TaskRef& task : batch_) std::exchange(task, {})->run();
    batch_.clear();
    // [end]
  }

  std::shared_ptr<Driver> driver_;
  std::atomic<bool> running_ = false;
  // [exercise: members] Whatever the two functions need to share.
  // The test and the flag share one lock. So a task scheduled just now is either
  // seen here, or finds the flag set and unparks us.
  bool fall_asleep() {
    const std::lock_guard lock(mutex_);
    asleep_ = ready_.empty();
    return asleep_;
  }

  std::mutex mutex_;  // Guards `ready_` and `asleep_`.
  std::vector<TaskRef> ready_;
  bool asleep_ = false;
  std::vector<TaskRef> batch_;  // A member only so that its memory is reused.
  // [end]
};

}  // namespace rt

#endif  // STEP04_EXECUTOR_EXECUTOR_H_
