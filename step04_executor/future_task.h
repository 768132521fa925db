// Turns any future into a Task, so that one queue can hold them all.
#ifndef STEP04_EXECUTOR_FUTURE_TASK_H_
#define STEP04_EXECUTOR_FUTURE_TASK_H_

#include <exception>
#include <expected>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "step02_future/future.h"
#include "step03_combinators/try_future.h"
#include "step04_executor/task.h"
#include "trace/hook.h"

namespace rt {

/// The exception of a task that was destroyed before it finished.
class Cancelled : public std::runtime_error {
 public:
  Cancelled() : std::runtime_error("the task was cancelled") {}
};

/// How a task ended: its output, what it threw, or Cancelled.
template <class T>
using Outcome = Result<T, std::exception_ptr>;

/// The output, or else throws the exception.
template <class T>
T unwrap(Outcome<T> outcome) {
  if (!outcome) std::rethrow_exception(outcome.error());
  return std::move(*outcome);
}

template <class F, class Report>
class FutureTask final : public Task {
  using Ending = Outcome<OutputOf<F>>;

 public:
  FutureTask(F future, Report report)
      : future_(std::in_place, std::move(future)), report_(std::move(report)) {}

 private:
  trace::Kind poll_future(Context& cx) override {
    std::optional<Ending> ending;
    try {
      auto poll = future_->poll(cx);
      if (poll.is_pending()) return trace::Kind::kPending;
      ending.emplace(std::in_place, poll.take());
    } catch (...) {
      ending.emplace(std::unexpect, std::current_exception());
    }
    const trace::Kind kind = ending->has_value() ? trace::Kind::kReady : trace::Kind::kThrew;
    finish(std::move(*ending));
    return kind;
  }

  void drop_future() override {
    finish(Ending(std::unexpect, std::make_exception_ptr(Cancelled())));
  }

  void finish(Ending ending) noexcept {
    future_.reset();  // First, so whoever hears the report may free what it borrowed.
    Report report = std::move(report_);
    report(std::move(ending));
  }

  std::optional<F> future_;
  Report report_;
};

/// A task that calls `report(Outcome)` once, after its future has been
/// destroyed. `report` must not throw. `name` is for the timeline.
template <class F, class Report>
TaskRef make_task(F future, Report report, std::string_view name = {}) {
  TaskRef task(new FutureTask<F, Report>(std::move(future), std::move(report)));
  trace::emit(trace::Kind::kSpawn, task.operator->(), name);
  return task;
}

}  // namespace rt

#endif  // STEP04_EXECUTOR_FUTURE_TASK_H_
