// What the wake-driven executor and the thread pool have in common: starting
// tasks and owning them. Each adds a ready queue and a loop.
#ifndef STEP04_EXECUTOR_SPAWNER_H_
#define STEP04_EXECUTOR_SPAWNER_H_

#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>

#include "step04_executor/current.h"
#include "step04_executor/join_handle.h"
#include "step04_executor/task.h"
#include "step04_executor/timers.h"

namespace rt {

class Spawner {
 public:
  Spawner(const Spawner&) = delete;
  Spawner& operator=(const Spawner&) = delete;

  /// Starts `future` as a task, from any thread or task. It isn't polled here.
  /// The handle may be dropped: the task runs on. `name` is for the timeline.
  template <class F>
  JoinHandle<OutputOf<F>> spawn(F future, std::string_view name = {}) {
    auto [task, handle] = make_joinable(std::move(future), name);
    tasks_->add(std::move(task));
    return std::move(handle);
  }

  /// Like `spawn`, without the cost of a handle: the outcome goes to `report`,
  /// as in `make_task`.
  template <class F, class Report>
  void spawn_detached(F future, Report report, std::string_view name = {}) {
    tasks_->add(make_task(std::move(future), std::move(report), name));
  }

  /// How many polls its tasks have had.
  virtual std::uint64_t polls() const { return tasks_->polls; }

 protected:
  explicit Spawner(const Clock& clock, TaskSet::Listing listing = TaskSet::Listing::kAtOnce)
      : timers_(std::make_shared<Timers>(clock)),
        tasks_(std::make_shared<TaskSet>([this](TaskRef task) { schedule(std::move(task)); },
                                         listing)) {}
  virtual ~Spawner() = default;

  /// Puts a new or woken task in the ready queue. Called from any thread.
  virtual void schedule(TaskRef task) = 0;

  /// Cancels every task. After it, nobody calls `schedule`.
  void cancel_all() {
    const Current<Spawner> spawner(*this);
    tasks_->close();
  }

  bool has_tasks() const { return !tasks_->empty(); }
  TaskSet& task_set() { return *tasks_; }
  Timers& timers() { return *timers_; }

 private:
  std::shared_ptr<Timers> timers_;
  std::shared_ptr<TaskSet> tasks_;
};

/// From inside a task, starts another on the same executor.
template <class F>
JoinHandle<OutputOf<F>> spawn(F future, std::string_view name = {}) {
  return Current<Spawner>::get(
             "rt::spawn was called outside a task of a Spawner, such as an Executor: use "
             "executor.spawn")
      .spawn(std::move(future), name);
}

}  // namespace rt

#endif  // STEP04_EXECUTOR_SPAWNER_H_
