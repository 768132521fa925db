#ifndef TOOLS_LEARN_REPORT_H_
#define TOOLS_LEARN_REPORT_H_

// Chooses what to show of a check's log, and in which order.

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

#include "tools/learn/exercise.h"
#include "tools/learn/text.h"

namespace rt::learn {

/// A test.log without the heading that Bazel gives it.
inline Lines printed_lines(std::string_view test_log) {
  Lines lines = lines_of(test_log);
  if (lines.size() >= 3 && lines[2].starts_with("-----")) {
    lines.erase(lines.begin(), lines.begin() + 3);
  }
  return lines;
}

inline bool is_pass_line(const std::string& line, const Exercise& exercise) {
  return line.starts_with(exercise.id() + ": ") && line.contains(" passed");
}

/// The pass line, then each remark and note. A threaded check is two programs, which both say
/// these.
inline Lines pass_report(const Lines& printed, const Exercise& exercise) {
  Lines report = {""};
  bool in_remark = false;
  for (const std::string& line : printed) {
    if (is_pass_line(line, exercise)) report[0] = line;
    const bool opens = line.starts_with("Remark:") || line.starts_with("Note:");
    in_remark = opens ? std::ranges::count(report, line) == 0 : in_remark && line.starts_with(' ');
    if (in_remark) report.push_back(line);
  }
  std::erase(report, "");
  return report;
}

/// A schedule makes sense only as a whole, so such a report is never cut, and the screen scrolls.
inline bool has_schedule(const Lines& report) {
  return std::ranges::any_of(report, [](const std::string& l) { return l.starts_with("Replay:"); });
}

/// The test kit names the mistake last, where a scrolling terminal shows it. Where the screen is
/// read from the top, that part moves there, below only what the compiler remarked of the file.
inline Lines failure_report(const Lines& printed, const Exercise& exercise) {
  Lines remarks;
  Lines rest;
  std::size_t mistake = 0;
  bool ran_tests = false;
  for (const std::string& line : printed) {
    ran_tests = ran_tests || line.starts_with("Test: ");
    if (ran_tests && line.starts_with("FAILED ")) mistake = rest.size();
    const bool needless_blank = line.empty() && (rest.empty() || rest.back().empty());
    // The first program of a threaded check may pass before the second fails.
    if (needless_blank || is_pass_line(line, exercise) || line.starts_with("Edit: ")) continue;
    (line.starts_with("Remark: " + exercise.file()) ? remarks : rest).push_back(line);
  }
  if (mistake > 0 && !has_schedule(rest)) {
    rest.emplace_back();
    std::ranges::rotate(rest, rest.begin() + static_cast<std::ptrdiff_t>(mistake));
  }
  while (!rest.empty() && rest.back().empty()) rest.pop_back();
  append(remarks, rest);
  return remarks;
}

}  // namespace rt::learn

#endif  // TOOLS_LEARN_REPORT_H_
