#include "step03_combinators/then.h"

#include "tests/kit/allocations.h"
#include "tests/kit/check.h"
#include "tests/kit/probe.h"
#include "tests/kit/script.h"
#include "tests/step03/lender.h"
#include "tests/step03/not_assignable.h"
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

TEST(Then, CancelsTheSecondFutureWhenDestroyed) {
  Scene scene;
  scene.finish_first();
  scene.probe.expect_pending("its second future is still waiting");
  scene.probe.destroy();
  scene.second.expect_destroyed("the chain is destroyed");
  scene.probe.expect_wakers_released("the chain is destroyed");
}

TEST(Then, AllocatesNothing) {
  const int output = kit::run_without_allocating(
      [] { return NotAssignable(1) | then([](int x) { return NotAssignable(x + 1); }); });
  kit::expect_equal(output, 2, "the output");
}

}  // namespace rt::step03::then_test
