// Turns off the kernel's own gathering of small writes, Nagle's algorithm.
#ifndef STEP06_COORDINATION_NO_DELAY_H_
#define STEP06_COORDINATION_NO_DELAY_H_

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <cerrno>

#include "step05_server/error.h"
#include "step05_server/tcp_stream.h"

namespace rt {

/// Without this, a small write waits until the one before it is acknowledged, and
/// a peer that is waiting for the rest may hold that back for 40 ms. A program
/// that has a BufWriter gathers for itself.
inline IoResult<Unit> set_no_delay(const TcpStream& stream) {
  const int on = 1;
  if (::setsockopt(stream.fd(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0) return Unit{};
  return system_failure("setsockopt", errno);
}

}  // namespace rt

#endif  // STEP06_COORDINATION_NO_DELAY_H_
