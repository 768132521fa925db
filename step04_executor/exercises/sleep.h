// Exercise step04/sleep: Wait without blocking
//
// Task
//   Write `Sleep`, a future that waits for a while without holding up its thread. The given `poll`
//   turns away misuse, and leaves the work to your `advance`. `Timers::current()` gives the
//   executor's timers, which have `now`, `key_after`, `set` and `remove`.
//
// Contract
//   - The first poll fixes the deadline, by `key_after(duration_)`. No later poll moves it.
//   - A poll is Ready if the `now()` of the timers is at or past the deadline, even the first poll.
//     The clock may move on between any two reads.
//   - Otherwise it leaves one timer set, with this poll's waker. It never wakes itself.
//   - No timer is left once the sleep is Ready or destroyed.
//   - A sleep may be destroyed without ever being polled, or where there are no current timers.
//
// Check
//   ./bazelw test //tests/step04:sleep
//
// Help
//   step04_executor/2-time.md#timers
//   ./bazelw run //:learn -- hint step04/sleep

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
#include "tools/exercises/not_started.h"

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
    // TODO: Remove the timer, if this sleep ever started one.
    rt::not_started();
  }

  Poll<Unit> poll(Context& cx) {
    return guard_.run("a Sleep", [&] {
      if (timers_ && timers_.get() != Current<Timers>::find()) change_executor();
      return advance(cx);
    });
  }

 private:
  Poll<Unit> advance(Context& cx) {
    // TODO: Fix the deadline at the first poll. Until it passes, keep a timer set.
    rt::not_started();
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
