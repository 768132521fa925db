#ifndef TOOLS_LEARN_COMMANDS_H_
#define TOOLS_LEARN_COMMANDS_H_

// The commands that answer once and end. Each returns the guide's exit code.

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "tools/learn/checker.h"
#include "tools/learn/checkout.h"
#include "tools/learn/diff.h"
#include "tools/learn/exercise.h"
#include "tools/learn/files.h"
#include "tools/learn/frame.h"
#include "tools/learn/layout.h"
#include "tools/learn/lesson.h"
#include "tools/learn/report.h"
#include "tools/learn/sheet.h"
#include "tools/learn/source.h"
#include "tools/learn/terminal.h"
#include "tools/learn/text.h"
#include "tools/learn/views.h"

namespace rt::learn {

/// The exercise of `among` that was edited last or, if that passes, the next that doesn't. Builds
/// nothing past the first one not started.
inline std::optional<Exercise> current_exercise(const Checkout& checkout, Exercises among) {
  const auto start = static_cast<std::ptrdiff_t>(checkout.last_edited(among));
  std::ranges::rotate(among, among.begin() + start);
  if (!among.front().in_part_two()) {
    // Part II lies in the middle now, and goes to the end.
    const auto two = std::ranges::find_if(among, &Exercise::in_part_two);
    std::rotate(two, std::ranges::find_if_not(two, among.end(), &Exercise::in_part_two),
                among.end());
  }
  const auto not_started = std::ranges::find_if(
      among, [&](const Exercise& exercise) { return checkout.glance(exercise).not_started(); });
  const std::vector<State> states = Checker(checkout).survey(Exercises(among.begin(), not_started));
  if (const auto failing = first_unfinished(states, 0)) return among[*failing];
  if (not_started != among.end()) return *not_started;
  return std::nullopt;
}

inline int show_progress(const Checkout& checkout) {
  const std::vector<State> states = Checker(checkout).survey(checkout.exercises);
  const std::string count = passed_of_all(counted_states(checkout.exercises, states));
  print({styled(Style::kBold, "Poll by Poll: " + count + " exercises passed"), ""});
  print(progress_view(checkout.exercises, states));
  print({""});
  const auto position =
      next_to_do(checkout.exercises, states, checkout.last_edited(checkout.exercises));
  if (!position) {
    print(finished_view(checkout.exercises));
    return 0;
  }
  const Exercise& next = checkout.exercises[*position];
  print(graduate_view(checkout.exercises, states));
  print(exercise_view(next, "Next is "));
  print({"  Check  ./bazelw test " + next.target(), "",
         "To have it checked on every save:  " + learn_command("watch"),
         "For hints and the other commands:  " + learn_command("help")});
  return 0;
}

inline void print_states(const Checkout& checkout, const Exercises& exercises,
                         const std::vector<State>& states) {
  for (std::size_t i = 0; i < states.size(); ++i) {
    const Exercise& exercise = exercises[i];
    const Glance glance = checkout.glance(exercise);
    std::string note;
    if (glance.missing) note = " (the file is missing)";
    if (glance.not_started() && !glance.untouched) {
      note = " (" + counted(glance.holes.size(), "hole") + " left)";
    }
    print({padded(exercise.id(), 26) + "  " +
           styled(state_style(states[i]), padded(state_name(states[i]), 11)) + "  " +
           exercise.title + note});
  }
}

inline int list(const Checkout& checkout, const Exercises& exercises) {
  print_states(checkout, exercises, Checker(checkout).survey(exercises));
  return 0;
}

inline int list_as_json(const Checkout& checkout, const Exercises& exercises) {
  std::vector<Row> rows;
  for (const Mark& mark : Checker(checkout).marks(exercises)) {
    rows.push_back({checkout.root.string(), exercises[rows.size()].id(), mark});
  }
  print(as_json(rows));
  return 0;
}

inline int check_step(const Checkout& checkout, const Exercises& step) {
  const std::vector<State> states = Checker(checkout).survey(step);
  print_states(checkout, step, states);
  print({"", styled(Style::kBold, step.front().step() + ": " + passed_of_all(states) + " passed")});
  const auto next = first_unfinished(states, checkout.last_edited(step));
  if (!next) return 0;
  print({"To go on:  " + learn_command("check " + step[*next].id())});
  return 1;
}

inline int check(const Checkout& checkout, const Exercise& exercise) {
  const Verdict verdict = Checker(checkout).check(exercise);
  const Lines rows = verdict_view(checkout, exercise, verdict);
  if (verdict.state == State::kPassed) {
    print(rows);
    return 0;
  }
  // Leave room for what follows, so that the first error doesn't scroll away.
  const std::size_t room = has_schedule(verdict.output)
                               ? rows.size()
                               : std::max<std::size_t>(terminal_size().height, 20) - 8;
  print(fit_verdict(rows, room));
  print({""});
  print(exercise_view(exercise));
  print({"  Hint   " + learn_command("hint " + exercise.id())});
  if (rows.size() > room) print({"  More   ./bazelw test " + exercise.target()});
  return 1;
}

inline int hint(const Checkout& checkout, const Exercise& exercise) {
  const std::size_t count = std::min(checkout.hints_seen(exercise) + 1, kHintCount);
  for (std::size_t number = 1; number <= count; ++number) {
    print(hint_view(checkout, exercise, number));
    print({""});
  }
  checkout.set_hints_seen(exercise, count);
  print({count < kHintCount ? "For one more:  " + learn_command("hint " + exercise.id())
                            : "For the answer:  " + learn_command("solution " + exercise.id())});
  return 0;
}

inline int solution(const Checkout& checkout, const Exercise& exercise) {
  const std::string mine = checkout.read_if_present(exercise.file()).value_or("");
  const Lines changes =
      diff(without_scaffolding(mine), without_scaffolding(checkout.read(exercise.reference())));
  if (changes.empty()) {
    print({exercise.file() + " has the same code as the reference."});
    return 0;
  }
  print({styled(Style::kRed, "--- yours:     " + exercise.file()),
         styled(Style::kGreen, "+++ reference: " + exercise.reference())});
  for (const std::string& change : changes) {
    const std::string line = printable(change);
    const Style style = line[0] == '-' ? Style::kRed : line[0] == '+' ? Style::kGreen : Style::kDim;
    print({line[0] == ' ' ? line : styled(style, line)});
  }
  return 0;
}

inline int reset(const Checkout& checkout, const Exercise& exercise) {
  const std::string starter = checkout.read(exercise.starter());
  if (checkout.read_if_present(exercise.file()).value_or(starter) != starter) {
    print({"Your version is kept in " + checkout.keep(exercise.file(), exercise.step())});
  }
  write_file(checkout.root / exercise.file(), starter);
  checkout.set_hints_seen(exercise, 0);
  print({exercise.file() + " is now the starter."});
  return 0;
}

}  // namespace rt::learn

#endif  // TOOLS_LEARN_COMMANDS_H_
