// Waits for any number of futures of one type.
//
//   std::vector<Reply> replies = co_await join_all(std::move(requests));
#ifndef STEP06_COORDINATION_JOIN_ALL_H_
#define STEP06_COORDINATION_JOIN_ALL_H_

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "step03_combinators/map.h"
#include "step04_executor/async.h"
#include "step06_coordination/unordered.h"

namespace rt {

/// The outputs, in the order of the futures. A wake polls only the future that it
/// is for. An exception cancels the others. Cancelled, it loses every output so far.
template <class F>
Async<std::vector<OutputOf<F>>> join_all(std::vector<F> futures) {
  using T = OutputOf<F>;
  std::vector<std::optional<T>> slots(futures.size());
  Unordered<Unit> running;
  for (std::size_t i = 0; i < futures.size(); ++i) {
    const auto keep = [slot = &slots[i]](T output) { slot->emplace(std::move(output)); };
    running.push(std::move(futures[i]) | map(keep));
  }
  futures.clear();
  while (running.size() > 0) co_await next(running);

  std::vector<T> outputs;
  outputs.reserve(slots.size());
  for (std::optional<T>& slot : slots) outputs.push_back(std::move(*slot));
  co_return outputs;
}

}  // namespace rt

#endif  // STEP06_COORDINATION_JOIN_ALL_H_
