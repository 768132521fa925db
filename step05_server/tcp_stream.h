// One TCP connection, as polls.
#ifndef STEP05_SERVER_TCP_STREAM_H_
#define STEP05_SERVER_TCP_STREAM_H_

#include <sys/socket.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

#include "step02_future/poll_fn.h"
#include "step04_executor/async.h"
#include "step05_server/address.h"
#include "step05_server/socket.h"

namespace rt {

/// A good size for a buffer on the stack of a `poll`.
inline constexpr std::size_t kReadBytes = std::size_t{16} << 10;

/// Whether a read has met the end of what the peer sends.
enum class Input : std::uint8_t { kOpen, kEnded };

/// Destroying it, or assigning to it, closes the connection. Its polls keep the
/// contract: when one is Pending, the wake is arranged.
///
/// One thread may read it while another of the same executor writes it. `input` is
/// then for the reader, and `cork` for the writer.
class TcpStream {
 public:
  explicit TcpStream(Socket socket) : socket_(std::move(socket)) {}

  /// Reads what has arrived, which may be any part of what was sent, and gives
  /// its size. 0 means that the peer will send no more, or that `buffer` is empty.
  Poll<IoResult<std::size_t>> poll_read(Context& cx, std::span<char> buffer) {
    const int fd = socket_.open_fd();
    if (buffer.empty()) return Ready{std::size_t{0}};  // The kernel would wait for a byte.
    return socket_.poll_io(cx, Interest::kRead, "recv", [&] {
      const ssize_t count = socket_calls().recv(fd, buffer);
      if (count == 0) input_ = Input::kEnded;
      return count;
    });
  }

  /// Writes as many of the first `bytes` as there is room for, and gives how many.
  Poll<IoResult<std::size_t>> poll_write(Context& cx, std::string_view bytes) {
    const int fd = socket_.open_fd();
    if (bytes.empty()) return Ready{std::size_t{0}};
    return socket_.poll_io(cx, Interest::kWrite, "send", [&] {
      return corked_ ? socket_calls().send_more(fd, bytes) : socket_calls().send(fd, bytes);
    });
  }

  /// Lets the kernel keep what is written from here on until `shutdown_write`, so
  /// that a last short message and the end leave in one packet.
  void cork() { corked_ = true; }

  /// Tells the peer that we will send no more. We can still read.
  void shutdown_write() const { socket_calls().shutdown(socket_.open_fd(), SHUT_WR); }

  Input input() const { return input_; }
  int fd() const { return socket_.fd(); }

  /// Connects to `port` on this machine, without blocking the thread.
  static Async<IoResult<TcpStream>> connect(std::uint16_t port) {
    const int fd = socket_calls().socket();
    if (fd < 0) co_return system_failure("socket", errno);
    Socket socket(fd);
    // The first call starts the handshake. When that is over the socket becomes
    // writable, and the next call tells how it went.
    const auto attempt = [fd, port] {
      const int result = socket_calls().connect(fd, loopback(port));
      if (result < 0 && (errno == EINPROGRESS || errno == EALREADY)) errno = EAGAIN;
      return result;
    };
    auto handshake = poll_fn(
        [&](Context& cx) { return socket.poll_io(cx, Interest::kWrite, "connect", attempt); });
    IoResult<std::size_t> connected = co_await handshake;
    if (!connected) co_return std::unexpected(std::move(connected.error()));
    co_return TcpStream(std::move(socket));
  }

 private:
  Socket socket_;
  Input input_ = Input::kOpen;
  bool corked_ = false;
};

}  // namespace rt

#endif  // STEP05_SERVER_TCP_STREAM_H_
