// A bounded queue whose ends are a Sink and a Stream. When it is full the
// sender is Pending: that is back-pressure.
//
//   auto [sender, receiver] = async_channel<int>(2);
//   block_on(join(send(sender, 1), next(receiver)));
#ifndef STEP03_COMBINATORS_ASYNC_CHANNEL_H_
#define STEP03_COMBINATORS_ASYNC_CHANNEL_H_

#include <atomic>
#include <cstddef>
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
#include "step03_combinators/sink.h"
#include "step03_combinators/stream.h"

namespace rt {

/// The error of sending on a channel that either end has closed.
struct Closed {
  bool operator==(const Closed&) const = default;
};

/// What the two ends share. `mutex` guards every field but the hints. Items are
/// moved with it held, so moving an item must not use the channel.
template <class T>
struct AsyncChannelState {
  std::mutex mutex;
  std::size_t capacity = 0;
  std::deque<T> items;
  bool closed = false;  // One end is closed or gone.
  Waiters senders;      // They wait for room.
  Waiters receivers;    // They wait for an item.

  // Hints, only for speed: how things stood at the last `unlock_and_wake`.
  std::atomic<bool> had_room = false;  // And was open.
  std::atomic<bool> had_item = false;

  /// The capacity is at least 1, and a deque's `empty` is cheaper than its `size`.
  bool has_room() const { return items.empty() || items.size() < capacity; }

  /// Two tasks on one sender may both be told of the same room. The second fails here.
  void push(T&& item) {
    if (!has_room()) {
      throw std::logic_error(
          "start_send() on a full channel: poll_ready was skipped, or a second task on this sender "
          "took the room");
    }
    items.push_back(std::move(item));
  }

  /// Empties `waiters`, unlocks, and only then wakes them.
  void unlock_and_wake(std::unique_lock<std::mutex>& lock, Waiters& waiters) {
    // Relaxed: whoever acts on a hint takes the lock before touching an item.
    had_room.store(!closed && has_room(), std::memory_order_relaxed);
    had_item.store(!items.empty(), std::memory_order_relaxed);
    waiters.unlock_and_wake(lock);
  }

  /// One end leaves, and the other is told. Gives back the leaver's own wakers.
  std::vector<Waker> close(Waiters& own, Waiters& other) {
    std::unique_lock lock(mutex);
    closed = true;
    std::vector<Waker> wakers = own.take();
    unlock_and_wake(lock, other);
    return wakers;
  }
};

/// The sending end, a Sink. Destroying it closes the channel.
template <class T>
class AsyncSender {
 public:
  using Item = T;
  using Error = Closed;

  explicit AsyncSender(std::shared_ptr<AsyncChannelState<T>> state) : state_(std::move(state)) {}
  AsyncSender(AsyncSender&&) noexcept = default;
  /// Closes the old channel. A task that waits on this end is woken, and asks the new one.
  AsyncSender& operator=(AsyncSender other) noexcept {
    std::swap(state_, other.state_);
    if (auto& old = other.state_) wake_all(old->close(old->senders, old->receivers));
    return *this;
  }
  ~AsyncSender() {
    if (state_) state_->close(state_->senders, state_->receivers);
  }

  /// Ready while the queue has room; an error once the channel is closed.
  Poll<Result<Unit, Closed>> poll_ready(Context& cx) {
    // [exercise] Report a closed channel, or room, or arrange to hear of room.
    if (state_->had_room) return Ready{Unit{}};  // A shortcut, which you can do without.
    Waker waker = cx.waker();  // Before the lock: a clone runs other people's code.
    std::unique_lock lock(state_->mutex);
    if (state_->closed) return Ready{std::unexpected(Closed{})};
    if (state_->has_room()) return Ready{Unit{}};
    state_->senders.add_and_unlock(std::move(waker), lock);
    return Pending{};
    // [end]
  }

  /// Queues `item`; an error if the channel has closed since `poll_ready`.
  Result<Unit, Closed> start_send(T item) {
    // [exercise] Queue the item with the state's `push`, and tell a receiver that is waiting.
    std::unique_lock lock(state_->mutex);
    if (state_->closed) return std::unexpected(Closed{});
    state_->push(std::move(item));
    state_->unlock_and_wake(lock, state_->receivers);
    return Unit{};
    // [end]
  }

  /// A queued item is already within the receiver's reach.
  Poll<Result<Unit, Closed>> poll_flush(Context& /*cx*/) {
    if (!state_) throw std::logic_error("poll_flush() on an AsyncSender that was moved from");
    return Ready{Unit{}};
  }

  Poll<Result<Unit, Closed>> poll_close(Context& /*cx*/) {
    // Another task may be waiting for room on this sender.
    wake_all(state_->close(state_->senders, state_->receivers));
    return Ready{Unit{}};
  }

 private:
  StatePtr<AsyncChannelState<T>> state_;
};

/// The receiving end, a Stream. Destroying it closes the channel and drops what is queued.
template <class T>
class AsyncReceiver {
 public:
  using Item = T;

  explicit AsyncReceiver(std::shared_ptr<AsyncChannelState<T>> state) : state_(std::move(state)) {}
  AsyncReceiver(AsyncReceiver&&) noexcept = default;
  AsyncReceiver& operator=(AsyncReceiver other) noexcept {
    std::swap(state_, other.state_);
    if (auto& old = other.state_) wake_all(old->close(old->receivers, old->senders));
    return *this;
  }
  ~AsyncReceiver() {
    if (!state_) return;
    state_->close(state_->receivers, state_->senders);
    std::deque<T> unread;  // Destroyed after the unlock: an item may wake somebody.
    const std::lock_guard lock(state_->mutex);
    unread.swap(state_->items);
  }

  /// The oldest item. The stream ends when the channel is closed and empty.
  Poll<std::optional<T>> poll_next(Context& cx) {
    // [exercise] Give an item (which makes room), or the end, or arrange to hear of either.
    std::optional<Waker> waker;
    if (!state_->had_item) waker = cx.waker();
    std::unique_lock lock(state_->mutex);
    if (state_->items.empty()) {
      if (state_->closed) return Ready{std::nullopt};
      if (!waker) {  // Another task has taken that item.
        lock.unlock();
        return poll_next(cx);
      }
      state_->receivers.add_and_unlock(std::move(*waker), lock);
      return Pending{};
    }
    std::optional<T> item(std::in_place, std::move(state_->items.front()));
    state_->items.pop_front();
    state_->unlock_and_wake(lock, state_->senders);
    return Ready{std::move(item)};
    // [end]
  }

 private:
  StatePtr<AsyncChannelState<T>> state_;
};

/// Makes a connected pair that holds at most `capacity` items. The two ends may
/// be on different threads, and the tasks of one thread may share an end.
template <class T>
[[nodiscard]] std::pair<AsyncSender<T>, AsyncReceiver<T>> async_channel(std::size_t capacity) {
  if (capacity == 0) throw std::invalid_argument("an async_channel needs a capacity of at least 1");
  auto state = std::make_shared<AsyncChannelState<T>>();
  state->capacity = capacity;
  return {AsyncSender<T>(state), AsyncReceiver<T>(state)};
}

}  // namespace rt

#endif  // STEP03_COMBINATORS_ASYNC_CHANNEL_H_
