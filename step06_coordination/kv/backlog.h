// Asks the kernel what it still holds of a connection.
#ifndef STEP06_COORDINATION_KV_BACKLOG_H_
#define STEP06_COORDINATION_KV_BACKLOG_H_

#include <linux/sockios.h>
#include <sys/ioctl.h>

#include <cstddef>

#include "step05_server/tcp_stream.h"

namespace rt::kv {

/// The bytes that have arrived, and that we haven't read.
inline std::size_t unread_bytes(const TcpStream& stream) {
  int count = 0;
  return ::ioctl(stream.fd(), SIOCINQ, &count) == 0 ? static_cast<std::size_t>(count) : 0;
}

/// Whether all that we wrote has reached the peer's side, read or not.
inline bool all_delivered(const TcpStream& stream) {
  int count = 0;
  return ::ioctl(stream.fd(), SIOCOUTQ, &count) != 0 || count == 0;
}

}  // namespace rt::kv

#endif  // STEP06_COORDINATION_KV_BACKLOG_H_
