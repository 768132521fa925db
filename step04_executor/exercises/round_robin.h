// Exercise step04/round_robin: Poll every task in turn
//
// Task
//   Write `poll`, `run` and the destructor of the simplest executor: a queue of tasks that take
//   turns. `task->poll()` polls a task once, and returns true if it has finished. (A task's `run`
//   is for the wake-driven executor, and doesn't work here.)
//
// Contract
//   - `poll` gives the task at the front one poll, woken or not, and counts that in `polls_`. A
//     Pending task goes to the back, and a finished one leaves the queue. With no task, `poll` does
//     nothing.
//   - A task may spawn others during its poll. If it is Pending, it goes behind them.
//   - `run` calls `poll` until every task has finished, however long that takes.
//   - The destructor polls nothing. It calls `abandon` on every task that is left. It is best if
//     that includes those spawned meanwhile.
//
// Check
//   ./bazelw test //tests/step04:round_robin
//
// Help
//   step04_executor/1-tasks.md#the-round-robin-executor
//   ./bazelw run //:learn -- hint step04/round_robin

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
#include "tools/exercises/not_started.h"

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
    // TODO: No future may survive. Letting go isn't enough: one may own its own waker.
    rt::not_started();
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
    // TODO: Give one task one `poll`, and count that in `polls_`.
    rt::not_started();
  }

  /// Polls until every task has finished, those spawned meanwhile too.
  void run() {
    InTask::refuse("RoundRobinExecutor::run");
    // TODO: Don't leave while any task is unfinished.
    rt::not_started();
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
