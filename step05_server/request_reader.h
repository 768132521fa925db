// Reads a request, which ends where its length says.
//
//   IoResult<Data> request = co_await RequestReader(stream, max_bytes);
#ifndef STEP05_SERVER_REQUEST_READER_H_
#define STEP05_SERVER_REQUEST_READER_H_

#include <array>
#include <cstddef>
#include <expected>
#include <optional>
#include <utility>

#include "step04_executor/poll_guard.h"
#include "step05_server/codec.h"
#include "step05_server/tcp_stream.h"

namespace rt {

/// Ready as soon as the request is whole, without waiting for the client to
/// close. Fails with the decoder's error, a read's error, or `cut_short()` if the
/// client stops sending first. It borrows the stream.
class [[nodiscard]] RequestReader {
 public:
  using Output = IoResult<Data>;

  RequestReader(TcpStream& stream, std::size_t max_bytes) : stream_(&stream), decoder_(max_bytes) {}

  Poll<Output> poll(Context& cx) {
    return guard_.run("a RequestReader", [&] { return advance(cx); });
  }

 private:
  Poll<Output> advance(Context& cx) {
    // [exercise] Be Ready once the request is whole, or can never be.
    // On the stack, not a member: all of a thread's connections share this one
    // buffer, where 15,000 of their own would take 234 MiB.
    std::array<char, kReadBytes> buffer;
    while (true) {
      auto poll = stream_->poll_read(cx, buffer);
      if (poll.is_pending()) return Pending{};
      IoResult<std::size_t> count = poll.take();
      if (!count) return Ready{std::unexpected(std::move(count.error()))};
      if (*count == 0) return Ready{cut_short()};
      IoResult<std::optional<Data>> decoded = decoder_.feed({buffer.data(), *count});
      if (!decoded) return Ready{std::unexpected(std::move(decoded.error()))};
      if (std::optional<Data>& data = *decoded) return Ready{std::move(*data)};
    }
    // [end]
  }

  PollGuard guard_;
  TcpStream* stream_;
  Decoder decoder_;
};

}  // namespace rt

#endif  // STEP05_SERVER_REQUEST_READER_H_
