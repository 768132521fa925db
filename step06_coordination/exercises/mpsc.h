// Exercise step06/mpsc: A channel with many senders
//
// Task
//   Write `push`, `poll_pop` and `close_senders` of `MpscState`. The two ends are already written,
//   and so is the senders' wait for room.
//
// Contract
//   - `push` queues the item with its permit, and returns true. Once the receiver has gone it
//     returns false and queues nothing.
//   - A `push` that returns false leaves `item` as it was.
//   - `poll_pop` gives the oldest item, and by the time it returns that item's permit has gone
//     back.
//   - With no item queued it is Pending, or, after `close_senders`, Ready with `std::nullopt`.
//     Items sent before the close still arrive.
//   - An item or the close wakes every task that is waiting in `poll_pop`.
//   - Any thread may call any of these, and no item or wake is lost however they interleave.
//   - No waker is cloned, woken or dropped with `mutex_` held, whether the receiver's or a
//     sender's.
//   - Items may be move-only. If a move throws, the exception passes on and the channel stays
//     usable: an item and its permit stay in the queue together, or are both given up.
//
// Check
//   ./bazelw test //tests/step06:mpsc
//
// Help
//   step06_coordination/6-channels.md#many-senders
//   ./bazelw run //:learn -- hint step06/mpsc

// A bounded channel with many senders and one receiver.
//
//   auto [sender, receiver] = mpsc<int>(8);
//   Result<Unit, Closed> sent = co_await sender.send(1);  // Copy `sender` for each task.
//   std::optional<int> item = co_await receiver.recv();
#ifndef STEP06_COORDINATION_MPSC_H_
#define STEP06_COORDINATION_MPSC_H_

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
#include "step02_future/waiters.h"
#include "step03_combinators/async_channel.h"
#include "step03_combinators/stream.h"
#include "step04_executor/async.h"
#include "step06_coordination/budget.h"
#include "step06_coordination/semaphore.h"
#include "tools/exercises/not_started.h"

namespace rt {

/// What the ends share. Every queued item holds a permit of `room`, so senders
/// wait their turn in the semaphore. Items are moved with `mutex_` held, so neither
/// a move nor what it leaves behind may use the channel. Destroying an item may.
template <class T>
class MpscState {
 public:
  explicit MpscState(std::size_t capacity) : room(capacity) {}

  /// Queues `item`. False, with `item` untouched, if the receiver has gone.
  bool push(T& item, Semaphore::Permit permit) {
    // TODO: Queue the item with its permit, and tell the receiver.
    rt::not_started();
  }

  /// The oldest item, or nothing once there is none and the senders have gone.
  Poll<std::optional<T>> poll_pop(Context& cx) {
    // TODO: Give an item and free its room, or give the end, or wait.
    rt::not_started();
  }

  /// The last sender has been destroyed.
  void close_senders() {
    // TODO: Let the receiver come to the end.
    rt::not_started();
  }

  /// Destroys the items. That frees their permits, so each sender that waits gets
  /// one in its turn, finds the channel closed, and passes it on.
  void close_receiver() {
    std::deque<Slot> unread;  // Outlives the lock.
    std::unique_lock lock(mutex_);
    receiver_gone_ = true;
    unread.swap(slots_);
    unlock_and_wake(lock);
  }

  bool receiver_gone() {
    const std::lock_guard lock(mutex_);
    return receiver_gone_;
  }

  Semaphore room;

 private:
  using Slot = std::pair<T, Semaphore::Permit>;

  void unlock_and_wake(std::unique_lock<std::mutex>& lock) {
    std::vector<Waker> wakers = receivers_.take();
    lock.unlock();
    wake_all(std::move(wakers));
  }

  std::mutex mutex_;  // Guards the rest.
  std::deque<Slot> slots_;
  Waiters receivers_;
  bool senders_gone_ = false;
  bool receiver_gone_ = false;
};

enum class TrySend : std::uint8_t { kSent, kFull, kClosed };

/// Its copies send to the same channel, from any thread.
template <class T>
class MpscSender {
 public:
  // The copies count their own shares, so that the last to go can close.
  explicit MpscSender(const std::shared_ptr<MpscState<T>>& state)
      : state_({state.get(), [state](MpscState<T>*) { state->close_senders(); }}) {}

  /// Waits its turn for room, and queues `item`. Until it ends it counts as a
  /// sender. Cancelled or Closed, it has sent nothing, and the item is destroyed.
  Async<Result<Unit, Closed>> send(T item) const { return send_to(state_, std::move(item)); }

  /// Never waits, and overtakes nobody. It moves from `item` only if that is sent.
  [[nodiscard]] TrySend try_send(T&& item) const {
    if (state_->receiver_gone()) return TrySend::kClosed;
    std::optional<Semaphore::Permit> permit = state_->room.try_acquire();
    if (!permit) return TrySend::kFull;
    return state_->push(item, std::move(*permit)) ? TrySend::kSent : TrySend::kClosed;
  }

 private:
  static Async<Result<Unit, Closed>> send_to(StatePtr<MpscState<T>> state, T item) {
    Semaphore::Permit permit = co_await state->room.acquire();
    if (!state->push(item, std::move(permit))) co_return std::unexpected(Closed{});
    co_return Unit{};
  }

  StatePtr<MpscState<T>> state_;
};

/// A Stream of the items, each sender's in the order sent. Any thread may poll it.
/// Destroying it closes the channel, and destroys what is queued.
template <class T>
class MpscReceiver {
 public:
  using Item = T;

  explicit MpscReceiver(const std::shared_ptr<MpscState<T>>& state)
      : state_({state.get(), [state](MpscState<T>*) { state->close_receiver(); }}) {}
  MpscReceiver(MpscReceiver&&) noexcept = default;
  MpscReceiver& operator=(MpscReceiver&&) noexcept = default;

  Poll<std::optional<T>> poll_next(Context& cx) {
    return Budget::spend(cx, [&] { return state_->poll_pop(cx); });
  }

  /// The next item, or nothing at the end. It borrows the receiver. Cancelled, it loses nothing.
  Next<MpscReceiver> recv() { return Next<MpscReceiver>(*this); }

 private:
  StatePtr<MpscState<T>> state_;
};

/// Makes a channel that holds up to `capacity` items.
template <class T>
[[nodiscard]] std::pair<MpscSender<T>, MpscReceiver<T>> mpsc(std::size_t capacity) {
  if (capacity == 0) throw std::invalid_argument("an mpsc channel needs a capacity of at least 1");
  const auto state = std::make_shared<MpscState<T>>(capacity);
  return {MpscSender<T>(state), MpscReceiver<T>(state)};
}

}  // namespace rt

#endif  // STEP06_COORDINATION_MPSC_H_
