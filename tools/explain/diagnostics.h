#ifndef TOOLS_EXPLAIN_DIAGNOSTICS_H_
#define TOOLS_EXPLAIN_DIAGNOSTICS_H_

// Reads what g++, clang or a linker printed, and traces each complaint to a line of the learner's.

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tools/learn/text.h"

namespace rt::explain {

using learn::Lines;

struct Place {
  std::string file;
  std::size_t line = 0;  ///< 0 if there is none.

  bool operator==(const Place&) const = default;
  std::string text() const { return line == 0 ? file : file + ":" + std::to_string(line); }
};

struct Diagnostic {
  bool is_error = false;
  Place place;          ///< Where the compiler was.
  Place cause;          ///< The learner's line that took it there. Its `line` is 0 if none did.
  std::string message;  ///< From "error: " or "warning: " on.
  std::string context;  ///< The function that it is in, and its notes.
};

/// The "map.h:12" that a line starts with. A linker has "map.h:12:" too, or no line at all.
inline Place place_of(std::string_view line) {
  const std::size_t colon = std::min(line.find(':'), line.size());
  std::string_view file = line.substr(0, colon);
  for (const std::string_view here : {"/proc/self/cwd/", "./"}) {
    if (file.starts_with(here)) file.remove_prefix(here.size());
  }
  Place place{std::string(file)};
  if (colon < line.size()) std::from_chars(&line[colon] + 1, line.data() + line.size(), place.line);
  return place;
}

/// Where the complaint starts in a line of the log, if it has one.
inline std::size_t message_start(std::string_view line) {
  std::size_t start = std::string_view::npos;
  for (const std::string_view kind : {": error: ", ": fatal error: ", ": internal compiler error: ",
                                      ": warning: ", ": undefined reference", ": note: "}) {
    start = std::min(start, line.find(kind));
  }
  return start == std::string_view::npos ? start : start + 2;
}

/// The errors and warnings in `log`. `files` are the learner's.
inline std::vector<Diagnostic> parse(const Lines& log, const Lines& files) {
  std::vector<Diagnostic> found;
  Diagnostic next;  // g++ says how it got somewhere before the complaint, and clang after it.
  const auto blame = [&](Diagnostic& diagnostic, const Place& place) {
    const bool is_learners = std::ranges::find(files, place.file) != files.end();
    if (is_learners && diagnostic.cause.line == 0) diagnostic.cause = place;
  };
  for (const std::string& line : log) {
    if (line.starts_with(' ') || line.starts_with("In file included from ")) continue;
    if (line.starts_with(">>> referenced by ") && !found.empty()) {  // lld: "map.h:7 (PATH:7)"
      blame(found.back(), place_of(line.substr(line.find('(') + 1)));
    }
    const Place place = place_of(line);
    const std::size_t start = message_start(line);
    if (start == std::string::npos) {
      if (line.contains(": In ")) next = {};
      if (line.contains(":   ")) blame(next, place);
      if (line.contains(": In ")) next.context = line;
      continue;
    }
    const std::string message = line.substr(start);
    if (message.starts_with("note: ")) {
      if (found.empty()) continue;
      found.back().context += "\n" + message;
      blame(found.back(), place);
      continue;
    }
    Diagnostic diagnostic{!message.starts_with("warning: "), place, {}, message, next.context};
    blame(diagnostic, place);
    blame(diagnostic, next.cause);
    found.push_back(std::move(diagnostic));
  }
  return found;
}

/// A message without the compiler's lists of template arguments, if those make it long.
inline std::string shortened(std::string message) {
  constexpr std::size_t kLongest = 160;
  for (const auto& [open, close] :
       {std::pair{" [with ", ']'}, {" {aka '", '}'}, {" (aka '", ')'}}) {
    for (std::size_t at = 0; (at = message.find(open, at)) != std::string::npos;) {
      std::size_t end = at + 2;
      for (int depth = 1; depth > 0 && end < message.size(); ++end) {
        if (message[end] == open[1]) ++depth;
        if (message[end] == close) --depth;
      }
      message.erase(at, end - at);
    }
  }
  for (const std::size_t levels_kept : {1, 0}) {
    if (message.size() <= kLongest) break;
    std::string kept;
    std::size_t depth = 0;
    for (const char c : message) {
      if (c == '\'') depth = 0;  // Or an operator< would hide the rest.
      if (c == '>' && depth > 0) --depth;
      if (depth <= levels_kept) kept += c;
      if (c == '<' && depth++ == levels_kept) kept += "...";
    }
    message = kept;
  }
  return message.size() > 2 * kLongest ? message.substr(0, 2 * kLongest) + "..." : message;
}

}  // namespace rt::explain

#endif  // TOOLS_EXPLAIN_DIAGNOSTICS_H_
