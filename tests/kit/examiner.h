// Decides how often a check runs under the watchdog, and with which plan for its scenarios.
#ifndef TESTS_KIT_EXAMINER_H_
#define TESTS_KIT_EXAMINER_H_

#include <functional>

#include "tests/kit/watchdog.h"

namespace rt::kit {

/// Like `watch`. A schedule that fails is run again, alone and recorded, for its table. If the
/// explorer meets what it can't follow, the verdict is that of a plain run.
Outcome examine(const std::function<int()>& tests, const Limits& limits = {});

}  // namespace rt::kit

#endif  // TESTS_KIT_EXAMINER_H_
