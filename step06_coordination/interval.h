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
    // [exercise] Wait until `due_`, and move it on to the first tick that is still to come.
    Instant now = timers->now();
    while (now < *due_) {  // A loop, since another task may take the tick.
      co_await sleep(*due_ - now);
      now = timers->now();
    }
    const auto skipped = (now - *due_) / period_;
    due_ = after(*due_ + skipped * period_, period_);
    co_return static_cast<std::uint64_t>(skipped);
    // [end]
  }

 private:
  Duration period_;
  std::optional<Instant> due_;  // Here and not in the future, which may be cancelled.
};

}  // namespace rt

#endif  // STEP06_COORDINATION_INTERVAL_H_
