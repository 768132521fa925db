#include "step05_server/codec.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <string_view>
#include <utility>

#include "tests/kit/allocations.h"
#include "tests/kit/bytes.h"
#include "tests/kit/check.h"

namespace rt::step05::codec_test {

using namespace std::string_view_literals;
using Answer = IoResult<std::optional<Data>>;

constexpr kit::Mistake kWrongLayout{"a wrong layout",
                                    "The header is field1 in 4 bytes, field2 in 2 and the text's "
                                    "size in 4, each lowest byte first."};
constexpr kit::Mistake kMisread{"a request misread", kWrongLayout.rule};
constexpr kit::Mistake kPieces{"an answer that depends on the pieces",
                               "TCP may cut a request anywhere, even inside a number or a "
                               "character. Judge only what is whole."};
constexpr kit::Mistake kPastTheEnd{
    "bytes past the end taken for text",
    "The length says where a request ends, and what follows is neither kept nor judged."};
constexpr kit::Mistake kLengthTrusted{
    "a claimed length trusted",
    "A length costs its sender four bytes. Take memory only for the bytes that have come."};
constexpr kit::Mistake kLimit{
    "the limit misjudged",
    "A text may have `max_bytes` bytes. A longer one is refused as soon as the header is whole."};
constexpr kit::Mistake kUtf8{"UTF-8 misjudged",
                             "`is_utf8` decides, on the whole text and no more."};
constexpr kit::Mistake kNotTheText{
    "UTF-8 tested on the wrong bytes",
    "A header's bytes may be anything. Give `is_utf8` the text that follows it, and no more."};
constexpr kit::Mistake kQuadratic{
    "work that grows with the square of the size",
    "A piece costs time for its own bytes. Don't copy or scan all the earlier ones again."};

/// The protocol, written down a second time.
std::string header(std::uint32_t field1, std::uint32_t field2, std::uint32_t length) {
  std::string bytes;
  for (const std::uint32_t byte : {field1, field1 >> 8, field1 >> 16, field1 >> 24, field2,
                                   field2 >> 8, length, length >> 8, length >> 16, length >> 24}) {
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

std::string wire(const Data& data) {
  return header(data.field1, data.field2, data.field3.size()) + data.field3;
}

std::string hex(std::string_view bytes) {
  constexpr std::size_t kShown = 32;
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (const unsigned char byte : bytes.substr(0, kShown)) {
    text += {' ', kDigits[byte >> 4], kDigits[byte & 15]};
  }
  return bytes.empty() ? " (none)" : text + (bytes.size() > kShown ? " ..." : "");
}

std::string in_words(const Answer& answer) {
  if (!answer) return "the error \"" + answer.error().cause + "\"";
  return *answer ? describe(**answer) : "nothing yet";
}

/// Feeds `bytes` to a new decoder in pieces of `next_size()` bytes. The piece that reaches
/// `decided_at` must bring `expected`, and each earlier one nothing.
template <class NextSize>
void expect_decoding(std::string_view bytes, std::size_t max_bytes, NextSize next_size,
                     std::size_t decided_at, const Answer& expected, const kit::Mistake& mistake) {
  const Answer nothing = std::nullopt;
  Decoder decoder(max_bytes);
  std::string sizes;
  for (std::size_t fed = 0; fed < bytes.size() && fed < decided_at;) {
    // A copy that dies after the call, as a reader's buffer does. On the heap, for ASan.
    const std::string_view original = bytes.substr(fed, next_size());
    const auto copy = std::make_unique<char[]>(original.size());
    const std::string_view piece(copy.get(), original.copy(copy.get(), original.size()));
    fed += piece.size();
    sizes += " " + std::to_string(piece.size());
    const Answer answer = decoder.feed(piece);
    const Answer& right = fed < decided_at ? nothing : expected;
    if (answer == right) continue;
    kit::fail(mistake, "The bytes so far:" + hex(bytes.substr(0, fed)) +
                           "\nThe sizes of their pieces:" + sizes + "\nfeed gives " +
                           in_words(answer) + ",\nbut should give " + in_words(right) + ".");
  }
}

void expect_at_once(std::string_view bytes, const Answer& expected, const kit::Mistake& mistake,
                    std::size_t max_bytes = kDefaultMaxBytes) {
  expect_decoding(bytes, max_bytes, [&] { return bytes.size(); }, bytes.size(), expected, mistake);
}

void expect_encoding(const Data& data, std::string_view expected) {
  const std::string bytes = serialize(data);
  if (bytes == expected) return;
  kit::fail(kWrongLayout, "serialize turns " + describe(data) + "\ninto       " + hex(bytes) +
                              "\ninstead of " + hex(expected));
}

/// Seeded, and the same with every standard library.
struct Dice {
  std::uint32_t any() { return engine(); }
  std::uint32_t below(std::uint32_t bound) { return any() % bound; }

  std::string text() {
    constexpr std::string_view kCharacters[] = {"a", "Z", "\0"sv, "\n", "é", "异", "步", "🦀"};
    std::string text;
    for (std::uint32_t left = below(12); left > 0; --left) text += kCharacters[below(8)];
    return text;
  }
  Data request() { return {any(), static_cast<std::uint16_t>(any()), text()}; }
  auto piece_sizes() {
    return [this] { return below(9); };
  }

  std::mt19937 engine{5};
};

struct Example {
  Data data;
  std::string_view bytes;
};

const Example kExamples[] = {
    {{1, 2, "hi"}, "\x01\0\0\0\x02\0\x02\0\0\0hi"sv},
    {{0, 0, ""}, "\0\0\0\0\0\0\0\0\0\0"sv},
    {{0x84838281, 0xF2F1, "é"}, "\x81\x82\x83\x84\xF1\xF2\x02\0\0\0\xC3\xA9"sv},
    {{0xFFFFFFFF, 0xFFFF, std::string("x\0y"sv)}, "\xFF\xFF\xFF\xFF\xFF\xFF\x03\0\0\0x\0y"sv},
};

TEST(Codec, WritesTheExactBytes) {
  for (const auto& [data, bytes] : kExamples) expect_encoding(data, bytes);
}

TEST(Codec, ReadsTheExactBytes) {
  for (const auto& [data, bytes] : kExamples) {
    const bool called_invalid = Decoder(kDefaultMaxBytes).feed(bytes) == invalid_utf8();
    expect_at_once(bytes, data, called_invalid ? kNotTheText : kMisread);
  }
}

TEST(Codec, ALengthMayNeedAnyOfItsBytes) {
  for (const std::size_t size : {0x80, 0xFF, 0x100, 0xFFFF, 0x10000, 0x018283}) {
    const Data data{1, 2, kit::distinct_bytes(size)};
    expect_encoding(data, wire(data));
    expect_at_once(wire(data), data, kMisread);
  }
  const Data longest{1, 2, std::string(kDefaultMaxBytes, 'x')};
  expect_encoding(longest, wire(longest));
}

TEST(Codec, ARequestMayBeCutAtAnyByte) {
  const Data data{0x01020304, 0x0506, "aé异🦀"};
  const std::string bytes = wire(data);
  for (std::size_t cut = 0; cut < bytes.size(); ++cut) {
    std::size_t size = cut;
    const auto two_pieces = [&] { return std::exchange(size, bytes.size()); };
    expect_decoding(bytes, kDefaultMaxBytes, two_pieces, bytes.size(), data, kPieces);
  }
  expect_decoding(bytes, kDefaultMaxBytes, [] { return 1; }, bytes.size(), data, kPieces);
}

TEST(Codec, IgnoresWhatFollowsTheRequest) {
  for (const Data& data : {Data{1, 2, "text"}, Data{1, 2, ""}}) {
    for (const char* more : {"more", "\xFF\xFF"}) {
      const std::string bytes = wire(data) + more;
      expect_at_once(bytes, data, kPastTheEnd);
      expect_at_once(bytes, data, kPastTheEnd, data.field3.size());
      expect_decoding(
          bytes, kDefaultMaxBytes, [] { return 3; }, wire(data).size(), data, kPastTheEnd);
    }
  }
}

TEST(Codec, DecodersKeepApartAndMayBeMovedWhileNew) {
  constexpr kit::Mistake kShared{
      "bytes kept outside the decoder",
      "Each decoder has members of its own: nothing static, and no pointer into itself."};
  const kit::Suspect suspect(kShared, "A new decoder was moved, and the old one destroyed.");
  const Data ours{1, 2, "our text"};
  const Data theirs{3, 4, "and more"};
  auto old = std::make_unique<Decoder>(kDefaultMaxBytes);
  Decoder first = std::move(*old);
  old.reset();
  Decoder second(kDefaultMaxBytes);
  for (std::size_t at = 0; at < wire(ours).size(); ++at) {
    const bool last = at + 1 == wire(ours).size();
    const Answer one = first.feed(wire(ours).substr(at, 1));
    const Answer two = second.feed(wire(theirs).substr(at, 1));
    kit::expect(one == (last ? Answer(ours) : std::nullopt) &&
                    two == (last ? Answer(theirs) : std::nullopt),
                kShared,
                "Two decoders are fed in turn. At byte " + std::to_string(at + 1) + " one gives " +
                    in_words(one) + ", and the other " + in_words(two) + ".");
  }
}

TEST(Codec, MemoryFollowsTheBytesThatCame) {
  constexpr std::size_t kBudget = std::size_t{128} << 10;
  for (const std::size_t max_bytes : {kDefaultMaxBytes, std::size_t{SIZE_MAX}}) {
    for (const std::uint32_t length : {0xFFFFFFFFU, std::uint32_t{kDefaultMaxBytes}}) {
      const std::string claim = std::to_string(length);
      kit::step("a new decoder, whose limit is " + std::to_string(max_bytes) +
                ", is fed a header that claims " + claim + " bytes");
      const std::string bytes = header(1, 2, length);
      const kit::MemoryBudget budget(
          kBudget, kLengthTrusted, "Fed little more than a header that claims " + claim + " bytes");
      Decoder decoder(max_bytes);
      if (!decoder.feed(bytes)) continue;
      for (int i = 0; i < 3; ++i) {
        kit::expect(decoder.feed("text") == Answer(std::nullopt), kMisread,
                    "feed gives an answer, although nearly all of the text has yet to come.");
      }
    }
  }
}

TEST(Codec, TheLimitMayBeAnySize) {
  const Data data{1, 2, "text"};
  for (const std::size_t limit : {std::size_t{1} << 31, std::size_t{1} << 32, SIZE_MAX}) {
    kit::step("a new decoder has a limit of " + std::to_string(limit) + " bytes");
    expect_at_once(wire(data), data, kLimit, limit);
    expect_at_once(header(1, 2, 1U << 31) + "text", std::nullopt, kLimit, limit);
  }
  expect_at_once(header(1, 2, 0xFFFFFFFF) + "some of the text", std::nullopt, kLimit, 0xFFFFFFFF);
  expect_at_once(wire({1, 2, ""}), Data{1, 2, ""}, kLimit, 0);
  expect_at_once(wire({1, 2, "x"}), too_long(1, 0), kLimit, 0);
}

TEST(Codec, RefusesALongTextAtItsHeader) {
  expect_at_once(wire({1, 2, "12345"}), Data{1, 2, "12345"}, kLimit, 5);
  expect_at_once(wire({1, 2, "123456"}), too_long(6, 5), kLimit, 5);
  expect_at_once(header(1, 2, kDefaultMaxBytes), std::nullopt, kLimit);
  for (const std::uint32_t length : {6U, 0x10000U, 0x80000000U, 0xFFFFFFF6U, 0xFFFFFFFFU}) {
    expect_at_once(header(1, 2, length), too_long(length, 5), kLimit, 5);
    expect_decoding(
        header(1, 2, length), 5, [] { return 1; }, kHeaderBytes, too_long(length, 5), kLimit);
  }
}

TEST(Codec, AcceptsUtf8ToItsEdges) {
  // The first and last character of each size, and the neighbours of the surrogates.
  for (const char* text :
       {"\x7F", "\xC2\x80", "\xDF\xBF", "\xE0\xA0\x80", "\xED\x9F\xBF", "\xEE\x80\x80",
        "\xEF\xBF\xBF", "\xF0\x90\x80\x80", "\xF4\x8F\xBF\xBF"}) {
    expect_at_once(wire({0xFF, 0xFF, text}), Data{0xFF, 0xFF, text}, kUtf8);
  }
}

TEST(Codec, RefusesWhatIsNotUtf8) {
  for (const std::string_view text : {
           "\x80"sv, "ok\xFF"sv, "\0\xFF"sv,                                    // Stray bytes.
           "\xC3"sv, "\xE5\xBC"sv, "\xF0\x9F\xA6"sv, "\xC3("sv,                 // Missing ones.
           "\xC0\x80"sv, "\xC1\xBF"sv, "\xE0\x9F\xBF"sv, "\xF0\x8F\xBF\xBF"sv,  // Overlong.
           "\xED\xA0\x80"sv, "\xED\xBF\xBF"sv,                                  // Surrogates.
           "\xF4\x90\x80\x80"sv, "\xF8\x88\x80\x80\x80"sv,                      // Too high.
       }) {
    expect_at_once(wire({1, 2, std::string(text)}), invalid_utf8(), kUtf8);
  }
  // The byte that would complete the character is not part of the request.
  expect_at_once(wire({1, 2, "\xC3"}) + "\xA9", invalid_utf8(), kUtf8);
}

TEST(Codec, JudgesAllOfALongText) {
  const auto pieces = [] { return 1000; };
  Data data{1, 2, ""};
  while (data.field3.size() < 70'000) data.field3 += "异";
  const std::size_t size = wire(data).size();
  expect_decoding(wire(data), kDefaultMaxBytes, pieces, size, data, kUtf8);
  for (const std::size_t at : {kHeaderBytes, size / 2, size - 1}) {
    std::string bytes = wire(data);
    bytes[at] = '\xFF';
    expect_decoding(bytes, kDefaultMaxBytes, pieces, size, invalid_utf8(), kUtf8);
  }
}

TEST(Codec, RandomRequestsMakeTheRoundTrip) {
  Dice dice;
  for (int i = 0; i < 300; ++i) {
    const Data data = dice.request();
    const std::string bytes = wire(data);
    expect_encoding(data, bytes);
    expect_at_once(bytes, data, kMisread);
    expect_decoding(bytes, kDefaultMaxBytes, dice.piece_sizes(), bytes.size(), data, kPieces);
  }
}

TEST(Codec, EveryTruncationIsCutShort) {
  Dice dice;
  for (int i = 0; i < 30; ++i) {
    const std::string bytes = wire(dice.request());
    for (std::size_t size = 0; size < bytes.size(); ++size) {
      const std::string part = bytes.substr(0, size);
      if (deserialize(part) == cut_short()) continue;
      kit::fail(kPieces, "These bytes are only the start of a request:" + hex(part) +
                             "\nYet deserialize doesn't say that it was cut short.");
    }
  }
}

TEST(Codec, RandomBytesGetTheRightAnswer) {
  constexpr std::size_t kMaxBytes = 12;
  Dice dice;
  for (int i = 0; i < 1000; ++i) {
    // Mostly small lengths and ASCII, or hardly any case would get past the header.
    const std::uint32_t length = dice.below(8) == 0 ? dice.any() : dice.below(16);
    Data data = dice.request();
    std::string rest(dice.below(20), ' ');
    for (char& byte : rest) byte = static_cast<char>(dice.below(dice.below(4) == 0 ? 256 : 128));
    data.field3 = rest.substr(0, length);

    const bool refused = length > kMaxBytes;
    Answer expected = data;
    if (!is_utf8(data.field3)) expected = invalid_utf8();
    if (refused) expected = too_long(length, kMaxBytes);
    expect_decoding(header(data.field1, data.field2, length) + rest, kMaxBytes, dice.piece_sizes(),
                    kHeaderBytes + (refused ? 0 : length), expected, kPieces);
  }
}

TEST(Codec, ManySmallPiecesTakeLinearTime) {
  constexpr std::size_t kPiece = 64;
  const Data data{1, 2, std::string(std::size_t{2} << 20, 'x')};
  const std::string bytes = wire(data);
  const std::string occasion = "Fed 2 MiB in pieces of 64 bytes";
  const kit::Suspect suspect(kQuadratic, occasion + ", the decoder takes far too long.");
  const kit::MemoryBudget budget(32 * bytes.size(), kQuadratic, occasion);
  Decoder decoder;
  Answer answer = std::nullopt;
  for (std::size_t at = 0; at < bytes.size() && answer && !*answer; at += kPiece) {
    answer = decoder.feed(std::string_view(bytes).substr(at, kPiece));
  }
  kit::expect(answer == Answer(data), kPieces, occasion + ", it gives " + in_words(answer) + ".");
}

TEST(Codec, MemoryFollowsTheBytesLaterToo) {
  const std::string piece(1024, 'x');
  const kit::MemoryBudget budget(std::size_t{12} << 20, kLengthTrusted,
                                 "Fed the first 1 MiB of a text that claims 16");
  Decoder decoder;
  Answer answer = decoder.feed(header(1, 2, kDefaultMaxBytes));
  for (int i = 0; i < 1025 && answer && !*answer; ++i) answer = decoder.feed(piece);
  kit::expect(answer && !*answer, kMisread, "Most of the text has yet to come, and feed answers.");
}

}  // namespace rt::step05::codec_test
