// Exercise step06/broadcast: A channel with many receivers
//
// Task
//   Write `send` and `try_turn` of `BroadcastState`. The two ends are already written, and so are
//   closing and cancelling.
//
// Contract
//   - `send` keeps the item, and no more than the latest `capacity_` items are kept. `first_` is
//     the number of the oldest one.
//   - `send` wakes every task that waits.
//   - `try_turn` gives a copy of item number `wanted`, and moves `wanted` on.
//   - If that item has been pushed out, it gives `Lagged` with the count of the items missed, and
//     the receiver goes on with the oldest that is kept.
//   - With nothing left to give it is Pending, with `node` in the queue, or Ready with
//     `std::nullopt` if the channel is closed.
//   - After Ready, `node` is in no queue.
//   - Any thread may call either, even for one receiver, and nothing is lost or given twice however
//     they interleave.
//   - With `mutex_` held, no item is copied or destroyed, and no waker is cloned, woken or dropped.
//   - If a copy throws, the exception passes on. That item may count as read.
//
// Check
//   ./bazelw test //tests/step06:broadcast
//
// Help
//   step06_coordination/6-channels.md#many-receivers
//   ./bazelw run //:learn -- hint step06/broadcast

// A channel in which every receiver gets every item, and no sender ever waits.
//
//   BroadcastSender<int> news(16);
//   BroadcastReceiver<int> reader = news.subscribe();
//   news.send(1);
//   std::optional<Result<int, Lagged>> item = co_await reader.recv();
#ifndef STEP06_COORDINATION_BROADCAST_H_
#define STEP06_COORDINATION_BROADCAST_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <expected>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <utility>
#include <vector>

#include "step01_threads/state_ptr.h"
#include "step03_combinators/try_future.h"
#include "step06_coordination/queued.h"
#include "step06_coordination/wait_queue.h"
#include "tools/exercises/not_started.h"

namespace rt {

/// A receiver was too slow. It goes on with the oldest item that is still kept.
struct Lagged {
  std::uint64_t missed = 0;

  bool operator==(const Lagged&) const = default;
};

/// What the ends share: the latest `capacity` items, each with a number.
template <class T>
class BroadcastState {
 public:
  /// An item, a gap, or nothing, which is the end.
  using Received = std::optional<Result<T, Lagged>>;

  explicit BroadcastState(std::size_t capacity) : capacity_(capacity) {
    if (capacity == 0) throw std::invalid_argument("a broadcast needs a capacity of at least 1");
  }

  /// Never waits, however far behind a receiver is.
  void send(std::shared_ptr<const T> item) {
    // TODO: Keep the item, push out the oldest if need be, and tell everyone who waits.
    rt::not_started();
  }

  /// Each poll of `recv`. `wanted` is the number of that receiver's next item, and
  /// `mutex_` guards it too.
  Poll<Received> try_turn(WaitNode& node, std::uint64_t& wanted, Context& cx) {
    // TODO: Give a gap, a copy of an item, or the end. Otherwise wait in line.
    rt::not_started();
  }

  /// A `recv` is being destroyed, after a poll that was Pending or threw.
  void leave(WaitNode& node) {
    const std::lock_guard lock(mutex_);
    queue_.remove(node);
  }

  void close() {
    std::unique_lock lock(mutex_);
    closed_ = true;
    unlock_and_wake(lock);
  }

  /// The number that the next item will have.
  std::uint64_t end() {
    const std::lock_guard lock(mutex_);
    return first_ + items_.size();
  }

 private:
  void unlock_and_wake(std::unique_lock<std::mutex>& lock) {
    std::vector<Waker> wakers = queue_.dismiss_all();
    lock.unlock();
    wake_all(std::move(wakers));
  }

  std::size_t capacity_;
  std::mutex mutex_;  // Guards the rest, and every node that has been in the queue.
  std::deque<std::shared_ptr<const T>> items_;
  std::uint64_t first_ = 0;  // The number of items_.front().
  bool closed_ = false;
  WaitQueue queue_;
};

/// One reader's place among the items. Any thread may use it.
template <class T>
class BroadcastReceiver {
 public:
  explicit BroadcastReceiver(const std::shared_ptr<BroadcastState<T>>& state)
      : place_(std::make_shared<Place>(Place{state, state->end()})) {}
  BroadcastReceiver(BroadcastReceiver&&) noexcept = default;
  BroadcastReceiver& operator=(BroadcastReceiver&&) noexcept = default;

  /// A future of the next item, or of the count of those that were pushed out
  /// unread, or of nothing once the senders have gone and all has been read.
  /// It shares this receiver's place, and may outlive the receiver. Cancelled, it
  /// loses nothing. If copying the item throws, that item may count as read.
  [[nodiscard]] auto recv() {
    return Queued(
        [place = place_](WaitNode& node, Context& cx) {
          return place->state->try_turn(node, place->wanted, cx);
        },
        [state = place_->state](WaitNode& node) { state->leave(node); });
  }

 private:
  struct Place {
    std::shared_ptr<BroadcastState<T>> state;
    std::uint64_t wanted;
  };

  StatePtr<Place> place_;
};

/// Its copies send to the same channel, from any thread. The last to go closes it.
template <class T>
class BroadcastSender {
 public:
  /// The channel keeps the latest `capacity` items, read or not.
  explicit BroadcastSender(std::size_t capacity) : side_(std::make_shared<Side>(capacity)) {}

  void send(T item) const { side_->state->send(std::make_shared<const T>(std::move(item))); }

  /// A receiver of what is sent from now on.
  [[nodiscard]] BroadcastReceiver<T> subscribe() const {
    return BroadcastReceiver<T>(side_->state);
  }

 private:
  struct Side {
    explicit Side(std::size_t capacity) : state(std::make_shared<BroadcastState<T>>(capacity)) {}
    ~Side() { state->close(); }

    std::shared_ptr<BroadcastState<T>> state;
  };

  StatePtr<Side> side_;
};

}  // namespace rt

#endif  // STEP06_COORDINATION_BROADCAST_H_
