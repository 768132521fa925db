#include "step03_combinators/join.h"

#include "tests/kit/allocations.h"
#include "tests/kit/check.h"
#include "tests/kit/probe.h"
#include "tests/kit/script.h"
#include "tests/step03/not_assignable.h"
#include "tests/step03/values.h"

namespace rt::step03::join_test {

constexpr kit::Mistake kOneAfterTheOther{
    "one future waits for the other",
    "A future does nothing until it is polled, so a join polls both before it returns Pending."};

struct Scene {
  kit::Script<Value> a{"the future `a`"};
  kit::Script<Parcel> b{"the future `b`"};
  kit::Probe<Join<kit::ScriptedFuture<Value>, kit::ScriptedFuture<Parcel>>> probe{
      "the join", join(a.future(), b.future())};

  void finish_a() const { a.complete(value(1, "the output of `a`")); }
  void finish_b() const { b.complete({value(2, "the output of `b`")}); }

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
  scene.probe.expect_pending("both its futures are still waiting");
  kit::expect(scene.a.polls() > 0, kOneAfterTheOther, "the future `a` has not been polled.");
  kit::expect(scene.b.polls() > 0, kOneAfterTheOther, "the future `b` has not been polled.");
}

TEST(Join, KeepsTheOutputOfAWhileBWaits) {
  Scene scene;
  scene.probe.expect_pending("both its futures are still waiting");
  scene.probe.expect_pending("both its futures are still waiting");
  scene.finish_a();
  scene.probe.expect_woken("the future `a` has finished");
  scene.probe.expect_pending("the future `b` is still waiting");
  scene.a.remark_if_kept();
  scene.probe.expect_pending("the future `b` is still waiting");
  scene.finish_b();
  scene.probe.expect_woken("the future `b` has finished");
  scene.expect_output();
}

TEST(Join, KeepsTheOutputOfBWhileAWaits) {
  Scene scene;
  scene.probe.expect_pending("both its futures are still waiting");
  scene.probe.expect_pending("both its futures are still waiting");
  scene.finish_b();
  scene.probe.expect_woken("the future `b` has finished");
  scene.probe.expect_pending("the future `a` is still waiting");
  scene.b.remark_if_kept();
  scene.probe.expect_pending("the future `a` is still waiting");
  scene.finish_a();
  scene.probe.expect_woken("the future `a` has finished");
  scene.expect_output();
}

TEST(Join, PollsAReadyFutureOnceBesideOneThatYields) {
  Scene scene;
  scene.finish_a();
  scene.b.yield();
  scene.finish_b();
  scene.expect_output();
}

TEST(Join, AllocatesNothingAndKeepsItsOrder) {
  const auto output =
      kit::run_without_allocating([] { return join(NotAssignable(0), NotAssignable(7)); });
  kit::expect_equal(output.first, 0, "the first of the pair");
  kit::expect_equal(output.second, 7, "the second of the pair");
}

}  // namespace rt::step03::join_test
