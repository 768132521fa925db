// A stream that is cheap enough for a long run.
#ifndef TESTS_STEP03_COUNT_H_
#define TESTS_STEP03_COUNT_H_

#include <optional>
#include <vector>

#include "step02_future/future.h"
#include "tests/kit/check.h"
#include "tests/kit/long_run.h"

namespace rt::step03 {

/// The numbers from 1 to `last`. It yields at the start, and after every `burst` of them.
struct Count {
  using Item = int;

  Poll<std::optional<int>> poll_next(Context& cx) {
    kit::expect(!ended, kit::kPollAfterReady, "the stream had ended, and was polled again.");
    paused = !paused && given % burst == 0;
    if (paused) {
      cx.waker().wake_by_ref();
      return Pending{};
    }
    ended = given == last;
    if (ended) return Ready{std::nullopt};
    return Ready{++given};
  }

  int last;
  int burst;
  int given = 0;
  bool paused = false;
  bool ended = false;
};

/// Many items in a row before a wait; many waits; and an end that falls on a likely budget.
inline std::vector<Count> long_streams() {
  std::vector<Count> streams{{kit::kLongRun + 1, kit::kLongRun}, {5000, 1}};
  for (const int budget : {8, 10, 16, 32, 64, 100, 128, 256, 512, 1000, 1024, 4200}) {
    for (const int last : {budget - 1, budget}) streams.push_back({last, last + 1});
  }
  return streams;
}

}  // namespace rt::step03

#endif  // TESTS_STEP03_COUNT_H_
