// Runs tests in a child process, and explains whichever way they end.
#ifndef TESTS_KIT_WATCHDOG_H_
#define TESTS_KIT_WATCHDOG_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

namespace rt::kit {

/// What one test may use. None of these is elapsed time, so load on the machine fails nobody.
struct Limits {
  double blocked_seconds = 0.3;  // In a row, with every thread waiting for another.
  double idle_seconds = 4;       // In all, with every thread asleep for any reason.
  double cpu_seconds = 2;
  std::size_t output_bytes = std::size_t{1} << 20;
  std::int64_t memory_mebibytes = 1024;  // Beyond what the process held when the test began.
};

struct Outcome {
  bool passed = false;
  std::string text;          // What the tests printed and, if they failed, the report.
  std::string ticket{};      // The schedule in which they failed, if it was in one.
  std::string unfollowed{};  // What the explorer could not follow, if that is why they ended.
};

/// Runs `tests` in a child process until it returns an exit status or passes a limit.
/// Call it while this process has only one thread of its own.
Outcome watch(const std::function<int()>& tests, const Limits& limits = {});

}  // namespace rt::kit

#endif  // TESTS_KIT_WATCHDOG_H_
