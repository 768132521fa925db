#ifndef TOOLS_LEARN_TABLE_H_
#define TOOLS_LEARN_TABLE_H_

// Fits a schedule's table, which has a column for each thread, to a narrow terminal.

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "tools/learn/layout.h"
#include "tools/learn/text.h"

namespace rt::learn {

/// Whether the line is like "  ----- | -----", which stands below a table's headings.
inline bool is_ruler(std::string_view line) {
  return line.contains("- | -") && line.find_first_not_of(" -|") == std::string_view::npos;
}

/// `table`, whose second line is its ruler, in `width` columns. A long cell wraps within its
/// column.
inline Lines narrowed(const Lines& table, std::size_t width) {
  constexpr std::size_t kNarrowest = 8;
  std::vector<std::size_t> starts;
  std::vector<std::size_t> old_widths;
  const std::string& ruler = table[1];
  for (std::size_t at = 0; (at = ruler.find('-', at)) != std::string::npos;) {
    starts.push_back(at);
    at = std::min(ruler.find(' ', at), ruler.size());
    old_widths.push_back(at - starts.back());
  }
  std::vector<std::size_t> widths = old_widths;
  for (std::size_t total = ruler.size(); total > width; --total) {
    std::size_t& widest = *std::ranges::max_element(widths);
    if (widest > kNarrowest) --widest;
  }

  Lines rows;
  for (const std::string& line : table) {
    std::vector<Lines> cells;
    std::size_t height = 1;
    for (std::size_t i = 0; i < starts.size(); ++i) {
      const std::string cell(
          trim_end(line.substr(std::min(starts[i], line.size()), old_widths[i])));
      cells.push_back(wrap(line == ruler ? cell.substr(0, widths[i]) : cell, widths[i], 2));
      height = std::max(height, cells.back().size());
    }
    for (std::size_t down = 0; down < height; ++down) {
      Lines across;
      for (std::size_t i = 0; i < cells.size(); ++i) {
        across.push_back(padded(down < cells[i].size() ? cells[i][down] : "", widths[i]));
      }
      rows.emplace_back(trim_end(std::string(starts[0], ' ') + join(across, " | ")));
    }
  }
  return rows;
}

}  // namespace rt::learn

#endif  // TOOLS_LEARN_TABLE_H_
