// Exercise step06/task_group: Children that end with their parent
//
// Task
//   Write `spawn` and `poll_wait`, and declare where the children live. You have built a container
//   that does most of the work.
//
// Contract
//   - `spawn` keeps the future, even when a child's destructor calls it. A child is polled only
//     during a poll of `wait`, so `spawn` wakes a `wait` that is Pending.
//   - The children run side by side. Any thread may wake one, and a wake polls that child alone.
//   - `wait` is Ready with `Unit{}` when no child is left. That includes children added meanwhile,
//     by the parent or by a child. A child is destroyed as soon as it finishes.
//   - The first error is the output, at once. The other children are destroyed first, with no
//     further poll. `E` may be move-only.
//   - What a child throws passes through, and destroys the others likewise.
//   - After any of these the group is empty, even of what those destructors added, and can be used
//     again.
//   - Destroying a `wait` loses nothing. Destroying the group destroys every child, there and then.
//
// Check
//   ./bazelw test //tests/step06:task_group
//
// Help
//   step06_coordination/7-task-groups.md#the-task-group
//   ./bazelw run //:learn -- hint step06/task_group

// Children that can't outlive their parent, and so may borrow its locals.
//
//   std::vector<Page> pages(2);
//   TaskGroup<Error> group;  // After what its children borrow.
//   group.spawn(fetch("a", pages[0]));
//   group.spawn(fetch("b", pages[1]));
//   Result<Unit, Error> all = co_await group.wait();
#ifndef STEP06_COORDINATION_TASK_GROUP_H_
#define STEP06_COORDINATION_TASK_GROUP_H_

#include <optional>
#include <utility>

#include "step02_future/poll_fn.h"
#include "step03_combinators/try_future.h"
#include "step04_executor/poll_guard.h"
#include "step06_coordination/unordered.h"
#include "tools/exercises/not_started.h"

namespace rt {

/// Owns futures whose Output is `Result<Unit, E>`. When its destructor returns,
/// all of them have been destroyed, even if the parent was cancelled.
///
/// A destructor can't await, so the children are not tasks of the executor. They
/// run inside `wait`, side by side, as part of the parent's task. Only that task
/// uses the group; any thread may wake a child.
template <class E>
class TaskGroup {
 public:
  using Ending = Result<Unit, E>;

  /// Adds a child. A child may call it too, but the new one may outlive its locals.
  template <class F>
  void spawn(F future) {
    // TODO: Keep the future.
    rt::not_started();
  }

  /// A future that is Ready when no child is left, or with the first error. An
  /// error or an exception destroys the other children before the parent hears of
  /// it. Cancelled, it loses nothing: the children stay, for the next `wait`.
  /// A child must not await it: it would wait for itself.
  [[nodiscard]] auto wait() {
    return poll_fn([this, guard = PollGuard()](Context& cx) mutable {
      return guard.run("TaskGroup::wait()", [&] { return poll_wait(cx); });
    });
  }

 private:
  Poll<Ending> poll_wait(Context& cx) {
    // TODO: Run the children until all have succeeded, or one hasn't.
    rt::not_started();
  }

  // TODO: Declare where the children live.
};

}  // namespace rt

#endif  // STEP06_COORDINATION_TASK_GROUP_H_
