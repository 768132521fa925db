// The socket on which connections arrive.
#ifndef STEP05_SERVER_LISTENER_H_
#define STEP05_SERVER_LISTENER_H_

#include <netinet/in.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstdint>
#include <utility>

#include "step02_future/poll_fn.h"
#include "step04_executor/poll_guard.h"
#include "step05_server/address.h"
#include "step05_server/socket.h"
#include "step05_server/tcp_stream.h"

namespace rt {

struct Connection {
  TcpStream stream;
  sockaddr_in peer;  ///< From `accept`. Asking later would fail after a reset.
};

/// Any number of one executor's tasks may accept at once, on any of its threads.
class TcpListener {
 public:
  /// With the customary 128, part of a burst of 4000 waits a second to try again.
  static constexpr int kBacklog = 4096;

  TcpListener(Socket socket, std::uint16_t port) : socket_(std::move(socket)), port_(port) {}

  /// Listens on 127.0.0.1. Port 0 picks a free one.
  static IoResult<TcpListener> bind(std::uint16_t port) {
    Socket socket(socket_calls().socket());
    if (socket.fd() < 0) return system_failure("socket", errno);
    sockaddr_in address = loopback(port);
    auto* const generic = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof address;
    const int on = 1;  // The last run's closed connections must not hold the port.
    if (::setsockopt(socket.fd(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) < 0 ||
        ::bind(socket.fd(), generic, size) < 0 || ::listen(socket.fd(), kBacklog) < 0 ||
        ::getsockname(socket.fd(), generic, &size) < 0) {
      const int number = errno;
      return system_failure("cannot listen on " + describe(loopback(port)), number);
    }
    return TcpListener(std::move(socket), ntohs(address.sin_port));
  }

  std::uint16_t port() const { return port_; }

  /// The next connection. An error is the listener's or the process's, such as
  /// running out of descriptors, and trying again at once won't help.
  Poll<IoResult<Connection>> poll_accept(Context& cx) {
    sockaddr_in peer{};
    auto poll = socket_.poll_io(cx, Interest::kRead, "accept", [&] { return accept_one(peer); });
    if (poll.is_pending()) return Pending{};
    IoResult<std::size_t> fd = poll.take();
    if (!fd) return Ready{std::unexpected(std::move(fd.error()))};
    return Ready{Connection{TcpStream(Socket(static_cast<int>(*fd))), peer}};
  }

  /// `poll_accept` as a future. It borrows the listener.
  [[nodiscard]] auto accept() {
    return poll_fn([this, guard = PollGuard()](Context& cx) mutable {
      return guard.run("accept()", [&] { return poll_accept(cx); });
    });
  }

  /// A connection that is already waiting, or EAGAIN if none is.
  IoResult<Connection> try_accept() {
    sockaddr_in peer{};
    const int fd = accept_one(peer);
    if (fd < 0) return system_failure("accept", errno);
    return Connection{TcpStream(Socket(fd)), peer};
  }

 private:
  int accept_one(sockaddr_in& peer) const {
    while (true) {
      const int fd = socket_calls().accept(socket_.open_fd(), peer);
      if (fd >= 0 || !died_while_waiting(errno)) return fd;
    }
  }

  // These errors belong to one connection, and the next may be fine.
  static bool died_while_waiting(int number) {
    return number == ECONNABORTED || number == EPROTO || number == ENETDOWN ||
           number == ENETUNREACH || number == EHOSTDOWN || number == EHOSTUNREACH ||
           number == ENONET || number == ENOPROTOOPT || number == EOPNOTSUPP;
  }

  Socket socket_;
  std::uint16_t port_;
};

}  // namespace rt

#endif  // STEP05_SERVER_LISTENER_H_
