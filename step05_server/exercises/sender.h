// Exercise step05/sender: Send every byte once
//
// Task
//   Write `TcpSender::advance`, the body of its `poll`, and declare the members it needs. It sends
//   a whole message through a socket that takes only what it has room for. Read `poll_write` in
//   tcp_stream.h first.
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
//   ./bazelw test //tests/step05:sender
//
// Help
//   step05_server/3-sending.md#sending
//   ./bazelw run //:learn -- hint step05/sender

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
#include "tools/exercises/not_started.h"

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
    // TODO: Be Ready once the stream has taken every byte, or has failed.
    rt::not_started();
  }

  PollGuard guard_;
  TcpStream* stream_;
  std::string bytes_;
  // TODO: Declare what has to last from one poll to the next.
};

}  // namespace rt

#endif  // STEP05_SERVER_SENDER_H_
