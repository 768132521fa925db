// Where time comes from. Checks put in a clock that they move by hand.
#ifndef STEP04_EXECUTOR_CLOCK_H_
#define STEP04_EXECUTOR_CLOCK_H_

#include <algorithm>
#include <chrono>
#include <cmath>
#include <stdexcept>

namespace rt {

using Duration = std::chrono::nanoseconds;
using Instant = std::chrono::steady_clock::time_point;

/// How long to wait, given in any unit. Less than nothing is nothing, and too
/// long to count is Duration::max(), where a plain conversion would overflow.
struct Wait : Duration {
  template <class Rep = rep, class Period = period>
  Wait(std::chrono::duration<Rep, Period> wait = {}) : Duration(0) {
    const long double ns = std::chrono::duration<long double, std::nano>(wait).count();
    if (std::isnan(ns)) throw std::invalid_argument("the time to wait is not a number");
    *this += ns < max().count() ? Duration(std::llround(std::max(ns, 0.0L))) : max();
  }
};

/// Any thread may ask the time. It never goes back.
class Clock {
 public:
  virtual ~Clock() = default;
  virtual Instant now() const { return std::chrono::steady_clock::now(); }
};

inline const Clock& real_clock() {
  static const Clock clock;
  return clock;
}

/// `start + wait`, except that a wait too long to count means "never".
inline Instant after(Instant start, Duration wait) {
  return start > Instant() && wait > Instant::max() - start ? Instant::max() : start + wait;
}

}  // namespace rt

#endif  // STEP04_EXECUTOR_CLOCK_H_
