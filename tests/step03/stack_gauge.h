// Tells a loop from a recursion without overflowing the stack.
#ifndef TESTS_STEP03_STACK_GAUGE_H_
#define TESTS_STEP03_STACK_GAUGE_H_

#include <algorithm>
#include <cstdint>
#include <string>

#include "tests/kit/check.h"

namespace rt::step03 {

class StackGauge {
 public:
  /// Fails once the stack has grown a lot. Call it for each item.
  void sample() {
    constexpr std::uintptr_t kMostGrowth = 8000;
    const auto depth = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
    lowest_ = std::min(lowest_, depth);
    highest_ = std::max(highest_, depth);
    if (highest_ - lowest_ < kMostGrowth) return;
    kit::fail({"a stack that grows with every item",
               "A stream may have millions of items ready at once. Loop, and don't recurse."},
              "the stack has grown by " + std::to_string(highest_ - lowest_) + " bytes.");
  }

 private:
  std::uintptr_t lowest_ = UINTPTR_MAX;
  std::uintptr_t highest_ = 0;
};

}  // namespace rt::step03

#endif  // TESTS_STEP03_STACK_GAUGE_H_
