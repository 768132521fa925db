// Exercise step05/sender_repair: Mend a sender (optional)
// Do step05/sender first: this file shows most of its answer.
//
// Task
//   This `TcpSender` delivers a greeting perfectly, but not every message. Run the check, read the
//   steps that it lists, and mend the fault. You may add members.
//
// Contract
//   - The peer gets every byte once and in order. A write may take any part of what it is offered.
//   - Be Ready with `Unit{}` as soon as the last byte is taken. The message may be empty.
//   - Write only through the stream's `poll_write`. When that is Pending it has arranged the wake,
//     so return Pending. A short write arranges nothing.
//   - The first error is the output, unchanged.
//   - Many senders exist at once, and each may be moved before its first poll.
//   - Don't close the stream or shut it down: it is only borrowed.
//
// Check
//   ./bazelw test //tests/step05:sender_repair
//
// Help
//   step05_server/3-sending.md#sending
//   ./bazelw run //:learn -- hint step05/sender_repair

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
    std::size_t sent = 0;
    while (sent < bytes_.size()) {
      auto poll = stream_->poll_write(cx, std::string_view(bytes_).substr(sent));
      if (poll.is_pending()) return Pending{};
      IoResult<std::size_t> count = poll.take();
      if (!count) return Ready{std::unexpected(std::move(count.error()))};
      sent += *count;
    }
    return Ready{Unit{}};
  }

  PollGuard guard_;
  TcpStream* stream_;
  std::string bytes_;
};

}  // namespace rt

#endif  // STEP05_SERVER_SENDER_H_
