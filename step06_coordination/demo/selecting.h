// One task that waits for two things, round after round.
#ifndef STEP06_COORDINATION_DEMO_SELECTING_H_
#define STEP06_COORDINATION_DEMO_SELECTING_H_

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdio>
#include <optional>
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

/// Each stream always has an item, which is its own number.
inline Async<> two_busy_streams() {
  auto left = iter(std::vector<std::size_t>(2000, 0));
  auto right = iter(std::vector<std::size_t>(2000, 1));
  std::array<int, 2> race_wins{};
  std::array<int, 2> select_wins{};
  for (int round = 0; round < 1000; ++round) {
    const auto raced = co_await race(next(left), next(right));
    ++race_wins[*raced];
    const auto selected = co_await select(next(left), next(right));
    ++select_wins[selected.index()];
  }
  std::printf("race:   left %d, right %d\n", race_wins[0], race_wins[1]);
  std::printf("select: left %d, right %d\n", select_wins[0], select_wins[1]);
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
