#ifndef TOOLS_LEARN_CHECKOUT_H_
#define TOOLS_LEARN_CHECKOUT_H_

// The learner's checkout: the exercise files as they are now, and what the guide keeps in .learn/.

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "tools/learn/exercise.h"
#include "tools/learn/files.h"
#include "tools/learn/lesson.h"
#include "tools/learn/source.h"
#include "tools/learn/text.h"

namespace rt::learn {

/// What an exercise's file shows without a build.
struct Glance {
  bool missing = false;
  bool untouched = false;          ///< It equals its starter, line endings and BOM aside.
  std::vector<std::size_t> holes;  ///< The lines that still call rt::not_started().

  bool not_started() const { return untouched || !holes.empty(); }
};

struct Checkout {
  Path root;
  Exercises exercises;

  std::optional<std::string> read_if_present(const std::string& file) const {
    return read_file(root / file);
  }

  /// For the course's own files, which a learner has no reason to delete.
  std::string read(const std::string& file) const {
    const std::optional<std::string> text = read_if_present(file);
    if (!text) throw std::runtime_error(file + " is missing. To get it back: git restore " + file);
    return *text;
  }

  std::size_t position_of(const Exercise& exercise) const {
    return static_cast<std::size_t>(std::ranges::find(exercises, exercise) - exercises.begin());
  }

  Glance glance(const Exercise& exercise) const {
    return glance(exercise, read_if_present(exercise.file()));
  }

  /// The same, were `code` in the exercise's file.
  Glance glance(const Exercise& exercise, const std::optional<std::string>& code) const {
    if (!code) return {.missing = true, .untouched = false, .holes = {}};
    return {.missing = false,
            .untouched = lines_of(*code) == lines_of(read(exercise.starter())),
            .holes = hole_lines(*code)};
  }

  /// Where the learner is at work: the position in `among` of the file saved last, of those that
  /// differ from their starters. With none, 0.
  std::size_t last_edited(const Exercises& among) const {
    std::size_t position = 0;
    auto latest = std::filesystem::file_time_type::min();
    for (std::size_t i = 0; i < among.size(); ++i) {
      const Glance seen = glance(among[i]);
      if (seen.missing || seen.untouched) continue;
      const auto saved = std::filesystem::last_write_time(root / among[i].file());
      if (saved < latest) continue;
      latest = saved;
      position = i;
    }
    return position;
  }

  /// One section of the exercise's lesson, such as "Hint 2".
  Lines lesson(const Exercise& exercise, const std::string& heading) const {
    Lines section = lesson_section(read(exercise.lesson()), heading);
    if (section.empty()) {
      throw std::runtime_error(exercise.lesson() + " has no section '## " + heading + "'");
    }
    return section;
  }

  /// Copies `file` to a new name in .learn/copies/`folder`, and returns that path.
  std::string keep(const std::string& file, const std::string& folder) const {
    return keep_copy(root / file, root / ".learn/copies" / folder)
        .lexically_relative(root)
        .string();
  }

  // The count of hints is a file with one mark for each, so no content is invalid.
  std::size_t hints_seen(const Exercise& exercise) const {
    return std::min(read_if_present(hint_file(exercise)).value_or("").size(), kHintCount);
  }
  void set_hints_seen(const Exercise& exercise, std::size_t count) const {
    write_file(root / hint_file(exercise), std::string(count, '*'));
  }

 private:
  static std::string hint_file(const Exercise& exercise) { return ".learn/hints/" + exercise.id(); }
};

}  // namespace rt::learn

#endif  // TOOLS_LEARN_CHECKOUT_H_
