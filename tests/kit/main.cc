// Runs a check's tests under the watchdog, quietly, and stops at the first failure.

#include <gtest/gtest.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <span>
#include <string>
#include <string_view>

#include "tests/kit/check.h"
#include "tests/kit/examiner.h"
#include "tests/kit/explorer/backstage.h"
#include "tests/kit/explorer/plan.h"
#include "tests/kit/explorer/transcript.h"
#include "tests/kit/journal.h"
#include "tests/kit/procfs.h"
#include "tests/kit/test_waker.h"
#include "tests/kit/verdict.h"
#include "tests/kit/watchdog.h"

// Null unless the program is built with a sanitizer that has them.
extern "C" [[gnu::weak]] int __lsan_do_recoverable_leak_check();
extern "C" [[gnu::weak]] void __sanitizer_set_death_callback(void (*)());

// A waker that points at a local of a call that has returned is a common mistake, and g++ 12
// doesn't look for it unless asked.
extern "C" const char* __asan_default_options() { return "detect_stack_use_after_return=1"; }

// The explorer finds a deadlock by running into it. TSan's guess takes a new mutex for the one that
// last lay at its address.
extern "C" const char* __tsan_default_options() { return "halt_on_error=1:detect_deadlocks=0"; }

namespace rt::kit {
namespace {

/// SIGPROF ends the program once it has used this much more processor time. 0 lifts the limit.
void limit_processor_time(int seconds) {
  const itimerval timer{.it_interval = {}, .it_value = {.tv_sec = seconds, .tv_usec = 0}};
  setitimer(ITIMER_PROF, &timer, nullptr);
}

// The initialiser of a learner's global runs before main, where no watchdog watches yet.
[[gnu::constructor(101)]] void limit_initialisers() { limit_processor_time(5); }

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
  // GoogleTest calls a test successful that was chosen and never started.
  const int passed = journal().tests_begun > 0 ? tests.successful_test_count() : 0;
  std::ofstream(path) << passed << ' ' << tests.total_test_count() << '\n';
}

std::string with_commas(int number) {
  std::string text = std::to_string(number);
  for (auto end = text.size(); end > 3; end -= 3) text.insert(end - 3, ",");
  return text;
}

int run_tests() {
  if (const auto& ticket = explorer::plan().replay) testing::GTEST_FLAG(filter) = ticket->test;
  testing::UnitTest& tests = *testing::UnitTest::GetInstance();
  delete tests.listeners().Release(tests.listeners().default_result_printer());
  tests.listeners().Append(new Listener);
  const int status = RUN_ALL_TESTS();
  leave_receipt(tests);
  if (testing::GTEST_FLAG(list_tests)) return status;
  begin_test("(after the last one)");
  expect(tests.test_to_run_count() > 0, {"no test ran"}, "No test matches the filter.");
  const std::string name(exercise().name.empty() ? "Done" : exercise().name);
  std::printf("%s: %d passed", name.c_str(), tests.successful_test_count());
  if (tests.skipped_test_count() > 0) std::printf(", %d skipped", tests.skipped_test_count());
  if (const int tried = journal().schedules; tried > 0) {
    std::printf(", %s schedule%s tried", with_commas(tried).c_str(), tried == 1 ? "" : "s");
  }
  std::printf("\n");
  return status;
}

/// A failure aborts where it is found, which is where a debugger stops.
int run_unwatched() {
  if (explorer::plan().replay) explorer::start_recording();
  if (__sanitizer_set_death_callback != nullptr && has_debugger(getpid())) {
    __sanitizer_set_death_callback(std::abort);
  }
  return run_tests();
}

/// Takes `argument` into the explorer's plan, if it is one of its flags.
void read_flag(std::string_view argument) {
  explorer::Plan& plan = explorer::plan();
  const std::string_view name = argument.substr(0, argument.find('='));
  const std::string value(argument.substr(std::min(name.size() + 1, argument.size())));
  const auto refuse = [&](const char* wanted) {
    std::printf("%s takes %s, not '%s'\n", std::string(name).c_str(), wanted, value.c_str());
    std::exit(2);
  };
  if (name == "--no_explorer") plan.plain = true;
  if (name == "--trace") {
    if (value.empty()) refuse("a file, as in --trace=run.html");
    plan.trace_file = value;
  }
  if (name == "--schedule") {
    plan.replay = explorer::parse_ticket(value);
    if (!plan.replay) refuse("what a failure printed, as in --schedule=Suite.Test:1:tsan:3.1");
    // A check is two programs, and a schedule belongs to one of them.
    if (plan.replay->with_atomics != explorer::sees_atomics()) plan.replay.reset();
  }
}

class PlainTest : public testing::Test {
 public:
  explicit PlainTest(void (*body)()) : body_(body) {}

 private:
  void TestBody() override { body_(); }

  void (*body_)();
};

}  // namespace

bool add_test(const char* suite, const char* name, const char* file, int line, void (*body)()) {
  const auto make = [body]() -> testing::Test* { return new PlainTest(body); };
  return testing::RegisterTest(suite, name, nullptr, nullptr, file, line, make) != nullptr;
}

}  // namespace rt::kit

int main(int argc, char** argv) {
  rt::kit::limit_processor_time(0);
  bool watched = !rt::kit::has_debugger(getpid());
  for (const std::string_view argument : std::span(argv, argc)) {
    rt::kit::read_flag(argument);
    // A death test starts this program again, and must see it die.
    if (argument == "--no_watchdog" || argument.starts_with("--gtest_internal_run_death_test")) {
      watched = false;
    }
  }
  testing::InitGoogleTest(&argc, argv);
  if (!watched) return rt::kit::run_unwatched();
  const rt::kit::Outcome outcome = rt::kit::examine(rt::kit::run_tests);
  std::fwrite(outcome.text.data(), 1, outcome.text.size(), stdout);
  std::fflush(stdout);
  std::_Exit(outcome.passed ? 0 : 1);  // No exit handler of the learner's gets to change this.
}
