#include "step03_combinators/join.h"

#include <array>
#include <tuple>
#include <utility>

#include "tests/kit/allocations.h"
#include "tests/kit/check.h"
#include "tests/kit/long_run.h"
#include "tests/kit/probe.h"
#include "tests/kit/script.h"
#include "tests/step03/not_assignable.h"
#include "tests/step03/throwing.h"
#include "tests/step03/values.h"

namespace rt::step03::join_test {

constexpr kit::Mistake kOneAfterTheOther{
    "one future waits for the other",
    "A future does nothing until it is polled, so a join polls both before it returns Pending."};

/// The polls before one future finishes, and between that and the end of the other.
constexpr std::array<std::pair<int, int>, 5> kWaits{{{2, 2}, {0, 1}, {1, 1}, {3, 3}, {1, 0}}};

struct Scene {
  kit::Script<Value> a{"the future `a`"};
  kit::Script<Parcel> b{"the future `b`"};
  kit::Probe<Join<kit::ScriptedFuture<Value>, kit::ScriptedFuture<Parcel>>> probe{
      "the join", join(a.future(), b.future())};

  void finish_a() const { a.complete(value(1, "the output of `a`")); }
  void finish_b() const { b.complete({value(2, "the output of `b`")}); }

  void wait(int polls, const char* why) {
    for (int poll = 0; poll < polls; ++poll) probe.expect_pending(why);
  }

  void expect_output() {
    const auto output = probe.expect_ready("both its futures have finished");
    kit::expect_equal(output.first.value(), 1, "the first of the pair");
    kit::expect_equal(output.second.content.value(), 2, "the second of the pair");
  }
};

TEST(Join, PairsTwoReadyOutputs) {
  Scene scene;
  scene.finish_a();
  scene.finish_b();
  scene.expect_output();
}

TEST(Join, StartsBothFuturesAtOnce) {
  Scene scene;
  scene.a.yield();
  std::ignore = scene.probe.poll();
  kit::expect(scene.a.polls() > 0, kOneAfterTheOther, "the future `a` has not been polled.");
  kit::expect(scene.b.polls() > 0, kOneAfterTheOther, "the future `b` has not been polled.");
}

TEST(Join, KeepsTheOutputOfAWhileBWaits) {
  for (const auto& [before, between] : kWaits) {
    kit::step("the check starts afresh");
    Scene scene;
    scene.wait(before, "both its futures are still waiting");
    scene.finish_a();
    if (before > 0) scene.probe.expect_woken("the future `a` has finished");
    scene.wait(between, "the future `b` is still waiting");
    if (between > 0) scene.a.remark_if_kept();
    scene.finish_b();
    scene.probe.expect_woken("the future `b` has finished");
    scene.expect_output();
  }
}

TEST(Join, KeepsTheOutputOfBWhileAWaits) {
  for (const auto& [before, between] : kWaits) {
    kit::step("the check starts afresh");
    Scene scene;
    scene.wait(before, "both its futures are still waiting");
    scene.finish_b();
    if (before > 0) scene.probe.expect_woken("the future `b` has finished");
    scene.wait(between, "the future `a` is still waiting");
    if (between > 0) scene.b.remark_if_kept();
    scene.finish_a();
    scene.probe.expect_woken("the future `a` has finished");
    scene.expect_output();
  }
}

TEST(Join, PollsAReadyFutureOnceBesideOneThatYields) {
  Scene scene;
  scene.finish_a();
  scene.b.yield();
  scene.finish_b();
  scene.expect_output();
}

TEST(Join, KeepsToItself) {
  Scene one;
  Scene other;
  one.finish_a();
  one.wait(1, "the future `b` is still waiting");
  other.wait(1, "both its futures are still waiting");
  kit::expect(other.a.polls() > 0, kSharedState, "another join skips its future `a`.");
  one.finish_b();
  one.expect_output();
}

TEST(Join, LetsAnExceptionThrough) {
  Scene one;
  one.b.may_be_cancelled();
  expect_exception_passes(one.probe, one.a);
  Scene other;
  other.a.may_be_cancelled();
  expect_exception_passes(other.probe, other.b);
}

TEST(Join, DestroysAnOutputThatNobodyTakes) {
  kit::Tracker tracker;
  Scene scene;
  scene.a.complete(tracker.make(1));
  scene.wait(1, "the future `b` is still waiting");
  scene.probe.destroy();
  kit::expect(tracker.alive() == 0, kit::kNotDestroyed, "the output of `a` has outlived the join.");
}

void expect_in_order(const std::pair<int, int>& output) {
  kit::expect_equal(output.first, 0, "the first of the pair");
  kit::expect_equal(output.second, 7, "the second of the pair");
}

TEST(Join, AllocatesNothingAndKeepsItsOrder) {
  for (const int yields : {0, 2, 4}) {
    expect_in_order(kit::run_without_allocating(
        [yields] { return join(NotAssignable(0, yields), NotAssignable(7, 2)); }));
  }
}

TEST(Join, WaitsForAsLongAsItTakes) {
  auto future = join(NotAssignable(0, kit::kLongRun), NotAssignable(7, kit::kLongRun - 1000));
  kit::LongRun run("the join");
  expect_in_order(run.finish(future));
  kit::expect(run.polls() < kit::kLongRun + 10, kOneAfterTheOther,
              "the join took far more polls than its slower future needs.");
}

}  // namespace rt::step03::join_test
