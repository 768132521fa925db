// Exercise step06/buf_reader_repair: Mend a reader that loses half a line
//
// Task
//   This reader passes every test in which lines are awaited one after another. In a `select` loop,
//   a line sometimes comes out without its beginning. Run the check, read the steps that it lists,
//   and mend the code in place.
//
// Contract
//   - `read_line` gives the bytes before the next `"\n"`, less one `"\r"` at their end.
//   - If the first `limit` bytes hold no `"\n"`, it gives `too_long(limit)`, and waits for no more.
//   - If the stream ends where a line would start, it gives `std::nullopt`. If it ends inside a
//     line, `ended_early()`.
//   - `read_exact` gives the next `size` bytes, or `ended_early()` if the stream ends first. It
//     takes memory only for bytes that have come.
//   - Each reads only if the buffer can't settle the answer. The error of a read is the output.
//   - Whatever became of a call, every byte that has been read and not given out is in
//     `buffered()`.
//
// Check
//   ./bazelw test //tests/step06:buf_reader_repair
//
// Help
//   step06_coordination/2-cancel-safety.md#half-a-message
//   ./bazelw run //:learn -- hint step06/buf_reader_repair

// Reads a socket in large pieces, and hands them out as lines or counted bytes.
//
//   BufReader reader(stream);
//   IoResult<std::optional<std::string>> line = co_await reader.read_line(1024);
#ifndef STEP06_COORDINATION_BUF_READER_H_
#define STEP06_COORDINATION_BUF_READER_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <expected>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "step02_future/poll_fn.h"
#include "step04_executor/async.h"
#include "step05_server/error.h"
#include "step05_server/tcp_stream.h"
#include "step06_coordination/budget.h"

namespace rt {

/// It borrows the stream, and its futures borrow it. While one of them is under
/// way, start no other and don't call `consume`.
class BufReader {
 public:
  explicit BufReader(TcpStream& stream) : stream_(&stream) {}

  /// What has been read and not consumed. Good until the next `fill`.
  std::string_view buffered() const { return std::string_view(bytes_).substr(consumed_); }

  /// Forgets the first `count` buffered bytes, or all if there are fewer.
  void consume(std::size_t count) { consumed_ += std::min(count, buffered().size()); }

  /// A future that adds one read to `buffered`, and gives its size: 0 at the end.
  [[nodiscard]] auto fill() {
    return poll_fn(
        [this](Context& cx) { return Budget::spend(cx, [&] { return poll_fill(cx); }); });
  }

  /// The next line, without its "\n" or "\r\n", or nothing if the stream has ended
  /// after the last. It is an error if the stream ends inside a line, or if the
  /// first `limit` bytes hold no "\n".
  Async<IoResult<std::optional<std::string>>> read_line(std::size_t limit) {
    co_await cooperate();
    std::string line;
    while (true) {
      const std::string_view piece = buffered().substr(0, limit - line.size());
      const std::size_t end = piece.find('\n');
      line += piece.substr(0, end);
      if (end != std::string_view::npos) {
        consume(end + 1);
        if (line.ends_with('\r')) line.pop_back();
        co_return line;
      }
      consume(piece.size());
      if (line.size() == limit) co_return too_long(limit);
      IoResult<std::size_t> count = co_await fill();
      if (!count) co_return std::unexpected(std::move(count.error()));
      if (*count == 0 && line.empty()) co_return std::nullopt;
      if (*count == 0) co_return ended_early();
    }
  }

  /// The next `size` bytes. It is an error if the stream ends first. Memory is taken
  /// as they come, so a peer can't claim a gigabyte with a few digits.
  Async<IoResult<std::string>> read_exact(std::size_t size) {
    co_await cooperate();
    while (buffered().size() < size) {
      IoResult<std::size_t> count = co_await fill();
      if (!count) co_return std::unexpected(std::move(count.error()));
      if (*count == 0) co_return ended_early();
    }
    std::string bytes(buffered().substr(0, size));
    consume(size);
    co_return bytes;
  }

 private:
  static std::unexpected<Error> too_long(std::size_t limit) {
    return failure("a line is longer than " + std::to_string(limit) + " bytes");
  }
  static std::unexpected<Error> ended_early() { return failure("the stream ended in a message"); }

  Poll<IoResult<std::size_t>> poll_fill(Context& cx) {
    // Only once half is consumed, or a long backlog would be shifted at every read.
    if (consumed_ >= buffered().size()) bytes_.erase(0, std::exchange(consumed_, 0));
    // One large message must not make an idle connection large.
    if (bytes_.size() < kReadBytes && bytes_.capacity() > 4 * kReadBytes) bytes_.shrink_to_fit();
    std::array<char, kReadBytes> piece;
    auto poll = stream_->poll_read(cx, piece);
    if (poll.is_pending()) return Pending{};
    IoResult<std::size_t> count = poll.take();
    if (!count) return Ready{std::unexpected(std::move(count.error()))};
    bytes_.append(piece.data(), *count);
    return Ready{*count};
  }

  TcpStream* stream_;
  std::string bytes_;
  std::size_t consumed_ = 0;
};

}  // namespace rt

#endif  // STEP06_COORDINATION_BUF_READER_H_
