#include "step03_combinators/fold.h"

#include <string>

#include "tests/kit/check.h"
#include "tests/kit/long_run.h"
#include "tests/kit/probe.h"
#include "tests/kit/script.h"
#include "tests/step03/count.h"
#include "tests/step03/stack_gauge.h"
#include "tests/step03/throwing.h"
#include "tests/step03/values.h"

namespace rt::step03::fold_test {

struct Scene {
  /// Appends a digit, so the total shows which items were counted and in what order.
  struct Append {
    Parcel operator()(Parcel total, Value digit) {
      kit::step("  the closure runs");
      ++scene->calls;
      return {value(total.content.value() * base.value() + digit.value(), "the total")};
    }
    Scene* scene;
    Value base;
  };

  int calls = 0;
  kit::StreamScript<Value> digits{"the stream"};
  kit::Probe<Fold<kit::ScriptedStream<Value>, Parcel, Append>> probe{
      "the fold", digits.stream() | fold(Parcel{value(9, "the initial total")},
                                         Append{this, value(10, "what the closure captured")})};

  void expect_total(int expected) {
    kit::expect_equal(probe.expect_ready("its stream has ended").content.value(), expected,
                      "the total (9, with each item appended as a digit)");
    digits.remark_if_kept();
  }
};

TEST(Fold, GivesTheInitialTotalForAnEmptyStream) {
  Scene scene;
  scene.digits.end();
  const kit::Suspect suspect(kEndTakenForAnItem,
                             "the stream has ended, so there is no item for the closure.");
  scene.expect_total(9);
  expect_calls(scene.calls, 0);
}

TEST(Fold, TakesEveryItemInOrder) {
  Scene scene;
  for (const int digit : {1, 2, 3}) scene.digits.push(value(digit, "the item"));
  scene.digits.end();
  scene.expect_total(9123);
}

TEST(Fold, KeepsItsTotalWhileTheStreamIsPending) {
  Scene scene;
  scene.probe.expect_pending("its stream has no item yet");
  for (const int digit : {1, 2, 3}) {
    scene.digits.push(value(digit, "the item"));
    scene.probe.expect_woken("its stream has an item");
    scene.probe.expect_pending("its stream has not ended");
    scene.probe.expect_pending("its stream has not ended");
  }
  scene.digits.end();
  scene.probe.expect_woken("its stream has ended");
  scene.expect_total(9123);
}

TEST(Fold, KeepsToItself) {
  Scene one;
  Scene other;
  for (const int digit : {1, 2}) one.digits.push(value(digit, "the item"));
  one.probe.expect_pending("its stream has not ended");
  other.digits.push(value(5, "the item"));
  other.digits.end();
  other.expect_total(95);
  for (const int digit : {3, 4}) one.digits.push(value(digit, "the item"));
  one.digits.end();
  one.expect_total(91'234);
}

TEST(Fold, LetsAnExceptionThrough) {
  Scene scene;
  scene.digits.push(value(1, "the item"));
  expect_exception_passes(scene.probe, scene.digits);
  expect_closures_exception_passes("the fold", Count{2, 2} | fold(0, Thrower<int>()));
}

TEST(Fold, TakesAnyNumberOfItems) {
  for (const Count& count : long_streams()) {
    kit::step("the stream has " + std::to_string(count.last) + " items");
    // The count is the closure's own, so a copy of it would lose track.
    auto tally = [seen = 0, stack = StackGauge()](int total, int item) mutable {
      stack.sample();
      kit::expect_equal(item, ++seen, "the item that the closure got", kClosureRuns);
      return total + 1;
    };
    kit::expect_equal(kit::LongRun("the fold").finish(count | fold(0, tally)), count.last,
                      "the total (one for each item)");
  }
}

}  // namespace rt::step03::fold_test
