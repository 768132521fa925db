#include <chrono>
#include <exception>
#include <expected>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>
#include <utility>

#include "step02_future/poll_fn.h"
#include "step04_executor/executor.h"
#include "step04_executor/sleep.h"
#include "step04_executor/timeout.h"
#include "step06_coordination/budget.h"
#include "tests/kit/check.h"
#include "tests/kit/function.h"
#include "tests/kit/probe.h"
#include "tests/kit/script.h"
#include "tests/kit/tracked.h"
#include "tests/kit/virtual_clock.h"
#include "tests/kit/virtual_driver.h"
#include "tests/step06/task_group_adapter.h"

namespace rt::step06::task_group_test {

using namespace std::chrono_literals;

constexpr kit::Mistake kOutlived{
    "a child that outlives its parent's locals",
    "When the group's destructor returns, every child has been destroyed."};
constexpr kit::Mistake kOutsideWait{
    "a child run outside wait",
    "Only a poll of `wait` polls a child. One that runs by itself may, on a thread pool, be in the "
    "middle of a poll when its parent is destroyed."};
constexpr kit::Mistake kOneByOne{"children run one after another",
                                 "A child that has to wait holds up no other."};
constexpr kit::Mistake kLeftEarly{
    "a child not waited for",
    "`wait` succeeds only when no child is left, whenever that child was added."};
constexpr kit::Mistake kErrorKeptBack{"an error kept back",
                                      "The first error ends the wait at once, and is its output."};
constexpr kit::Mistake kSurvivor{
    "a child left after a failure",
    "An error or an exception destroys the other children before the parent hears of it."};
constexpr kit::Mistake kLostByCancelling{
    "children lost with a cancelled wait",
    "The group owns the children, and the next `wait` goes on with them."};
constexpr kit::Mistake kNeedlessPoll{
    "a child polled for another's wake",
    "With a waker for each child, a wake costs one poll however large the group is."};
constexpr kit::Mistake kOldFailure{"an old failure remembered",
                                   "After a failure the group is empty, and as good as new."};

using Script = kit::Script<Ending>;
using Waiting = kit::Probe<BoxFuture<Ending>>;

/// A local of the parent, which knows how many children are using it.
struct Local {
  Local() = default;
  Local(const Local&) = delete;
  ~Local() {
    kit::step("the parent's locals are destroyed");
    kit::expect(borrowers == 0, kOutlived,
                "The group is gone, and so are the parent's locals. But " +
                    std::to_string(borrowers) +
                    " children that use them still exist, and would touch freed memory.");
  }

  int borrowers = 0;
  int finished = 0;
};

class Loan {
 public:
  explicit Loan(Local& local) : local_(local) { ++local_.borrowers; }
  Loan(const Loan&) = delete;
  ~Loan() { --local_.borrowers; }

 private:
  Local& local_;
};

Async<Ending> borrower(Local& local, Duration delay) {
  const Loan loan(local);
  kit::step("a child borrows a local of the parent, and sleeps for " + kit::to_text(delay));
  co_await sleep(delay);
  kit::step("that child finishes");
  ++local.finished;
  co_return Unit{};
}

/// Gives how many of its three children had finished when the wait ended.
Async<int> fan_out() {
  Local local;
  Group group;
  group.spawn(borrower(local, 30ms));
  group.spawn(borrower(local, 10ms));
  group.spawn(borrower(local, 20ms));
  const Ending ending = co_await group.wait();
  kit::expect(ending.has_value(), kit::kWrongResult, "wait gives an error, but no child failed.");
  kit::expect_equal(local.finished, 3, "the number of children that have finished", kLeftEarly);
  co_return local.finished;
}

/// A child that calls `action` at its first poll, and ends as that says.
Async<Ending> act(kit::Function<Ending()> action) { co_return action(); }

Async<Ending> spawn_then_await(Group& group, Script spawned, Script awaited) {
  kit::step("a child adds another");
  group.spawn(spawned.future());
  auto future = awaited.future();
  Ending ending = co_await future;
  co_return ending;
}

inline Async<Ending> leave_waker(std::optional<Waker>& place) {
  auto for_ever = poll_fn([&place](Context& cx) -> Poll<Unit> {
    place = cx.waker();
    return Pending{};
  });
  co_await for_ever;
  co_return Unit{};
}

inline Async<Ending> hold(std::shared_ptr<void> /*cargo*/) {
  co_await poll_fn([](Context& /*cx*/) -> Poll<Unit> { return Pending{}; });
  co_return Unit{};
}

struct World {
  kit::VirtualClock clock;
  Executor executor{std::make_shared<kit::VirtualDriver>(clock), clock};
};

/// A group, and three children for it that do as they are told.
struct Family {
  void spawn_all() {
    for (const Script* child : {&a, &b, &c}) group->spawn(child->future());
  }

  void may_be_cancelled() const {
    for (const Script* child : {&a, &b, &c}) child->may_be_cancelled();
  }

  void expect_none_left(const kit::Mistake& mistake, std::string_view when) const {
    kit::expect(!a.alive() && !b.alive() && !c.alive(), mistake,
                std::string(when) + ", and a child still exists.");
  }

  Ending error(int number) { return std::unexpected(tracker.make(number, "the error")); }

  kit::Tracker tracker;
  Script a{"child A"};
  Script b{"child B"};
  Script c{"child C"};
  std::optional<Group> group{std::in_place};
};

void expect_waiting(Waiting& wait) {
  kit::expect(wait.run().is_pending(), kLeftEarly, "wait is Ready, but a child has not finished.");
}

void expect_success(Waiting& wait, const kit::Mistake& mistake = kit::kWrongResult) {
  kit::expect(wait.expect_ready("no child is left").has_value(), mistake,
              "wait gives an error, but none of its children failed.");
}

void expect_error(Waiting& wait, int number) {
  Poll<Ending> poll = wait.run();
  kit::expect(poll.is_ready(), kErrorKeptBack, "wait is Pending, although a child has failed.");
  const Ending ending = poll.take();
  kit::expect(!ending, kErrorKeptBack, "wait succeeds, although a child has failed.");
  kit::expect_equal(ending.error().value(), number, "the error", kErrorKeptBack);
}

// This suite comes first: a group that spawns tasks would only throw where there is no executor.
TEST(TaskGroupInATask, ATimeoutLeavesNoChildBehind) {
  for (const Duration limit : {15ms, 5ms, 25ms}) {
    World world;
    kit::step("the parent runs under a timeout of " + kit::to_text(limit));
    kit::expect(!world.executor.block_on(timeout(limit, fan_out())), kLeftEarly,
                "The parent finished before its slowest child could have.");
  }
}

Async<> spawn_and_look_away(Family& family) {
  family.spawn_all();
  kit::step("the parent sleeps, and has not called wait");
  co_await sleep(1ms);
  kit::expect_equal(family.a.polls(), 0, "the number of child A's polls", kOutsideWait);
  family.group.reset();
  family.expect_none_left(kOutlived, "The group's destructor has returned");
}

TEST(TaskGroupInATask, NoChildRunsBeforeTheWait) {
  Family family;
  World world;
  world.executor.block_on(spawn_and_look_away(family));
}

TEST(TaskGroupWait, AnEmptyGroupIsReadyAtOnce) {
  Group group;
  Waiting wait("wait", group.wait());
  expect_success(wait);
}

TEST(TaskGroupWait, WaitsForTheLastChild) {
  Family family;
  family.spawn_all();
  Waiting wait("wait", family.group->wait());
  for (const Script* child : {&family.b, &family.c, &family.a}) {
    expect_waiting(wait);
    kit::expect(child->polls() > 0, kOneByOne, "wait is Pending, and a child has had no poll.");
    expect_waiting(wait);  // A poll that nothing asked for.
    std::thread([child] { child->complete(Unit{}); }).join();
    wait.expect_woken("a child has finished");
    if (child == &family.a) break;
    expect_waiting(wait);
    child->expect_destroyed("it has finished");
  }
  expect_success(wait);
  family.expect_none_left(kit::kNotDestroyed, "wait has succeeded");
}

TEST(TaskGroupWait, ChildrenMayFinishTogether) {
  Family family;
  family.spawn_all();
  Waiting wait("wait", family.group->wait());
  expect_waiting(wait);
  for (const Script* child : {&family.a, &family.b, &family.c}) child->complete(Unit{});
  expect_success(wait);
}

TEST(TaskGroupWait, AWakePollsOnlyItsChild) {
  Family family;
  family.spawn_all();
  Waiting wait("wait", family.group->wait());
  expect_waiting(wait);
  const int before = family.a.polls() + family.c.polls();
  family.b.wake();
  wait.expect_woken("child B has been woken");
  expect_waiting(wait);
  family.b.complete(Unit{});
  expect_waiting(wait);
  kit::expect(family.a.polls() + family.c.polls() == before, kNeedlessPoll,
              "Only child B was woken, but another was polled too.");
}

TEST(TaskGroupWait, CoversChildrenThatAreAddedLater) {
  Family family;
  family.group->spawn(spawn_then_await(*family.group, family.a, family.b));
  Waiting wait("wait", family.group->wait());
  expect_waiting(wait);
  kit::expect(family.a.polls() > 0, kOneByOne, "Child A was added by a child, and never polled.");
  family.b.complete(Unit{});
  expect_waiting(wait);
  kit::step("the parent adds another");
  family.group->spawn(family.c.future());
  wait.expect_woken("a child has been added, and is due its first poll");
  family.a.complete(Unit{});
  expect_waiting(wait);
  family.c.complete(Unit{});
  wait.expect_woken("the last child has finished");
  expect_success(wait);
}

TEST(TaskGroupWait, TheLastChildMayAddAnotherAsItEnds) {
  Family family;
  family.group->spawn(act([&]() -> Ending {
    family.spawn_all();
    return Unit{};
  }));
  Waiting wait("wait", family.group->wait());
  expect_waiting(wait);
}

TEST(TaskGroupWait, EachChildMayAddTheNextAsItEnds) {
  Group group;
  int left = 20;
  kit::Function<Ending()> relay = [&]() -> Ending {
    if (--left > 0) group.spawn(act(relay));
    return Unit{};
  };
  group.spawn(act(relay));
  Waiting wait("wait", group.wait());
  expect_success(wait);
  kit::expect_equal(left, 0, "the number of children still to run", kLeftEarly);
}

TEST(TaskGroupWait, ABusyChildDoesNotKeepTheThread) {
  constexpr int kYields = 2000;
  Family family;
  family.a.yield(kYields);
  family.spawn_all();
  Waiting wait("wait", family.group->wait());
  kit::expect(wait.poll().is_pending(), kLeftEarly, "wait is Ready, but no child has finished.");
  kit::expect(family.a.polls() < kYields, kit::kBlockedExecutor,
              "Child A yields again and again, and wait never does.");
  wait.expect_woken("child A wants another poll");
}

TEST(TaskGroupFailure, AnErrorEndsTheOthers) {
  for (Script Family::* const failing : {&Family::a, &Family::b, &Family::c}) {
    Family family;
    family.may_be_cancelled();
    family.spawn_all();
    Waiting wait("wait", family.group->wait());
    expect_waiting(wait);
    (family.*failing).complete(family.error(7));
    wait.expect_woken("a child has failed");
    expect_error(wait, 7);
    family.expect_none_left(kSurvivor, "wait has given the error");
    kit::expect_equal(family.tracker.alive(), 0, "the number of errors that still exist");
  }
}

TEST(TaskGroupFailure, NoChildIsPolledAfterAnError) {
  Family family;
  family.may_be_cancelled();
  int polls = 0;
  family.group->spawn(family.a.future());
  family.group->spawn(act([&] {
    family.a.complete(family.error(2));
    family.b.complete(family.error(3));
    polls = family.a.polls() + family.b.polls();
    kit::step("a third child fails, with error 1");
    return family.error(1);
  }));
  family.group->spawn(family.b.future());
  Waiting wait("wait", family.group->wait());
  expect_error(wait, 1);
  kit::expect(family.a.polls() + family.b.polls() == polls, kSurvivor,
              "A child was polled after another had failed.");
  family.expect_none_left(kSurvivor, "wait has given the error");
}

TEST(TaskGroupFailure, AnExceptionEndsTheOthers) {
  Family family;
  family.may_be_cancelled();
  family.spawn_all();
  Waiting wait("wait", family.group->wait());
  expect_waiting(wait);
  family.b.throw_next(std::make_exception_ptr(42));  // Not every exception is a std::exception.
  try {
    static_cast<void>(wait.run());
    kit::fail({"an exception lost", "What a child throws passes through `wait`."},
              "Child B threw, and wait didn't.");
  } catch (int) {
    family.expect_none_left(kSurvivor, "wait has thrown child B's exception");
  }
  Waiting again("the second wait", family.group->wait());
  expect_success(again, kOldFailure);
  family.group->spawn(act([&] { return family.error(7); }));
  Waiting third("the third wait", family.group->wait());
  kit::expect(!third.expect_ready("its one child fails at once"), kOldFailure,
              "A child that was added after the exception never ran.");
}

TEST(TaskGroupFailure, AChildThatWasJustAddedEndsToo) {
  for (const bool throws : {false, true}) {
    Family family;
    family.may_be_cancelled();
    family.group->spawn(act([&] {
      kit::step("a child adds three others, and fails");
      family.spawn_all();
      return throws ? throw 42 : family.error(7);
    }));
    Waiting wait("wait", family.group->wait());
    try {
      expect_error(wait, 7);
    } catch (int) {
    }
    family.expect_none_left(kSurvivor, "wait has reported the failure");
  }
}

TEST(TaskGroupFailure, SoDoesOneThatADestructorAdds) {
  for (const bool throws : {false, true}) {
    Family family;
    family.may_be_cancelled();
    family.group->spawn(hold({nullptr, [&](void*) {
                                kit::step("a cancelled child's destructor adds three others");
                                family.spawn_all();
                              }}));
    family.group->spawn(act([&] {
      if (throws) throw std::range_error("boom");
      return family.error(7);
    }));
    Waiting wait("wait", family.group->wait());
    try {
      expect_error(wait, 7);
    } catch (const std::range_error&) {
      kit::step("wait throws what a child threw");
    }
    family.expect_none_left(kSurvivor, "wait has told of the failure");
  }
}

TEST(TaskGroupFailure, TheGroupCanBeUsedAgain) {
  Family family;
  for (const Script* child : {&family.a, &family.b}) {
    family.group->spawn(act([&] { return family.error(7); }));
    Waiting wait("wait", family.group->wait());
    expect_error(wait, 7);

    child->complete(Unit{});
    family.group->spawn(child->future());
    Waiting later("a later wait", family.group->wait());
    expect_success(later, kOldFailure);
    kit::expect(child->polls() > 0, kOldFailure, "The new child was never polled.");
  }
}

TEST(TaskGroupCancelled, ACancelledWaitLosesNothing) {
  Family family;
  family.may_be_cancelled();
  family.spawn_all();
  for (const Script* child : {&family.a, &family.b}) {
    Waiting wait("wait", family.group->wait());
    expect_waiting(wait);
    wait.destroy();
    kit::expect(family.c.alive(), kLostByCancelling, "Child C was destroyed with the wait.");
    child->complete(Unit{});
  }
  Waiting last("the last wait", family.group->wait());
  expect_waiting(last);
  family.c.complete(family.error(7));
  last.expect_woken("child C has failed");
  expect_error(last, 7);
}

// Each wait gets one poll, so an error that is held over a yield has to be held by the group.
TEST(TaskGroupCancelled, NorDoesItLoseAnError) {
  Family family;
  family.may_be_cancelled();
  family.b.complete(family.error(7));
  family.spawn_all();
  for (int round = 0; round < 10; ++round) {
    Waiting wait("wait", family.group->wait());
    Poll<Ending> poll = wait.poll();
    if (poll.is_pending()) continue;
    kit::expect(!poll.take(), kErrorKeptBack, "wait succeeds, although child B has failed.");
    return;
  }
  kit::fail(kErrorKeptBack, "Ten waits were polled once each, and none gave child B's error.");
}

TEST(TaskGroupCancelled, AWakerMayOutliveTheGroup) {
  std::optional<Waker> kept;
  Family family;
  family.spawn_all();
  family.group->spawn(leave_waker(kept));
  Waiting wait("wait", family.group->wait());
  expect_waiting(wait);
  wait.destroy();
  kit::step("the check destroys the group");
  family.group.reset();
  family.expect_none_left(kOutlived, "The group's destructor has returned");
  kit::step("a child's waker is woken");
  kept.value().wake_by_ref();
}

TEST(TaskGroupToTheEnd, RunsItsChildrenSideBySide) {
  World world;
  kit::expect_equal(world.executor.block_on(fan_out()), 3, "the parent's output");
  kit::expect(world.clock.elapsed() == 30ms, kOneByOne,
              "Sleeps of 30, 10 and 20 ms took " + kit::to_text(world.clock.elapsed()) + ".");
}

void expect_the_last_to_fail(int children) {
  Family family;
  World world;
  int finished = 0;
  const auto count = [&]() -> Ending {
    if (++finished == children) return family.error(7);
    return Unit{};
  };
  for (int i = 0; i < children; ++i) family.group->spawn(act(count));
  const Ending ending = world.executor.block_on(family.group->wait());
  kit::expect_equal(finished, children, "the number of children that have run", kLeftEarly);
  kit::expect(
      !ending, kErrorKeptBack,
      "wait succeeds, although the last of " + std::to_string(children) + " children has failed.");
}

// Far more than a task may do in one turn, so the wait has to yield on the way.
TEST(TaskGroupToTheEnd, LastsForThousandsOfChildren) { expect_the_last_to_fail(3000); }

TEST(TaskGroupToTheEnd, HearsOfAnErrorAtTheEndOfATurn) {
  for (int children = 1; children <= Budget::kPerTurn + 2; ++children) {
    expect_the_last_to_fail(children);
  }
}

}  // namespace rt::step06::task_group_test
