// More polls than a probe could judge in good time.
#ifndef TESTS_STEP04_LONG_WAIT_H_
#define TESTS_STEP04_LONG_WAIT_H_

#include <string>

#include "step02_future/future.h"
#include "tests/kit/test_waker.h"
#include "tests/kit/verdict.h"

namespace rt::step04 {

/// Polls a future that has to wait, thousands of times, with two wakers in turn. Each poll must
/// wake its waker, or leave it with all `keepers`: the scripts and timers that the future waits
/// for. Returns the number of wakes.
template <class F>
int poll_many_times(F& future, int keepers) {
  constexpr int kPolls = 4200;
  const kit::TestWaker wakers[] = {kit::TestWaker("waker A", kit::TestWaker::Log::kWakesOnly),
                                   kit::TestWaker("waker B", kit::TestWaker::Log::kWakesOnly)};
  kit::step("the check polls " + std::to_string(kPolls) + " times, too early");
  for (int poll = 1; poll <= kPolls; ++poll) {
    const kit::TestWaker& latest = wakers[poll % 2];
    const int clones = latest.calls(kit::Call::kClone);
    const int wakes = latest.wakes();
    const Waker waker = Waker::from_raw(latest.raw());
    Context cx(waker);
    if (future.poll(cx).is_ready()) {
      kit::fail(kit::kReadyTooSoon, "Early poll number " + std::to_string(poll) + " was Ready.");
    }
    if (latest.calls(kit::Call::kClone) < clones + keepers && latest.wakes() == wakes) {
      kit::fail(kit::kOldWaker, "Early poll number " + std::to_string(poll) +
                                    " did not give its waker to all that it waits for.");
    }
  }
  return wakers[0].wakes() + wakers[1].wakes();
}

}  // namespace rt::step04

#endif  // TESTS_STEP04_LONG_WAIT_H_
