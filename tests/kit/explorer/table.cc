// to_table() of story.h.
#include <algorithm>
#include <map>
#include <string_view>

#include "tests/kit/explorer/story.h"

namespace rt::kit::explorer {
namespace {

constexpr std::size_t kWidth = 100;
constexpr std::size_t kContext = 6;  // Lines kept before and after each change of thread.
constexpr std::size_t kMostLines = 60;

/// Removes from `text` as many words as fit in `width`, and returns them.
std::string_view take_words(std::string_view& text, std::size_t width) {
  std::size_t end = text.size();
  if (end > width) end = std::min(text.rfind(' ', width), width);
  const std::string_view words = text.substr(0, end);
  text.remove_prefix(std::min(text.find_first_not_of(' ', end), text.size()));
  return words;
}

/// Whether the line is far from both ends of its thread's turn.
bool in_mid_turn(const std::vector<Line>& story, std::size_t index) {
  return index >= kContext && index + 2 * kContext < story.size() &&
         std::all_of(
             &story[index - kContext], &story[index + kContext + 1],
             [&](const Line& line) { return line.thread == story[index].thread; });
}

/// For each thread in the story, the room for its text. The widest gives way until all fit.
std::map<std::size_t, std::size_t> column_widths(const std::vector<Line>& story) {
  std::map<std::size_t, std::size_t> widths;
  for (const Line& line : story) {
    std::size_t& width = widths[line.thread];
    width = std::max({width, line.text.size(), thread_name(line.thread).size()});
  }
  std::size_t total = 0;
  for (const auto& [thread, width] : widths) total += width + 3;
  for (; total > kWidth; --total) {
    --std::ranges::max_element(widths, {}, [](const auto& column) {
        return column.second;
      })->second;
  }
  return widths;
}

}  // namespace

std::string to_table(const std::vector<Line>& story) {
  const std::map<std::size_t, std::size_t> widths = column_widths(story);
  std::string table;
  const auto add_row = [&](auto text_of) {
    std::string row;
    for (const auto& [thread, width] : widths) {
      std::string cell = text_of(thread);
      cell.resize(width, ' ');
      row += (row.empty() ? "  " : " | ") + cell;
    }
    table += row.substr(0, row.find_last_not_of(' ') + 1) + "\n";
  };
  const auto add_cell = [&](std::size_t thread, std::string_view text) {
    for (std::string indent; !text.empty(); indent = "  ") {
      const std::string words =
          indent + std::string(take_words(text, widths.at(thread) - indent.size()));
      add_row([&](std::size_t column) { return column == thread ? words : ""; });
    }
  };

  add_row(thread_name);
  add_row([](std::size_t /*thread*/) { return std::string(kWidth, '-'); });
  bool skipping = false;
  for (std::size_t index = 0; index < story.size(); ++index) {
    const bool too_many = index >= kMostLines / 2 && index + kMostLines / 2 < story.size();
    const bool skip = too_many || (story.size() > kMostLines / 2 && in_mid_turn(story, index));
    if (!skip || !skipping) add_cell(story[index].thread, skip ? "..." : story[index].text);
    skipping = skip;
  }
  return table;
}

}  // namespace rt::kit::explorer
