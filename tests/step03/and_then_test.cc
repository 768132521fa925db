#include "step03_combinators/and_then.h"

#include <expected>
#include <string>

#include "tests/kit/allocations.h"
#include "tests/kit/check.h"
#include "tests/kit/long_run.h"
#include "tests/kit/probe.h"
#include "tests/kit/script.h"
#include "tests/step03/lender.h"
#include "tests/step03/not_assignable.h"
#include "tests/step03/throwing.h"
#include "tests/step03/values.h"

namespace rt::step03::and_then_test {

struct Failure {
  Value code;
};
using FirstResult = Result<Value, Failure>;
using SecondResult = Result<Parcel, Failure>;

struct Scene {
  struct MakeSecond {
    kit::ScriptedFuture<SecondResult> operator()(Value input) {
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
  kit::Script<FirstResult> first{"the first future"};
  kit::Script<SecondResult> second{"the second future"};
  kit::Probe<AndThen<kit::ScriptedFuture<FirstResult>, MakeSecond>> probe{
      "the chain",
      first.future() | and_then(MakeSecond{this, value(1, "what the closure captured")})};

  void expect_output(const std::string& expected, const char* why) {
    const SecondResult output = probe.expect_ready(why);
    kit::expect_equal(output ? "Ok(" + std::to_string(output->content.value()) + ")"
                             : "Err(" + std::to_string(output.error().code.value()) + ")",
                      expected, "the output");
    first.remark_if_kept();
    second.remark_if_kept();
    expect_all_destroyed();
  }

  void expect_all_destroyed() {
    probe.destroy();
    first.expect_destroyed("the chain is destroyed");
    second.expect_destroyed("the chain is destroyed");
  }
};

TEST(AndThen, RunsTheSecondFutureAfterASuccess) {
  Scene scene;
  scene.first.complete(value(1, "the first future's value"));
  scene.second.complete(Parcel{value(2)});
  scene.expect_output("Ok(2)", "both its futures have succeeded");
}

TEST(AndThen, StopsAtAnErrorOfTheFirstFuture) {
  const kit::Suspect suspect(
      {"an error taken for a success", "Test a Result before you take its value with `*`."},
      "the first future's output is an error, so it holds no value for the closure.");
  for (const bool waits : {true, false}) {
    Scene scene;
    if (waits) scene.probe.expect_pending("its first future is still waiting");
    scene.first.complete(std::unexpected(Failure{value(404)}));
    if (waits) scene.probe.expect_woken("its first future has failed");
    scene.expect_output("Err(404)", "its first future has failed");
    expect_calls(scene.calls, 0);
  }
}

TEST(AndThen, WaitsForEachFutureInTurn) {
  Scene scene;
  scene.probe.expect_pending("its first future is still waiting");
  scene.probe.expect_pending("its first future is still waiting");
  expect_calls(scene.calls, 0);
  scene.first.complete(value(1, "the first future's value"));
  scene.probe.expect_woken("its first future has succeeded");
  for (int poll = 0; poll < 3; ++poll) {
    scene.probe.expect_pending("its second future is still waiting");
    scene.first.remark_if_kept();
  }
  scene.second.complete(Parcel{value(2)});
  scene.probe.expect_woken("its second future has succeeded");
  scene.expect_output("Ok(2)", "both its futures have succeeded");
}

TEST(AndThen, PassesOnAnErrorOfTheSecondFuture) {
  for (const int yields : {0, 2}) {
    Scene scene;
    scene.second.yield(yields);
    scene.first.complete(value(1, "the first future's value"));
    scene.second.complete(std::unexpected(Failure{value(500)}));
    scene.expect_output("Err(500)", "its second future has failed");
  }
}

TEST(AndThen, CancelsEitherFutureWhenDestroyed) {
  for (const int calls : {0, 1}) {
    Scene scene;
    if (calls == 1) scene.first.complete(value(1, "the first future's value"));
    scene.probe.expect_pending("one of its futures is still waiting");
    scene.expect_all_destroyed();
    expect_calls(scene.calls, calls);
  }
}

TEST(AndThen, KeepsToItself) {
  const kit::Suspect suspect(kSharedState, "two chains are under way at once.");
  Scene one;
  Scene other;
  one.first.complete(value(1, "the first future's value"));
  one.probe.expect_pending("its second future is still waiting");
  other.probe.expect_pending("its first future is still waiting");
  kit::expect(other.first.polls() > 0, kSharedState, "another chain skips its first future.");
  other.first.complete(std::unexpected(Failure{value(404)}));
  other.expect_output("Err(404)", "its first future has failed");
  one.second.complete(Parcel{value(2)});
  one.expect_output("Ok(2)", "both its futures have succeeded");
}

TEST(AndThen, LetsAnExceptionThrough) {
  Scene early;
  expect_exception_passes(early.probe, early.first);
  Scene late;
  late.first.complete(value(1, "the first future's value"));
  expect_exception_passes(late.probe, late.second);
}

// With one type for values and errors, an error that is returned as a value still compiles.
using Number = Result<int, int>;

TEST(AndThen, LetsItsClosuresExceptionThrough) {
  expect_closures_exception_passes(
      "the chain", NotAssignable(Number(1)) | and_then(Thrower<NotAssignable<Number>>()));
}

TEST(AndThen, CallsAPlainClosureWhereItLies) {
  expect_called_in_place(NotAssignable(Number(1)) | and_then(Locator()));
}

auto yielding_chain(Number input, int yields) {
  return NotAssignable(input, yields) |
         and_then([yields](int x) { return NotAssignable(Number(x + 1), yields); });
}

TEST(AndThen, AllocatesNothingAndKeepsErrorsApartFromValues) {
  for (const Number& input : {Number(0), Number(std::unexpect, 0)}) {
    const Number output = kit::run_without_allocating([&] { return yielding_chain(input, 2); });
    kit::expect(output == (input ? Number(1) : input), kit::kWrongResult,
                input ? "Ok(0) should become Ok(1)." : "Err(0) should stay Err(0).");
  }
}

TEST(AndThen, WaitsForAsLongAsItTakes) {
  const Number output = kit::LongRun("the chain").finish(yielding_chain(1, kit::kLongRun));
  kit::expect(output == Number(2), kit::kWrongResult, "Ok(1) should become Ok(2).");
}

}  // namespace rt::step03::and_then_test
