// Wakers in the order of their deadlines. Only a data structure: it has no
// clock and no lock. Its user holds one, so it only moves wakers in and out.
#ifndef STEP04_EXECUTOR_TIMER_QUEUE_H_
#define STEP04_EXECUTOR_TIMER_QUEUE_H_

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "step02_future/waker.h"
#include "step04_executor/clock.h"

namespace rt {

/// Names a timer. Keys sort by deadline; the id tells apart equal deadlines.
struct TimerKey {
  Instant deadline;
  std::int64_t id = 0;

  auto operator<=>(const TimerKey&) const = default;
};

struct DueTimer {
  TimerKey key;
  Waker waker;
};

/// Holds thousands of timers, so no operation may look at them all.
class TimerQueue {
 public:
  /// Adds the timer, or replaces its waker if it is already there.
  void set(TimerKey key, Waker waker) {
    // [exercise] Move the waker in, under this key.
    timers_.insert_or_assign(key, std::move(waker));
    // [end]
  }

  /// Removes the timer and hands over its waker, if it was there.
  std::optional<Waker> take(TimerKey key) {
    // [exercise] Take out this timer and no other.
    auto timer = timers_.extract(key);
    if (!timer) return std::nullopt;
    return std::move(timer.mapped());
    // [end]
  }

  /// Removes the timer and drops its waker. False if it wasn't there.
  bool remove(TimerKey key) { return take(key).has_value(); }

  /// The earliest deadline, if there is any timer.
  std::optional<Instant> next_deadline() const {
    // [exercise] Find the earliest.
    if (timers_.empty()) return std::nullopt;
    return timers_.begin()->first.deadline;
    // [end]
  }

  /// Removes and returns, in key order, every timer due at or before `now`.
  std::vector<DueTimer> take_due(Instant now) {
    // [exercise] Take them all out, and wake none.
    std::vector<DueTimer> due;
    while (!timers_.empty() && timers_.begin()->first.deadline <= now) {
      auto timer = timers_.extract(timers_.begin());
      due.push_back({timer.key(), std::move(timer.mapped())});
    }
    return due;
    // [end]
  }

 private:
  // [exercise: members] Choose a container.
  std::map<TimerKey, Waker> timers_;  // Not a heap: most timeouts are removed early.
  // [end]
};

}  // namespace rt

#endif  // STEP04_EXECUTOR_TIMER_QUEUE_H_
