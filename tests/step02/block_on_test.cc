#include "step02_future/block_on.h"

#include <atomic>
#include <cstdint>
#include <exception>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>

#include "step02_future/future.h"
#include "step02_future/noop_waker.h"
#include "tests/kit/check.h"
#include "tests/kit/explore.h"
#include "tests/kit/function.h"
#include "tests/kit/script.h"
#include "tests/kit/threads.h"
#include "tests/kit/tracked.h"

namespace rt::block_on_test {

using kit::explore;
using kit::together;

constexpr kit::Mistake kSharedState{
    "calls of block_on that share a wake",
    "Each call has a parker and a waker of its own, so no other call can use up its wake."};
constexpr kit::Mistake kUnwokenPoll{
    "a poll that no wake asked for",
    "After Pending, only a wake of this call's waker ends the sleep."};
constexpr kit::Mistake kDanglingWaker{"a waker that outlives its parker",
                                      "A waker owns whatever its wake will touch."};

/// Calls block_on for a scripted future, on a thread of its own.
class Caller {
 public:
  explicit Caller(const kit::Script<int>& script, std::string name = "block_on's thread")
      : thread_(std::move(name), [this, &script] {
          kit::step("calls block_on");
          output_ = block_on(script.future());
        }) {}

  void expect_asleep() const {
    thread_.expect_blocked(kit::kReadyTooSoon, "block_on returned before its future was Ready.");
  }

  void expect_output(int expected, const kit::Mistake& mistake, const char* if_asleep) const {
    thread_.expect_done(mistake, if_asleep);
    kit::expect_equal(output_, expected, "what block_on returns");
  }

 private:
  int output_ = 0;
  kit::Thread thread_;
};

/// A future whose poll is any function.
struct Polled {
  using Output = int;
  Poll<int> poll(Context& cx) const { return body(cx); }
  kit::Function<Poll<int>(Context&)> body;
};

/// A future that is Ready after so many posts. Each wakes a clone of the latest waker, so two wakes
/// can overlap, and the last clone can outlive block_on.
class Inbox {
 public:
  using Output = int;

  explicit Inbox(int wanted) : wanted_(wanted) {}

  Poll<int> poll(Context& cx) {
    const std::lock_guard lock(mutex_);
    kit::expect(polls_++ <= posts_, kUnwokenPoll, "The future got more polls than it gave wakes.");
    kit::step(posts_ == wanted_ ? "the future is polled: Ready" : "the future is polled: Pending");
    if (posts_ == wanted_) {
      waker_.reset();
      return Ready{posts_};
    }
    waker_ = cx.waker();
    return Pending{};
  }

  void post() {
    std::unique_lock lock(mutex_);
    ++posts_;
    std::optional<Waker> waker = waker_;
    lock.unlock();
    kit::step(waker ? "posts, and calls wake()" : "posts before the first poll");
    if (waker) std::move(*waker).wake();
  }

 private:
  std::mutex mutex_;
  std::optional<Waker> waker_;
  int wanted_;
  int posts_ = 0;
  int polls_ = 0;
};

TEST(BlockOn, PollsBeforeItSleeps) {
  explore([] {
    const kit::Script<int> script("the future");
    script.complete(1);
    Caller(script).expect_output(1, {"a sleep before the first poll", kit::kNoWakeArranged.rule},
                                 "No wake can come until a poll has handed out the waker.");
  });
}

TEST(BlockOn, HearsAWakeFromAnotherThread) {
  const kit::Suspect suspect(
      kit::kLostWake,
      "The wake came from another thread, before the poll returned, and led to no second poll.");
  explore([] {
    const kit::Script<int> script("the future");
    script.during_next_poll([&] { together({{"another thread", [&] { script.complete(1); }}}); });
    together({{"block_on's thread", [&] { block_on(script.future()); }}});
  });
}

TEST(BlockOn, SleepsUntilAnotherThreadWakesIt) {
  const auto scenario = [] {
    const kit::Script<int> script("the future");
    const Caller caller(script);
    for (int wakes = 0; wakes < 3; ++wakes) {
      if (wakes > 0) script.wake();
      caller.expect_asleep();
      kit::expect(script.polls() > wakes, kit::kLostWake, "The wake led to no poll.");
      kit::expect(script.polls() == wakes + 1, kUnwokenPoll, "It polled again before it slept.");
    }
    script.complete(2);
    caller.expect_output(2, kit::kLostWake, "The future woke its waker, but block_on sleeps on.");
  };
  explore(scenario, {.preemptions = 1});
}

TEST(BlockOn, KeepsAWakeThatComesDuringThePoll) {
  explore([] {
    const kit::Script<int> script("the future");
    script.yield(3);
    const Caller caller(script);
    caller.expect_asleep();
    kit::expect(script.polls() > 3, kit::kLostWake,
                "The wake came before the poll returned, and was forgotten.");
    script.complete(3);
    caller.expect_output(3, kit::kLostWake, "The future woke its waker, but block_on sleeps on.");
  });
}

TEST(BlockOn, CanBeCalledAgain) {
  const kit::Suspect suspect(kSharedState, "A second call on the same thread did not finish.");
  explore([] {
    const auto call_twice = [] {
      for (const int value : {1, 2}) {
        const kit::Script<int> script("the future");
        script.yield();
        script.complete(value);
        kit::step("calls block_on");
        kit::expect_equal(block_on(script.future()), value, "what block_on returns");
      }
    };
    together({{"block_on's thread", call_twice}});
  });
}

TEST(BlockOn, RunsOnTwoThreadsAtOnce) {
  const auto scenario = [] {
    const kit::Script<int> first("future A");
    const kit::Script<int> second("future B");
    const Caller first_caller(first, "A's thread");
    const Caller second_caller(second, "B's thread");
    first_caller.expect_asleep();
    second.complete(2);
    second_caller.expect_output(2, kSharedState, "B's wake did not reach B's thread.");
    kit::expect(first.polls() == 1, kSharedState, "B's wake made A's thread poll.");
    first.complete(1);
    first_caller.expect_output(1, kSharedState, "A's wake did not reach A's thread.");
  };
  explore(scenario, {.preemptions = 1});
}

TEST(BlockOn, Nests) {
  const auto scenario = [] {
    const kit::Script<int> outer("the outer future");
    const kit::Script<int> middle("the middle future");
    const kit::Script<int> inner("the inner future");
    const auto nest = [](const kit::Script<int>& parent, const kit::Script<int>& child) {
      parent.during_next_poll([&] {
        kit::step("still inside that poll, block_on is called again");
        block_on(child.future());
      });
    };
    nest(outer, middle);
    nest(middle, inner);
    const Caller caller(outer);
    for (const kit::Script<int>* script : {&outer, &middle, &inner}) {
      caller.expect_asleep();
      script->complete(2);
    }
    caller.expect_output(2, kSharedState, "The inner call used up the outer call's wake.");
  };
  explore(scenario, {.preemptions = 0});
}

TEST(BlockOn, LeavesAWakerThatIsSafeToKeep) {
  const kit::Suspect suspect(
      kDanglingWaker, "A future may keep its waker, and wake it after block_on has returned.");
  explore([] {
    std::optional<Waker> kept;
    const Polled keeper{[&](Context& cx) -> Poll<int> {
      kept = cx.waker();
      return Ready{1};
    }};
    together({{"block_on's thread", [&] { block_on(keeper); }}});
    kit::step(
        "block_on has returned, and its thread has ended; the kept waker is cloned and woken");
    kept->wake_by_ref();
    Waker(*kept).wake();
    std::move(*kept).wake();
  });
}

TEST(BlockOn, IsDeafToTheWakerOfAnEarlierCall) {
  const auto scenario = [](bool used_up) {
    std::optional<Waker> kept;
    const Polled keeper{[&](Context& cx) -> Poll<int> {
      kept = cx.waker();
      return Ready{1};
    }};
    const kit::Script<int> script("the second call's future");
    const kit::Thread caller("block_on's thread", [&] {
      block_on(Polled{keeper});
      kept->wake_by_ref();
      if (used_up) kept.reset();
      // Of the first one's type, since block_on<F> has statics of its own for each F.
      auto second = script.future();
      block_on(Polled{[&](Context& cx) { return second.poll(cx); }});
    });
    kit::settle();
    kit::expect(script.polls() == 1, kSharedState,
                "The first call's wake was left for the second.");
    if (kept) kept->wake_by_ref();
    kit::settle();
    kit::expect(script.polls() == 1, kSharedState, "The first call's waker woke the second call.");
    script.complete(2);
  };
  for (const bool used_up : {false, true}) explore([&] { scenario(used_up); }, {.preemptions = 0});
}

TEST(BlockOn, LosesNoWakeWhileFallingAsleep) {
  for (const int posts : {1, 2}) {
    explore([posts] {
      Inbox inbox(posts);
      const auto post = [&] {
        for (int done = 0; done < posts; ++done) inbox.post();
      };
      together({{"block_on's thread", [&] { block_on(inbox); }}, {"the poster", post}});
    });
  }
}

TEST(BlockOn, LosesNeitherOfTwoWakes) {
  explore([] {
    Inbox inbox(2);
    const auto post = [&] { inbox.post(); };
    together({{"block_on's thread", [&] { block_on(inbox); }},
              {"one poster", post},
              {"another poster", post}});
  });
}

// Only the wake orders the write before the read, so TSan sees a memory order that is too weak.
TEST(BlockOn, ShowsThePollWhatWasWrittenBeforeTheWake) {
  explore([] {
    std::int64_t message = 0;
    std::atomic<bool> written = false;
    std::optional<kit::Thread> writer;
    const Polled reader{[&](Context& cx) -> Poll<int> {
      if (writer) {
        kit::expect(written.load(std::memory_order_relaxed), kUnwokenPoll, "No wake has come yet.");
        return Ready{static_cast<int>(message)};
      }
      writer.emplace("the writer", [&, waker = cx.waker()] {
        message = 42;
        written.store(true, std::memory_order_relaxed);
        waker.wake_by_ref();
      });
      return Pending{};
    }};
    together({{"block_on's thread",
               [&] { kit::expect_equal(block_on(reader), 42, "what block_on returns"); }}});
  });
}

TEST(BlockOn, PollsTheCallersFutureInPlace) {
  for (const bool as_rvalue : {false, true}) {
    kit::Tracker tracker;
    const kit::Script<kit::Tracked> script("the future");
    auto future = script.future();
    const Waker waker = noop_waker();
    Context cx(waker);
    std::ignore = future.poll(cx);
    script.complete(tracker.make(4));
    kit::step("the check passes the future, which it has polled, to block_on");
    const kit::Tracked output = as_rvalue ? block_on(std::move(future)) : block_on(future);
    kit::expect_equal(output.value(), 4, "what block_on returns");
  }
}

TEST(BlockOn, LetsAnExceptionThrough) {
  const auto fail_twice = [] {
    const kit::Script<int> first("the first future");
    first.throw_next(std::make_exception_ptr(7));
    EXPECT_THROW(block_on(first.future()), int);
    const kit::Script<int> second("the second future");
    second.yield();
    second.throw_next(std::make_exception_ptr(std::range_error("boom")));
    EXPECT_THROW(block_on(second.future()), std::range_error);
  };
  explore([&] { together({{"block_on's thread", fail_twice}}); });
}

TEST(BlockOn, LosesNoWakeInALongRun) {
  const kit::Suspect suspect(kit::kLostWake, "70,000 polls each wake, the first 65,536 times.");
  int polls = 0;
  const Polled busy{[&](Context& cx) -> Poll<int> {
    if (++polls == 70'000) return Ready{polls};
    for (int wakes = polls == 1 ? 65'536 : 1; wakes > 0; --wakes) cx.waker().wake_by_ref();
    return Pending{};
  }};
  kit::expect_equal(block_on(busy), 70'000, "what block_on returns");
}

}  // namespace rt::block_on_test
