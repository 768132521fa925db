// Reads a reply, which ends when the peer closes.
//
//   IoResult<std::string> reply = co_await TcpReceiver(stream);
#ifndef STEP05_SERVER_RECEIVER_H_
#define STEP05_SERVER_RECEIVER_H_

#include <array>
#include <cstddef>
#include <expected>
#include <string>
#include <utility>

#include "step04_executor/poll_guard.h"
#include "step05_server/protocol.h"
#include "step05_server/tcp_stream.h"

namespace rt {

inline std::unexpected<Error> empty_reply() {
  return failure("empty reply: the server closed without answering");
}
inline std::unexpected<Error> reply_too_long(std::size_t max_bytes) {
  return failure("the reply is over the limit of " + std::to_string(max_bytes) + " bytes");
}

/// Ready with all that the peer sent before it closed. Nothing at all is an
/// error, and so is more than `max_bytes`, or a failed read. It borrows the stream.
class [[nodiscard]] TcpReceiver {
 public:
  using Output = IoResult<std::string>;

  explicit TcpReceiver(TcpStream& stream, std::size_t max_bytes = kDefaultMaxBytes)
      : stream_(&stream), max_bytes_(max_bytes) {}

  Poll<Output> poll(Context& cx) {
    return guard_.run("a TcpReceiver", [&] { return advance(cx); });
  }

 private:
  Poll<Output> advance(Context& cx) {
    // [exercise] Be Ready once the reply has ended, or something is wrong with it.
    std::array<char, kReadBytes> buffer;
    while (true) {
      auto poll = stream_->poll_read(cx, buffer);
      if (poll.is_pending()) return Pending{};
      IoResult<std::size_t> count = poll.take();
      if (!count) return Ready{std::unexpected(std::move(count.error()))};
      if (*count == 0) break;
      if (received_.size() + *count > max_bytes_) return Ready{reply_too_long(max_bytes_)};
      received_.append(buffer.data(), *count);
    }
    if (received_.empty()) return Ready{empty_reply()};
    return Ready{std::move(received_)};
    // [end]
  }

  PollGuard guard_;
  TcpStream* stream_;
  std::size_t max_bytes_;
  // [exercise: members] Declare what has to last from one poll to the next.
  std::string received_;
  // [end]
};

}  // namespace rt

#endif  // STEP05_SERVER_RECEIVER_H_
