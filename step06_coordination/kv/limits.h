// How much of the server one client may take. docs/kv.md says what happens past each.
#ifndef STEP06_COORDINATION_KV_LIMITS_H_
#define STEP06_COORDINATION_KV_LIMITS_H_

#include <chrono>
#include <cstddef>

#include "step04_executor/clock.h"

namespace rt::kv {

struct Limits {
  std::size_t value_bytes = std::size_t{64} << 20;     ///< One word of a command.
  std::size_t command_bytes = std::size_t{128} << 20;  ///< One command, as sent.
  std::size_t arguments = std::size_t{1} << 20;        ///< A command's words, with its name.
  std::size_t clients = 10'000;
  std::size_t queued_bytes = std::size_t{128} << 20;  ///< What waits for one subscriber.
  Duration grace = std::chrono::seconds(5);           ///< The wait for a client that must go.
};

}  // namespace rt::kv

#endif  // STEP06_COORDINATION_KV_LIMITS_H_
