// Keeps a silent client from holding up a shutdown.
#ifndef STEP05_SERVER_STOP_READING_H_
#define STEP05_SERVER_STOP_READING_H_

#include <sys/socket.h>

#include <stop_token>

#include "step05_server/socket_calls.h"
#include "step05_server/tcp_stream.h"

namespace rt {

/// While this lives, a stop request shuts the stream's reading side. Bytes that
/// have arrived can still be read. After them a read gives 0 where it would have
/// waited, and a read that is waiting is woken. The stream must keep its
/// connection for that long.
class StopReading {
 public:
  StopReading(const TcpStream& stream, const std::stop_token& stop)
      : callback_(stop, Shut{&socket_calls(), stream.fd()}) {}

 private:
  struct Shut {
    SocketCalls* calls;
    int fd;
    void operator()() const { calls->shutdown(fd, SHUT_RD); }
  };

  std::stop_callback<Shut> callback_;
};

}  // namespace rt

#endif  // STEP05_SERVER_STOP_READING_H_
