// The C library's times as the scheduler's.
#ifndef TESTS_KIT_EXPLORER_DEADLINE_H_
#define TESTS_KIT_EXPLORER_DEADLINE_H_

#include <algorithm>
#include <chrono>
#include <ctime>

#include "tests/kit/explorer/scheduler.h"

namespace rt::kit::explorer {

/// Cut to a century, so that sums can't overflow.
inline Time to_time(const timespec& time) {
  constexpr std::time_t kCentury = std::chrono::seconds(std::chrono::years(100)).count();
  return std::chrono::seconds(std::clamp(time.tv_sec, -kCentury, kCentury)) + Time(time.tv_nsec);
}

}  // namespace rt::kit::explorer

#endif  // TESTS_KIT_EXPLORER_DEADLINE_H_
