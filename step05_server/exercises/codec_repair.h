// Exercise step05/codec_repair: Mend a decoder
//
// Task
//   This `Decoder` reads every honest request correctly. Yet one stranger can bring down a server
//   that uses it. Run the check, read what it reports, and mend the fault. You may change the
//   members.
//
// Contract
//   - A request is `field1` in 4 bytes, `field2` in 2, the size of `field3` in 4, and then the
//     bytes of `field3`. Numbers go lowest byte first.
//   - A piece may end anywhere, may be empty, and is gone once `feed` returns.
//   - `feed` gives `std::nullopt` until the request is whole, and then the `Data`. Bytes past its
//     end are ignored.
//   - A length over `max_bytes_` is `too_long(length, max_bytes_)`, as soon as the header is whole.
//   - A text that is whole and not UTF-8 is `invalid_utf8()`.
//   - Memory follows the bytes that came, never the length that they claim. Up to 64 KiB in advance
//     is fine.
//   - Time is linear: a piece doesn't make you copy or scan all the earlier ones.
//   - Many decoders exist at once, and each may be moved before its first piece.
//
// Check
//   ./bazelw test //tests/step05:codec_repair
//
// Help
//   step05_server/1-bytes.md#a-decoder-to-mend
//   ./bazelw run //:learn -- hint step05/codec_repair

// Data to bytes and back. No socket appears here, so every server can share it.
//
//   | field1: 4 | field2: 2 | length: 4 | field3: `length` bytes of UTF-8 |
#ifndef STEP05_SERVER_CODEC_H_
#define STEP05_SERVER_CODEC_H_

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "step05_server/error.h"
#include "step05_server/little_endian.h"
#include "step05_server/protocol.h"
#include "step05_server/utf8.h"

namespace rt {

/// The bytes of one request.
inline std::string serialize(const Data& data) {
  if (data.field3.size() > std::numeric_limits<std::uint32_t>::max()) {
    throw std::length_error("field3 is too long for its four-byte length");
  }
  std::string bytes;
  append_little_endian(bytes, data.field1);
  append_little_endian(bytes, data.field2);
  append_little_endian(bytes, static_cast<std::uint32_t>(data.field3.size()));
  bytes += data.field3;
  return bytes;
}

// The three ways in which a request can be bad.
inline std::unexpected<Error> invalid_utf8() { return failure("Invalid UTF-8"); }
inline std::unexpected<Error> cut_short() { return failure("the request was cut short"); }
inline std::unexpected<Error> too_long(std::size_t length, std::size_t max_bytes) {
  return failure("a text of " + std::to_string(length) + " bytes is over the limit of " +
                 std::to_string(max_bytes));
}

/// Puts one request together from pieces of any size. Its memory follows the
/// bytes that came, never the length that they claim, and its time is linear.
class Decoder {
 public:
  /// `max_bytes` is the longest text allowed.
  explicit Decoder(std::size_t max_bytes = kDefaultMaxBytes) : max_bytes_(max_bytes) {}

  /// Takes the next piece. Gives the request once it is whole, an error as soon
  /// as the header or the whole text shows one, and otherwise nothing. Bytes past
  /// the request's end are ignored. After a request or an error, feed it no more.
  IoResult<std::optional<Data>> feed(std::string_view bytes) {
    const std::string_view for_header = bytes.substr(0, kHeaderBytes - header_.size());
    header_ += for_header;
    bytes.remove_prefix(for_header.size());
    if (header_.size() < kHeaderBytes) return std::nullopt;

    const std::size_t length = read_little_endian<std::uint32_t>(header_, 6);
    text_.resize(length);
    if (length > max_bytes_) return too_long(length, max_bytes_);
    filled_ += bytes.copy(text_.data() + filled_, length - filled_);
    if (filled_ < length) return std::nullopt;

    if (!is_utf8(text_)) return invalid_utf8();
    return Data{read_little_endian<std::uint32_t>(header_, 0),
                read_little_endian<std::uint16_t>(header_, 4), std::move(text_)};
  }

 private:
  std::size_t max_bytes_;
  std::string header_;
  std::string text_;
  std::size_t filled_ = 0;  // How much of `text_` has come.
};

/// The request in `bytes`, when no more will come.
inline IoResult<Data> deserialize(std::string_view bytes,
                                  std::size_t max_bytes = kDefaultMaxBytes) {
  IoResult<std::optional<Data>> decoded = Decoder(max_bytes).feed(bytes);
  if (!decoded) return std::unexpected(std::move(decoded.error()));
  std::optional<Data>& data = *decoded;
  if (!data) return cut_short();
  return std::move(*data);
}

}  // namespace rt

#endif  // STEP05_SERVER_CODEC_H_
