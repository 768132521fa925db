// Exercise step03/async_channel: A channel that pushes back
//
// Task
//   Write `poll_ready` and `start_send` of the sender, and `poll_next` of the receiver. They share
//   an `AsyncChannelState`. Closing is already written.
//
// Contract
//   - `poll_ready` is Ready with `Unit{}` while fewer than `capacity` items are queued, and Pending
//     otherwise, until the receiver takes one.
//   - Once the channel is closed, `poll_ready` and `start_send` give `std::unexpected(Closed{})`.
//   - `poll_next` gives the items in order. With none queued it is Pending, or, if the channel is
//     closed, Ready with `std::nullopt`. Items sent before the close still arrive.
//   - An end that returns Pending leaves its latest waker in its `Waiters` of the state, where the
//     other end and `close` find it.
//   - The two ends may be on different threads, and no wake may be lost however they interleave.
//   - Never wake with the mutex held: `unlock_and_wake` does it in the right order.
//   - Items may be move-only.
//
//   The check only remarks on these: no waker is cloned or dropped with the mutex held, two tasks
//   that wait at one end are both woken, and the queue never passes its capacity (the state's
//   `push` sees to that).
//
// Check
//   ./bazelw test //tests/step03:async_channel
//
// Help
//   step03_combinators/5-sinks.md#back-pressure
//   ./bazelw run //:learn -- hint step03/async_channel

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
#include "tools/exercises/not_started.h"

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
    // TODO: Report a closed channel, or room, or arrange to hear of room.
    rt::not_started();
  }

  /// Queues `item`; an error if the channel has closed since `poll_ready`.
  Result<Unit, Closed> start_send(T item) {
    // TODO: Queue the item with the state's `push`, and tell a receiver that is waiting.
    rt::not_started();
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
    // TODO: Give an item (which makes room), or the end, or arrange to hear of either.
    rt::not_started();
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
