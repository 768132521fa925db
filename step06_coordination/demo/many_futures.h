// Several futures in one task: what a wake costs, and what an error does.
#ifndef STEP06_COORDINATION_DEMO_MANY_FUTURES_H_
#define STEP06_COORDINATION_DEMO_MANY_FUTURES_H_

#include <chrono>
#include <cstdio>
#include <expected>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "step02_future/completion.h"
#include "step02_future/poll_fn.h"
#include "step02_future/traced.h"
#include "step03_combinators/join.h"
#include "step04_executor/async.h"
#include "step04_executor/executor.h"
#include "step04_executor/sleep.h"
#include "step06_coordination/try_join.h"
#include "step06_coordination/unordered.h"

namespace rt::scenes {
namespace many_futures {

using namespace std::chrono_literals;

/// Has the dishes ready one by one, in the order in which they were ordered.
class Kitchen {
 public:
  /// A future of the dish, which prints its name at each poll.
  auto order(const std::string& dish, const std::string& lane) {
    auto [completer, future] = completion<Unit>();
    orders_.push_back(std::move(completer));
    return traced(lane + dish, poll_fn([dish, future = std::move(future)](Context& cx) mutable {
                    std::printf(" %s", dish.c_str());
                    return future.poll(cx);
                  }));
  }

  Async<> cook() {
    for (Completer<Unit>& order : orders_) {
      co_await sleep(20ms);
      std::printf("\n  a wake, then:");
      order.complete(Unit{});
    }
  }

 private:
  std::vector<Completer<Unit>> orders_;
};

inline Async<> by_join(Kitchen& kitchen) {
  auto tea = kitchen.order("tea", "join: ");
  auto egg = kitchen.order("egg", "join: ");
  auto pie = kitchen.order("pie", "join: ");
  co_await join(std::move(tea), join(std::move(egg), std::move(pie)));
}

inline Async<> by_set(Kitchen& kitchen) {
  Unordered<std::optional<Unit>> dishes;
  for (const char* dish : {"tea", "egg", "pie"}) dishes.push(kitchen.order(dish, "set: "));
  while (dishes.size() > 0) co_await next(dishes);
}

struct Connection {
  ~Connection() { std::printf("The connection for the %s is closed\n", purpose); }
  const char* purpose;
};

using Quote = Result<int, std::string>;

inline Async<Quote> price() {
  const Connection connection{"price"};
  co_await sleep(1h);
  co_return 30;
}

inline Async<Quote> postage() {
  const Connection connection{"postage"};
  co_await sleep(50ms);
  co_return std::unexpected("no delivery there");
}

}  // namespace many_futures

inline void one_wake_one_poll() {
  using namespace many_futures;
  const auto dine = [](const char* name, Async<> (*diner)(Kitchen&)) {
    Kitchen kitchen;
    Executor executor;
    std::printf("%s polls\n  at the start:", name);
    executor.spawn(diner(kitchen), name);
    executor.spawn(kitchen.cook(), "kitchen");
    executor.run();
    std::puts("");
  };
  dine("join", by_join);
  dine("set", by_set);
}

inline void first_error() {
  using namespace many_futures;
  auto both = try_join(traced("price", price()), traced("postage", postage()));
  const auto quote = Executor().block_on(std::move(both), "try_join");
  if (!quote) std::printf("Error: %s\n", quote.error().c_str());
}

}  // namespace rt::scenes

#endif  // STEP06_COORDINATION_DEMO_MANY_FUTURES_H_
