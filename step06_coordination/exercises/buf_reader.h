// Exercise step06/buf_reader: Read lines, and lose nothing
//
// Task
//   Write `read_line` and `read_exact`. Get bytes only with `co_await fill()`, look at them with
//   `buffered()`, and take them with `consume`. Both errors are written: `too_long` and
//   `ended_early`. Leave the first line of each function as it is.
//
// Contract
//   - `read_line` gives the bytes before the next `"\n"`, less one `"\r"` at their end.
//   - If the first `limit` bytes hold no `"\n"`, it gives `too_long(limit)`, and waits for no more.
//   - If the stream ends where a line would start, it gives `std::nullopt`. If it ends inside a
//     line, `ended_early()`.
//   - `read_exact` gives the next `size` bytes, or `ended_early()` if the stream ends first. It
//     takes memory only for bytes that have come.
//   - Each consumes its own message and no more, and reads only if the buffer can't settle the
//     answer.
//   - The error of a read is the output.
//   - A call that fails, or is destroyed while Pending, consumes nothing: `buffered()` has every
//     byte.
//
// Check
//   ./bazelw test //tests/step06:buf_reader
//
// Help
//   step06_coordination/2-cancel-safety.md#the-buffered-reader
//   ./bazelw run //:learn -- hint step06/buf_reader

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
#include "tools/exercises/not_started.h"

namespace rt {

/// It borrows the stream, and its futures borrow it. While one of them is under
/// way, start no other and don't call `consume`.
///
/// Cancelling any of them loses nothing: bytes stay in the reader until the poll
/// that gives them out. So do bytes that led to an error.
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
    // TODO: Fill until the buffer holds a line, and take that line alone.
    rt::not_started();
  }

  /// The next `size` bytes. It is an error if the stream ends first. Memory is taken
  /// as they come, so a peer can't claim a gigabyte with a few digits.
  Async<IoResult<std::string>> read_exact(std::size_t size) {
    co_await cooperate();
    // TODO: Fill until the buffer holds that many, and take them.
    rt::not_started();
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
