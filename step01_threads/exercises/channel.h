// Exercise step01/channel: A queue between threads
//
// Task
//   Finish a queue between threads: write `send`, `recv` and the sender's destructor. The shared
//   state is given, and oneshot.h shows the same pattern for a single value.
//
// Contract
//   - `send` queues the item and returns true; it never waits for the receiver. If the receiver is
//     gone, it keeps nothing and returns false.
//   - `recv` gives the items in the order they were sent. With none queued it sleeps, using no CPU
//     and no timeout.
//   - `recv` gives nothing only when the queue is empty and every sender has been destroyed. It
//     must wake up for that too.
//   - Items may be move-only. Every field of the state is used only with its mutex held.
//   - A thread never locks the mutex while it holds it. `try_recv` locks; `pop` doesn't. Destroying
//     an item may lock too, since an item may own a `Sender`.
//
// Check
//   ./bazelw test //tests/step01:channel
//
// Help
//   step01_threads/3-channels.md#the-channel
//   ./bazelw run //:learn -- hint step01/channel

// A queue between threads: many senders, one receiver.
//
//   auto [sender, receiver] = channel<int>();
//   sender.send(1);
//   receiver.recv();  // 1
#ifndef STEP01_THREADS_CHANNEL_H_
#define STEP01_THREADS_CHANNEL_H_

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "step01_threads/state_ptr.h"
#include "trace/hook.h"
#include "tools/exercises/not_started.h"

namespace rt {

/// What the ends share. `mutex` guards every other field. Items are moved with
/// it held, so moving an item must not use the channel.
template <class T>
struct ChannelState {
  std::mutex mutex;
  std::condition_variable changed;  // An item came, or the last sender left.
  std::deque<T> items;
  int senders = 1;
  bool receiver_alive = true;
};

/// The sending end. Copy it for each thread that sends.
template <class T>
class Sender {
 public:
  explicit Sender(std::shared_ptr<ChannelState<T>> state) : state_(std::move(state)) {}
  Sender(Sender&&) noexcept = default;
  Sender(const Sender& other) : state_(other.state_) {
    const std::lock_guard lock(state_->mutex);
    ++state_->senders;
  }
  /// `other` leaves with the old state, and its destructor signs off from that.
  Sender& operator=(Sender other) noexcept {
    std::swap(state_, other.state_);
    return *this;
  }

  ~Sender() {
    if (!state_) return;  // Moved from.
    trace::emit(trace::Kind::kUnpark, state_.get());
    // TODO: Sign off. A receiver that is waiting must learn when no sender is left.
    rt::not_started();
  }

  /// Queues the item without waiting. False if the receiver is gone.
  bool send(T item) {
    trace::emit(trace::Kind::kUnpark, state_.get());
    // TODO: Queue the item and wake the receiver.
    rt::not_started();
  }

 private:
  StatePtr<ChannelState<T>> state_;
};

/// The receiving end. Items come out in the order they went in.
template <class T>
class Receiver {
 public:
  explicit Receiver(std::shared_ptr<ChannelState<T>> state) : state_(std::move(state)) {}
  Receiver(Receiver&&) noexcept = default;
  Receiver& operator=(Receiver other) noexcept {
    std::swap(state_, other.state_);
    return *this;
  }

  ~Receiver() {
    if (!state_) return;   // Moved from.
    std::deque<T> unread;  // Destroyed after the unlock: an item may own a Sender.
    const std::lock_guard lock(state_->mutex);
    state_->receiver_alive = false;
    unread.swap(state_->items);
  }

  /// Sleeps until there is an item. Nothing once the queue is empty and every
  /// sender is gone.
  std::optional<T> recv() {
    const trace::Parked parked(state_.get(), "channel");
    // TODO: Sleep until there is an item, or there never will be.
    //   Then take it with pop(), below, which expects you to hold the lock.
    rt::not_started();
  }

  /// The next item if one is waiting. Never sleeps.
  std::optional<T> try_recv() {
    const std::lock_guard lock(state_->mutex);
    return pop();
  }

 private:
  // The caller holds the lock.
  std::optional<T> pop() {
    if (state_->items.empty()) return std::nullopt;
    std::optional<T> item(std::in_place, std::move(state_->items.front()));
    state_->items.pop_front();
    return item;
  }

  StatePtr<ChannelState<T>> state_;
};

/// Makes a connected pair with no limit on the queue.
template <class T>
[[nodiscard]] std::pair<Sender<T>, Receiver<T>> channel() {
  auto state = std::make_shared<ChannelState<T>>();
  return {Sender<T>(state), Receiver<T>(state)};
}

}  // namespace rt

#endif  // STEP01_THREADS_CHANNEL_H_
