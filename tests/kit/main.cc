// Runs a check's tests under the watchdog, quietly, and stops at the first failure.

#include <gtest/gtest.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <span>
#include <string>
#include <string_view>

#include "tests/kit/journal.h"
#include "tests/kit/test_waker.h"
#include "tests/kit/verdict.h"
#include "tests/kit/watchdog.h"

// Null unless the program is built with AddressSanitizer.
extern "C" [[gnu::weak]] int __lsan_do_recoverable_leak_check();

// A waker that points at a local of a call that has returned is a common mistake, and g++ 12
// doesn't look for it unless asked.
extern "C" const char* __asan_default_options() { return "detect_stack_use_after_return=1"; }

namespace rt::kit {
namespace {

class Listener : public testing::EmptyTestEventListener {
  void OnTestStart(const testing::TestInfo& test) override {
    begin_test(std::string(test.test_suite_name()) + "." + test.name());
  }

  void OnTestPartResult(const testing::TestPartResult& result) override {
    if (!result.failed()) return;
    if (result.file_name() == nullptr) fail({"an unexpected exception"}, result.message());
    fail(kWrongResult, std::string(result.message()) + "\nChecked at " + result.file_name() + ":" +
                           std::to_string(result.line_number()));
  }

  // Leaks are looked for after each test, while the step log still tells how they came about.
  void OnTestEnd(const testing::TestInfo& /*test*/) override {
    expect_no_waker_leaked();
    if (__lsan_do_recoverable_leak_check != nullptr && __lsan_do_recoverable_leak_check() != 0) {
      std::_Exit(1);
    }
  }
};

/// The proof that tools/bazel/run_check.sh wants: how many tests passed, and of how many.
void leave_receipt(const testing::UnitTest& tests) {
  const char* const path = std::getenv("RT_CHECK_RECEIPT");
  if (path == nullptr) return;
  std::ofstream(path) << tests.successful_test_count() << ' ' << tests.total_test_count() << '\n';
}

int run_tests() {
  testing::UnitTest& tests = *testing::UnitTest::GetInstance();
  delete tests.listeners().Release(tests.listeners().default_result_printer());
  tests.listeners().Append(new Listener);
  const int status = RUN_ALL_TESTS();
  leave_receipt(tests);
  if (GTEST_FLAG_GET(list_tests)) return status;
  begin_test("(after the last one)");
  expect(tests.test_to_run_count() > 0, {"no test ran"}, "No test matches the filter.");
  const std::string name(exercise().name.empty() ? "Done" : exercise().name);
  std::printf("%s: %d passed", name.c_str(), tests.successful_test_count());
  if (tests.skipped_test_count() > 0) std::printf(", %d skipped", tests.skipped_test_count());
  std::printf("\n");
  return status;
}

}  // namespace
}  // namespace rt::kit

int main(int argc, char** argv) {
  bool watched = true;
  for (const std::string_view argument : std::span(argv, argc)) {
    // A death test starts this program again, and must see it die.
    if (argument == "--no_watchdog" || argument.starts_with("--gtest_internal_run_death_test")) {
      watched = false;
    }
  }
  testing::InitGoogleTest(&argc, argv);
  if (!watched) return rt::kit::run_tests();
  const rt::kit::Outcome outcome = rt::kit::watch(rt::kit::run_tests);
  std::fwrite(outcome.text.data(), 1, outcome.text.size(), stdout);
  std::fflush(stdout);
  std::_Exit(outcome.passed ? 0 : 1);  // No exit handler of the learner's gets to change this.
}
