// What the tests' process leaves for the watchdog's. Internal to the kit.
#ifndef TESTS_KIT_JOURNAL_H_
#define TESTS_KIT_JOURNAL_H_

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <string_view>

#include "tests/kit/verdict.h"

namespace rt::kit {

/// Text with no pointer in it, cut to fit.
template <std::size_t kCapacity>
class Text {
 public:
  void assign(std::string_view text) { size_ = text.copy(bytes_.data(), kCapacity); }
  std::string_view view() const { return {bytes_.data(), size_}; }

 private:
  std::array<char, kCapacity> bytes_{};
  std::size_t size_ = 0;
};

struct Finding {
  Mistake mistake;  // Literals, which are at the same address in both processes.
  Text<2000> detail;
};

struct Step {
  Text<200> text;
  std::size_t times = 0;
};

/// Lives in memory that both processes share, so it survives any end of the tests. The watchdog
/// reads the atomics while the tests run, and the rest only afterwards.
struct Journal {
  static constexpr std::size_t kFirstSteps = 12;
  static constexpr std::size_t kLastSteps = 14;
  static constexpr std::size_t kSuspects = 8;

  /// Where step number `index` is kept: the first few stay, and later ones form a ring.
  static std::size_t slot(std::size_t index) {
    return index < kFirstSteps ? index : kFirstSteps + (index - kFirstSteps) % kLastSteps;
  }

  bool is_sanitizer_thread(int id) const {
    return std::ranges::any_of(sanitizer_threads, [id](int own) { return own == id; });
  }

  std::atomic<int> tests_begun{0};
  std::atomic<int> patience{1};
  std::array<std::atomic<int>, 4> sanitizer_threads{};  // TSan's own, which never stop napping.

  bool watched = false;
  bool finished = false;
  bool failed = false;
  bool by_symptom = false;
  std::atomic<bool> locked_twice = false;  // A thread has locked a mutex that it holds.
  Finding finding;
  Text<200> test;

  std::size_t step_count = 0;
  std::array<Step, kFirstSteps + kLastSteps> steps;

  std::size_t suspect_count = 0;
  std::array<Finding, kSuspects> suspects;
  int polls_under_way = 0;
  std::atomic<int> executors_under_way{0};

  int scenarios = 0;  // Begun in this test.
  int schedules = 0;  // Passed in all the tests.
  Text<400> ticket;   // Of the schedule under way, if there is one.
  Text<100> unfollowed;
  const void* culprit = nullptr;  // In a block that was leaked, or used or freed too late.
  std::atomic<int> thread_with_the_turn{0};
  std::atomic<bool> others_could_run{false};
};

Journal& journal();
void use_journal(Journal& shared);
const Exercise& exercise();

/// Clears the step log and restarts the watchdog's limits.
void begin_test(std::string_view name);

/// Each schedule has the watchdog's limits to itself.
void begin_schedule(std::string_view ticket);
void end_schedule();

/// Like `fail`, for what is only a symptom: a `Suspect` in scope names the mistake.
[[noreturn]] void fail_by_symptom(const Mistake& symptom, std::string_view detail);

/// Brackets a poll that the kit makes, so that a hang inside it is called a blocked executor.
class PollUnderWay {
 public:
  PollUnderWay();
  PollUnderWay(const PollUnderWay&) = delete;
  PollUnderWay& operator=(const PollUnderWay&) = delete;
  ~PollUnderWay();

  static bool on_this_thread();
};

}  // namespace rt::kit

#endif  // TESTS_KIT_JOURNAL_H_
