// Looks ahead in a pipeline, so that its commands wait for memory side by side.
//
// To find a key takes two trips to memory, which were a third of the server's time.
// The processor can make many trips at once, if it is told of them early.
#ifndef STEP06_COORDINATION_KV_SCOUT_H_
#define STEP06_COORDINATION_KV_SCOUT_H_

#include <array>
#include <cstddef>
#include <span>
#include <string_view>

#include "step06_coordination/kv/store.h"

namespace rt::kv {

inline constexpr std::size_t kScoutedCommands = 16;

/// Tells the store of the keys that the next commands seem to have. This is no parser:
/// it takes the fifth line of each array for its key. A wrong guess only wastes a trip.
inline void scout(std::string_view input, const Store& store) {
  constexpr std::size_t kMostBytes = 2048;
  input = input.substr(0, kMostBytes);
  std::array<std::string_view, kScoutedCommands> keys;
  std::size_t count = 0;
  std::size_t start = 0;
  int line = 0;
  for (std::size_t at = 0; at < input.size() && count < keys.size(); ++at) {
    if (input[at] != '\r') continue;
    line = input[start] == '*' ? 1 : line + 1;
    if (line == 5) keys[count++] = input.substr(start, at - start);
    start = ++at + 1;
  }
  if (count > 1) store.prefetch(std::span(keys).first(count));
}

}  // namespace rt::kv

#endif  // STEP06_COORDINATION_KV_SCOUT_H_
