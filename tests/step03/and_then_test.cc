#include "step03_combinators/and_then.h"

#include <expected>
#include <string>

#include "tests/kit/allocations.h"
#include "tests/kit/check.h"
#include "tests/kit/probe.h"
#include "tests/kit/script.h"
#include "tests/step03/lender.h"
#include "tests/step03/not_assignable.h"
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
  }
};

TEST(AndThen, RunsTheSecondFutureAfterASuccess) {
  Scene scene;
  scene.first.complete(value(1, "the first future's value"));
  scene.second.complete(Parcel{value(2)});
  scene.expect_output("Ok(2)", "both its futures have succeeded");
}

TEST(AndThen, StopsAtAnErrorOfTheFirstFuture) {
  Scene scene;
  scene.probe.expect_pending("its first future is still waiting");
  scene.first.complete(std::unexpected(Failure{value(404)}));
  scene.probe.expect_woken("its first future has failed");
  const kit::Suspect suspect(
      {"an error taken for a success", "Test a Result before you take its value with `*`."},
      "the first future's output is an error, so it holds no value for the closure.");
  scene.expect_output("Err(404)", "its first future has failed");
  expect_calls(scene.calls, 0);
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
  Scene scene;
  scene.second.yield(2);
  scene.first.complete(value(1, "the first future's value"));
  scene.second.complete(std::unexpected(Failure{value(500)}));
  scene.expect_output("Err(500)", "its second future has failed");
}

TEST(AndThen, CancelsTheSecondFutureWhenDestroyed) {
  Scene scene;
  scene.first.complete(value(1, "the first future's value"));
  scene.probe.expect_pending("its second future is still waiting");
  scene.probe.destroy();
  scene.second.expect_destroyed("the chain is destroyed");
}

// With one type for values and errors, an error that is returned as a value still compiles.
TEST(AndThen, AllocatesNothingAndKeepsErrorsApartFromValues) {
  using Number = Result<int, int>;
  const auto add_one = [](int x) { return NotAssignable(Number(x + 1)); };
  for (const Number& input : {Number(1), Number(std::unexpect, 1)}) {
    const Number output =
        kit::run_without_allocating([&] { return NotAssignable(input) | and_then(add_one); });
    kit::expect(output == (input ? Number(2) : input), kit::kWrongResult,
                input ? "Ok(1) should become Ok(2)." : "Err(1) should stay Err(1).");
  }
}

}  // namespace rt::step03::and_then_test
