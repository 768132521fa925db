// A stream that is cheap enough for a long run.
#ifndef TESTS_STEP03_COUNT_H_
#define TESTS_STEP03_COUNT_H_

#include <array>
#include <optional>

#include "step02_future/future.h"
#include "tests/kit/long_run.h"

namespace rt::step03 {

/// The numbers from 1 to `last`. It yields at the start, and after every `burst` of them.
struct Count {
  using Item = int;

  Poll<std::optional<int>> poll_next(Context& cx) {
    paused = !paused && given % burst == 0;
    if (paused) {
      cx.waker().wake_by_ref();
      return Pending{};
    }
    if (given == last) return Ready{std::nullopt};
    return Ready{++given};
  }

  int last;
  int burst;
  int given = 0;
  bool paused = false;
};

/// Many items in a row before a wait, and many waits.
inline constexpr std::array kLongStreams{Count{kit::kLongRun + 1, kit::kLongRun}, Count{5000, 1}};

}  // namespace rt::step03

#endif  // TESTS_STEP03_COUNT_H_
