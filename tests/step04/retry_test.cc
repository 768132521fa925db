#include "step04_executor/retry.h"

#include <chrono>
#include <cstdint>
#include <exception>
#include <expected>
#include <limits>
#include <memory>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "step02_future/noop_waker.h"
#include "step02_future/ready.h"
#include "tests/kit/check.h"
#include "tests/kit/coroutine_traps.h"
#include "tests/kit/function.h"
#include "tests/kit/probe.h"
#include "tests/kit/script.h"
#include "tests/kit/tracked.h"
#include "tests/step04/manual_timers.h"

namespace rt::step04::retry_test {

using namespace std::chrono_literals;

using Reply = Result<kit::Tracked, int>;
using Script = kit::Script<Reply>;

constexpr kit::Mistake kWrongTries{"a try too many or too few",
                                   "Stop at the first success, or after the last of the tries."};
constexpr kit::Mistake kWrongPause{
    "a pause that is missing or wrong",
    "Between two tries, co_await a sleep of `pause`. A sleep that isn't awaited does nothing, and "
    "sleep_for blocks every task."};
constexpr kit::Mistake kNeedlessPause{"a needless pause",
                                      "A pause belongs only between two tries."};

/// Stands for the server: each try gets a script of its own.
struct Scene {
  /// Move-only, and changed by a call, as a mutable lambda is.
  struct Attempt {
    kit::ScriptedFuture<Reply> operator()() {
      kit::expect_equal(++*calls, scene->started() + 1, "the count of calls that `attempt` keeps");
      kit::step("  attempt() is called");
      if (scene->in_attempt) scene->in_attempt();
      return scene->scripts.emplace_back("try " + std::to_string(*calls)).future();
    }

    Scene* scene;
    std::unique_ptr<int> calls = std::make_unique<int>(0);
  };

  explicit Scene(int tries, Duration pause = 100ms)
      : pause(pause),
        probe("the retry of " + std::to_string(tries), retry(tries, pause, Attempt{this})) {}

  int started() const { return static_cast<int>(scripts.size()); }

  void expect_started(int count, const kit::Mistake& mistake) const {
    kit::expect_equal(started(), count, "the number of tries started", mistake);
  }

  /// Polls until try `number` is under way, and then once more.
  void start(int number) {
    for (int poll = 0; poll < 2; ++poll) {
      const bool pending = probe.run().is_pending();
      kit::expect(started() >= number || !manual.timers->time_to_next(), kNeedlessPause,
                  "Try " + std::to_string(number) + " is due, but the retry sleeps.");
      expect_started(number, kWrongTries);
      kit::expect(pending, kit::kReadyTooSoon, "The retry is Ready while a try is under way.");
    }
  }

  /// Fails try `number`, and sits out the pause.
  void fail_and_pause(int number) {
    manual.pass(30ms);  // The try has taken a while.
    scripts.back().complete(std::unexpected(number));
    probe.expect_woken("a try has failed");
    kit::expect(probe.run().is_pending(), kWrongTries, "The retry gave up with a try left.");
    expect_started(number, kWrongPause);
    manual.expect_timer_in(pause, kWrongPause);
    kit::expect(!scripts.back().alive(),
                {"a failed try kept through the pause",
                 "A named future lives to the end of its block. Await it where it is made."},
                "The future of the failed try still exists, with whatever it holds.");
    manual.pass(pause);
    probe.expect_woken("the pause is over");
  }

  /// Ends the try that is under way, which must be the last.
  Reply finish(Reply reply) {
    const int tries = started();
    scripts.back().complete(std::move(reply));
    probe.expect_woken("a try has ended");
    Poll<Reply> poll = probe.run();
    if (poll.is_ready()) return poll.take();
    manual.pass(pause);
    std::ignore = probe.run();
    expect_started(tries, kWrongTries);
    kit::fail(kNeedlessPause, "The output was known, but the retry was Pending.");
  }

  kit::Tracker tracker;
  ManualTimers manual;
  std::vector<Script> scripts;
  kit::Function<void()> in_attempt;
  Duration pause;
  kit::Probe<Async<Reply>> probe;
};

TEST(Retry, GivesTheFirstSuccess) {
  for (const int tries : {3, std::numeric_limits<int>::max()}) {
    for (int winner = 1; winner <= 3; ++winner) {
      Scene scene(tries, tries == 3 ? Duration(100ms) : 1h + 1ns);
      scene.expect_started(0, {"a try before the first poll", "A future waits to be polled."});
      for (int number = 1; number <= winner; ++number) {
        scene.start(number);
        if (number < winner) scene.fail_and_pause(number);
      }
      const Reply reply = scene.finish(scene.tracker.make(7));
      kit::expect(reply.has_value(), kit::kWrongResult, "A try succeeded, but gave an error.");
      kit::expect_equal(reply->value(), 7, "the output");
    }
  }
}

TEST(Retry, GivesTheLastError) {
  for (int tries = 1; tries <= 4; ++tries) {
    Scene scene(tries);
    for (int number = 1; number <= tries; ++number) {
      scene.start(number);
      if (number < tries) scene.fail_and_pause(number);
    }
    const Reply reply = scene.finish(std::unexpected(tries));
    kit::expect(!reply.has_value(), kit::kWrongResult, "Every try failed, but it gave a value.");
    kit::expect_equal(reply.error(), tries, "the number of the try whose error it gave");
  }
}

TEST(Retry, LetsAnExceptionThrough) {
  for (const bool from_future : {true, false}) {
    Scene scene(3);
    scene.start(1);
    scene.fail_and_pause(1);
    if (from_future) {
      scene.start(2);
      scene.scripts.back().throw_next(std::make_exception_ptr(std::range_error("boom")));
    } else {
      scene.in_attempt = [] { throw std::range_error("boom"); };
    }
    try {
      std::ignore = scene.probe.run();
    } catch (const std::range_error&) {
      continue;
    }
    kit::fail({"an exception that didn't pass through", "Only an error in a Result is retried."},
              "A try threw, but the poll returned.");
  }
}

TEST(Retry, RefusesFewerThanOneTry) {
  constexpr kit::Mistake kNotRefused{"no tries, and no complaint",
                                     "With `tries` below 1, throw std::invalid_argument."};
  for (const int tries : {0, -1}) {
    try {
      Scene scene(tries);
      scene.in_attempt = [&] { kit::fail(kNotRefused, "It called attempt()."); };
      std::ignore = scene.probe.run();
    } catch (const std::invalid_argument&) {
      continue;
    }
    kit::fail(kNotRefused, "The poll returned.");
  }
}

TEST(Retry, NeedsNoMoreStackForManyTries) {
  constexpr int kTries = 70'000;
  const ManualTimers manual;
  int calls = 0;
  std::intptr_t top = 0;
  const auto fail_at_once = [&] {
    const auto here = reinterpret_cast<std::intptr_t>(__builtin_frame_address(0));
    if (++calls == 1) top = here;
    if (top - here > 16'384) {
      kit::fail({"a stack that grows with each try",
                 "A poll passes through every coroutine that awaits another. Use a loop."},
                "By try " + std::to_string(calls) + " the stack is 16 KiB deeper.");
    }
    return ready(Result<int, int>(std::unexpect, calls));
  };
  kit::step("the check makes " + std::to_string(kTries) + " tries that fail, with no pause");
  auto future = retry(kTries, 0ms, fail_at_once);
  const Waker waker = noop_waker();
  Context cx(waker);
  while (future.poll(cx).is_pending()) continue;
  kit::expect_equal(calls, kTries, "the number of tries", kWrongTries);
}

TEST(Retry, KeepsItsPaceThroughThousandsOfTries) {
  constexpr int kTries = 4200;
  ManualTimers manual;
  int calls = 0;
  auto future = retry(kTries, 1s, [&] { return ready(Result<int, int>(std::unexpect, ++calls)); });
  const Waker waker = noop_waker();
  Context cx(waker);
  for (int pauses = 0; future.poll(cx).is_pending();) {
    if (!manual.timers->time_to_next()) continue;  // It has only yielded.
    kit::expect_equal(calls, ++pauses, "the number of tries before this pause", kWrongPause);
    manual.expect_timer_in(1s, kWrongPause);
    manual.pass(1s);
  }
  kit::expect_equal(calls, kTries, "the number of tries", kWrongTries);
  kit::expect_equal(manual.clock.elapsed(), Duration((kTries - 1) * 1s), "the time", kWrongPause);
}

}  // namespace rt::step04::retry_test
