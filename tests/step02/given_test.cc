// The headers of step 2 that are no exercise.

#include <exception>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "step02_future/add_one.h"
#include "step02_future/borrowed_waker.h"
#include "step02_future/box_future.h"
#include "step02_future/completion.h"
#include "step02_future/context.h"
#include "step02_future/future.h"
#include "step02_future/my_future.h"
#include "step02_future/noop_waker.h"
#include "step02_future/pin.h"
#include "step02_future/poll.h"
#include "step02_future/poll_fn.h"
#include "step02_future/raw_waker.h"
#include "step02_future/ready.h"
#include "step02_future/run.h"
#include "step02_future/traced.h"
#include "tests/kit/check.h"
#include "tests/kit/probe.h"
#include "tests/kit/script.h"
#include "tests/kit/test_waker.h"
#include "tests/kit/threads.h"
#include "trace/hook.h"

namespace rt::given_test {

struct NoOutput {
  Poll<int> poll(Context&);
};
struct WrongPoll {
  using Output = int;
  int poll(Context&);
};
static_assert(Future<MyFuture> && !Future<NoOutput> && !Future<WrongPoll> && !Future<int>);
static_assert(std::is_same_v<OutputOf<MyFuture&>, int>);
static_assert(!std::is_constructible_v<Context, Waker>, "it would dangle");
static_assert(!std::is_copy_constructible_v<Context>);
static_assert(!std::is_move_constructible_v<Pinned<Speller>>);

TEST(Poll, HoldsAMoveOnlyValueOrNone) {
  Poll<std::unique_ptr<int>> done = Ready{std::make_unique<int>(3)};
  EXPECT_TRUE(done.is_ready() && !done.is_pending());
  EXPECT_EQ(*done.take(), 3);
  Poll<Unit> waiting = Pending{};
  EXPECT_TRUE(waiting.is_pending() && !waiting.is_ready());
  EXPECT_THROW(waiting.take(), std::logic_error);
}

TEST(Poll, TellsReadyWithNothingFromPending) {
  Poll<std::optional<int>> end = Ready{std::nullopt};
  EXPECT_TRUE(end.is_ready());
  EXPECT_FALSE(end.take().has_value());
}

TEST(RawWaker, IsEqualOnlyInBothPointers) {
  int data = 0;
  const RawWaker raw{&data, &kNoopVTable};
  EXPECT_TRUE(raw == (RawWaker{&data, &kNoopVTable}));
  EXPECT_FALSE(raw == (RawWaker{nullptr, &kNoopVTable}));
  EXPECT_FALSE(raw == (RawWaker{&data, nullptr}));
}

TEST(NoopWaker, ClonesIntoItself) {
  const Waker waker = noop_waker();
  Waker clone = waker;
  EXPECT_TRUE(clone.will_wake(waker));
  clone.wake_by_ref();
  std::move(clone).wake();
}

TEST(BorrowedWaker, NeverDropsButItsCopiesDo) {
  const kit::TestWaker account("the waker");
  const RawWaker raw = account.raw();
  const Waker lender = Waker::from_raw(raw);
  {
    const BorrowedWaker borrowed(raw);
    const Context cx(borrowed.get());
    Waker(cx.waker()).wake();
  }
  EXPECT_EQ(account.wakes(), 1);
  EXPECT_EQ(account.shares(), 1);
}

TEST(ReadyFuture, GivesItsValueOnce) {
  kit::Probe probe("ready()", ready(std::make_unique<int>(1)));
  EXPECT_EQ(*probe.poll().take(), 1);
  EXPECT_THROW(std::ignore = probe.poll(), std::logic_error);
}

TEST(AddOne, WaitsForTheInnerFuture) {
  const kit::Script<int> inner("the inner future");
  kit::Probe probe("the sum", AddOneFuture(inner.future()));
  probe.expect_pending("its inner future is still waiting");
  inner.complete(1);
  probe.expect_woken("its inner future has finished");
  EXPECT_EQ(probe.expect_ready("its inner future has finished"), 2);
}

TEST(PollFn, KeepsItsClosuresStateBetweenPolls) {
  auto count = [polls = std::make_unique<int>(0)](Context& cx) -> Poll<int> {
    if (++*polls == 3) return Ready{*polls};
    cx.waker().wake_by_ref();
    return Pending{};
  };
  EXPECT_EQ(run(poll_fn(std::move(count))), 3);
}

TEST(Run, GivesTheOutputsOfTheChapter) {
  EXPECT_EQ(run(MyFuture{}), 3);
  EXPECT_EQ(run(AddOneFuture(MyFuture{})), 4);
  EXPECT_EQ(run(ready(1)), 1);
}

TEST(Run, PollsOnlyWhenWokenAndHearsAnotherThread) {
  const kit::Script<int> script("the future");
  kit::Gate polled;
  script.during_next_poll([&] { polled.open(); });
  const kit::Thread other("the other thread", [&] {
    polled.wait();
    script.complete(5);
  });
  kit::allow_longer(10);  // It spins for as long as the other thread waits for a core.
  EXPECT_EQ(run(script.future()), 5);
  EXPECT_EQ(script.polls(), 2);
}

TEST(Run, LeavesAWakerThatIsSafeToKeep) {
  std::optional<Waker> kept;
  const auto keep = [&](Context& cx) -> Poll<int> {
    kept = cx.waker();
    return Ready{1};
  };
  EXPECT_EQ(run(poll_fn(keep)), 1);
  std::move(*kept).wake();
}

TEST(Pin, ASpellerThatStaysPutIsRight) {
  Pinned pinned(Speller({'p', 'o', 'l', 'l'}));
  EXPECT_EQ(run(pinned), "poll");
}

TEST(Pin, ASpellerMovedAfterAPollReadsItsOldHome) {
  kit::Probe old_home("the speller", Speller({'p', 'o', 'l', 'l'}));
  EXPECT_TRUE(old_home.poll().is_pending());
  Speller moved = std::move(old_home.get());
  old_home.get() = Speller({'w', 'a', 'r', 'k'});
  EXPECT_EQ(run(moved), "park");
}

TEST(Traced, ChangesNothingWhileNobodyListens) { EXPECT_EQ(run(traced("it", MyFuture{})), 3); }

TEST(Traced, ReportsPollsAndWakesAndKeepsTheContract) {
  using enum trace::Kind;
  std::vector<trace::Kind> heard;
  const kit::OnTrace hook([&](const trace::Event& event) {
    if (event.kind == kSpawn) {
      EXPECT_EQ(event.text, "name");
    }
    if (event.kind != kWakerCloned && event.kind != kWakerDropped) heard.push_back(event.kind);
  });
  const auto life = [&](auto finish) {
    heard.clear();
    const kit::Script<int> inner("the inner future");
    kit::Probe probe("the traced future", traced("name", inner.future()));
    probe.expect_pending("its inner future is still waiting");
    finish(inner, probe);
    probe.destroy();
    return heard;
  };
  const auto complete = [](auto& inner, auto& probe) {
    inner.complete(1);
    probe.expect_woken("its inner future has finished");
    EXPECT_EQ(probe.poll().take(), 1);
  };
  const auto fail = [](auto& inner, auto& probe) {
    inner.throw_next(std::make_exception_ptr(std::range_error("boom")));
    EXPECT_THROW(std::ignore = probe.poll(), std::range_error);
  };
  const auto cancel = [](auto&, auto&) {};
  EXPECT_EQ(life(complete), (std::vector{kSpawn, kPoll, kPending, kWake, kPoll, kReady}));
  EXPECT_EQ(life(fail), (std::vector{kSpawn, kPoll, kPending, kWake, kPoll, kThrew}));
  EXPECT_EQ(life(cancel), (std::vector{kSpawn, kPoll, kPending, kCancelled}));
}

// NOLINTBEGIN(bugprone-use-after-move): that is the misuse under test.
/// `wrap` makes a parent for a scripted future.
template <class Wrap>
void expect_a_good_parent(Wrap wrap) {
  for (const bool throws : {false, true}) {
    const kit::Script<int> inner("the inner future");
    auto moved = wrap(inner.future());
    kit::Probe probe("the parent", std::move(moved));
    EXPECT_THROW(run(moved), UsedUp);
    probe.expect_pending("its inner future is still waiting");
    if (throws) {
      inner.throw_next(std::make_exception_ptr(std::range_error("boom")));
      EXPECT_THROW(std::ignore = probe.poll(), std::range_error);
    } else {
      inner.complete(1);
      probe.expect_ready("its inner future has finished");
    }
    inner.expect_destroyed("it has finished");
    EXPECT_THROW(std::ignore = probe.poll(), UsedUp);
  }
}

TEST(Misuse, AParentDestroysItsFinishedChildAndRefusesAnotherPoll) {
  expect_a_good_parent([](auto inner) { return AddOneFuture(std::move(inner)); });
  expect_a_good_parent([](auto inner) { return boxed(std::move(inner)); });
  const auto trace_it = [](auto inner) { return traced("it", std::move(inner)); };
  expect_a_good_parent(trace_it);
  const kit::OnTrace listener([](const trace::Event& /*event*/) {});
  expect_a_good_parent(trace_it);
}

TEST(Misuse, AMoveUsesAFutureUpAndACopyDoesNot) {
  auto first = ready(1);
  auto copy = first;
  auto second = ready(2);
  second = std::move(first);
  EXPECT_THROW(run(first), UsedUp);
  EXPECT_EQ(run(second), 1);
  second = copy;
  EXPECT_EQ(run(second) + run(copy), 2);
  static_assert(std::is_nothrow_move_constructible_v<AddOneFuture<MyFuture>>);
}

TEST(Misuse, OfAFinishedSpellerThrows) {
  Speller speller({'p', 'o', 'l', 'l'});
  run(speller);
  EXPECT_THROW(run(speller), UsedUp);
}

TEST(Misuse, OfAnEmptyWakerThrows) {
  Waker waker = noop_waker();
  std::move(waker).wake();
  EXPECT_THROW(waker.wake_by_ref(), std::logic_error);
  EXPECT_THROW(std::move(waker).wake(), std::logic_error);
  EXPECT_THROW(Waker{waker}, std::logic_error);
}

TEST(Misuse, OfACompletionThatWasMovedFromThrows) {
  auto [completer, future] = completion<int>();
  const auto ends = std::pair(std::move(completer), std::move(future));
  EXPECT_THROW(completer.complete(1), std::logic_error);
  EXPECT_THROW(run(future), std::logic_error);
}
// NOLINTEND(bugprone-use-after-move)

TEST(Assignment, AbandonsTheOldCompletion) {
  auto [completer, abandoned] = completion<int>();
  auto [next_completer, next] = completion<int>();
  kit::Probe probe("the old future", std::move(abandoned));
  probe.expect_pending("its completer has done nothing yet");
  completer = std::move(next_completer);
  probe.expect_woken("its completer was overwritten");
  EXPECT_FALSE(probe.expect_ready("its completer was overwritten").has_value());

  auto cancelled = completion<int>();
  probe.get() = std::move(cancelled.second);
  probe.expect_pending("its completer has done nothing yet");
  probe.get() = std::move(next);
  probe.expect_wakers_released("the future was overwritten");
  completer.complete(7);
  EXPECT_EQ(run(probe.get()), 7);
}

/// Polls `future` once, as the task that `task` stands for.
Poll<std::optional<int>> poll_as(const kit::TestWaker& task, Completion<int>& future) {
  const Waker waker = Waker::from_raw(task.raw());
  Context cx(waker);
  return future.poll(cx);
}

TEST(TwoWaiters, SleepQuietlyThenOneGetsTheValueAndOneAnError) {
  auto [completer, future] = completion<int>();
  const kit::TestWaker first("task A");
  const kit::TestWaker second("task B");
  for (int turn = 0; turn < 20; ++turn) {
    EXPECT_TRUE(poll_as(first, future).is_pending() && poll_as(second, future).is_pending());
  }
  EXPECT_EQ(first.wakes() + second.wakes(), 0);
  completer.complete(1);
  EXPECT_TRUE(first.wakes() == 1 && second.wakes() == 1);
  EXPECT_EQ(poll_as(second, future).take(), 1);
  EXPECT_THROW(std::ignore = poll_as(first, future), std::logic_error);
}

TEST(TwoWaiters, OrManyComeToRestAndAreAllWoken) {
  auto [completer, future] = completion<int>();
  const std::vector<kit::TestWaker> tasks = [] {
    std::vector<kit::TestWaker> made;
    while (made.size() < 30) made.emplace_back("a task", kit::TestWaker::Log::kWakesOnly);
    return made;
  }();
  // A task whose waker is not held has been woken, or has yet to start.
  for (int round = 0; round < 30; ++round) {
    for (const kit::TestWaker& task : tasks) {
      if (task.shares() == 0) std::ignore = poll_as(task, future);
    }
  }
  for (const kit::TestWaker& task : tasks) {
    EXPECT_EQ(task.shares(), 1);
    EXPECT_EQ(task.calls(kit::Call::kDrop), task.wakes() + 1);  // One poll for each wake.
  }
  const int wakes = tasks[0].wakes();
  completer.complete(1);
  EXPECT_EQ(tasks[0].wakes(), wakes + 1);
  for (const kit::TestWaker& task : tasks) EXPECT_EQ(task.shares(), 0);
}

TEST(TwoWaiters, AFutureThatKeepsMovingLetsOldTasksGo) {
  auto [completer, future] = completion<int>();
  std::vector<kit::TestWaker> tasks;
  while (tasks.size() < 1000) {
    std::ignore = poll_as(tasks.emplace_back("a task", kit::TestWaker::Log::kWakesOnly), future);
  }
  int held = 0;
  for (const kit::TestWaker& task : tasks) held += task.shares();
  EXPECT_LT(held, 50);
  completer.complete(1);
  EXPECT_EQ(tasks.back().wakes(), 1);
}

}  // namespace rt::given_test
