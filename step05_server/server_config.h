// What every part of a server needs to know.
#ifndef STEP05_SERVER_SERVER_CONFIG_H_
#define STEP05_SERVER_SERVER_CONFIG_H_

#include <chrono>
#include <cstddef>
#include <cstdio>
#include <functional>
#include <stop_token>
#include <string>

#include "step04_executor/clock.h"
#include "step05_server/protocol.h"

namespace rt {

/// Takes one line, from any thread.
using Log = std::function<void(const std::string& line)>;

/// Outlives the workers and handlers that borrow it.
struct ServerConfig {
  Duration delay = std::chrono::seconds(1);     ///< Stands for the work a request takes.
  Duration timeout = std::chrono::seconds(10);  ///< For a request to arrive whole.
  std::size_t max_bytes = kDefaultMaxBytes;

  /// Lines about single connections. Empty when quiet: test it first, and the
  /// line is never built.
  Log log{};
  /// Trouble of the server's own, such as a handler that threw. Never empty, and never throws.
  Log warn = [](const std::string& line) { std::fprintf(stderr, "%s\n", line.c_str()); };

  std::stop_token stop{};  ///< Requested when the server shuts down.
};

}  // namespace rt

#endif  // STEP05_SERVER_SERVER_CONFIG_H_
