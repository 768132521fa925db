// One task that waits for two things, round after round.
#ifndef STEP06_COORDINATION_DEMO_SELECTING_H_
#define STEP06_COORDINATION_DEMO_SELECTING_H_

#include <chrono>
#include <cstdio>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "step02_future/traced.h"
#include "step03_combinators/async_channel.h"
#include "step03_combinators/by_ref.h"
#include "step03_combinators/race.h"
#include "step03_combinators/sink.h"
#include "step03_combinators/stream.h"
#include "step04_executor/async.h"
#include "step04_executor/executor.h"
#include "step04_executor/sleep.h"
#include "step06_coordination/select.h"

namespace rt::scenes {
namespace selecting {

using namespace std::chrono_literals;

/// Sends an order every 100 ms.
inline Async<> customers(AsyncSender<int> orders) {
  for (int order = 1;; ++order) {
    co_await sleep(100ms);
    const auto sent = co_await send(orders, order);
    if (!sent) co_return;
  }
}

inline Async<> clerk(AsyncReceiver<int> orders) {
  auto closing_time = traced("closing time", sleep(260ms));
  while (true) {
    auto first = co_await select(traced("next order", next(orders)), by_ref(closing_time));
    if (first.index() == 1) break;
    const std::optional<int> order = std::get<0>(first);
    if (!order) break;
    std::printf("Serving order %d\n", *order);
  }
  std::puts("Closed");
}

/// Two streams that always have an item, and who wins each of 40 rounds.
inline Async<> two_busy_streams() {
  auto left = iter(std::vector(80, 'L'));
  auto right = iter(std::vector(80, 'r'));
  std::string by_race;
  std::string by_select;
  for (int round = 0; round < 40; ++round) {
    const std::optional<char> raced = co_await race(next(left), next(right));
    by_race += *raced;
    const auto selected = co_await select(next(left), next(right));
    by_select += selected.index() == 0 ? *std::get<0>(selected) : *std::get<1>(selected);
  }
  std::printf("race:   %s\nselect: %s\n", by_race.c_str(), by_select.c_str());
}

}  // namespace selecting

inline void select_in_a_loop() {
  Executor executor;
  auto [sender, receiver] = async_channel<int>(1);
  executor.spawn(selecting::customers(std::move(sender)), "customers");
  executor.block_on(selecting::clerk(std::move(receiver)), "clerk");
}

inline void race_and_select() { Executor().block_on(selecting::two_busy_streams()); }

}  // namespace rt::scenes

#endif  // STEP06_COORDINATION_DEMO_SELECTING_H_
