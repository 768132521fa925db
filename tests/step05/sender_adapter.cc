#include "tests/step05/sender_adapter.h"

#include <memory>
#include <string>
#include <utility>

#include "step05_server/sender.h"

namespace rt::answer {

Sender make_sender(TcpStream& stream, std::string bytes) {
  return Sender(std::move(*std::make_unique<TcpSender>(stream, std::move(bytes))));
}

}  // namespace rt::answer
