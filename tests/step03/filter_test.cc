#include "step03_combinators/filter.h"

#include <optional>
#include <string>

#include "tests/kit/check.h"
#include "tests/kit/long_run.h"
#include "tests/kit/probe.h"
#include "tests/kit/script.h"
#include "tests/step03/count.h"
#include "tests/step03/stack_gauge.h"
#include "tests/step03/throwing.h"
#include "tests/step03/values.h"

namespace rt::step03::filter_test {

struct Scene {
  struct IsEven {
    bool operator()(const Value& item) {
      const bool keep = item.value() % divisor.value() == 0;
      kit::step(keep ? "  the closure keeps the item" : "  the closure skips the item");
      ++scene->calls;
      return keep;
    }
    bool operator()(Value&& /*item*/) {
      kit::fail({"an item given away", "The closure only looks at an item, so pass an lvalue."},
                "the item was moved into the closure. One that takes its parameter by value would "
                "leave nothing to pass on.");
    }
    Scene* scene;
    Value divisor;
  };

  int calls = 0;
  kit::StreamScript<Value> inner{"the inner stream"};
  kit::Probe<Filter<kit::ScriptedStream<Value>, IsEven>> probe{
      "the filter", inner.stream() | filter(IsEven{this, value(2, "what the closure captured")})};

  void expect_next(int item) { expect_item(probe.expect_ready("an item to keep is ready"), item); }
  void expect_taken(int items) const {
    kit::expect_equal(inner.polls(), items, "the number of polls of the inner stream",
                      {"an item taken too soon",
                       "Stop at the first item to keep: your caller may never want another."});
  }
  void expect_end() {
    expect_item(probe.expect_ready("its inner stream has ended"), std::nullopt);
    inner.remark_if_kept();
  }
};

TEST(Filter, PassesOnKeptItemsOneAtATime) {
  Scene scene;
  scene.inner.push(value(2, "the item"));
  scene.inner.push(value(4, "the item"));
  scene.inner.end();
  scene.expect_next(2);
  scene.expect_taken(1);
  expect_calls(scene.calls, 1);
  scene.expect_next(4);
  const kit::Suspect suspect(kEndTakenForAnItem,
                             "the inner stream has ended, so there is no item for the closure.");
  scene.expect_end();
  expect_calls(scene.calls, 2);
}

TEST(Filter, SkipsToTheNextKeptItem) {
  Scene scene;
  for (const int item : {1, 2, 3, 5, 6, 7}) scene.inner.push(value(item));
  scene.inner.end();
  scene.expect_next(2);
  scene.expect_next(6);
  scene.expect_taken(5);
  scene.expect_end();
  expect_calls(scene.calls, 6);
}

TEST(Filter, WaitsAfterASkippedItem) {
  Scene scene;
  scene.probe.expect_pending("its inner stream has no item yet");
  scene.inner.push(value(1));
  scene.probe.expect_woken("its inner stream has an item");
  scene.probe.expect_pending("the only item so far is one to skip");
  scene.inner.push(value(2, "the item"));
  scene.probe.expect_woken("its inner stream has an item");
  scene.expect_next(2);
  scene.probe.expect_pending("its inner stream has not ended");
  scene.inner.end();
  scene.probe.expect_woken("its inner stream has ended");
  scene.expect_end();
}

TEST(Filter, LetsAnExceptionThrough) {
  Scene scene;
  scene.inner.push(value(1));
  expect_exception_passes(scene.probe, scene.inner);
  expect_closures_exception_passes("the filter", Count{2, 2} | filter(Thrower<bool>()));
}

/// Keeps one item in `every`. The count is its own, so a copy of it would lose track.
struct OneIn {
  bool operator()(const int& item) {
    stack.sample();
    kit::expect_equal(item, ++seen, "the item that the closure got", kClosureRuns);
    *calls = seen;
    return item % every == 0;
  }
  int every;
  int* calls;
  int seen = 0;
  StackGauge stack{};
};

TEST(Filter, SkipsAndKeepsAnyNumberOfItems) {
  for (const Count& count : long_streams()) {
    for (const int every : {count.last, count.last + 1, 1}) {
      kit::step("the stream has " + std::to_string(count.last) +
                " items, and the closure keeps one in " + std::to_string(every));
      int calls = 0;
      auto stream = count | filter(OneIn{every, &calls});
      kit::LongRun run("the filter");
      for (int due = every; due <= count.last; due += every) {
        const std::optional<int> item = run.finish(stream);
        kit::expect(item.has_value(), kit::kWrongResult, "the filter ended before its stream did.");
        kit::expect_equal(*item, due, "the item");
      }
      kit::expect(!run.finish(stream), kit::kWrongResult, "the filter gave an item too many.");
      expect_calls(calls, count.last);
    }
  }
}

}  // namespace rt::step03::filter_test
