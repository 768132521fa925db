#include "tests/step05/receiver_adapter.h"

#include <cstddef>
#include <expected>

#include "step05_server/receiver.h"

namespace rt::answer {

Receiver make_receiver(TcpStream& stream, std::size_t max_bytes) {
  return Receiver(TcpReceiver(stream, max_bytes));
}
std::unexpected<Error> empty_reply() { return rt::empty_reply(); }
std::unexpected<Error> reply_too_long(std::size_t max_bytes) {
  return rt::reply_too_long(max_bytes);
}

}  // namespace rt::answer
