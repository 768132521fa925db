#include "step03_combinators/map.h"

#include <utility>

#include "tests/kit/check.h"
#include "tests/kit/long_run.h"
#include "tests/kit/probe.h"
#include "tests/kit/script.h"
#include "tests/step03/not_assignable.h"
#include "tests/step03/throwing.h"
#include "tests/step03/values.h"

namespace rt::step03::map_test {

struct Scene {
  struct Wrap {
    Parcel operator()(Value input) {
      kit::step("  the closure runs");
      ++*calls;
      return {value(input.value() + addend.value())};
    }
    int* calls;
    Value addend;
  };

  int calls = 0;
  kit::Script<Value> inner{"the inner future"};
  kit::Probe<Map<kit::ScriptedFuture<Value>, Wrap>> probe{
      "the map", inner.future() | map(Wrap{&calls, value(1)})};

  void expect_output(int expected) {
    const Parcel output = probe.expect_ready("its inner future has finished");
    expect_calls(calls, 1);
    inner.remark_if_kept();
    kit::expect_equal(output.content.value(), expected, "the output");
  }
};

TEST(Map, PassesAReadyOutputThroughTheClosure) {
  Scene scene;
  scene.inner.complete(value(1));
  scene.expect_output(2);
}

TEST(Map, WaitsForTheInnerFuture) {
  Scene scene;
  scene.probe.expect_pending("its inner future is still waiting");
  scene.probe.expect_pending("its inner future is still waiting");
  expect_calls(scene.calls, 0);
  kit::expect(scene.inner.polls() <= 2 * scene.probe.polls(), kit::kSpinning,
              "the map asks its inner future again and again within one poll.");
  scene.inner.complete(value(41));
  scene.probe.expect_woken("its inner future has finished");
  scene.expect_output(42);
}

TEST(Map, RunsTheClosureInThePollThatFindsTheOutput) {
  Scene scene;
  scene.inner.complete(value(1));
  const bool ready = scene.probe.poll().is_ready();
  kit::expect(ready, kit::kNotReady, "the map is Pending, although its inner future has finished.");
}

TEST(Map, GoesOnAfterTheInnerFutureYields) {
  Scene scene;
  scene.inner.yield(3);
  scene.inner.complete(value(6));
  scene.expect_output(7);
}

TEST(Map, NeverRunsTheClosureIfCancelled) {
  Scene scene;
  scene.probe.expect_pending("its inner future is still waiting");
  scene.probe.destroy();
  scene.inner.expect_destroyed("the map is destroyed");
  expect_calls(scene.calls, 0);
}

// If this doesn't compile, use `call(fn_, ...)`, which turns void into Unit.
TEST(Map, TakesAClosureThatReturnsNothing) {
  int seen = 0;
  kit::Script<Value> inner("the inner future");
  auto future = inner.future() | map([&seen](Value input) { seen = input.value(); });
  inner.complete(value(5));
  kit::Probe probe("the map", std::move(future));
  [[maybe_unused]] const Unit output = probe.expect_ready("its inner future has finished");
  kit::expect_equal(seen, 5, "the value that the closure got");
}

TEST(Map, KeepsToItself) {
  Scene one;
  Scene other;
  one.probe.expect_pending("its inner future is still waiting");
  other.inner.complete(value(2));
  other.expect_output(3);
  one.inner.complete(value(1));
  one.expect_output(2);
}

TEST(Map, LetsAnExceptionThrough) {
  Scene scene;
  expect_exception_passes(scene.probe, scene.inner);
  expect_calls(scene.calls, 0);
  expect_closures_exception_passes("the map", NotAssignable(1) | map(Thrower<int>()));
}

TEST(Map, WaitsForAsLongAsItTakes) {
  auto future = NotAssignable(1, kit::kLongRun) | map([](int x) { return x + 1; });
  kit::expect_equal(kit::LongRun("the map").finish(future), 2, "the output");
}

}  // namespace rt::step03::map_test
