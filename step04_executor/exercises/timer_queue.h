// Exercise step04/timer_queue: Keep deadlines in order
//
// Task
//   Write the container in which an executor keeps its timers: wakers, in the order of their keys.
//   A server has thousands, so the check counts the work that each call does.
//
//   A `Waker` has no default constructor, so `container[key] = waker` doesn't compile, and the
//   error is a long one. Use a member function that inserts or assigns.
//
// Contract
//   - The whole key names a timer. Two timers may have the same deadline.
//   - `set` keeps the waker. For a key that is already there, it replaces the old waker.
//   - `take` removes the timer at once and hands over its waker, or nothing if it wasn't there.
//   - `next_deadline` is the earliest deadline, or nothing if there is no timer.
//   - `take_due` removes and returns, in key order, the timers due at or before `now`.
//   - The queue wakes nobody. It moves wakers, and clones none.
//   - Each call costs O(log n), amortised, and `take_due` that much for each timer that it gives.
//     Searching among timers that share a deadline is allowed, though a better key avoids it.
//
// Check
//   ./bazelw test //tests/step04:timer_queue
//
// Help
//   step04_executor/2-time.md#timers
//   ./bazelw run //:learn -- hint step04/timer_queue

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
#include "tools/exercises/not_started.h"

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
    // TODO: Move the waker in, under this key.
    rt::not_started();
  }

  /// Removes the timer and hands over its waker, if it was there.
  std::optional<Waker> take(TimerKey key) {
    // TODO: Take out this timer and no other.
    rt::not_started();
  }

  /// Removes the timer and drops its waker. False if it wasn't there.
  bool remove(TimerKey key) { return take(key).has_value(); }

  /// The earliest deadline, if there is any timer.
  std::optional<Instant> next_deadline() const {
    // TODO: Find the earliest.
    rt::not_started();
  }

  /// Removes and returns, in key order, every timer due at or before `now`.
  std::vector<DueTimer> take_due(Instant now) {
    // TODO: Take them all out, and wake none.
    rt::not_started();
  }

 private:
  // TODO: Choose a container.
};

}  // namespace rt

#endif  // STEP04_EXECUTOR_TIMER_QUEUE_H_
