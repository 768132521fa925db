#ifndef TOOLS_LEARN_CHECKER_H_
#define TOOLS_LEARN_CHECKER_H_

// Finds out how exercises stand: from the file where it can, and from Bazel where it must.

#include <cstddef>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "tools/learn/build_events.h"
#include "tools/learn/checkout.h"
#include "tools/learn/exercise.h"
#include "tools/learn/files.h"
#include "tools/learn/mark.h"
#include "tools/learn/process.h"
#include "tools/learn/report.h"
#include "tools/learn/terminal.h"
#include "tools/learn/text.h"

namespace rt::learn {

/// The position of the first state that is no pass, looking from `start` on and round the end.
inline std::optional<std::size_t> first_unfinished(const std::vector<State>& states,
                                                   std::size_t start) {
  for (std::size_t ahead = 0; ahead < states.size(); ++ahead) {
    const std::size_t position = (start + ahead) % states.size();
    if (states[position] != State::kPassed) return position;
  }
  return std::nullopt;
}

/// The same, except that from the five steps it goes on to part II only once they all pass.
inline std::optional<std::size_t> next_to_do(const Exercises& exercises,
                                             const std::vector<State>& states, std::size_t start) {
  const auto required = std::ranges::count(exercises, false, &Exercise::in_part_two);
  const std::vector<State> course(states.begin(), states.begin() + required);
  const auto in_course = start < course.size() ? first_unfinished(course, start) : std::nullopt;
  return in_course ? in_course : first_unfinished(states, start);
}

struct Verdict {
  State state = State::kNotStarted;
  std::string summary;  ///< One sentence.
  Lines output;         ///< What is worth reading of the check's.
};

class Checker {
 public:
  /// `meanwhile` is called often while Bazel runs, and may throw to stop it.
  explicit Checker(
      const Checkout& checkout, std::function<void()> meanwhile = [] {})
      : checkout_(checkout), meanwhile_(std::move(meanwhile)) {}

  /// The mark of each of `exercises`, with at most one call of Bazel.
  std::vector<Mark> marks(const Exercises& exercises) const {
    std::vector<std::optional<Mark>> plain;
    Lines targets;
    for (const Exercise& exercise : exercises) {
      plain.push_back(mark_at_a_glance(checkout_.glance(exercise)));
      if (!plain.back()) targets.push_back(exercise.target());
    }
    Run run;
    if (!targets.empty()) {
      run = bazel_test("Checking " + counted(targets.size(), "exercise"), targets);
    }
    std::vector<Mark> marks;
    marks.reserve(exercises.size());
    for (std::size_t i = 0; i < exercises.size(); ++i) {
      marks.push_back(plain[i] ? *plain[i] : mark_in(run, exercises[i]));
    }
    return marks;
  }

  std::vector<State> survey(const Exercises& exercises) const {
    std::vector<State> states;
    for (const Mark& mark : marks(exercises)) states.push_back(mark.state);
    return states;
  }

  /// One exercise in detail. A file with holes left and an untouched repair are run too, for the
  /// sake of what the check says; only a starter whose holes are all untouched is not.
  Verdict check(const Exercise& exercise) const {
    const Glance glance = checkout_.glance(exercise);
    if (glance.missing) {
      return {State::kFailing,
              "The file is missing. To get its starter back:",
              {"./bazelw run //:learn -- reset " + exercise.id()}};
    }
    if (glance.untouched && !glance.holes.empty()) {
      return {State::kNotStarted, "Replace " + describe(glance.holes) + " with your code.", {}};
    }

    const Run run = bazel_test("Checking " + exercise.id(), {exercise.target()});
    const TestResult result = run.events.result_of(exercise.target());
    const State unfinished = glance.not_started() ? State::kNotStarted : State::kFailing;
    // A learner's file that doesn't compile is a failed test, so this has another cause.
    if (result.log.empty() && !result.passed) {
      return {unfinished, "Bazel could not build the check:", lines_of(run.console)};
    }
    const Lines printed = printed_lines(read_file(result.log).value_or(""));
    if (result.passed) {
      if (!glance.not_started()) return {State::kPassed, "", pass_report(printed, exercise)};
      if (glance.untouched)
        return {unfinished, "Its fault didn't show, but it is still there.", {}};
      return {
          unfinished, "The check passes. To finish, remove " + describe(glance.holes) + ".", {}};
    }
    std::string summary = "The check says:";
    if (glance.untouched) summary = "Find the fault behind this:";
    if (!glance.holes.empty())
      summary = "Still to replace: " + describe(glance.holes) + ". So far:";
    return {unfinished, summary, failure_report(printed, exercise)};
  }

 private:
  struct Run {
    BuildEvents events{""};
    std::string console;
  };

  static Mark mark_in(const Run& run, const Exercise& exercise) {
    const TestResult result = run.events.result_of(exercise.target());
    if (result.passed) return {State::kPassed, ""};
    if (result.log.empty()) return {State::kFailing, "Bazel could not build the check", false};
    return mark_of_failure(printed_lines(read_file(result.log).value_or("")), exercise);
  }

  /// None of these flags affects the build, so the guide shares its cache with plain `bazel test`.
  Run bazel_test(const std::string& task, const Lines& targets) const {
    const TemporaryFile event_file;
    const auto events = [&] { return BuildEvents(read_file(event_file.path()).value_or("")); };
    Lines command = {(checkout_.root / "bazelw").string(),
                     "test",
                     "--build_event_json_file=" + event_file.path(),
                     "--nobuild_event_json_file_path_conversion",
                     "--keep_going",
                     "--color=no",
                     "--curses=no",
                     "--noshow_progress",
                     "--ui_event_filters=-info",
                     "--test_output=summary"};
    append(command, targets);
    ProgressLine progress(task);
    const Finished bazel = run_program(command, checkout_.root, [&] {
      meanwhile_();
      progress.update(events().progress(targets.size()));
    });
    Run run{events(), bazel.output};
    // Bazel's codes: 0 is success, 1 a failed build, 3 a failed test.
    if ((bazel.exit_code > 1 && bazel.exit_code != 3) || !run.events.finished()) {
      throw std::runtime_error("Bazel could not run the checks (exit code " +
                               std::to_string(bazel.exit_code) + "). It said:\n" +
                               std::string(trim_end(bazel.output)));
    }
    return run;
  }

  const Checkout& checkout_;
  std::function<void()> meanwhile_;
};

}  // namespace rt::learn

#endif  // TOOLS_LEARN_CHECKER_H_
