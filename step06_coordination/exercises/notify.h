// Exercise step06/notify: Tell one, or tell all
//
// Task
//   Write `notify_one` and `notify_all`, and the two functions behind a `notified` future:
//   `try_turn` is each poll, and `leave` is a cancellation. `round` is what `round_` was when the
//   future was made.
//
// Contract
//   - `notify_one` chooses the first in line, and wakes nobody else. With nobody in line it is
//     kept, and the next poll that needs it uses it up. At most one is kept.
//   - `notify_all` makes every future Ready that exists, polled or not, and no later one. It
//     neither adds a kept notification nor removes one.
//   - A future that was chosen, or has heard a `notify_all`, doesn't need the kept notification.
//   - Any other poll joins the line or keeps its place, and adds its waker to the node's `wakers`.
//   - A future may be destroyed at any time. If a `notify_one` had chosen it and no poll has said
//     so, that call is made again. Nothing else is passed on.
//   - Any thread may call any function, and all this holds however they interleave.
//   - No waker is cloned, woken or dropped with the mutex held.
//   - A woken task may destroy its future and the `Notify`, so use neither after a wake.
//
// Check
//   ./bazelw test //tests/step06:notify
//
// Help
//   step06_coordination/5-notify.md#notify
//   ./bazelw run //:learn -- hint step06/notify

// Tells tasks that something has changed: a condition variable for tasks.
//
//   auto changed = notify.notified();  // First, so that no notify_all slips past the test.
//   if (!ready) co_await changed;
#ifndef STEP06_COORDINATION_NOTIFY_H_
#define STEP06_COORDINATION_NOTIFY_H_

#include <cstdint>
#include <mutex>
#include <utility>
#include <vector>

#include "step06_coordination/queued.h"
#include "step06_coordination/wait_queue.h"
#include "tools/exercises/not_started.h"

namespace rt {

/// Any thread may call any function. It must outlive its futures.
class Notify {
 public:
  /// A future that is Ready after a `notify_one` has chosen it, or after any
  /// `notify_all` since this call. It joins the line when a poll finds neither.
  /// Cancelled, it loses its place, and passes on a `notify_one` that had chosen it.
  [[nodiscard]] auto notified() {
    const std::lock_guard lock(mutex_);
    return Queued(
        [this, round = round_](WaitNode& node, Context& cx) { return try_turn(node, round, cx); },
        [this](WaitNode& node) { leave(node); });
  }

  /// Chooses the first in line. With nobody there, it is kept for the next: one
  /// notification, however many calls.
  void notify_one() {
    // TODO: Tell one waiter, now or later.
    rt::not_started();
  }

  /// Makes every future Ready that exists now. It leaves nothing for later ones.
  void notify_all() {
    // TODO: Tell those in line, and those that haven't been polled yet.
    rt::not_started();
  }

 private:
  /// Each poll of a future that was made when `round_` was `round`.
  Poll<Unit> try_turn(WaitNode& node, std::uint64_t round, Context& cx) {
    // TODO: Be Ready if it has been notified, and use up no more than that takes.
    rt::not_started();
  }

  /// A future is being destroyed, after a poll that was Pending or threw.
  void leave(WaitNode& node) {
    // TODO: Leave nothing of this node behind, and take nothing with it.
    rt::not_started();
  }

  std::mutex mutex_;         // Guards the rest, and every node that has been in the queue.
  std::uint64_t round_ = 0;  // Calls of notify_all so far.
  bool kept_ = false;        // False while anyone is queued.
  WaitQueue queue_;
};

}  // namespace rt

#endif  // STEP06_COORDINATION_NOTIFY_H_
