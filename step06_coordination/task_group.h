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
    // [exercise] Keep the future.
    children_.push(std::move(future));
    // [end]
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
    // [exercise] Run the children until all have succeeded, or one hasn't.
    try {
      while (true) {
        auto poll = children_.poll_next(cx);
        if (poll.is_pending()) return Pending{};
        std::optional<Ending> ending = poll.take();
        if (!ending) return Ready{Unit{}};
        if (ending->has_value()) continue;
        children_.clear();
        return Ready{std::move(*ending)};
      }
    } catch (...) {
      children_.clear();
      throw;
    }
    // [end]
  }

  // [exercise: members] Declare where the children live.
  Unordered<Ending> children_;
  // [end]
};

}  // namespace rt

#endif  // STEP06_COORDINATION_TASK_GROUP_H_
