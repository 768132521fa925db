// Waiting that holds up one task, not its thread.
//
//   co_await sleep(100ms);
#ifndef STEP04_EXECUTOR_SLEEP_H_
#define STEP04_EXECUTOR_SLEEP_H_

#include <memory>
#include <utility>

#include "step02_future/future.h"
#include "step04_executor/clock.h"
#include "step04_executor/poll_guard.h"
#include "step04_executor/timers.h"

namespace rt {

/// Ready once `duration` has passed since its first poll. It leaves no timer
/// behind, whether it finishes or is cancelled.
class [[nodiscard]] Sleep {
 public:
  using Output = Unit;

  explicit Sleep(Wait duration) : duration_(duration) {}
  Sleep(Sleep&&) noexcept = default;

  /// A task that awaits this sleep is woken, and goes on to await the new one.
  Sleep& operator=(Sleep other) noexcept {
    std::swap(duration_, other.duration_);
    std::swap(timers_, other.timers_);
    std::swap(key_, other.key_);
    std::swap(guard_, other.guard_);
    if (other.timers_) other.timers_->remove(other.key_, /*wake=*/true);
    return *this;
  }

  ~Sleep() {
    // [exercise] Remove the timer, if this sleep ever started one.
    if (timers_) timers_->remove(key_);
    // [end]
  }

  Poll<Unit> poll(Context& cx) {
    return guard_.run("a Sleep", [&] {
      if (timers_ && timers_.get() != Current<Timers>::find()) change_executor();
      return advance(cx);
    });
  }

 private:
  Poll<Unit> advance(Context& cx) {
    // [exercise] Fix the deadline at the first poll. Until it passes, keep a timer set.
    if (!timers_) {
      timers_ = Timers::current();
      key_ = timers_->key_after(duration_);
    }
    // Ask the clock. Being polled again doesn't mean that the timer fired.
    if (timers_->now() < key_.deadline) {
      timers_->set(key_, cx.waker());
      return Pending{};
    }
    timers_->remove(key_);
    timers_.reset();
    return Ready{Unit{}};
    // [end]
  }

  /// The executor that polled it last may never fire a timer again.
  void change_executor() {
    std::exchange(timers_, Timers::current())->remove(key_, /*wake=*/true);
    key_ = timers_->key_at(key_.deadline);
  }

  Duration duration_;
  std::shared_ptr<Timers> timers_;  // Null before the first poll, and in a moved-from sleep.
  TimerKey key_;
  PollGuard guard_;
};

inline Sleep sleep(Wait duration) { return Sleep(duration); }

}  // namespace rt

#endif  // STEP04_EXECUTOR_SLEEP_H_
