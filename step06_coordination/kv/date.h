// The time, as the store counts it.
#ifndef STEP06_COORDINATION_KV_DATE_H_
#define STEP06_COORDINATION_KV_DATE_H_

#include <chrono>
#include <cstdint>
#include <limits>
#include <memory>

#include "step04_executor/clock.h"
#include "step04_executor/timers.h"

namespace rt::kv {

/// Milliseconds since 1970. A Duration spans 292 years, and a client may ask for more.
using Date = std::int64_t;

inline constexpr Date kLastDate = std::numeric_limits<Date>::max();

/// Reads the system's date once, and from then on follows the executor's clock.
/// Make it inside a task. Any thread may then read it.
class Calendar {
 public:
  Date now() const {
    return std::chrono::floor<std::chrono::milliseconds>(first_ + (timers_->now() - start_))
        .count();
  }

 private:
  std::shared_ptr<Timers> timers_ = Timers::current();
  Instant start_ = timers_->now();
  Duration first_ = std::chrono::system_clock::now().time_since_epoch();
};

}  // namespace rt::kv

#endif  // STEP06_COORDINATION_KV_DATE_H_
