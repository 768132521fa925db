// Gathers small writes, so that many leave in one system call.
//
//   BufWriter writer(stream);
//   for (const std::string& reply : replies) writer.write(reply);
//   IoResult<Unit> sent = co_await writer.flush();
#ifndef STEP06_COORDINATION_BUF_WRITER_H_
#define STEP06_COORDINATION_BUF_WRITER_H_

#include <cstddef>
#include <expected>
#include <string>
#include <string_view>
#include <utility>

#include "step02_future/poll_fn.h"
#include "step05_server/error.h"
#include "step05_server/tcp_stream.h"
#include "step06_coordination/budget.h"

namespace rt {

/// It borrows the stream. One task uses it at a time. Nothing is sent but by
/// `flush`: a destructor can't wait, so it drops what is left.
class BufWriter {
 public:
  explicit BufWriter(TcpStream& stream) : stream_(&stream) {}
  BufWriter(BufWriter&& other) noexcept  // No copy: it would send the same bytes again.
      : stream_(other.stream_),
        bytes_(std::exchange(other.bytes_, {})),
        sent_(std::exchange(other.sent_, 0)) {}

  /// Never waits. To bound the memory, flush when `unsent` grows large.
  void write(std::string_view bytes) { bytes_ += bytes; }

  std::size_t unsent() const { return bytes_.size() - sent_; }

  /// A future that is Ready when the kernel has taken all, or with an error. It borrows
  /// the writer. Cancelled, it loses nothing: the next goes on where this one stopped.
  [[nodiscard]] auto flush() {
    return poll_fn([this](Context& cx) { return poll_flush(cx); });
  }

 private:
  Poll<IoResult<Unit>> poll_flush(Context& cx) {
    while (unsent() > 0) {
      const std::string_view rest = std::string_view(bytes_).substr(sent_);
      auto poll = Budget::spend(cx, [&] { return stream_->poll_write(cx, rest); });
      if (poll.is_pending()) return Pending{};
      IoResult<std::size_t> count = poll.take();
      if (!count) return Ready{std::unexpected(std::move(count.error()))};
      sent_ += *count;
      // Only once half has gone, or a long message would be shifted at every write.
      if (sent_ >= unsent()) bytes_.erase(0, std::exchange(sent_, 0));
    }
    // One large message must not make an idle connection large.
    if (bytes_.capacity() > 4 * kReadBytes) bytes_.shrink_to_fit();
    return Ready{Unit{}};
  }

  TcpStream* stream_;
  std::string bytes_;
  std::size_t sent_ = 0;
};

}  // namespace rt

#endif  // STEP06_COORDINATION_BUF_WRITER_H_
