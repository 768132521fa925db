// A future that another thread finishes: step 1's oneshot, with a waker where
// that had a condition variable.
//
//   auto [completer, future] = completion<int>();
//   std::jthread thread([completer = std::move(completer)]() mutable { completer.complete(42); });
//   block_on(future);  // 42
#ifndef STEP02_FUTURE_COMPLETION_H_
#define STEP02_FUTURE_COMPLETION_H_

#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <utility>
#include <vector>

#include "step01_threads/state_ptr.h"
#include "step02_future/future.h"
#include "step02_future/waiters.h"

namespace rt {

/// What the two ends share. `mutex` guards every other field.
template <class T>
struct CompletionState {
  std::mutex mutex;
  std::optional<T> value;
  bool finished = false;  // The completer has completed, or never will.
  bool taken = false;     // A poll has been Ready.
  Waiters waiters;        // From the polls that were Pending.

  /// There is one value, so a second taker gets an error.
  std::optional<T> take_value() {
    if (std::exchange(taken, true)) {
      throw std::logic_error("a result was awaited after it finished: an earlier wait took it");
    }
    return std::move(value);
  }
};

/// The end that supplies the value, from any thread. Destroying it unused
/// finishes the future with nothing.
template <class T>
class Completer {
 public:
  explicit Completer(std::shared_ptr<CompletionState<T>> state) : state_(std::move(state)) {}
  Completer(Completer&&) noexcept = default;
  /// `other` leaves with the old state, and its destructor signs off from that.
  Completer& operator=(Completer other) noexcept {
    std::swap(state_, other.state_);
    std::swap(used_, other.used_);
    return *this;
  }
  ~Completer() { finish(std::nullopt); }

  /// Makes the future Ready with `value`. Only the first call counts.
  void complete(T value) {
    if (!state_ && !used_) throw std::logic_error("complete() on a Completer that was moved from");
    used_ = true;
    finish(std::optional<T>(std::in_place, std::move(value)));
  }

 private:
  void finish(std::optional<T> value) {
    const auto state = std::move(state_);
    if (!state) return;
    // [exercise] Store the outcome in `state`, then wake whoever waits.
    std::vector<Waker> wakers;
    {
      const std::lock_guard lock(state->mutex);
      if (value) state->value.emplace(std::move(*value));
      state->finished = true;
      wakers = state->waiters.take();
    }
    // Outside the lock: a wake runs other people's code, which may poll us.
    wake_all(std::move(wakers));
    // [end]
  }

  StatePtr<CompletionState<T>> state_;  // Null once used or moved from.
  bool used_ = false;
};

/// The future. Its output is empty if the Completer was destroyed unused.
template <class T>
class [[nodiscard]] Completion {
 public:
  using Output = std::optional<T>;

  explicit Completion(std::shared_ptr<CompletionState<T>> state) : state_(std::move(state)) {}
  Completion(Completion&&) noexcept = default;
  /// A task that awaits this future is woken, and goes on to await the new one.
  Completion& operator=(Completion other) noexcept {
    std::swap(state_, other.state_);
    wake_all(other.take_wakers());
    return *this;
  }

  /// Lets the wakers go: a cancelled future has no use for a wake.
  ~Completion() {
    if (!state_.alone()) take_wakers();  // Otherwise they go with the state.
  }

  Poll<Output> poll(Context& cx) {
    // [exercise] Give the outcome if there is one. Otherwise leave the waker for `finish`.
    Waker waker = cx.waker();  // Before the lock: a clone runs other people's code too.
    // One lock covers the test and the store. If `finish` could run between
    // them, it would find no waker, and we would wait for a wake that has been.
    std::unique_lock lock(state_->mutex);
    if (state_->finished) return Ready{state_->take_value()};
    state_->waiters.add_and_unlock(std::move(waker), lock);
    return Pending{};
    // [end]
  }

 private:
  std::vector<Waker> take_wakers() {
    if (!state_) return {};  // Moved from.
    const std::lock_guard lock(state_->mutex);
    return state_->waiters.take();
  }

  StatePtr<CompletionState<T>> state_;
};

/// Makes a connected pair.
template <class T>
[[nodiscard]] std::pair<Completer<T>, Completion<T>> completion() {
  auto state = std::make_shared<CompletionState<T>>();
  return {Completer<T>(state), Completion<T>(state)};
}

}  // namespace rt

#endif  // STEP02_FUTURE_COMPLETION_H_
