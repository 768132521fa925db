// Exercise step04/join_handle: Get a task's result
//
// Task
//   Connect a task to whoever wants its result. `make_joinable` makes the task and its handle,
//   `poll` gives the result to another task, and `wait` gives it to a plain thread.
//
// Contract
//   - `make_joinable` passes the future and `name` to `make_task`. It returns the task, unpolled,
//     and a handle that has a share of the same task.
//   - The two ends come from `outcome_completion<T>()`, so that an exception is printed if its
//     handle is dropped; the check only remarks on that. The task's report owns the `Completer`,
//     since it runs after `make_joinable` has returned.
//   - `outcome_` gives a `std::optional<Outcome<T>>`. A task always reports, even when it is
//     cancelled, so that is never empty. `unwrap` gives an `Outcome`'s value, or throws its
//     exception.
//   - `poll` is Pending until the task has ended. Then it gives the output, which may be move-only,
//     or throws the outcome's exception. It never polls the task itself.
//   - `wait` gives the same result, and sleeps with no CPU until then.
//   - On a thread with a `Current<Spawner>`, `wait` throws `std::logic_error`, even if the task has
//     ended.
//   - The task may outlive its handle.
//
// Check
//   ./bazelw test //tests/step04:join_handle
//
// Help
//   step04_executor/1-tasks.md#join-handles
//   ./bazelw run //:learn -- hint step04/join_handle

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
#include "tools/exercises/not_started.h"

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
    // TODO: Once the outcome is there, give its value or throw its exception.
    rt::not_started();
  }

  /// Sleeps until the task has ended. For plain threads only: in a task it would
  /// stop the executor that it is waiting for, so there it throws logic_error.
  T wait() {
    // TODO: Give the result to a plain thread, and never block an executor's.
    rt::not_started();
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
  // TODO: However the task ends, its outcome must reach the handle.
  rt::not_started();
}

}  // namespace rt

#endif  // STEP04_EXECUTOR_JOIN_HANDLE_H_
