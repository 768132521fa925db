#include "step04_executor/timeout.h"

#include <algorithm>
#include <chrono>
#include <exception>
#include <stdexcept>
#include <string>
#include <tuple>

#include "tests/kit/check.h"
#include "tests/kit/probe.h"
#include "tests/kit/script.h"
#include "tests/kit/tracked.h"
#include "tests/step04/long_wait.h"
#include "tests/step04/manual_timers.h"
#include "tests/step04/mistakes.h"

namespace rt::step04::timeout_test {

using namespace std::chrono_literals;

constexpr kit::Mistake kOutputLost{"an output thrown away",
                                   "An output that is there wins, however late the poll."};

struct Scene {
  explicit Scene(Duration limit = 100ms)
      : probe("the timeout of " + kit::to_text(limit), timeout(limit, inner.future())) {
    inner.may_be_cancelled();
  }

  void wait() {
    probe.expect_pending("its future still waits, and there is time left");
    inner.expect_alive("there is time left");
    kit::expect(inner.polls() > 0,
                {"an inner future never polled", "A future does nothing until it is polled."},
                "the timeout returned Pending without polling its future.");
    kit::expect(manual.timers->time_to_next().has_value(),
                {"a deadline with no timer",
                 "A sleep has a timer from its first poll until it is destroyed. Poll the same "
                 "one every time."},
                "the timeout is Pending, but no timer would wake it. Its sleep was never polled, "
                "or was made for this poll and thrown away.");
  }

  /// Polls once, which must be enough.
  Result<kit::Tracked, TimedOut> finish(const std::string& why) {
    auto poll = probe.poll();
    kit::expect(poll.is_ready(), kit::kNotReady, "the timeout is Pending, although " + why + ".");
    return poll.take();
  }

  void expect_output(int expected) {
    const auto output = finish("its future has finished");
    kit::expect(output.has_value(), kOutputLost,
                "the timeout gave TimedOut, although its future had finished.");
    kit::expect_equal(output->value(), expected, "the output");
    expect_won();
  }

  void expect_won() const {
    manual.expect_no_timer("the inner future has won");
    if (inner.alive()) {
      kit::remark("Destroy the inner future when it wins too: it may hold a sender or a socket.");
    }
  }

  void expect_timed_out() {
    kit::expect(!finish("its time is up").has_value(), kit::kWrongResult,
                "the timeout gave a value, although its future never finished.");
    inner.expect_destroyed("the timeout has given up on it");
    manual.expect_no_timer("the timeout is over");
    probe.expect_wakers_released("the timeout is over");
  }

  kit::Tracker tracker;
  ManualTimers manual;
  kit::Script<kit::Tracked> inner{"the inner future"};
  kit::Probe<Timeout<kit::ScriptedFuture<kit::Tracked>>> probe;
};

TEST(Timeout, GivesAnOutputThatComesInTime) {
  for (int polls = 1; polls <= 4; ++polls) {
    Scene scene;
    for (int poll = 0; poll < polls; ++poll) scene.wait();
    scene.manual.pass(50ms);
    scene.inner.complete(scene.tracker.make(7));
    scene.probe.expect_woken("its future has finished");
    scene.expect_output(7);
  }
}

TEST(Timeout, GivesUpAtTheDeadline) {
  for (int polls = 1; polls <= 4; ++polls) {
    Scene scene;
    for (int poll = 0; poll < polls; ++poll) scene.wait();
    scene.manual.pass(100ms);
    scene.probe.expect_woken("its time is up");
    scene.expect_timed_out();
  }
}

TEST(Timeout, WaitsToTheLastNanosecondOfAnyLimit) {
  constexpr Duration kLimits[] = {1ns, 1ms * (1LL << 32), Duration::max()};
  for (const Duration limit : kLimits) {
    Scene scene(limit);
    scene.wait();
    scene.manual.pass(std::min<Duration>(limit - 1ns, 1'000'000h));
    scene.wait();
    if (limit == Duration::max()) continue;
    scene.manual.clock.advance(1ns);  // Its timer doesn't get to fire.
    scene.expect_timed_out();
  }
}

TEST(Timeout, IsTheSameAfterThousandsOfPolls) {
  Scene scene;
  poll_many_times(scene.probe.get(), /*keepers=*/2);
  scene.wait();
  scene.manual.expect_timer_in(100ms, kDeadlineMoved);
  scene.manual.pass(100ms);
  scene.probe.expect_woken("its time is up");
  scene.expect_timed_out();
}

TEST(Timeout, EndsIfItsDeadlinePassesDuringAPoll) {
  for (int reads = 0; reads <= 3; ++reads) {
    Scene scene;
    scene.wait();
    if (reads == 0) {
      scene.inner.during_next_poll([&] { scene.manual.pass(100ms); });
    } else {
      scene.manual.jump_after(reads, 100ms);
    }
    if (scene.probe.poll().is_ready()) {
      scene.inner.expect_destroyed("the timeout has given up on it");
      continue;
    }
    scene.manual.pass(100ms);
    scene.probe.expect_woken("its time is up");
    scene.expect_timed_out();
  }
}

TEST(Timeout, CountsFromItsFirstPollWhateverHappensLater) {
  Scene scene;
  scene.manual.pass(500ms);
  scene.wait();
  for (const Duration left : {75ms, 50ms, 25ms}) {
    scene.manual.pass(25ms);
    scene.inner.wake();
    scene.wait();
    scene.manual.expect_timer_in(left, kDeadlineMoved);
  }
  scene.manual.pass(25ms);
  scene.probe.expect_woken("its time is up");
  scene.expect_timed_out();
}

TEST(Timeout, PrefersTheOutputWhenBothAreReady) {
  Scene scene;
  scene.wait();
  scene.inner.complete(scene.tracker.make(7));
  scene.manual.pass(200ms);
  scene.expect_output(7);
}

TEST(Timeout, KeepsAnyOutputThatItHasBeenGiven) {
  Scene scene;
  scene.wait();
  scene.manual.pass(100ms);
  scene.inner.yield(1);
  scene.inner.complete(scene.tracker.make(7));
  const int before = scene.inner.polls();
  const bool has_output = scene.finish("its time is up").has_value();
  kit::expect(has_output || scene.inner.polls() < before + 2, kOutputLost,
              "the timeout polled its future until it was Ready, and still gave TimedOut.");
  if (has_output) scene.expect_won();
}

TEST(Timeout, GivesItsFutureOnePollWithALimitOfZero) {
  {
    Scene finished(0ms);
    finished.inner.complete(finished.tracker.make(7));
    finished.expect_output(7);
  }
  Scene(0ms).expect_timed_out();
}

TEST(Timeout, GivesUpOnAFutureThatKeepsYielding) {
  Scene scene;
  scene.wait();
  scene.inner.yield(1'000'000);
  scene.manual.pass(100ms);
  scene.expect_timed_out();
}

TEST(Timeout, LetsAnyExceptionThroughAtAnyPoll) {
  struct Boom {};
  constexpr kit::Mistake kCaught{"an exception that didn't pass through",
                                 "A timeout catches nothing, however late the poll."};
  for (const int polls : {0, 1}) {
    for (const Duration later : {0ms, 200ms}) {
      Scene scene;
      if (polls > 0) scene.wait();
      scene.manual.pass(later);
      scene.inner.throw_next(later == 0ms && polls > 0
                                 ? std::make_exception_ptr(std::range_error("boom"))
                                 : std::make_exception_ptr(Boom()));
      try {
        std::ignore = scene.probe.poll();
        kit::fail(kCaught, "The inner future had an exception to throw, but the poll returned.");
      } catch (const std::range_error&) {
      } catch (const Boom&) {
      } catch (...) {
        kit::fail(kCaught, "The poll threw something other than what the inner future did.");
      }
      if (scene.inner.alive()) kit::remark("Destroy the inner future when it throws, too.");
    }
  }
}

}  // namespace rt::step04::timeout_test
