// Exercise step05/request_reader: Read a request in any pieces
//
// Task
//   Write `RequestReader::advance`, the body of its `poll`, which joins the stream to the decoder.
//   Unlike a reply, a request ends where its length says, and the client keeps the connection open.
//   Read `Decoder::feed` in codec.h first.
//
// Contract
//   - Be Ready as soon as the decoder gives a request or an error, whatever follows on the socket.
//   - The request may come in any pieces, with any pauses between them.
//   - Read only through the stream's `poll_read`, and return Pending when it does. It has then
//     arranged the wake. A short read arranges nothing.
//   - A read of 0 before the request is whole is `cut_short()`.
//   - An error of a read or of the decoder is the output, unchanged.
//   - The buffer is a local: thousands of readers wait at once, on several threads.
//   - Don't close the stream or shut it down: it is only borrowed.
//
// Check
//   ./bazelw test //tests/step05:request_reader
//
// Help
//   step05_server/4-receiving.md#reading-a-request
//   ./bazelw run //:learn -- hint step05/request_reader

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
#include "tools/exercises/not_started.h"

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
    // TODO: Be Ready once the request is whole, or can never be.
    rt::not_started();
  }

  PollGuard guard_;
  TcpStream* stream_;
  Decoder decoder_;
};

}  // namespace rt

#endif  // STEP05_SERVER_REQUEST_READER_H_
