// An executor's timers: the queue, with a clock and a lock around it.
#ifndef STEP04_EXECUTOR_TIMERS_H_
#define STEP04_EXECUTOR_TIMERS_H_

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "step04_executor/clock.h"
#include "step04_executor/current.h"
#include "step04_executor/timer_queue.h"
#include "trace/hook.h"

namespace rt {

/// Always owned by a shared_ptr. Any thread may call any function.
class Timers : public std::enable_shared_from_this<Timers> {
 public:
  explicit Timers(const Clock& clock) : clock_(clock) {}

  /// The timers of the executor that is polling on this thread.
  static std::shared_ptr<Timers> current() {
    return Current<Timers>::get(
               "a sleep or a timeout was polled outside an executor, so nothing would fire its "
               "timer: use Executor::block_on or spawn, not the plain block_on")
        .shared_from_this();
  }

  Instant now() const { return clock_.now(); }

  /// A new key, for a timer that is due `wait` from now.
  TimerKey key_after(Duration wait) { return {after(now(), wait), ++last_id_}; }

  /// Has `waker` woken at the key's deadline, in place of any earlier waker.
  void set(TimerKey key, const Waker& waker) {
    if (trace::enabled()) {
      trace::emit(trace::Kind::kTimerSet, this, {}, key.id, (key.deadline - now()).count());
    }
    const std::lock_guard lock(mutex_);
    queue_.set(key, waker);
  }

  /// Drops the timer's waker. Harmless if it has fired or was never set.
  void remove(TimerKey key) {
    const std::lock_guard lock(mutex_);
    if (queue_.remove(key)) trace::emit(trace::Kind::kTimerRemoved, this, {}, key.id);
  }

  /// How long an idle thread may sleep. Nothing if there is no timer.
  std::optional<Duration> time_to_next() {
    const std::lock_guard lock(mutex_);
    const std::optional<Instant> deadline = queue_.next_deadline();
    if (!deadline) return std::nullopt;
    return std::clamp(*deadline - now(), Duration::zero(), kLongestSleep);
  }

  /// Wakes every timer that is due.
  void fire_due() {
    std::unique_lock lock(mutex_);
    std::vector<DueTimer> due = queue_.take_due(now());
    lock.unlock();  // A woken task may set its next timer at once, on another thread.
    for (DueTimer& timer : due) {
      trace::emit(trace::Kind::kTimerFired, this, {}, timer.key.id);
      std::move(timer.waker).wake();
    }
  }

 private:
  // Short enough not to overflow in any driver.
  static constexpr Duration kLongestSleep = std::chrono::hours(24);

  const Clock& clock_;
  std::atomic<std::int64_t> last_id_ = 0;
  std::mutex mutex_;
  TimerQueue queue_;
};

}  // namespace rt

#endif  // STEP04_EXECUTOR_TIMERS_H_
