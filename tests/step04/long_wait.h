// More polls than a probe could judge in good time.
#ifndef TESTS_STEP04_LONG_WAIT_H_
#define TESTS_STEP04_LONG_WAIT_H_

#include <string>

#include "step02_future/future.h"
#include "tests/kit/test_waker.h"
#include "tests/kit/verdict.h"

namespace rt::step04 {

/// Polls a future that has to wait, thousands of times with one waker, and returns how often that
/// was woken. `after_poll` is told how many polls there have been.
template <class F, class Fn>
int poll_many_times(F& future, Fn after_poll) {
  constexpr int kPolls = 4200;
  const kit::TestWaker counted("the waker of the early polls", kit::TestWaker::Log::kWakesOnly);
  const Waker waker = Waker::from_raw(counted.raw());
  Context cx(waker);
  kit::step("the check polls " + std::to_string(kPolls) + " times, too early");
  for (int poll = 1; poll <= kPolls; ++poll) {
    if (future.poll(cx).is_ready()) {
      kit::fail(kit::kReadyTooSoon, "Early poll number " + std::to_string(poll) + " was Ready.");
    }
    after_poll(poll);
  }
  return counted.wakes();
}

}  // namespace rt::step04

#endif  // TESTS_STEP04_LONG_WAIT_H_
