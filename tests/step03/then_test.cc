#include "step03_combinators/then.h"

#include "tests/kit/allocations.h"
#include "tests/kit/check.h"
#include "tests/kit/long_run.h"
#include "tests/kit/probe.h"
#include "tests/kit/script.h"
#include "tests/step03/lender.h"
#include "tests/step03/not_assignable.h"
#include "tests/step03/throwing.h"
#include "tests/step03/values.h"

namespace rt::step03::then_test {

struct Scene {
  struct MakeSecond {
    kit::ScriptedFuture<Parcel> operator()(Value input) {
      kit::step("  the closure runs");
      expect_calls(++scene->calls, 1);
      kit::expect_equal(input.value(), expected.value(), "the value that the closure got");
      lender.lend_to(scene->second);
      return scene->second.future();
    }
    Scene* scene;
    Value expected;
    Lender lender{};
  };

  int calls = 0;
  kit::Script<Value> first{"the first future"};
  kit::Script<Parcel> second{"the second future"};
  kit::Probe<Then<kit::ScriptedFuture<Value>, MakeSecond>> probe{
      "the chain", first.future() | then(MakeSecond{this, value(1, "what the closure captured")})};

  void finish_first() const { first.complete(value(1, "the first future's value")); }
  void finish_second() const { second.complete({value(2)}); }

  void expect_output() {
    const Parcel output = probe.expect_ready("both its futures have finished");
    kit::expect_equal(output.content.value(), 2, "the output");
    second.remark_if_kept();
    expect_all_destroyed();
  }

  void expect_all_destroyed() {
    probe.destroy();
    first.expect_destroyed("the chain is destroyed");
    second.expect_destroyed("the chain is destroyed");
    probe.expect_wakers_released("the chain is destroyed");
  }
};

TEST(Then, RunsTwoReadyFutures) {
  Scene scene;
  scene.finish_first();
  scene.finish_second();
  scene.expect_output();
}

TEST(Then, WaitsForTheFirstFuture) {
  Scene scene;
  scene.finish_second();
  scene.probe.expect_pending("its first future is still waiting");
  scene.probe.expect_pending("its first future is still waiting");
  expect_calls(scene.calls, 0);
  scene.finish_first();
  scene.probe.expect_woken("its first future has finished");
  scene.expect_output();
}

TEST(Then, WaitsForTheSecondFuture) {
  Scene scene;
  scene.probe.expect_pending("its first future is still waiting");
  scene.finish_first();
  for (int poll = 0; poll < 3; ++poll) {
    scene.probe.expect_pending("its second future is still waiting");
    scene.first.remark_if_kept();
  }
  scene.finish_second();
  scene.probe.expect_woken("its second future has finished");
  scene.expect_output();
}

TEST(Then, GoesOnAfterEitherFutureYields) {
  Scene scene;
  scene.first.yield(2);
  scene.second.yield(3);
  scene.finish_first();
  scene.finish_second();
  scene.expect_output();
}

TEST(Then, CancelsEitherFutureWhenDestroyed) {
  for (const int calls : {0, 1}) {
    Scene scene;
    if (calls == 1) scene.finish_first();
    scene.probe.expect_pending("one of its futures is still waiting");
    scene.expect_all_destroyed();
    expect_calls(scene.calls, calls);
  }
}

TEST(Then, KeepsToItself) {
  const kit::Suspect suspect(kSharedState, "two chains are under way at once.");
  Scene one;
  Scene other;
  one.finish_first();
  one.probe.expect_pending("its second future is still waiting");
  other.probe.expect_pending("its first future is still waiting");
  kit::expect(other.first.polls() > 0, kSharedState, "another chain skips its first future.");
  other.finish_first();
  other.finish_second();
  other.expect_output();
  one.finish_second();
  one.expect_output();
}

TEST(Then, LetsAnExceptionThrough) {
  Scene early;
  expect_exception_passes(early.probe, early.first);
  Scene late;
  late.finish_first();
  expect_exception_passes(late.probe, late.second);
  expect_closures_exception_passes("the chain",
                                   NotAssignable(1) | then(Thrower<NotAssignable<int>>()));
}

TEST(Then, CallsAPlainClosureWhereItLies) {
  expect_called_in_place(NotAssignable(1) | then(Locator()));
}

auto yielding_chain(int yields) {
  return NotAssignable(1, yields) | then([yields](int x) { return NotAssignable(x + 1, yields); });
}

TEST(Then, AllocatesNothing) {
  kit::expect_equal(kit::run_without_allocating([] { return yielding_chain(2); }), 2, "the output");
}

TEST(Then, WaitsForAsLongAsItTakes) {
  kit::expect_equal(kit::LongRun("the chain").finish(yielding_chain(kit::kLongRun)), 2,
                    "the output");
}

}  // namespace rt::step03::then_test
