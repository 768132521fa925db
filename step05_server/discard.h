// Reads a connection to its end, and keeps nothing.
#ifndef STEP05_SERVER_DISCARD_H_
#define STEP05_SERVER_DISCARD_H_

#include <array>
#include <cstddef>

#include "step02_future/poll_fn.h"
#include "step04_executor/poll_guard.h"
#include "step05_server/tcp_stream.h"

namespace rt {

/// A future that is Ready once the peer has stopped sending, or is gone.
///
/// Closing a socket that has unread input sends a reset, which can destroy a
/// reply that is still on its way. So read the rest first.
[[nodiscard]] inline auto discard_input(TcpStream& stream) {
  return poll_fn([&stream, guard = PollGuard()](Context& cx) mutable {
    return guard.run("discard_input()", [&]() -> Poll<Unit> {
      std::array<char, kReadBytes> buffer;
      while (true) {
        auto poll = stream.poll_read(cx, buffer);
        if (poll.is_pending()) return Pending{};
        if (poll.take().value_or(0) == 0) return Ready{Unit{}};
      }
    });
  });
}

/// Throws away one byte, and is true, if any has arrived. It never waits.
inline bool discard_one_byte(const TcpStream& stream) {
  std::array<char, 1> byte{};
  return socket_calls().recv(stream.fd(), byte) > 0;
}

}  // namespace rt

#endif  // STEP05_SERVER_DISCARD_H_
