#include "step03_combinators/fold.h"

#include "tests/kit/check.h"
#include "tests/kit/probe.h"
#include "tests/kit/script.h"
#include "tests/step03/stack_gauge.h"
#include "tests/step03/values.h"

namespace rt::step03::fold_test {

struct Scene {
  /// Appends a digit, so the total shows which items were counted and in what order.
  struct Append {
    Parcel operator()(Parcel total, Value digit) {
      kit::step("  the closure runs");
      ++scene->calls;
      scene->stack.sample();
      return {
          value((total.content.value() * base.value() + digit.value()) % 1'000'000, "the total")};
    }
    Scene* scene;
    Value base;
  };

  int calls = 0;
  StackGauge stack;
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

TEST(Fold, TakesManyItemsInConstantStack) {
  Scene scene;
  for (int count = 0; count < StackGauge::kItems; ++count) scene.digits.push(value(1));
  scene.digits.end();
  scene.expect_total(111'111);
  expect_calls(scene.calls, StackGauge::kItems);
  scene.stack.expect_flat();
}

}  // namespace rt::step03::fold_test
