#ifndef TOOLS_LEARN_EXERCISE_H_
#define TOOLS_LEARN_EXERCISE_H_

// The course's exercises: what they are called and where their files are.

#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "tools/learn/text.h"

namespace rt::learn {

/// One entry of tools/exercises.bzl. Paths are relative to the checkout.
struct Exercise {
  std::string folder;   ///< "step03_combinators"
  std::string name;     ///< "then_repair"
  std::string title;    ///< "Mend a future thrown away"
  std::string section;  ///< "1-chains.md#then"

  bool operator==(const Exercise&) const = default;

  std::string step() const { return folder.substr(0, folder.find('_')); }
  std::string id() const { return step() + "/" + name; }
  bool in_part_two() const { return step() > "step05"; }
  bool is_repair() const { return name.ends_with("_repair"); }

  std::string file() const { return folder + "/exercises/" + name + ".h"; }
  std::string reference() const {
    return folder + "/" + (is_repair() ? name.substr(0, name.rfind('_')) : name) + ".h";
  }
  std::string starter() const { return "tests/" + step() + "/starters/" + name + ".txt"; }
  std::string lesson() const { return "tests/" + step() + "/lessons/" + name + ".md"; }
  std::string target() const { return "//tests/" + step() + ":" + name; }
  std::string chapter() const { return folder + "/" + section; }
};

using Exercises = std::vector<Exercise>;

/// Reads the table that the BUILD file makes: a line per exercise, with tabs between the fields.
inline Exercises parse_exercises(std::string_view table) {
  Exercises exercises;
  for (const std::string& line : lines_of(table)) {
    const Lines field = split(line, '\t');
    exercises.push_back({field.at(0), field.at(1), field.at(2), field.at(3)});
  }
  return exercises;
}

/// The exercises of the step that `typed` stands for, as "step03" or as its folder. None if it is
/// no step.
inline Exercises find_step(const Exercises& exercises, std::string_view typed) {
  if (typed.ends_with('/')) typed.remove_suffix(1);
  Exercises step;
  for (const Exercise& exercise : exercises) {
    if (typed == exercise.step() || typed == exercise.folder) step.push_back(exercise);
  }
  return step;
}

/// Whether `typed` is a path to the exercise's file from any folder: one ends as the other does.
inline bool is_path_to(const Exercise& exercise, const std::string& typed) {
  const std::string path = (std::filesystem::path("/") / typed).lexically_normal().string();
  const std::string file = "/" + exercise.file();
  return path.ends_with(file) || file.ends_with(path);
}

/// The exercise that `typed` stands for: its id, its bare name, its file or its Bazel target.
/// Throws, suggesting the nearest exercise or step, if there is none.
inline const Exercise& find_exercise(const Exercises& exercises, const std::string& typed) {
  Lines spellings;
  Lines meanings;
  for (const Exercise& exercise : exercises) {
    if (typed == exercise.id() || typed == exercise.name || typed == exercise.target() ||
        is_path_to(exercise, typed)) {
      return exercise;
    }
    append(spellings, {exercise.id(), exercise.name, exercise.file(),
                       "exercises/" + exercise.name + ".h", exercise.step()});
    meanings.resize(spellings.size() - 1, exercise.id());
    meanings.push_back(exercise.step());
  }
  throw std::runtime_error("no exercise is called '" + typed + "'. Did you mean " +
                           meanings.at(nearest(typed, spellings)) + "? `list` shows them all.");
}

}  // namespace rt::learn

#endif  // TOOLS_LEARN_EXERCISE_H_
