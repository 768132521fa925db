// Reads words as Redis does: as numbers, as names, and out of a typed line.
#ifndef STEP06_COORDINATION_KV_WORDS_H_
#define STEP06_COORDINATION_KV_WORDS_H_

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace rt::kv {

/// A command's name, and then its arguments.
using Words = std::span<const std::string_view>;

/// False if it is no number. A number has one spelling only: no "+1", "01", "-0" or spaces.
inline bool read_integer(std::string_view word, std::int64_t& number) {
  if (word != "0" && (word.starts_with('0') || word.starts_with("-0"))) return false;
  const auto [stop, error] = std::from_chars(word.begin(), word.end(), number);
  return error == std::errc() && stop == word.end();
}

inline std::optional<std::int64_t> to_integer(std::string_view word) {
  std::int64_t number = 0;
  return read_integer(word, number) ? std::optional(number) : std::nullopt;
}

/// Whether `word` is `capitals`, in either case.
inline bool spells(std::string_view word, std::string_view capitals) {
  const auto capital = [](char c) { return c >= 'a' && c <= 'z' ? c - 'a' + 'A' : c; };
  return std::ranges::equal(word, capitals, {}, capital);
}

/// Takes one character off the front of `rest`, which is inside `quote`s and not empty.
inline char take_quoted(std::string_view& rest, char quote) {
  const auto take = [&rest](std::size_t count, char meaning) {
    rest.remove_prefix(count);
    return meaning;
  };
  if (rest.size() < 2 || rest[0] != '\\') return take(1, rest[0]);
  if (quote == '\'') return rest[1] == '\'' ? take(2, '\'') : take(1, '\\');
  if (rest.size() >= 4 && rest[1] == 'x') {
    unsigned char byte = 0;
    const char* const end = rest.data() + 4;
    if (std::from_chars(end - 2, end, byte, 16).ptr == end) return take(4, static_cast<char>(byte));
  }
  const std::size_t letter = std::string_view("nrtba").find(rest[1]);
  return take(2, letter == std::string_view::npos ? rest[1] : "\n\r\t\b\a"[letter]);
}

/// The words of a line such as `SET name "two words\n"`. Nothing if a quote isn't
/// closed, or is closed in the middle of a word.
inline std::optional<std::vector<std::string>> split_line(std::string_view rest) {
  constexpr std::string_view kSpaces = " \t\r\n\v\f";
  std::vector<std::string> words;
  while (true) {
    rest.remove_prefix(std::min(rest.find_first_not_of(kSpaces), rest.size()));
    if (rest.empty()) return words;
    std::string& word = words.emplace_back(rest.substr(0, rest.find_first_of(" \t\r\n\"'")));
    rest.remove_prefix(word.size());
    if (!rest.starts_with('"') && !rest.starts_with('\'')) continue;

    const char quote = rest[0];
    rest.remove_prefix(1);
    while (!rest.empty() && rest[0] != quote) word += take_quoted(rest, quote);
    if (rest.empty() || (rest.size() > 1 && !kSpaces.contains(rest[1]))) return std::nullopt;
    rest.remove_prefix(1);
  }
}

}  // namespace rt::kv

#endif  // STEP06_COORDINATION_KV_WORDS_H_
