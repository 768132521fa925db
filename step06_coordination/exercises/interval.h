// Exercise step06/interval: Tick at a steady rate
//
// Task
//   Finish `Interval::tick`, a coroutine. The given lines set `due_`, the time of the next tick,
//   and pay the task's budget. `timers->now()` tells the time, and `sleep` waits.
//
// Contract
//   - `tick` is Ready once `timers->now()` has reached `due_`: at once, if it already has.
//   - Until then it sleeps for the time that is left.
//   - Ticks are due a whole number of periods after the first, however late any of them is taken.
//   - One `tick` takes every tick that is due when it finishes, and gives their number less one.
//   - That costs the same for a billion ticks as for one, and is exact to the nanosecond.
//   - A `tick` that is cancelled takes no tick, and moves none.
//   - Several may wait at once. One gets the tick, and the others wait for the next.
//   - The clock may move on between any two reads. A sleep may then end that much later. Still
//     every tick is counted, once.
//   - A tick that is too far off for an `Instant` never comes: see `after` in
//     step04_executor/clock.h.
//
// Check
//   ./bazelw test //tests/step06:interval
//
// Help
//   step06_coordination/8-time-and-fairness.md#the-interval
//   ./bazelw run //:learn -- hint step06/interval

// Ticks at a steady rate, however long the work between two ticks takes.
//
//   Interval interval(100ms);
//   while (true) {
//     co_await interval.tick();
//     sweep();
//   }
#ifndef STEP06_COORDINATION_INTERVAL_H_
#define STEP06_COORDINATION_INTERVAL_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>

#include "step04_executor/async.h"
#include "step04_executor/clock.h"
#include "step04_executor/sleep.h"
#include "step04_executor/timers.h"
#include "step06_coordination/budget.h"
#include "tools/exercises/not_started.h"

namespace rt {

/// Ticks are due one period after the first poll of a `tick`, two periods after it,
/// and so on. Missed ticks are skipped: a late `tick` is Ready at once, for all
/// that are due, and the next is due at its usual time. One thread uses it at a time.
class Interval {
 public:
  explicit Interval(Wait period) : period_(period) {
    if (period_ == Duration::zero()) throw std::invalid_argument("an Interval needs a period");
  }

  /// Waits for the next tick, and gives how many were skipped: 0 if it is less than
  /// a period late. It borrows the interval. Cancelled, it loses nothing.
  Async<std::uint64_t> tick() {
    const std::shared_ptr<Timers> timers = Timers::current();
    if (!due_) due_ = after(timers->now(), period_);
    co_await cooperate();  // Work that takes over a period finds every tick due.
    // TODO: Wait until `due_`, and move it on to the first tick that is still to come.
    rt::not_started();
  }

 private:
  Duration period_;
  std::optional<Instant> due_;  // Here and not in the future, which may be cancelled.
};

}  // namespace rt

#endif  // STEP06_COORDINATION_INTERVAL_H_
