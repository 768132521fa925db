#ifndef TOOLS_LEARN_SHEET_H_
#define TOOLS_LEARN_SHEET_H_

// Marks as CSV and as JSON, in which any folder's name stays text.

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "tools/cli/text.h"
#include "tools/learn/mark.h"
#include "tools/learn/text.h"

namespace rt::learn {

struct Row {
  std::string folder;
  std::string exercise;
  Mark mark;
};

/// Whether a spreadsheet would run `text` as a formula, or make a number, a date or a truth of it.
inline bool needs_apostrophe(std::string_view text) {
  text = trim(text);
  if (text.find_first_of("=+-@") == 0) return true;
  std::string letters;
  for (const char c : text) {
    if (!std::string_view("0123456789 .,:/-+%$()").contains(c))
      letters += static_cast<char>(c | 0x20);
  }
  if (text.find_first_of("0123456789") == std::string_view::npos) {
    return letters == "true" || letters == "false";
  }
  const std::string_view in_numbers =
      " e am pm jan january feb february mar march apr april may jun june jul july aug august"
      " sep sept september oct october nov november dec december ";
  return letters.empty() || in_numbers.contains(" " + letters + " ");
}

inline std::string csv_cell(std::string_view bytes) {
  std::string text = (needs_apostrophe(bytes) ? "'" : "") + cli::printable(bytes);
  if (text.find_first_of("\",;") == std::string::npos) return text;
  std::string cell = "\"";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell + '"';
}

inline Lines as_csv(const std::vector<Row>& rows) {
  Lines lines = {"folder,exercise,state,reason"};
  for (const auto& [folder, exercise, mark] : rows) {
    lines.push_back(
        join({csv_cell(folder), exercise, state_name(mark.state), csv_cell(mark.reason)}, ","));
  }
  return lines;
}

/// JSON can hold a control character, but no byte that isn't UTF-8. Those are spelled out.
inline std::string json_text(std::string_view bytes) {
  std::string text;
  while (!bytes.empty()) {
    const auto control = std::ranges::find_if(bytes, [](unsigned char c) { return c < 0x20; });
    const auto length = static_cast<std::size_t>(control - bytes.begin());
    text += cli::printable(bytes.substr(0, length));
    text += bytes.substr(length, 1);
    bytes.remove_prefix(std::min(length + 1, bytes.size()));
  }
  return json_string(text);
}

inline Lines as_json(const std::vector<Row>& rows) {
  Lines objects;
  for (const auto& [folder, exercise, mark] : rows) {
    objects.push_back("  {\"folder\": " + json_text(folder) + ", \"exercise\": " +
                      json_text(exercise) + ", \"state\": " + json_text(state_name(mark.state)) +
                      ", \"reason\": " + json_text(mark.reason) + "}");
  }
  return {"[", join(objects, ",\n"), "]"};
}

}  // namespace rt::learn

#endif  // TOOLS_LEARN_SHEET_H_
