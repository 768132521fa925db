// Exercise step02/completion: A future finished by another thread
//
// Task
//   Write a future that waits for something real: a value from another thread. Fill in
//   `Completer::finish` and `Completion::poll`. The shared state is given, and so is waiters.h,
//   where the wakers wait.
//
// Contract
//   - Until `finish` has run, every poll is Pending. After it, the poll is Ready with the value, or
//     with nothing if the Completer was destroyed unused.
//   - `finish` wakes the waker of the latest poll, if there has been one.
//   - The two may run on different threads at the same moment, and no wake is lost. Every field of
//     the state is used only with its mutex held.
//   - A wake may poll the future at once, so wake last, with the mutex unlocked.
//   - The future may be destroyed on another thread at any moment, and its destructor empties the
//     state's `waiters`. So take the wakers out of the state while you hold the lock.
//   - The value may be move-only.
//
//   The check only remarks on these: no waker is cloned or dropped with the mutex held, and a
//   second task that waits is woken too. The state's `take_value` gives that one its error.
//
// Check
//   ./bazelw test //tests/step02:completion
//
// Help
//   step02_future/3-block-on.md#a-result-from-another-thread
//   ./bazelw run //:learn -- hint step02/completion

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
#include "tools/exercises/not_started.h"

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
    // TODO: Store the outcome in `state`, then wake whoever waits.
    rt::not_started();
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
    // TODO: Give the outcome if there is one. Otherwise leave the waker for `finish`.
    rt::not_started();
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
