// Sends a whole message, in as many writes as it takes.
//
//   IoResult<Unit> sent = co_await TcpSender(stream, serialize(data));
#ifndef STEP05_SERVER_SENDER_H_
#define STEP05_SERVER_SENDER_H_

#include <cstddef>
#include <expected>
#include <string>
#include <string_view>
#include <utility>

#include "step04_executor/poll_guard.h"
#include "step05_server/tcp_stream.h"

namespace rt {

/// Ready when the kernel has taken every byte, once and in order, or with the
/// first error. It borrows the stream.
class [[nodiscard]] TcpSender {
 public:
  using Output = IoResult<Unit>;

  TcpSender(TcpStream& stream, std::string bytes) : stream_(&stream), bytes_(std::move(bytes)) {}

  Poll<Output> poll(Context& cx) {
    return guard_.run("a TcpSender", [&] { return advance(cx); });
  }

 private:
  Poll<Output> advance(Context& cx) {
    // [exercise] Be Ready once the stream has taken every byte, or has failed.
    while (sent_ < bytes_.size()) {
      auto poll = stream_->poll_write(cx, std::string_view(bytes_).substr(sent_));
      if (poll.is_pending()) return Pending{};
      IoResult<std::size_t> count = poll.take();
      if (!count) return Ready{std::unexpected(std::move(count.error()))};
      sent_ += *count;
    }
    return Ready{Unit{}};
    // [end]
  }

  PollGuard guard_;
  TcpStream* stream_;
  std::string bytes_;
  // [exercise: members] Declare what has to last from one poll to the next.
  std::size_t sent_ = 0;
  // [end]
};

}  // namespace rt

#endif  // STEP05_SERVER_SENDER_H_
