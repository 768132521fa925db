#include "step04_executor/async.h"

#include <cstdint>
#include <exception>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>

#include "tests/kit/check.h"
#include "tests/kit/probe.h"
#include "tests/kit/script.h"
#include "tests/kit/tracked.h"

namespace rt::step04::async_test {

using Script = kit::Script<int>;

constexpr kit::Mistake kResumedTooSoon{
    "a coroutine resumed too soon",
    "A poll may come at any time. Resume only when the awaited future has finished."};
constexpr kit::Mistake kExceptionAstray{
    "an exception that missed the coroutine's try",
    "Whichever poll of a future throws, the exception comes out of its co_await."};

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
    const kit::Suspect suspect({"a Context or an awaiter used too late",
                                "A Context lasts for one poll, and an awaiter for one co_await."},
                               "The coroutine failed on its way from one co_await to the next.");
    probe.expect_pending("the second future is still waiting");
  }
  first.expect_destroyed("its co_await is over");
  second.complete(4);
  probe.expect_woken("the second future has finished");
  kit::expect_equal(probe.expect_ready("both futures have finished"), 7, "the output");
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

Async<int> catching(Script risky, Script fallback) {
  try {
    co_return co_await risky.future();
  } catch (const std::range_error&) {
    kit::step("  the coroutine catches the exception");
  }
  co_return co_await fallback.future();
}

TEST(Async, CatchesWhatItsFutureThrowsAtAnyPoll) {
  for (const bool at_first_poll : {true, false}) {
    const Script risky("the risky future");
    const Script fallback("the fallback");
    kit::Probe probe("the coroutine", catching(risky, fallback));
    if (!at_first_poll) probe.expect_pending("its future is still waiting");
    risky.throw_next(boom());
    const kit::Suspect suspect(kExceptionAstray, "The co_await had an exception, and no value.");
    try {
      probe.expect_pending("it should now await the fallback");
    } catch (const std::range_error&) {
      kit::fail(kExceptionAstray, "It came out of Async::poll, past a try that would catch it.");
    }
    fallback.complete(7);
    kit::expect_equal(probe.expect_ready("the fallback has finished"), 7, "the output");
  }
}

TEST(Async, ThrowsWhatItDoesNotCatch) {
  constexpr kit::Mistake kSwallowed{"an exception swallowed",
                                    "What escapes from the body is thrown by Async::poll."};
  const Script script("the innermost future");
  kit::Probe probe("the outer coroutine", relay(script, 1));
  probe.expect_pending("the innermost future is still waiting");
  script.throw_next(boom());
  const kit::Suspect suspect(kSwallowed, "The promise holds an exception, and no value.");
  try {
    std::ignore = probe.run();
  } catch (const std::range_error&) {
    return;
  }
  kit::fail(kSwallowed, "The poll returned, although nothing had caught the exception.");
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

TEST(Async, FreesItsParametersWhenItEnds) {
  kit::Tracker tracker;
  const auto ignore = [](kit::Tracked /*value*/) -> Async<> { co_return; };
  Async<> coroutine = ignore(tracker.make(7));
  kit::Poller("the coroutine")
      .expect_ready([&](Context& cx) { return coroutine.poll(cx); }, "it awaits nothing");
  kit::expect(
      tracker.alive() == 0,
      {"a finished coroutine that keeps its frame",
       "Its parameters go when it ends, since somebody may be waiting for that: use finish()."},
      "The coroutine is Ready, and its parameter is still alive.");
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
  kit::expect_equal(probe.expect_ready("all that it awaits is Ready"), 100'000, "the sum");
}

}  // namespace rt::step04::async_test
