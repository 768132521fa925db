#ifndef TOOLS_EXPLAIN_TYPING_H_
#define TOOLS_EXPLAIN_TYPING_H_

// Slips that show in the file itself, and that a compiler reports far away or in riddles.
// These are looked for only in a file that has failed to compile.

#include <algorithm>
#include <cctype>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tools/learn/source.h"
#include "tools/learn/text.h"

namespace rt::explain {

struct Typo {
  std::size_t line = 0;
  std::string what;
  std::string advice;
  bool shows_line = true;
};

inline std::optional<Typo> wrong_encoding(std::string_view bytes) {
  const auto zeros = static_cast<std::size_t>(std::ranges::count(bytes, '\0'));
  if (!bytes.starts_with("\xFF\xFE") && !bytes.starts_with("\xFE\xFF") &&
      zeros <= bytes.size() / 4) {
    return std::nullopt;
  }
  return Typo{1, "this file is saved as UTF-16, which the compiler can't read",
              "Save it again as UTF-8. Notepad's \"Unicode\" and PowerShell's > both write UTF-16.",
              false};
}

/// The length of the comment or literal at `text[at]`, or 0.
inline std::size_t not_code_at(std::string_view text, std::size_t at) {
  const std::string_view rest = text.substr(at);
  const bool after_digit = at > 0 && std::isxdigit(static_cast<unsigned char>(text[at - 1])) != 0;
  if (rest.starts_with('\'') && after_digit) return 0;  // 1'000
  if (rest.starts_with("R\"")) {
    const std::string end = ")" + std::string(rest.substr(2, rest.find('(') - 2)) + '"';
    if (rest.contains(end)) return rest.find(end) + end.size();
  }
  return learn::comment_or_literal_length(rest);
}

/// The file's lines, with blanks for comments, literals, directives and what `#if 0` leaves out.
inline learn::Lines code_lines(std::string text) {
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t end = at + not_code_at(text, at);
    if (end == at) ++at;
    for (; at < end; ++at) text[at] = text[at] == '\n' ? '\n' : ' ';
  }
  learn::Lines lines = learn::lines_of(text);
  bool left_out = false;
  for (std::string& line : lines) {
    const std::string_view code = learn::trim(line);
    left_out = code == "#if 0" || (left_out && !code.starts_with("#e"));
    if (left_out || code.starts_with('#')) line.clear();
  }
  return lines;
}

/// What was meant by the character that `text` starts with, if an input method or a web page would
/// give it in place of ASCII. Otherwise 0.
inline char ascii_for(std::string_view text) {
  if (text.size() >= 3 && text[0] == '\xEF') {  // U+FF01 to U+FF5E are ASCII at full width.
    const int code = 0xF000 | (text[1] & 0x3F) << 6 | (text[2] & 0x3F);
    if (code >= 0xFF01 && code <= 0xFF5E) return static_cast<char>(code - 0xFF01 + '!');
  }
  static constexpr std::pair<std::string_view, char> kOthers[] = {
      {"\u3000", ' '}, {"\u00A0", ' '}, {"。", '.'}, {"、", ','}, {"【", '['}, {"】", ']'},
      {"「", '{'},     {"」", '}'},     {"《", '<'}, {"》", '>'}, {"‘", '\''}, {"’", '\''},
      {"“", '"'},      {"”", '"'},      {"–", '-'},  {"—", '_'}};
  for (const auto& [typed, meant] : kOthers) {
    if (text.starts_with(typed)) return meant;
  }
  return 0;
}

inline std::optional<Typo> wide_punctuation(const learn::Lines& code) {
  for (std::size_t index = 0; index < code.size(); ++index) {
    for (std::string_view rest = code[index]; !rest.empty(); rest.remove_prefix(1)) {
      const char meant = ascii_for(rest);
      if (meant == 0) continue;
      const std::string typed(rest.substr(0, rest[0] == '\xC2' ? 2 : 3));
      return Typo{index + 1, "'" + typed + "' is not the ASCII '" + meant + "'",
                  "Full-width punctuation comes from a Chinese or Japanese input method, or from "
                  "pasted text. Switch to English input and type it again."};
    }
  }
  return std::nullopt;
}

/// Counting says whether a brace is missing or extra. Indentation says which: the first place where
/// it disagrees with the braces.
class Braces {
 public:
  Braces(const learn::Lines& code, const learn::Lines& source) {
    for (line_ = 1; line_ <= code.size(); ++line_) {
      const std::string& text = code[line_ - 1];
      if (!text.empty()) read(text, source.at(line_ - 1).contains("// namespace"));
    }
  }

  std::optional<Typo> unbalanced() const {
    if (open_.size() > unopened_.size()) {
      return Typo{left_open_.value_or(open_.back().line), "this '{' is never closed",
                  "Add the missing '}'. The indentation suggests this block; if it is whole, look "
                  "at those inside it and around it."};
    }
    if (open_.size() == unopened_.size()) return std::nullopt;
    return Typo{closed_early_.value_or(unopened_.front()), "this '}' has no '{' to close",
                "Remove the extra '}', or add the '{' that is missing above it. The indentation "
                "suggests this one."};
  }

 private:
  struct Open {
    std::size_t line;
    std::size_t indent;            ///< Of that line.
    std::size_t statement_indent;  ///< Of the line on which its statement starts.
    bool is_namespace;
  };

  void read(std::string_view text, bool ends_namespace) {
    const std::size_t indent = text.find_first_not_of(" \t");
    const bool closes = text[indent] == '}';
    const bool is_label = text.ends_with(':');
    if (at_statement_) statement_indent_ = indent;
    if (!open_.empty() && !open_.back().is_namespace && !is_label && !left_open_) {
      const std::size_t outside = open_.back().statement_indent;
      const bool has_left = closes ? indent < outside || ends_namespace : indent <= outside;
      if (has_left) left_open_ = open_.back().line;
    }
    for (const char c : text) {
      if (c == '{') open_.push_back({line_, indent, statement_indent_, text.contains("namespace")});
      if (c == '}') close(closes ? indent : 0, text.ends_with("};"));
    }
    at_statement_ = is_label || std::string_view(";{}").contains(text.back());
  }

  void close(std::size_t indent, bool ends_class) {
    if (open_.empty()) return unopened_.push_back(line_);
    const Open opener = open_.back();
    open_.pop_back();
    const bool mismatched = indent > opener.indent || (opener.is_namespace && ends_class);
    if (mismatched && opener.line != line_ && !closed_early_) closed_early_ = line_;
  }

  std::size_t line_ = 0;
  std::size_t statement_indent_ = 0;
  bool at_statement_ = true;
  std::vector<Open> open_;
  std::vector<std::size_t> unopened_;
  std::optional<std::size_t> left_open_;
  std::optional<std::size_t> closed_early_;
};

inline std::optional<Typo> find_typo(const std::string& bytes) {
  if (auto typo = wrong_encoding(bytes)) return typo;
  const learn::Lines code = code_lines(bytes);
  if (auto typo = wide_punctuation(code)) return typo;
  return Braces(code, learn::lines_of(bytes)).unbalanced();
}

}  // namespace rt::explain

#endif  // TOOLS_EXPLAIN_TYPING_H_
