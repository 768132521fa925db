// One value, handed from one thread to another.
//
//   auto [sender, receiver] = oneshot<int>();
//   std::jthread thread([sender = std::move(sender)]() mutable { sender.send(42); });
//   receiver.recv();  // 42
#ifndef STEP01_THREADS_ONESHOT_H_
#define STEP01_THREADS_ONESHOT_H_

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <utility>

#include "step01_threads/state_ptr.h"
#include "trace/hook.h"

namespace rt {

/// What the two ends share. It lives until both are gone.
template <class T>
struct OneshotState {
  std::mutex mutex;
  std::condition_variable changed;
  std::optional<T> value;
  bool finished = false;  // The sender has sent, or never will.
};

/// The sending end. Destroying it unused tells the receiver to stop waiting.
template <class T>
class OneshotSender {
 public:
  explicit OneshotSender(std::shared_ptr<OneshotState<T>> state) : state_(std::move(state)) {}
  OneshotSender(OneshotSender&&) noexcept = default;
  /// `other` leaves with the old state, and its destructor signs off from that.
  OneshotSender& operator=(OneshotSender other) noexcept {
    std::swap(state_, other.state_);
    std::swap(used_, other.used_);
    return *this;
  }
  ~OneshotSender() { finish(std::nullopt); }

  /// Hands over the value without waiting. Only the first call counts.
  void send(T value) {
    if (!state_ && !used_) throw std::logic_error("send() on a OneshotSender that was moved from");
    used_ = true;
    finish(std::optional<T>(std::in_place, std::move(value)));
  }

 private:
  void finish(std::optional<T> value) {
    const auto state = std::move(state_);
    if (!state) return;
    trace::emit(trace::Kind::kUnpark, state.get());
    const std::lock_guard lock(state->mutex);
    if (value) state->value.emplace(std::move(*value));
    state->finished = true;
    state->changed.notify_all();
  }

  StatePtr<OneshotState<T>> state_;  // Null once used or moved from.
  bool used_ = false;
};

/// The receiving end.
template <class T>
class OneshotReceiver {
 public:
  explicit OneshotReceiver(std::shared_ptr<OneshotState<T>> state) : state_(std::move(state)) {}
  OneshotReceiver(OneshotReceiver&&) noexcept = default;
  OneshotReceiver& operator=(OneshotReceiver&&) noexcept = default;

  /// Sleeps until the value is sent. Nothing if the sender was destroyed first,
  /// or the value has already been received.
  std::optional<T> recv() {
    const trace::Parked parked(state_.get(), "oneshot");
    std::unique_lock lock(state_->mutex);
    // A wait can end for no reason, and the notify may have come before we got
    // here. So the state decides, never the notification.
    state_->changed.wait(lock, [this] { return state_->finished; });
    std::optional<T> value = std::move(state_->value);
    state_->value.reset();
    return value;
  }

 private:
  StatePtr<OneshotState<T>> state_;
};

/// Makes a connected pair. Each end may move to any thread.
template <class T>
[[nodiscard]] std::pair<OneshotSender<T>, OneshotReceiver<T>> oneshot() {
  auto state = std::make_shared<OneshotState<T>>();
  return {OneshotSender<T>(state), OneshotReceiver<T>(state)};
}

}  // namespace rt

#endif  // STEP01_THREADS_ONESHOT_H_
