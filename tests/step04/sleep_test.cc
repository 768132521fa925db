#include "step04_executor/sleep.h"

#include <chrono>
#include <stdexcept>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

#include "step02_future/noop_waker.h"
#include "tests/kit/check.h"
#include "tests/kit/probe.h"
#include "tests/step04/long_wait.h"
#include "tests/step04/manual_timers.h"
#include "tests/step04/mistakes.h"

namespace rt::step04::sleep_test {

using namespace std::chrono_literals;

/// Polls once, before the deadline.
void wait(kit::Probe<Sleep>& probe, const char* why = "no time has passed") {
  kit::expect(probe.poll().is_pending(), kit::kReadyTooSoon,
              std::string("The sleep is Ready, although ") + why + ".");
  probe.expect_not_woken(why);
}

/// Polls once, at or after the deadline.
void finish(kit::Probe<Sleep>& probe) {
  kit::expect(probe.poll().is_ready(),
              {"a deadline that has come, but isn't seen",
               "Compare with timers_->now(), using >=. The real clock is not the timers' clock."},
              "The sleep is Pending, although the clock of its Timers has reached the deadline.");
}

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
  wait(probe);
  manual.expect_timer_in(100ms, kDeadlineMoved);
  manual.pass(100ms);
  probe.expect_woken("its deadline has come");
  finish(probe);
}

TEST(Sleep, CountsFromItsFirstPoll) {
  ManualTimers manual;
  kit::Probe probe("the sleep of 100 ms", sleep(100ms));
  manual.pass(500ms);
  wait(probe, "this is its first poll");
  manual.expect_timer_in(100ms, kDeadlineMoved);
}

TEST(Sleep, IsNotFooledByEarlyPolls) {
  ManualTimers manual;
  kit::Probe probe("the sleep of 100 ms", sleep(100ms));
  wait(probe);
  wait(probe);
  manual.pass(100ms - 1ns);
  wait(probe, "a nanosecond is left");
  manual.expect_timer_in(1ns, kDeadlineMoved);
  manual.pass(1ns);
  kit::expect(!manual.timers->time_to_next(), kDeadlineMoved,
              "The first deadline has passed, but a later timer is set.");
  probe.expect_woken("its deadline has come");
  finish(probe);
}

TEST(Sleep, KeepsToTheNanosecondHoweverLongItIs) {
  constexpr Duration kDurations[] = {
      1ns, 999'999ns, 1ns * (1LL << 31), 1ns * (1LL << 32), 1ms * (1LL << 32), 1'000'000h + 1ns};
  for (const Duration duration : kDurations) {
    ManualTimers manual;
    kit::Probe probe("the sleep of " + kit::to_text(duration), sleep(duration));
    wait(probe);
    manual.pass(duration - 1ns);
    probe.expect_not_woken("a nanosecond is left");
    wait(probe, "a nanosecond is left");
    manual.pass(1ns);
    probe.expect_woken("its deadline has come");
    finish(probe);
  }
}

TEST(Sleep, IsTheSameAfterThousandsOfPolls) {
  ManualTimers manual;
  kit::Probe probe("the sleep of 100 ms", sleep(100ms));
  const int wakes = poll_many_times(probe.get(), /*keepers=*/1);
  kit::expect(wakes == 0, kit::kSpinning, "An early poll woke its own waker.");
  wait(probe);
  manual.pass(100ms);
  probe.expect_woken("its deadline has come");
  finish(probe);
}

TEST(Sleep, HasOneDeadlineThoughTheClockNeverStandsStill) {
  ManualTimers manual;
  const auto ticking = [&](auto action) {
    manual.watched.after_read = [&] { manual.clock.advance(1ms); };
    action();
    manual.watched.after_read = nullptr;
  };
  kit::Probe probe("the sleep of 100 ms", sleep(100ms));
  ticking([&] { wait(probe, "it has only begun"); });
  const Duration deadline = manual.clock.elapsed() + manual.timers->time_to_next().value_or(0ms);
  kit::expect(deadline >= 100ms, kDeadlineMoved, "Its timer is due too soon.");
  ticking([&] { wait(probe, "it has only begun"); });
  manual.expect_timer_in(deadline - manual.clock.elapsed(), kDeadlineMoved);
  manual.pass(deadline - manual.clock.elapsed() - 1ns);
  wait(probe, "its timer is not due yet");
  manual.pass(1ns);
  probe.expect_woken("its deadline has come");
  finish(probe);

  kit::Probe instant("the sleep of 0 ms", sleep(0ms));
  ticking([&] { finish(instant); });
}

TEST(Sleep, EndsIfItsDeadlinePassesDuringAPoll) {
  for (const int earlier_polls : {0, 1}) {
    for (int reads = 1; reads <= 4; ++reads) {
      ManualTimers manual;
      kit::Probe probe("the sleep of 100 ms", sleep(100ms));
      if (earlier_polls > 0) wait(probe);
      manual.jump_after(reads, 150ms);
      if (probe.poll().is_pending()) {
        manual.pass(100ms);
        probe.expect_woken("its deadline has passed");
        finish(probe);
      }
      manual.expect_no_timer("the sleep is Ready");
    }
  }
}

TEST(Sleep, HasOneTimerHoweverOftenItIsPolled) {
  for (const Duration later : {0ms, 150ms}) {
    ManualTimers manual;
    kit::Probe probe("the sleep of 100 ms", sleep(100ms));
    for (int poll = 0; poll < 3; ++poll) wait(probe);
    manual.clock.advance(later);
    probe.destroy();
    manual.expect_no_timer("the sleep has been destroyed");
  }
}

TEST(Sleep, RemovesATimerThatHasNotFiredYet) {
  for (const Duration late : {100ms, 150ms}) {
    ManualTimers manual;
    kit::Probe probe("the sleep of 100 ms", sleep(100ms));
    wait(probe);
    manual.clock.advance(late);
    finish(probe);
    manual.expect_no_timer("the sleep is Ready");
  }
}

TEST(Sleep, IsReadyAtOnceIfThereIsNothingToWaitFor) {
  const ManualTimers manual;
  for (const Duration duration : {0ms, -5ms}) {
    kit::Probe probe("the sleep of " + kit::to_text(duration), sleep(duration));
    finish(probe);
    manual.expect_no_timer("the sleep is Ready");
  }
}

TEST(Sleep, CanLastForEver) {
  ManualTimers manual;
  const kit::Suspect suspect({"a deadline that overflows"}, "Let key_after() do the adding.");
  kit::Probe probe("the longest sleep", sleep(Duration::max()));
  wait(probe);
  manual.pass(1000h);
  wait(probe, "it has centuries to go");
}

TEST(Sleep, LeavesOtherSleepsAlone) {
  ManualTimers manual;
  kit::Probe first("the first sleep", sleep(100ms));
  kit::Probe second("the second sleep", sleep(100ms));
  wait(first);
  wait(second);
  first.destroy();
  manual.expect_timer_in(100ms, {"two sleeps with one key", "key_after() gives each its own."});
  manual.pass(100ms);
  second.expect_woken("its deadline has come");
}

TEST(Sleep, CanBeDestroyedOutsideItsExecutor) {
  ManualTimers manual;
  kit::Probe probe("the sleep", sleep(100ms));
  wait(probe);
  const kit::Suspect suspect(
      {"a destructor that needs an executor", "A sleep remembers its Timers from its first poll."},
      "A sleep may be destroyed where there are no current timers.");
  kit::step("the executor stops running");
  manual.current.reset();
  probe.destroy();
  manual.expect_no_timer("the sleep has been destroyed");
}

TEST(Sleep, CanBeDestroyedOnAnotherExecutor) {
  const ManualTimers own;
  kit::Probe probe("the sleep", sleep(100ms));
  wait(probe);
  kit::step("another executor runs, with timers of its own");
  const ManualTimers other;
  probe.destroy();
  own.expect_no_timer("the sleep has been destroyed");
}

TEST(Sleep, RemovesItsTimerWhenAnExceptionDestroysIt) {
  const ManualTimers manual;
  try {
    kit::Probe probe("the sleep", sleep(100ms));
    wait(probe);
    kit::step("the owner of the sleep throws");
    throw std::range_error("boom");
  } catch (const std::range_error&) {
    manual.expect_no_timer("the sleep has been destroyed");
  }
}

TEST(Sleep, LeavesNoTimerWithAnExecutorThatItHasLeft) {
  if (!std::is_move_assignable_v<Sleep>) {
    kit::remark(
        "The starter's Sleep can also be assigned, change executors and name its misuse. To get "
        "that, move your poll into its advance().");
    return;
  }
  const ManualTimers first;
  kit::Probe probe("the sleep of 100 ms", sleep(100ms));
  const Waker waker = noop_waker();
  Context cx(waker);
  std::ignore = probe.get().poll(cx);
  kit::step("the sleep is polled, and then polled by another executor with the same waker");
  const ManualTimers second;
  std::ignore = probe.get().poll(cx);
  second.expect_timer_in(100ms, {"a Pending with no timer", "Every Pending calls set()."});
  probe.destroy();
  first.expect_no_timer("the sleep has been destroyed");
  second.expect_no_timer("the sleep has been destroyed");
}

}  // namespace rt::step04::sleep_test
