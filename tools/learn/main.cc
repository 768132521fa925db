// The guide: ./bazelw run //:learn. See docs/guide.md.

#include <algorithm>
#include <cstdio>
#include <exception>
#include <optional>
#include <stdexcept>
#include <string>

#include "tools/learn/checkout.h"
#include "tools/learn/commands.h"
#include "tools/learn/exercise.h"
#include "tools/learn/grade.h"
#include "tools/learn/layout.h"
#include "tools/learn/request.h"
#include "tools/learn/setup.h"
#include "tools/learn/signals.h"
#include "tools/learn/terminal.h"
#include "tools/learn/text.h"
#include "tools/learn/views.h"
#include "tools/learn/watch.h"

namespace rt::learn {

/// Made from tools/exercises.bzl by the BUILD file.
const char* exercise_table();

namespace {

constexpr const char* kHelp = R"(The guide to Poll by Poll.

Usage: ./bazelw run //:learn -- [COMMAND]

  (no command)    Your progress, and the next exercise.
  watch [NAME]    Check on every save, and move on after a pass.
  list [NAME]     Every exercise: not started, failing or passed.
                  With --json, as JSON, and with the reasons.
  check [NAME]    Check an exercise or a step. Exits 0 on a pass and 1 if not.
  hint [NAME]     One more of an exercise's three hints.
  solution NAME   How your file differs from the reference.
  reset NAME      The starter again. Your version is kept in .learn/copies/.
  setup           Try the compiler and the sanitizers, and set up your editor.
  grade FOLDER... For a teacher: checks other people's files, and prints CSV.
                  Takes --json, and --only NAME. See docs/teaching.md.
  help            This text.

NAME is like step03/map, map or map.h, or a whole step, like step03. Without it
you get the exercise that you edited last or, once that passes, the next.
The manual is docs/guide.md.)";

/// The exercises of the steps and exercises in `names`, in the course's order. With none, all.
Exercises chosen(const Exercises& all, const Lines& names) {
  Exercises named;
  for (const std::string& name : names) {
    Exercises some = find_step(all, name);
    if (some.empty()) some = {find_exercise(all, name)};
    named.insert(named.end(), some.begin(), some.end());
  }
  Exercises kept = all;
  std::erase_if(kept,
                [&](auto& each) { return !names.empty() && std::ranges::count(named, each) == 0; });
  return kept;
}

int run_on_exercise(const Checkout& checkout, const std::string& command,
                    const Exercise& exercise) {
  if (command == "check") return check(checkout, exercise);
  if (command == "hint") return hint(checkout, exercise);
  if (command == "solution") return solution(checkout, exercise);
  if (command == "reset") return reset(checkout, exercise);
  Watch(checkout, checkout.position_of(exercise)).run();
  return 0;
}

int run_on_step(const Checkout& checkout, const std::string& command, const Exercises& step) {
  if (command == "check") return check_step(checkout, step);
  if (command == "solution" || command == "reset") {
    throw std::runtime_error(command + " takes one exercise, not a step, as in: " + command + " " +
                             step.front().id());
  }
  if (const auto exercise = current_exercise(checkout, step)) {
    return run_on_exercise(checkout, command, *exercise);
  }
  print({"Every exercise of " + step.front().step() + " passes."});
  return 0;
}

int run_on_course(const Checkout& checkout, const std::string& command) {
  if (command == "setup") return Setup(checkout).run();
  if (command == "watch") {
    Watch(checkout, std::nullopt).run();
    return 0;
  }
  if (const auto exercise = current_exercise(checkout, checkout.exercises)) {
    return run_on_exercise(checkout, command, *exercise);
  }
  print(finished_view(checkout.exercises));
  return 0;
}

int run(const Request& request) {
  const auto& [command, names, folders, json] = request;
  if (command == "help") {
    print({kHelp});
    return 0;
  }
  const Checkout checkout{environment("BUILD_WORKSPACE_DIRECTORY"),
                          parse_exercises(exercise_table())};
  if (checkout.root.empty()) {
    throw std::runtime_error(
        "BUILD_WORKSPACE_DIRECTORY is not set. Start me with ./bazelw run //:learn");
  }
  if (command.empty()) return show_progress(checkout);
  const Exercises exercises = chosen(checkout.exercises, names);
  if (command == "grade") return grade(checkout, exercises, folders, json);
  if (command == "list") return (json ? list_as_json : list)(checkout, exercises);
  if (names.empty()) return run_on_course(checkout, command);
  if (find_step(exercises, names[0]).empty())
    return run_on_exercise(checkout, command, exercises[0]);
  return run_on_step(checkout, command, exercises);
}

}  // namespace
}  // namespace rt::learn

int main(int argc, char** argv) {
  namespace learn = rt::learn;
  try {
    return learn::run(learn::parse_request(learn::Lines(argv + 1, argv + argc)));
  } catch (const learn::Interrupted& interrupted) {
    return 128 + interrupted.signal;
  } catch (const std::exception& error) {
    for (const std::string& line : learn::lines_of(std::string("learn: ") + error.what())) {
      learn::write_now(stderr, learn::printable(line) + "\n");
    }
    return 2;
  }
}
