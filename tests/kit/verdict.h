// The step log and the ways to end a check, without GoogleTest. Checks include check.h instead.
#ifndef TESTS_KIT_VERDICT_H_
#define TESTS_KIT_VERDICT_H_

#include <string_view>

#include "tests/kit/mistakes.h"

namespace rt::kit {

/// Adds a line to the test's step log, which is shown only on failure.
void step(std::string_view what_happens);

/// Ends the program with a report. `detail` says in a sentence or two what was seen.
[[noreturn]] void fail(const Mistake& mistake, std::string_view detail);

inline void expect(bool holds, const Mistake& mistake, std::string_view detail) {
  if (!holds) fail(mistake, detail);
}

/// For what a released contract did not ask: a learner's file passes, and is told this once.
/// The reference fails.
void remark(std::string_view could_do_better);

/// What a hang, a crash or a sanitizer's report would mean, until the end of the scope.
/// Only counts on the test's own thread; the innermost one wins.
class Suspect {
 public:
  /// The texts of `mistake` must be literals. `detail` is copied.
  Suspect(const Mistake& mistake, std::string_view detail);
  Suspect(const Suspect&) = delete;
  Suspect& operator=(const Suspect&) = delete;
  ~Suspect();
};

/// Until the end of the scope, a hang is called a blocked executor.
class ExecutorUnderWay {
 public:
  ExecutorUnderWay();
  ExecutorUnderWay(const ExecutorUnderWay&) = delete;
  ExecutorUnderWay& operator=(const ExecutorUnderWay&) = delete;
  ~ExecutorUnderWay();
};

/// Multiplies the watchdog's limits for the rest of this test, which does much real work.
void allow_longer(int times);

struct Exercise {
  std::string_view name;
  std::string_view file;
  std::string_view section;

  bool is_learners() const { return file.ends_with(".h"); }
};

/// Tells reports which exercise this program checks. Returns true, to initialise a constant.
bool describe(const Exercise& exercise);

}  // namespace rt::kit

#endif  // TESTS_KIT_VERDICT_H_
