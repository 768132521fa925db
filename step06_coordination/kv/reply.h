// Writes replies in RESP2. The first byte of each says what kind it is.
#ifndef STEP06_COORDINATION_KV_REPLY_H_
#define STEP06_COORDINATION_KV_REPLY_H_

#include <array>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "step06_coordination/buf_writer.h"

namespace rt::kv {

/// It borrows the writer, and never waits.
///
/// A client's bytes go only into `string`, after their length. In a status or an
/// error, which end at "\r\n", they could forge a second reply.
class Reply {
 public:
  explicit Reply(BufWriter& writer) : writer_(writer) {}

  void status(std::string_view text) { write("+", text, "\r\n"); }
  void error(std::string_view text) { write("-ERR ", text, "\r\n"); }
  void null() { write("$-1\r\n"); }
  void integer(std::int64_t number) { number_line(':', number); }

  void string(std::string_view bytes) {
    number_line('$', static_cast<std::int64_t>(bytes.size()));
    write(bytes, "\r\n");
  }

  /// The next `count` replies are its items.
  void array(std::int64_t count) { number_line('*', count); }

 private:
  void write(auto... pieces) { (writer_.write(pieces), ...); }

  void number_line(char kind, std::int64_t number) {
    std::array<char, 21> line{kind};  // The longest number has 19 digits and a sign.
    const char* const end = std::to_chars(line.data() + 1, line.data() + line.size(), number).ptr;
    write(std::string_view(line.data(), end), "\r\n");
  }

  BufWriter& writer_;
};

}  // namespace rt::kv

#endif  // STEP06_COORDINATION_KV_REPLY_H_
