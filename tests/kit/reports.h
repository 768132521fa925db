// For the kit's own tests: makes a mistake in a process of its own, and reads the report.
#ifndef TESTS_KIT_REPORTS_H_
#define TESTS_KIT_REPORTS_H_

#include <gtest/gtest.h>

#include <functional>
#include <initializer_list>

#include "tests/kit/examiner.h"
#include "tests/kit/verdict.h"
#include "tests/kit/watchdog.h"

namespace rt::kit {

inline Outcome outcome_of(const std::function<void()>& body, const Limits& limits = {}) {
  allow_longer(10);  // Looking up the lines of a schedule takes a while.
  return examine(
      [&] {
        body();
        return 0;
      },
      limits);
}

inline void expect_report(const std::function<void()>& body,
                          std::initializer_list<const char*> phrases, const Limits& limits = {}) {
  const Outcome outcome = outcome_of(body, limits);
  ASSERT_FALSE(outcome.passed) << outcome.text;
  for (const char* phrase : phrases) {
    ASSERT_TRUE(outcome.text.contains(phrase)) << "No \"" << phrase << "\" in:\n" << outcome.text;
  }
  ASSERT_LT(outcome.text.size(), 20'000U);
}

}  // namespace rt::kit

#endif  // TESTS_KIT_REPORTS_H_
