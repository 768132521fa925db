#ifndef TOOLS_LEARN_MARK_H_
#define TOOLS_LEARN_MARK_H_

// How an exercise stands, and why, in one line.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tools/cli/text.h"
#include "tools/learn/checkout.h"
#include "tools/learn/layout.h"
#include "tools/learn/text.h"

namespace rt::learn {

enum class State : std::uint8_t { kNotStarted, kFailing, kPassed };

inline std::string state_name(State state) {
  if (state == State::kPassed) return "passed";
  return state == State::kFailing ? "failing" : "not started";
}

struct Mark {
  State state = State::kNotStarted;
  std::string reason;  ///< Empty for a pass.
  /// False if the check gave no verdict, for which the machine may be to blame.
  bool lasting = true;
};

inline std::string describe(const std::vector<std::size_t>& holes) {
  Lines numbers;
  for (const std::size_t line : holes) numbers.push_back(std::to_string(line));
  return (holes.size() == 1 ? "rt::not_started() on line " : "rt::not_started() on lines ") +
         join(numbers, ", ");
}

/// Nothing if it takes the check to tell.
inline std::optional<Mark> mark_at_a_glance(const Glance& glance) {
  if (glance.missing) return Mark{State::kFailing, "the file is missing"};
  if (glance.untouched) return Mark{State::kNotStarted, "the file is still the starter"};
  if (glance.holes.empty()) return std::nullopt;
  return Mark{State::kNotStarted, "still to replace: " + describe(glance.holes)};
}

/// From all that a failed check `printed`: the mistake that it names, and the first line about it.
inline Mark mark_of_failure(const Lines& printed, const Exercise& exercise) {
  constexpr std::size_t kMostColumns = 300;
  const std::string opening = "FAILED " + exercise.id() + ": ";
  const auto named =
      std::ranges::find_if(printed, [&](const auto& line) { return line.starts_with(opening); });
  if (named == printed.end()) {
    return {State::kFailing, "the check ended or ran out of time without a verdict", false};
  }
  // A report of the compiler's comes before that line, and one of the test kit's goes on below it.
  const bool goes_on = named + 1 != printed.end() && named[1].starts_with("  ");
  const std::string detail(trim(goes_on ? named[1] : printed.front()));
  const std::string reason = named->substr(opening.size()) + ": " + detail;
  return {State::kFailing, cli::shorten(printable(reason), kMostColumns)};
}

}  // namespace rt::learn

#endif  // TOOLS_LEARN_MARK_H_
