#include "step04_executor/async.h"

#include <cstdint>
#include <exception>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>

#include "step02_future/noop_waker.h"
#include "step04_executor/yield_now.h"
#include "tests/kit/check.h"
#include "tests/kit/probe.h"
#include "tests/kit/script.h"
#include "tests/kit/tracked.h"
#include "tests/step04/long_wait.h"

namespace rt::step04::async_test {

using Script = kit::Script<int>;

constexpr kit::Mistake kResumedTooSoon{
    "a coroutine resumed too soon",
    "A poll may come at any time. Resume only when the awaited future has finished."};
constexpr kit::Mistake kExceptionAstray{
    "an exception that missed the coroutine's try",
    "Whichever poll of a future throws, the exception comes out of its co_await."};
constexpr kit::Mistake kUsedTooLate{
    "a Context or an awaiter used too late",
    "A Context lasts for one poll, and an awaiter for one co_await."};
constexpr kit::Mistake kFrameKept{
    "a finished coroutine that keeps its frame",
    "Its parameters go when it ends, since somebody may be waiting for that: use finish()."};

/// Anything can be thrown, not only a std::exception.
struct Boom {};

std::exception_ptr boom() { return std::make_exception_ptr(std::range_error("boom")); }

Async<int> just(int value) { co_return value; }

Async<int> add(Script first, Script second) {
  const int a = co_await first.future();
  kit::step("  the coroutine gets past its first co_await");
  const int b = co_await second.future();
  co_return a + b;
}

Async<int> relay(Script script, int depth) {
  if (depth == 0) co_return co_await script.future();
  const int inner = co_await relay(script, depth - 1);
  co_return inner + 1;
}

Async<int> yield_for_ever(int& rounds) {
  while (true) {
    ++rounds;
    co_await yield_now();
  }
}

TEST(Async, GivesWhatItReturns) {
  kit::Probe probe("the coroutine", just(7));
  kit::expect_equal(probe.expect_ready("it awaits nothing"), 7, "the output");
}

TEST(Async, GoesStraightPastFuturesThatAreReady) {
  const Script first("the first future");
  const Script second("the second future");
  first.complete(3);
  second.complete(4);
  kit::Probe probe("the coroutine", add(first, second));
  const kit::Suspect suspect(
      {"an awaiter without its Context or its output",
       "Async::advance puts the Context in the promise, and Awaiter::poll keeps the output."},
      "The coroutine failed at a co_await of a future that was Ready.");
  Poll<int> poll = probe.poll();
  kit::expect(poll.is_ready(), kit::kNotReady, "Both futures were Ready, so one poll should do.");
  kit::expect_equal(poll.take(), 7, "the output");
}

TEST(Async, StaysWhereItIsAtAnEarlyPoll) {
  const Script script("the awaited future");
  kit::Probe probe("the coroutine", relay(script, 0));
  const kit::Suspect suspect(kResumedTooSoon, "The co_await had no value to give yet.");
  for (int poll = 0; poll < 3; ++poll) probe.expect_pending("its future is still waiting");
  script.expect_alive("the coroutine awaits it");
}

TEST(Async, GivesEachAwaitTheLatestWaker) {
  const Script first("the first future");
  const Script second("the second future");
  kit::Probe probe("the coroutine", add(first, second));
  probe.expect_pending("the first future is still waiting");
  first.complete(3);
  probe.expect_woken("the first future has finished");
  {
    const kit::Suspect suspect(kUsedTooLate,
                               "The coroutine failed on its way from one co_await to the next.");
    probe.expect_pending("the second future is still waiting");
  }
  first.expect_destroyed("its co_await is over");
  second.complete(4);
  probe.expect_woken("the second future has finished");
  kit::expect_equal(probe.expect_ready("both futures have finished"), 7, "the output");
}

TEST(Async, KeepsNoContextThoughTheWakerIsTheSame) {
  int rounds = 0;
  Async<int> coroutine = yield_for_ever(rounds);
  const Waker waker = noop_waker();
  const kit::Suspect suspect(kUsedTooLate, "Each poll had a new Context, around the same waker.");
  for (int poll = 0; poll < 4; ++poll) {
    kit::expect(coroutine.poll(*std::make_unique<Context>(waker)).is_pending(), kit::kReadyTooSoon,
                "Its loop has no end.");
  }
}

TEST(Async, GoesStraightOnAfterItHasWaited) {
  const Script first("the first future");
  const Script second("the second future");
  kit::Probe probe("the coroutine", add(first, second));
  probe.expect_pending("the first future is still waiting");
  first.complete(3);
  second.complete(4);
  kit::expect(probe.poll().is_ready(), kit::kNotReady,
              "Both futures were Ready, so one more poll should do.");
}

TEST(Async, AwaitsOtherCoroutines) {
  const Script script("the innermost future");
  kit::Probe probe("the outermost coroutine", relay(script, 3));
  script.yield(2);
  probe.expect_pending("the innermost future is still waiting");
  script.complete(4);
  probe.expect_woken("the innermost future has finished");
  kit::expect_equal(probe.expect_ready("the innermost future has finished"), 7, "the output");
}

TEST(Async, CostsOneCallForEachCoroutineOnTheWay) {
  const Script script("the innermost future");
  kit::Probe probe("the outermost of five coroutines", relay(script, 4));
  probe.expect_pending("the innermost future is still waiting");
  const int before = script.polls();
  std::ignore = probe.poll();
  kit::expect_equal(script.polls() - before, 1, "the number of its polls that one poll led to",
                    {"a poll passed on twice",
                     "Twice in each coroutine is a thousand times through ten of them."});
}

TEST(Async, IsTheSameAfterThousandsOfPolls) {
  const Script script("the awaited future");
  kit::Probe probe("the coroutine", relay(script, 0));
  const kit::Suspect suspect(kResumedTooSoon, "The co_await had no value to give yet.");
  poll_many_times(probe.get(), /*keepers=*/1);
  script.complete(7);
  kit::expect_equal(probe.expect_ready("its future has finished"), 7, "the output");
}

/// Polls `other` by hand with a Context of its own, as a combinator may, and then awaits.
Async<int> meddle(Async<int>& other, Script script) {
  const Waker waker = noop_waker();
  Context cx(waker);
  std::ignore = other.poll(cx);
  co_return co_await script.future();
}

TEST(Async, SharesNothingWithOtherCoroutines) {
  const Script own("its own future");
  const Script foreign("the other coroutine's future");
  Async<int> other = relay(foreign, 0);
  kit::Probe probe("the coroutine that polls another by hand", meddle(other, own));
  const kit::Suspect suspect({"a Context or an awaiter of another coroutine",
                              "Each coroutine has its own, in its promise."},
                             "Two coroutines were under way at once.");
  probe.expect_pending("its own future is still waiting");
  kit::Poller task("the other coroutine");
  const auto poll_other = [&](Context& cx) { return other.poll(cx); };
  task.expect_pending(poll_other, "its future is still waiting");
  own.complete(1);
  probe.expect_woken("its own future has finished");
  kit::expect_equal(probe.expect_ready("its own future has finished"), 1, "the output");
}

Async<int> first_to_succeed(std::span<const Script> attempts) {
  for (const Script& attempt : attempts) {
    try {
      co_return co_await attempt.future();
    } catch (const Boom&) {
      kit::step("  the coroutine catches the exception");
    }
  }
  co_return 0;
}

TEST(Async, CatchesWhatItsFuturesThrowAtAnyPoll) {
  for (const bool at_first_poll : {true, false}) {
    const Script attempts[] = {Script("attempt 1"), Script("attempt 2"), Script("attempt 3")};
    kit::Probe probe("the coroutine", first_to_succeed(attempts));
    if (!at_first_poll) probe.expect_pending("its future is still waiting");
    const kit::Suspect suspect(kExceptionAstray, "The co_await had an exception, and no value.");
    for (const int attempt : {0, 1}) {
      attempts[attempt].throw_next(std::make_exception_ptr(Boom()));
      try {
        probe.expect_pending("it should now await the next attempt");
      } catch (...) {
        kit::fail(kExceptionAstray, "It, or another in its place, came out of Async::poll.");
      }
    }
    attempts[2].complete(7);
    kit::expect_equal(probe.expect_ready("attempt 3 has finished"), 7, "the output");
  }
}

Async<> await_only(Script script) { co_await relay(script, 0); }

/// Gives no value, and awaits a coroutine that gives none either.
Async<> discard(kit::Tracked /*parameter*/, Script script) { co_await await_only(script); }

TEST(Async, ThrowsWhatItDoesNotCatch) {
  constexpr kit::Mistake kSwallowed{"an exception swallowed",
                                    "What escapes from the body is thrown by Async::poll."};
  for (const bool at_first_poll : {true, false}) {
    kit::Tracker tracker;
    const Script script("the innermost future");
    kit::Probe probe("the outer coroutine", discard(tracker.make(7), script));
    if (!at_first_poll) probe.expect_pending("the innermost future is still waiting");
    script.throw_next(boom());
    const kit::Suspect suspect(kSwallowed, "The promise holds an exception, and no value.");
    try {
      std::ignore = probe.poll();
      kit::fail(kSwallowed, "The poll returned, although nothing had caught the exception.");
    } catch (const std::range_error&) {
      kit::expect(tracker.alive() == 0, kFrameKept,
                  "The coroutine has thrown, and its parameter is still alive.");
    } catch (...) {
      kit::fail(kSwallowed, "The poll threw something other than what the future did.");
    }
  }
}

Async<kit::Tracked> hold(kit::Tracked value, Script script) {
  co_await script.future();
  co_return std::move(value);
}

TEST(Async, DestroysItsFrameWhenCancelled) {
  kit::Tracker tracker;
  const Script script("the awaited future");
  kit::Probe probe("the coroutine", hold(tracker.make(7), script));
  probe.expect_pending("its future is still waiting");
  probe.destroy();
  script.expect_destroyed("its coroutine was destroyed");
  kit::expect_equal(tracker.alive(), 0, "the number of live values", kit::kNotDestroyed);
}

TEST(Async, KeepsAMoveOnlyParameterOfATemporaryLambda) {
  kit::Tracker tracker;
  const Script script("the awaited future");
  int seen = 0;
  kit::Probe probe("the coroutine", [](kit::Tracked value, Script script, int& seen) -> Async<> {
    const kit::Tracked back = co_await hold(std::move(value), script);
    seen = back.value();
  }(tracker.make(7), script, seen));
  probe.expect_pending("its future is still waiting");
  script.complete(0);
  probe.expect_ready("its future has finished");
  kit::expect_equal(seen, 7, "the value");
}

Async<int> ignore(kit::Tracked /*parameter*/, Script script) { co_return co_await script.future(); }

TEST(Async, FreesItsParametersWhenItEnds) {
  for (const bool at_first_poll : {true, false}) {
    kit::Tracker tracker;
    const Script first("the first one's future");
    const Script second("the second one's future");
    kit::Probe with_value("the coroutine with a value", ignore(tracker.make(7), first));
    kit::Probe without("the coroutine with no value", discard(tracker.make(7), second));
    if (!at_first_poll) {
      with_value.expect_pending("its future is still waiting");
      without.expect_pending("its future is still waiting");
    }
    first.complete(0);
    second.complete(0);
    with_value.expect_ready("its future has finished");
    without.expect_ready("its future has finished");
    kit::expect(tracker.alive() == 0, kFrameKept,
                "Both coroutines are Ready, and a parameter is still alive.");
  }
}

std::uintptr_t stack_top() { return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)); }

/// Sums ones, and fails long before a growing stack would overflow.
Async<int> count_to(int limit) {
  constexpr std::uintptr_t kMostGrowth = 16'384;
  const std::uintptr_t start = stack_top();
  int sum = 0;
  while (sum < limit) {
    const int one = co_await just(1);
    sum += one;
    if (stack_top() + kMostGrowth > start) continue;
    kit::fail({"a stack that grows with every co_await",
               "A loop may await any number of futures that are Ready. Don't recurse for them."},
              "After " + std::to_string(sum) + " of them the stack is 16 KiB deeper.");
  }
  co_return sum;
}

TEST(Async, AwaitsAHundredThousandReadyCoroutinesOnAFlatStack) {
  kit::allow_longer(2);
  kit::Probe probe("the coroutine that awaits in a loop", count_to(100'000));
  Poll<int> poll = probe.poll();
  kit::expect(poll.is_ready(), kit::kNotReady,
              "All that it awaits is Ready, so one poll should do.");
  kit::expect_equal(poll.take(), 100'000, "the sum");
}

TEST(Async, StopsAtOneAwaitThousandsOfTimes) {
  int rounds = 0;
  Async<int> coroutine = yield_for_ever(rounds);
  const Waker waker = noop_waker();
  Context cx(waker);
  kit::step("the check polls a coroutine that yields in a loop, again and again");
  for (int poll = 1; poll <= 5000; ++poll) {
    kit::expect(coroutine.poll(cx).is_pending(), kit::kReadyTooSoon, "Its loop has no end.");
    kit::expect(rounds >= poll, kit::kNotReady, "A poll did not get it round its loop.");
  }
}

}  // namespace rt::step04::async_test
