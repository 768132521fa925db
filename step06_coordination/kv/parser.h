// Finds the commands in what a client sends. It knows nothing of sockets or futures.
//
//   *2\r\n$3\r\nGET\r\n$4\r\nname\r\n    an array of two strings, each after its length
//   GET name\r\n                         the same, inline
#ifndef STEP06_COORDINATION_KV_PARSER_H_
#define STEP06_COORDINATION_KV_PARSER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "step06_coordination/kv/limits.h"
#include "step06_coordination/kv/words.h"

namespace rt::kv {

/// An array's words aren't copied, and a claimed length allocates nothing. Where
/// the input was cut makes no difference to the result.
class Parser {
 public:
  static constexpr std::size_t kLongestLine = std::size_t{64} << 10;

  enum class Found : std::uint8_t { kTooLittle, kCommand, kError };

  /// It borrows the limits.
  explicit Parser(const Limits& limits) : limits_(limits) {}

  /// Looks for a command at the start of `input`. After kTooLittle, pass the same
  /// bytes and more: it goes on from the last whole word. kError is the end.
  Found parse(std::string_view input) {
    if (std::exchange(whole_, false)) start_again();
    // So a command that is too long is one that is still unfinished at the limit.
    input = input.substr(0, limits_.command_bytes);
    if (input.empty()) return Found::kTooLittle;
    whole_ = input[0] == '*' ? read_array(input) : read_inline(input);
    if (whole_) return Found::kCommand;
    if (error_.empty() && input.size() == limits_.command_bytes) fail("a command is too long");
    return error_.empty() ? Found::kTooLittle : Found::kError;
  }

  /// After kCommand: good until the next `parse`, while the input stays. A blank line has none.
  Words words() const { return words_; }
  /// After kCommand: how much of the input it took.
  std::size_t size() const { return at_; }
  /// After kError: why, in none of the client's words.
  std::string_view error() const { return error_; }

 private:
  /// Not a string_view, since the input may move while it grows.
  struct Place {
    std::size_t start;
    std::size_t size;
  };

  // Each `read_` gives false or nothing if it needs more input, or has called `fail`.

  bool read_array(std::string_view input) {
    if (at_ == 0) {
      if (!read_number(input, at_, count_)) return false;
      if (std::cmp_greater(count_, limits_.arguments)) return fail("too many arguments");
    }
    while (std::cmp_less(places_.size(), count_)) {
      if (!read_string(input)) return false;
    }
    for (const Place& place : places_) words_.push_back(input.substr(place.start, place.size));
    return true;
  }

  bool read_string(std::string_view input) {
    std::size_t start = at_;
    std::int64_t length = 0;
    if (!read_number(input, start, length)) return false;
    if (input[at_] != '$' || length < 0) return fail("expected a string");
    const auto size = static_cast<std::size_t>(length);
    if (size > limits_.value_bytes) return fail("a value is too long");
    const std::size_t end = start + size + 2;  // Like Redis, it takes the "\r\n" on trust.
    if (end > limits_.command_bytes) return fail("a command is too long");
    if (end > input.size()) return false;
    places_.push_back({start, size});
    at_ = end;
    return true;
  }

  /// Reads a line such as "$12\r\n", and moves `at` past it. To give the number in an
  /// optional would be neater, but g++ passes that through memory, which shows in a profile.
  bool read_number(std::string_view input, std::size_t& at, std::int64_t& number) {
    const std::optional<std::string_view> line = read_line(input.substr(at), '\r');
    if (!line || at + line->size() + 2 > input.size()) return false;
    at += line->size() + 2;
    if (line->empty() || !read_integer(line->substr(1), number)) return fail("expected a length");
    return true;
  }

  bool read_inline(std::string_view input) {
    const std::optional<std::string_view> line = read_line(input, '\n');
    if (!line) return false;
    std::optional<std::vector<std::string>> split = split_line(*line);
    if (!split) return fail("unbalanced quotes");
    if (split->size() > limits_.arguments) return fail("too many arguments");
    unquoted_ = std::move(*split);
    for (const std::string& word : unquoted_) {
      if (word.size() > limits_.value_bytes) return fail("a value is too long");
      words_.emplace_back(word);
    }
    at_ = line->size() + 1;
    return true;
  }

  /// What comes before `last`. As in Redis, a line that holds a zero byte never ends.
  std::optional<std::string_view> read_line(std::string_view input, char last) {
    input = input.substr(0, kLongestLine + 1);
    for (std::size_t size = 0; size < input.size() && input[size] != '\0'; ++size) {
      if (input[size] == last) return input.substr(0, size);
    }
    if (input.size() > kLongestLine) fail("a line is too long");
    return std::nullopt;
  }

  bool fail(std::string_view why) {
    error_ = why;
    return false;
  }

  /// The lists keep their memory for the next command, unless this one was huge.
  void start_again() {
    const bool huge = words_.size() > 1024;
    at_ = 0;
    places_.clear();
    unquoted_.clear();
    words_.clear();
    if (!huge) return;
    places_.shrink_to_fit();
    unquoted_.shrink_to_fit();
    words_.shrink_to_fit();
  }

  const Limits& limits_;
  std::size_t at_ = 0;      // How much of the input is understood.
  std::int64_t count_ = 0;  // The words that the array claims to have.
  std::vector<Place> places_;
  std::vector<std::string> unquoted_;
  std::vector<std::string_view> words_;
  bool whole_ = false;
  std::string_view error_;
};

}  // namespace rt::kv

#endif  // STEP06_COORDINATION_KV_PARSER_H_
