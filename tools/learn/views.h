#ifndef TOOLS_LEARN_VIEWS_H_
#define TOOLS_LEARN_VIEWS_H_

// How exercises, verdicts and hints look, as rows that fit the terminal's width.

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include "tools/learn/checker.h"
#include "tools/learn/checkout.h"
#include "tools/learn/exercise.h"
#include "tools/learn/layout.h"
#include "tools/learn/lesson.h"
#include "tools/learn/table.h"
#include "tools/learn/terminal.h"
#include "tools/learn/text.h"

namespace rt::learn {

inline std::size_t prose_width() { return std::min<std::size_t>(terminal_size().width, 100); }

inline Lines prose(const std::string& text) { return wrap(text, prose_width()); }

inline std::string learn_command(const std::string& arguments) {
  return "./bazelw run //:learn -- " + arguments;
}

inline Style state_style(State state) {
  if (state == State::kPassed) return Style::kGreen;
  return state == State::kFailing ? Style::kRed : Style::kYellow;
}

inline std::string passed_of_all(const std::vector<State>& states) {
  return std::to_string(std::ranges::count(states, State::kPassed)) + "/" +
         std::to_string(states.size());
}

/// The states that count towards the whole. Those of part II do once it has been begun.
inline std::vector<State> counted_states(const Exercises& exercises, std::vector<State> states) {
  const auto part_two =
      states.begin() + std::ranges::count(exercises, false, &Exercise::in_part_two);
  if (std::all_of(part_two, states.end(),
                  [](State state) { return state == State::kNotStarted; })) {
    states.erase(part_two, states.end());
  }
  return states;
}

/// The exercise's name and title after `prefix`, then its file and its section of the chapter.
inline Lines exercise_view(const Exercise& exercise, const std::string& prefix = "") {
  Lines rows = styled_rows(Style::kBold, prose(prefix + exercise.id() + ": " + exercise.title));
  append(rows, wrap("  Edit   " + exercise.file(), terminal_size().width));
  append(rows, wrap("  Read   " + exercise.chapter(), terminal_size().width));
  return rows;
}

/// A bar per step, with a mark for each exercise.
inline Lines progress_view(const Exercises& exercises, const std::vector<State>& states) {
  Lines rows;
  for (std::size_t i = 0; i < exercises.size();) {
    const std::string& folder = exercises[i].folder;
    if (i > 0 && exercises[i].in_part_two() && !exercises[i - 1].in_part_two()) {
      rows.push_back(styled(Style::kDim, "  Part II, optional"));
    }
    std::vector<State> step;
    std::string bar;
    for (; i < exercises.size() && exercises[i].folder == folder; ++i) {
      step.push_back(states[i]);
      const char* mark = states[i] == State::kPassed    ? "#"
                         : states[i] == State::kFailing ? "x"
                                                        : ".";
      bar += styled(states[i] == State::kNotStarted ? Style::kDim : state_style(states[i]), mark);
    }
    rows.push_back("  " + padded(folder, 22) + padded(passed_of_all(step), 7) + "[" + bar + "]");
  }
  return rows;
}

/// A check's report. A table keeps its columns, and a command to replay it stays one line to copy.
inline Lines report_view(const Lines& report, std::size_t width) {
  Lines rows;
  bool in_replay = false;
  for (auto line = report.begin(); line != report.end(); ++line) {
    if (line + 1 != report.end() && is_ruler(line[1])) {
      const auto end =
          std::find_if(line + 2, report.end(), [](auto& l) { return !l.contains('|'); });
      append(rows, narrowed({line, end}, width));
      line = end - 1;
      continue;
    }
    in_replay = line->starts_with("Replay:") || (in_replay && line->starts_with(' '));
    // One template's name can fill a screen.
    constexpr std::size_t kMostRowsPerLine = 5;
    Lines wrapped = in_replay ? Lines{printable(*line)} : wrap(*line, width, 4);
    if (wrapped.size() > kMostRowsPerLine && !line->starts_with("Remark:")) {
      wrapped.resize(kMostRowsPerLine);
      wrapped.back() = "    ...";
    }
    append(rows, line->contains(" error: ") ? styled_rows(Style::kBold, wrapped) : wrapped);
  }
  return rows;
}

/// The check's report, and then for a pass why the answer works. With no report, the task.
inline Lines verdict_view(const Checkout& checkout, const Exercise& exercise,
                          const Verdict& verdict) {
  const bool passed = verdict.state == State::kPassed;
  const std::string headline = exercise.id() + (passed ? " " : " is ") + state_name(verdict.state);
  Lines rows = styled_rows(state_style(verdict.state), prose(headline + ". " + verdict.summary));
  append(rows, report_view(verdict.output, terminal_size().width));
  if (passed || verdict.output.empty()) {
    rows.emplace_back();
    append(rows, reflow(checkout.lesson(exercise, passed ? "Why" : "Task"), prose_width()));
  }
  return rows;
}

inline Lines hint_view(const Checkout& checkout, const Exercise& exercise, std::size_t number) {
  const std::string heading = "Hint " + std::to_string(number);
  Lines rows = styled_rows(
      Style::kBold, prose(heading + " of " + std::to_string(kHintCount) + " for " + exercise.id()));
  append(rows, reflow(checkout.lesson(exercise, heading), prose_width()));
  return rows;
}

/// For a learner who has passed the five steps and not begun part II. Otherwise nothing.
inline Lines graduate_view(const Exercises& exercises, const std::vector<State>& states) {
  const auto passed = static_cast<std::size_t>(std::ranges::count(states, State::kPassed));
  if (passed == states.size() || passed != counted_states(exercises, states).size()) return {};
  Lines rows = styled_rows(Style::kGreen, prose("The five steps all pass. The runtime is yours."));
  append(rows, {"See it run on your own code:", "  ./bazelw run //step05_server:mine",
                "What follows is part II, which is optional.", ""});
  return rows;
}

inline Lines finished_view(const Exercises& exercises) {
  Lines rows = styled_rows(Style::kGreen, prose("Every exercise passes. The runtime is yours."));
  rows.emplace_back("See it run on your own code:");
  rows.push_back("  ./bazelw run //" + exercises.back().folder + ":mine");
  return rows;
}

}  // namespace rt::learn

#endif  // TOOLS_LEARN_VIEWS_H_
