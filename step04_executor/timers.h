// An executor's timers: the queue, with a clock and a lock around it.
#ifndef STEP04_EXECUTOR_TIMERS_H_
#define STEP04_EXECUTOR_TIMERS_H_

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "step02_future/noop_waker.h"
#include "step02_future/waiters.h"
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

  /// A new key, for a timer that is due `wait` from now, or at `deadline`.
  TimerKey key_after(Wait wait) { return key_at(after(now(), wait)); }
  TimerKey key_at(Instant deadline) { return {deadline, ++last_id_}; }

  /// Sets the key's timer, if it isn't set, and has it wake `waker`.
  void set(TimerKey key, const Waker& waker) {
    if (trace::enabled()) {
      trace::emit(trace::Kind::kTimerSet, this, {}, key.id, (key.deadline - now()).count());
    }
    Waker latest = waker;
    std::optional<Waker> earlier;  // Outlives the lock.
    std::unique_lock lock(mutex_);
    earlier = take(queue_, key);
    queue_.set(key, std::move(latest));
    if (earlier) {
      if (!earlier->will_wake(waker)) others_[key].add_and_unlock(std::move(*earlier), lock);
    } else if (on_new_earliest_ && queue_.next_deadline() == key.deadline) {
      on_new_earliest_();
    }
  }

  /// For an executor in which one thread sets timers while another sleeps until the
  /// next: has `tell` called when a new one is the earliest. That is under the
  /// lock, so `tell` must not use the timers, and is never running once it is replaced.
  void on_new_earliest(std::function<void()> tell) {
    const std::lock_guard lock(mutex_);
    on_new_earliest_.swap(tell);
  }

  /// Ends the timer early. Harmless if it has fired or was never set. Its waker
  /// is dropped, unless `wake` is true or another task may be waiting too.
  void remove(TimerKey key, bool wake = false) {
    std::unique_lock lock(mutex_);
    std::optional<Waker> waker = take(queue_, key);
    lock.unlock();
    if (!waker) return;
    trace::emit(trace::Kind::kTimerRemoved, this, {}, key.id);
    if (wake_others(key) || wake) std::move(*waker).wake();
  }

  /// How long an idle thread may sleep. Nothing if there is no timer.
  std::optional<Duration> time_to_next() {
    std::unique_lock lock(mutex_);
    const std::optional<Instant> deadline = queue_.next_deadline();
    lock.unlock();
    if (!deadline) return std::nullopt;
    const Instant start = now();
    return std::clamp(*deadline, start, start + kLongestSleep) - start;
  }

  /// Wakes every timer that is due.
  void fire_due() {
    const Instant time = now();
    std::unique_lock lock(mutex_);
    std::vector<DueTimer> due = queue_.take_due(time);
    lock.unlock();  // A woken task may set its next timer at once, on another thread.
    for (DueTimer& timer : due) {
      trace::emit(trace::Kind::kTimerFired, this, {}, timer.key.id);
      wake_others(timer.key);
      std::move(timer.waker).wake();
    }
  }

 private:
  // Short enough not to overflow in any driver.
  static constexpr Duration kLongestSleep = std::chrono::hours(24);

  /// A queue that has only `remove` works too, though it drops wakers under the lock.
  static std::optional<Waker> take(auto& queue, TimerKey key) {
    if constexpr (requires { queue.take(key); }) return queue.take(key);
    return queue.remove(key) ? std::optional(noop_waker()) : std::nullopt;
  }

  /// Wakes the timer's earlier wakers. False if it had none.
  bool wake_others(TimerKey key) {
    std::unique_lock lock(mutex_);
    auto others = others_.extract(key);
    lock.unlock();
    if (!others) return false;
    wake_all(others.mapped().take());
    return true;
  }

  const Clock& clock_;
  std::atomic<std::int64_t> last_id_ = 0;
  std::mutex mutex_;  // Guards the rest. No waker is cloned, woken or dropped under it.
  std::function<void()> on_new_earliest_;
  TimerQueue queue_;
  std::map<TimerKey, Waiters> others_;  // A timer's earlier wakers: two tasks may await one sleep.
};

}  // namespace rt

#endif  // STEP04_EXECUTOR_TIMERS_H_
