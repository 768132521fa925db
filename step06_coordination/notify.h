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
    // [exercise] Tell one waiter, now or later.
    std::unique_lock lock(mutex_);
    if (queue_.empty()) {
      kept_ = true;
      return;
    }
    std::vector<Waker> wakers = queue_.choose_first();
    lock.unlock();
    wake_all(std::move(wakers));
    // [end]
  }

  /// Makes every future Ready that exists now. It leaves nothing for later ones.
  void notify_all() {
    // [exercise] Tell those in line, and those that haven't been polled yet.
    std::unique_lock lock(mutex_);
    ++round_;
    std::vector<Waker> wakers = queue_.dismiss_all();
    lock.unlock();
    wake_all(std::move(wakers));
    // [end]
  }

 private:
  /// Each poll of a future that was made when `round_` was `round`.
  Poll<Unit> try_turn(WaitNode& node, std::uint64_t round, Context& cx) {
    // [exercise] Be Ready if it has been notified, and use up no more than that takes.
    Waker waker = cx.waker();
    std::unique_lock lock(mutex_);
    if (node.state == WaitNode::State::kChosen || round != round_) return Ready{Unit{}};
    if (std::exchange(kept_, false)) return Ready{Unit{}};
    queue_.push(node);
    node.wakers.add_and_unlock(std::move(waker), lock);
    return Pending{};
    // [end]
  }

  /// A future is being destroyed, after a poll that was Pending or threw.
  void leave(WaitNode& node) {
    // [exercise] Leave nothing of this node behind, and take nothing with it.
    std::unique_lock lock(mutex_);
    queue_.remove(node);
    const bool chosen = node.state == WaitNode::State::kChosen;
    lock.unlock();
    if (chosen) notify_one();
    // [end]
  }

  std::mutex mutex_;         // Guards the rest, and every node that has been in the queue.
  std::uint64_t round_ = 0;  // Calls of notify_all so far.
  bool kept_ = false;        // False while anyone is queued.
  WaitQueue queue_;
};

}  // namespace rt

#endif  // STEP06_COORDINATION_NOTIFY_H_
