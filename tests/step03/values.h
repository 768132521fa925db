// Move-only values for the checks, so that every test also shows that nothing is copied.
#ifndef TESTS_STEP03_VALUES_H_
#define TESTS_STEP03_VALUES_H_

#include <optional>
#include <string>

#include "tests/kit/check.h"
#include "tests/kit/tracked.h"

namespace rt::step03 {

using Value = kit::Tracked;

inline Value value(int number, const char* name = "the value") {
  static kit::Tracker tracker;
  return tracker.make(number, name);
}

/// A second type of value, so that code which confuses two types doesn't pass.
struct Parcel {
  Value content;
};

inline constexpr kit::Mistake kClosureRuns{
    "the closure run too often or too seldom",
    "A closure runs once for each value meant for it, and at no other time."};

inline constexpr kit::Mistake kEndTakenForAnItem{
    "the end of a stream taken for an item",
    "A stream ends by being Ready with an empty optional. Test it before you use `*`."};

inline constexpr kit::Mistake kSharedState{
    "state shared between two objects",
    "What has to last from one poll to the next is a member, and not a static."};

inline void expect_calls(int calls, int expected) {
  kit::expect_equal(calls, expected, "the number of calls of the closure", kClosureRuns);
}

/// Checks what a stream was Ready with. No `expected` item stands for the end.
inline void expect_item(const std::optional<Value>& item, std::optional<int> expected) {
  const std::string got = item ? "item " + std::to_string(item->value()) : "its end";
  const std::string due = expected ? "item " + std::to_string(*expected) : "its end";
  kit::expect(got == due, kit::kWrongResult,
              "the stream gave " + got + ", where it should give " + due + ".");
}

}  // namespace rt::step03

#endif  // TESTS_STEP03_VALUES_H_
