#define RT_IN_ADAPTER
#include "tests/step05/handler_adapter.h"

#include <utility>

#include "step05_server/handler.h"

namespace rt::answer {

Async<> handle_client(TcpStream stream, const ServerConfig& config) {
  return rt::handle_client(std::move(stream), config);
}

}  // namespace rt::answer
