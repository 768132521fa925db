// The way to a spawned task's result.
//
//   JoinHandle<int> handle = executor.spawn(MyFuture{});
//   handle.wait();     // on a plain thread
//   co_await handle;   // in a task
#ifndef STEP04_EXECUTOR_JOIN_HANDLE_H_
#define STEP04_EXECUTOR_JOIN_HANDLE_H_

#include <memory>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "step02_future/block_on.h"
#include "step02_future/completion.h"
#include "step04_executor/current.h"
#include "step04_executor/task.h"

namespace rt {

class Spawner;

/// A future of a task's output. It rethrows what the task threw, and throws
/// Cancelled if the task was cancelled or its executor destroyed.
///
/// The task runs whether or not anyone polls the handle, and goes on running if
/// the handle is destroyed. An exception that nobody takes is printed on stderr.
///
/// There is one result. A wait or a poll after it has been taken throws
/// logic_error, and so does any use of a handle that was moved from.
template <class T>
class JoinHandle {
 public:
  using Output = T;

  JoinHandle(TaskRef task, Completion<Outcome<T>> outcome)
      : task_(std::move(task)), outcome_(std::move(outcome)) {}

  Poll<T> poll(Context& cx) {
    refuse_if_moved_from();
    // [exercise] Once the outcome is there, give its value or throw its exception.
    auto poll = outcome_.poll(cx);
    if (poll.is_pending()) return Pending{};
    return Ready{unwrap(poll.take().value())};
    // [end]
  }

  /// Sleeps until the task has ended. For plain threads only: in a task it would
  /// stop the executor that it is waiting for, so there it throws logic_error.
  T wait() {
    // [exercise] Give the result to a plain thread, and never block an executor's.
    if (Current<Spawner>::find() != nullptr) {
      throw std::logic_error("wait() inside a task would block its executor: co_await the handle");
    }
    return block_on(*this);
    // [end]
  }

  /// Has the task's future destroyed at its next turn, unless it finishes first.
  /// Any thread may call it.
  void cancel() const {
    refuse_if_moved_from();
    task_->cancel();
  }

 private:
  void refuse_if_moved_from() const {
    if (!task_) throw std::logic_error("a JoinHandle was used after it was moved from");
  }

  TaskRef task_;
  Completion<Outcome<T>> outcome_;
};

/// Like `completion<Outcome<T>>()`, but an exception that nobody takes is printed.
template <class T>
[[nodiscard]] std::pair<Completer<Outcome<T>>, Completion<Outcome<T>>> outcome_completion() {
  auto state =
      std::allocate_shared<OutcomeState<CompletionState<Outcome<T>>>>(RecyclingAllocator<char>());
  return {Completer<Outcome<T>>(state), Completion<Outcome<T>>(std::move(state))};
}

/// Makes a task of `future`, not yet in any queue, and the handle for it.
template <class F>
[[nodiscard]] std::pair<TaskRef, JoinHandle<OutputOf<F>>> make_joinable(
    F future, std::string_view name = {}) {
  // [exercise] However the task ends, its outcome must reach the handle.
  using T = OutputOf<F>;
  auto ends = outcome_completion<T>();
  auto report = [completer = std::move(ends.first)](Outcome<T> outcome) mutable {
    completer.complete(std::move(outcome));
  };
  TaskRef task = make_task(std::move(future), std::move(report), name);
  JoinHandle<T> handle(task, std::move(ends.second));
  return {std::move(task), std::move(handle)};
  // [end]
}

}  // namespace rt

#endif  // STEP04_EXECUTOR_JOIN_HANDLE_H_
