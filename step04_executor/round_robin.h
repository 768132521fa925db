// The first executor: it polls every task in turn, and ignores wakes. It is
// correct, and it keeps a core busy for as long as any task waits.
#ifndef STEP04_EXECUTOR_ROUND_ROBIN_H_
#define STEP04_EXECUTOR_ROUND_ROBIN_H_

#include <cstdint>
#include <deque>
#include <memory>
#include <string_view>
#include <utility>

#include "step01_threads/oneshot.h"
#include "step02_future/in_task.h"
#include "step04_executor/current.h"
#include "step04_executor/task.h"
#include "step04_executor/timers.h"

namespace rt {

/// One thread uses it at a time. A task may spawn on it during a poll.
class RoundRobinExecutor {
 public:
  explicit RoundRobinExecutor(const Clock& clock = real_clock())
      : timers_(std::make_shared<Timers>(clock)) {}
  RoundRobinExecutor(const RoundRobinExecutor&) = delete;
  RoundRobinExecutor& operator=(const RoundRobinExecutor&) = delete;

  /// Cancels the tasks that haven't finished.
  ~RoundRobinExecutor() {
    if (Current<Timers>::find() == timers_.get()) {
      abort_with("a RoundRobinExecutor was destroyed by its own task");
    }
    // [exercise] No future may survive. Letting go isn't enough: one may own its own waker.
    while (!polling_.empty()) {
      const TaskRef task = std::move(polling_.front());
      polling_.pop_front();
      task->abandon();
    }
    // [end]
  }

  /// Queues `future` without polling it. Its outcome comes through the oneshot.
  template <class F>
  OneshotReceiver<Outcome<OutputOf<F>>> spawn(F future, std::string_view name = {}) {
    using Ending = Outcome<OutputOf<F>>;
    const auto state = std::make_shared<OutcomeState<OneshotState<Ending>>>();
    auto report = [sender = OneshotSender<Ending>(state)](Ending outcome) mutable {
      sender.send(std::move(outcome));
    };
    spawn_detached(std::move(future), std::move(report), name);
    return OneshotReceiver<Ending>(state);
  }

  /// Like `spawn`, but the outcome goes to `report`, as in `make_task`.
  template <class F, class Report>
  void spawn_detached(F future, Report report, std::string_view name = {}) {
    polling_.push_back(make_task(std::move(future), std::move(report), name));
  }

  /// Polls the task at the front, if there is one. If it is still Pending it
  /// goes to the back.
  void poll() {
    const Current<Timers> timers(*timers_);
    // [exercise] Give one task one `poll`, and count that in `polls_`.
    if (polling_.empty()) return;
    TaskRef task = std::move(polling_.front());
    polling_.pop_front();
    ++polls_;
    if (!task->poll()) polling_.push_back(std::move(task));
    // [end]
  }

  /// Polls until every task has finished, those spawned meanwhile too.
  void run() {
    InTask::refuse("RoundRobinExecutor::run");
    // [exercise] Don't leave while any task is unfinished.
    while (!polling_.empty()) poll();
    // [end]
  }

  bool empty() const { return polling_.empty(); }
  std::uint64_t polls() const { return polls_; }

 private:
  std::shared_ptr<Timers> timers_;  // Never fired: a sleep reads the clock at each poll.
  std::deque<TaskRef> polling_;
  std::uint64_t polls_ = 0;
};

}  // namespace rt

#endif  // STEP04_EXECUTOR_ROUND_ROBIN_H_
