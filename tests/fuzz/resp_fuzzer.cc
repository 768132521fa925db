// A libFuzzer target for the key-value server's parser. An input is a byte for the limits, a
// piece size, and what a client sends.

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "step06_coordination/kv/parser.h"

namespace rt::kv {
namespace {

void require(bool holds, const char* property) {
  if (holds) return;
  std::fprintf(stderr, "This doesn't hold: %s\n", property);
  std::abort();
}

using Command = std::vector<std::string>;

struct Parsed {
  std::vector<Command> commands;
  std::string error;
  bool operator==(const Parsed&) const = default;
};

Parsed parse_in_pieces(std::string_view bytes, const Limits& limits, std::size_t piece) {
  Parser parser(limits);
  Parsed parsed;
  std::size_t consumed = 0;
  for (std::size_t arrived = piece; arrived < bytes.size() + piece;) {
    // A block of its own each time, so that ASan sees a stale view or a read past the end.
    const std::string_view rest = bytes.substr(consumed, arrived - consumed);
    const std::vector<char> input(rest.begin(), rest.end());
    const Parser::Found found = parser.parse({input.data(), input.size()});
    if (found == Parser::Found::kError) {
      parsed.error = parser.error();
      break;
    }
    if (found == Parser::Found::kTooLittle) {
      require(input.size() < limits.command_bytes, "nobody waits for more than the limit");
      arrived += piece;
      continue;
    }
    require(parser.size() > 0 && parser.size() <= input.size(), "a command is part of the input");
    require(parser.size() <= limits.command_bytes, "the limit on a command holds");
    require(parser.words().size() <= limits.arguments, "the limit on words holds");
    for (const std::string_view word : parser.words()) {
      require(word.size() <= limits.value_bytes, "the limit on a value holds");
    }
    parsed.commands.emplace_back(parser.words().begin(), parser.words().end());
    consumed += parser.size();
  }
  return parsed;
}

std::string as_array(const Command& command) {
  std::string bytes = "*" + std::to_string(command.size()) + "\r\n";
  for (const std::string& word : command) {
    bytes += "$" + std::to_string(word.size()) + "\r\n" + word + "\r\n";
  }
  return bytes;
}

std::string as_line(const Command& command) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string line;
  for (const std::string& word : command) {
    line += '"';
    for (const unsigned char c : word) line += {'\\', 'x', kDigits[c / 16], kDigits[c % 16]};
    line += "\" ";
  }
  return line + "\n";
}

void check(std::string_view bytes, const Limits& limits, std::size_t piece) {
  Parsed whole = parse_in_pieces(bytes, limits, bytes.size() + 1);
  require(parse_in_pieces(bytes, limits, piece) == whole, "the pieces make no difference");
  require(whole.error.find_first_of("\r\n") == std::string::npos, "an error is one line");

  whole.error.clear();
  whole.commands.push_back({"ECHO", std::string(bytes)});
  for (const auto encode : {as_array, as_line}) {
    std::string again;
    for (const Command& command : whole.commands) again += encode(command);
    require(parse_in_pieces(again, Limits{}, again.size()) == whole, "any words can be sent");
  }
}

}  // namespace
}  // namespace rt::kv

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* input, std::size_t size) {
  if (size < 2) return -1;
  // With the usual limits, -malloc_limit_mb stands between a claimed length and its allocation.
  rt::kv::Limits limits;
  if (const std::size_t small = input[0]; small >= 128) {
    limits = {.value_bytes = small % 16, .command_bytes = small - 127, .arguments = small % 5};
  }
  const std::string_view bytes(reinterpret_cast<const char*>(input) + 2, size - 2);
  rt::kv::check(bytes, limits, 1 + input[1] % 16);
  return 0;
}
