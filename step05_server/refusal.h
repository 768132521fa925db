// How a server words a refusal.
#ifndef STEP05_SERVER_REFUSAL_H_
#define STEP05_SERVER_REFUSAL_H_

#include <string>
#include <string_view>

#include "step05_server/codec.h"
#include "step05_server/server_config.h"
#include "step05_server/tcp_stream.h"

namespace rt {

/// Logs why there is no request, and gives the reply that tells the client.
inline std::string refusal(std::string_view cause, Input input, const ServerConfig& config) {
  // In a shutdown it is we who end a client's input.
  if (input == Input::kEnded && config.stop.stop_requested()) cause = kShuttingDown;
  if (config.log) config.log(std::string("Failed to decode message: ").append(cause));
  return std::string(kErrorPrefix).append(cause);
}

/// For a caller that has no stream to ask, only the words of `cut_short()`.
inline std::string refusal(std::string_view cause, const ServerConfig& config) {
  return refusal(cause, cause == cut_short().error().cause ? Input::kEnded : Input::kOpen, config);
}

}  // namespace rt

#endif  // STEP05_SERVER_REFUSAL_H_
