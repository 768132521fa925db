// Exercise step05/receiver: Read a reply to its end
//
// Task
//   Write `TcpReceiver::advance`, the body of its `poll`, and declare the members it needs. A reply
//   has no length: it is all that the server sends before it closes. Read `poll_read` in
//   tcp_stream.h first.
//
// Contract
//   - The output is every byte that came, in order, once a read gives 0. Neither a short read nor a
//     Pending is the end.
//   - An end with no byte before it is `empty_reply()`.
//   - More than `max_bytes_` in all is `reply_too_long(max_bytes_)`, without waiting for the end.
//   - A failed read is the output, unchanged, even if some bytes came before it.
//   - Read only through the stream's `poll_read`, and return Pending when it does. It has then
//     arranged the wake. It also says Pending now and then on a busy socket, to let other tasks
//     run.
//   - Other receivers run at the same time, on other threads too.
//   - Don't close the stream or shut it down: it is only borrowed.
//
// Check
//   ./bazelw test //tests/step05:receiver
//
// Help
//   step05_server/4-receiving.md#receiving
//   ./bazelw run //:learn -- hint step05/receiver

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
#include "tools/exercises/not_started.h"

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
    // TODO: Be Ready once the reply has ended, or something is wrong with it.
    rt::not_started();
  }

  PollGuard guard_;
  TcpStream* stream_;
  std::size_t max_bytes_;
  // TODO: Declare what has to last from one poll to the next.
};

}  // namespace rt

#endif  // STEP05_SERVER_RECEIVER_H_
