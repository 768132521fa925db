// The three ways in which a server can wait.
#ifndef STEP05_SERVER_MODE_H_
#define STEP05_SERVER_MODE_H_

#include <cstdint>
#include <stdexcept>
#include <string_view>

namespace rt {

enum class Mode : std::uint8_t {
  kReactor,  ///< Each worker sleeps in epoll.
  kPolling,  ///< Each worker tries its connections over and over.
  kThreads,  ///< Each connection gets a thread.
};

/// The mode that a `--mode` flag names.
inline Mode mode_named(std::string_view name) {
  if (name == "reactor") return Mode::kReactor;
  if (name == "polling") return Mode::kPolling;
  if (name == "threads") return Mode::kThreads;
  throw std::invalid_argument("a server's mode is reactor, polling or threads");
}

}  // namespace rt

#endif  // STEP05_SERVER_MODE_H_
