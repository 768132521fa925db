#include "step04_executor/sleep.h"

#include <chrono>
#include <utility>

#include "tests/kit/check.h"
#include "tests/kit/probe.h"
#include "tests/step04/manual_timers.h"
#include "tests/step04/mistakes.h"

namespace rt::step04::sleep_test {

using namespace std::chrono_literals;

TEST(Sleep, NeedsNoTimersBeforeItsFirstPoll) {
  const kit::Suspect suspect({"a timer removed that was never set",
                              "`timers_` is null before the first poll, and after a move."},
                             "A sleep was made, moved and destroyed, and never polled.");
  Sleep made = sleep(100ms);
  const Sleep moved = std::move(made);
}

TEST(Sleep, IsWokenAtItsDeadline) {
  ManualTimers manual;
  kit::Probe probe("the sleep of 100 ms", sleep(100ms));
  probe.expect_pending("no time has passed");
  manual.expect_timer_in(100ms, kDeadlineMoved);
  manual.pass(100ms);
  probe.expect_woken("its deadline has come");
  kit::expect(probe.run().is_ready(),
              {"a deadline that has come, but isn't seen",
               "Compare with timers_->now(), using >=. The real clock is not the timers' clock."},
              "The sleep is Pending, although the clock of its Timers shows exactly the deadline.");
}

TEST(Sleep, CountsFromItsFirstPoll) {
  ManualTimers manual;
  kit::Probe probe("the sleep of 100 ms", sleep(100ms));
  manual.pass(500ms);
  probe.expect_pending("this is its first poll");
  manual.expect_timer_in(100ms, kDeadlineMoved);
}

TEST(Sleep, IsNotFooledByEarlyPolls) {
  ManualTimers manual;
  kit::Probe probe("the sleep of 100 ms", sleep(100ms));
  probe.expect_pending("no time has passed");
  probe.expect_pending("no time has passed");
  manual.pass(100ms - 1ns);
  probe.expect_pending("a nanosecond is left");
  manual.expect_timer_in(1ns, kDeadlineMoved);
  manual.pass(1ns);
  kit::expect(!manual.timers->time_to_next(), kDeadlineMoved,
              "The first deadline has passed, but a later timer is set.");
  probe.expect_woken("its deadline has come");
  probe.expect_ready("its deadline has come");
}

TEST(Sleep, HasOneTimerHoweverOftenItIsPolled) {
  const ManualTimers manual;
  kit::Probe probe("the sleep", sleep(100ms));
  for (int poll = 0; poll < 3; ++poll) probe.expect_pending("no time has passed");
  probe.destroy();
  manual.expect_no_timer("the sleep has been destroyed");
}

TEST(Sleep, RemovesATimerThatHasNotFiredYet) {
  ManualTimers manual;
  kit::Probe probe("the sleep of 100 ms", sleep(100ms));
  probe.expect_pending("no time has passed");
  manual.clock.advance(150ms);
  probe.expect_ready("its deadline has passed");
  manual.expect_no_timer("the sleep is Ready");
}

TEST(Sleep, IsReadyAtOnceIfThereIsNothingToWaitFor) {
  const ManualTimers manual;
  for (const Duration duration : {0ms, -5ms}) {
    kit::Probe probe("the sleep of " + kit::to_text(duration), sleep(duration));
    probe.expect_ready("that much time has passed");
    manual.expect_no_timer("the sleep is Ready");
  }
}

TEST(Sleep, CanLastForEver) {
  ManualTimers manual;
  const kit::Suspect suspect({"a deadline that overflows"}, "Let key_after() do the adding.");
  kit::Probe probe("the longest sleep", sleep(Duration::max()));
  probe.expect_pending("no time has passed");
  manual.pass(1000h);
  probe.expect_pending("it has centuries to go");
}

TEST(Sleep, LeavesOtherSleepsAlone) {
  ManualTimers manual;
  kit::Probe first("the first sleep", sleep(100ms));
  kit::Probe second("the second sleep", sleep(100ms));
  first.expect_pending("no time has passed");
  second.expect_pending("no time has passed");
  first.destroy();
  manual.expect_timer_in(100ms, {"two sleeps with one key", "key_after() gives each its own."});
  manual.pass(100ms);
  second.expect_woken("its deadline has come");
}

TEST(Sleep, CanBeDestroyedOutsideItsExecutor) {
  ManualTimers manual;
  kit::Probe probe("the sleep", sleep(100ms));
  probe.expect_pending("no time has passed");
  const kit::Suspect suspect(
      {"a destructor that needs an executor", "A sleep remembers its Timers from its first poll."},
      "A sleep may be destroyed where there are no current timers.");
  kit::step("the executor stops running");
  manual.current.reset();
  probe.destroy();
  manual.expect_no_timer("the sleep has been destroyed");
}

}  // namespace rt::step04::sleep_test
