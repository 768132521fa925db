// How a check tells its story and names a mistake. All of it is safe on any thread.
#ifndef TESTS_KIT_CHECK_H_
#define TESTS_KIT_CHECK_H_

#include <gtest/gtest.h>

#include <string>
#include <string_view>

#include "tests/kit/verdict.h"

namespace rt::kit {

/// Fails with a wrong result unless the two are equal. `what` names the value: "the output".
template <typename Actual, typename Expected>
void expect_equal(const Actual& actual, const Expected& expected, std::string_view what,
                  const Mistake& mistake = kWrongResult) {
  if (actual == expected) return;
  fail(mistake, std::string(what) + " is " + testing::PrintToString(actual) + ", but should be " +
                    testing::PrintToString(expected) + ".");
}

/// What TEST does, without a class for each test.
bool add_test(const char* suite, const char* name, const char* file, int line, void (*body)());

// The build defines these macros for a check, and not for the kit.
#ifdef RT_EXERCISE
inline const bool kDescribed = describe({RT_EXERCISE, RT_EXERCISE_FILE, RT_EXERCISE_SECTION});

// GoogleTest's own makes ten functions of each test, to be compiled again after every edit.
#undef TEST
#define TEST(suite, name)                                                            \
  static void suite##_##name##_Test();                                               \
  [[maybe_unused]] static const bool suite##_##name##_added =                        \
      ::rt::kit::add_test(#suite, #name, __FILE__, __LINE__, suite##_##name##_Test); \
  static void suite##_##name##_Test()
#endif

}  // namespace rt::kit

#endif  // TESTS_KIT_CHECK_H_
