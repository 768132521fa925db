// Exercise step06/task_group_repair: Mend a group that crashes under a timeout
//
// Task
//   This group is right as long as all goes well. Put its parent under a timeout, and the program
//   sometimes writes to freed memory. Run the check, read the steps that it lists, and mend the
//   code in place. The mend takes away more than it adds.
//
// Contract
//   - The children run side by side, and may borrow the parent's locals. They make progress only
//     while the parent waits for them.
//   - `wait` is Ready with `Unit{}` when no child is left, or with the first error. What a child
//     throws passes through.
//   - An error or an exception destroys the other children before the parent hears of it.
//   - Destroying a `wait` loses nothing.
//   - When the group's destructor returns, every child has been destroyed.
//
// Check
//   ./bazelw test //tests/step06:task_group_repair
//
// Help
//   step06_coordination/7-task-groups.md#a-group-to-mend
//   ./bazelw run //:learn -- hint step06/task_group_repair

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
#include "step04_executor/spawner.h"
#include "step06_coordination/unordered.h"

namespace rt {

/// Owns futures whose Output is `Result<Unit, E>`. When its destructor returns,
/// all of them have been destroyed, even if the parent was cancelled.
///
/// The children run side by side. Only the parent's task uses the group; any thread
/// may wake a child.
template <class E>
class TaskGroup {
 public:
  using Ending = Result<Unit, E>;

  /// Adds a child. A child may call it too, but the new one may outlive its locals.
  template <class F>
  void spawn(F future) {
    children_.push(Running(rt::spawn(std::move(future))));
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
  /// A child's ending. Destroying it cancels the child.
  class Running {
   public:
    using Output = Ending;

    explicit Running(JoinHandle<Ending> handle) : handle_(std::move(handle)) {}
    Running(Running&& other) noexcept : handle_(std::exchange(other.handle_, std::nullopt)) {}
    ~Running() {
      if (handle_) handle_->cancel();
    }

    Poll<Ending> poll(Context& cx) { return handle_->poll(cx); }

   private:
    std::optional<JoinHandle<Ending>> handle_;  // Empty once moved from.
  };

  Poll<Ending> poll_wait(Context& cx) {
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
  }

  Unordered<Ending> children_;
};

}  // namespace rt

#endif  // STEP06_COORDINATION_TASK_GROUP_H_
