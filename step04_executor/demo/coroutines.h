// Life with co_await: any future, a retry, what depth costs, and the capture that dangles.
#ifndef STEP04_EXECUTOR_DEMO_COROUTINES_H_
#define STEP04_EXECUTOR_DEMO_COROUTINES_H_

#include <chrono>
#include <cstdio>
#include <stdexcept>
#include <utility>

#include "step02_future/my_future.h"
#include "step02_future/ready.h"
#include "step03_combinators/join.h"
#include "step04_executor/async.h"
#include "step04_executor/demo/giving_up.h"
#include "step04_executor/demo/noisy.h"
#include "step04_executor/executor.h"
#include "step04_executor/retry.h"
#include "step04_executor/sleep.h"
#include "step04_executor/timeout.h"
#include "step04_executor/yield_now.h"
#include "tools/demo/measure.h"

namespace rt::scenes {

using namespace std::chrono_literals;

inline Async<> burn_toast() {
  co_await sleep(50ms);
  throw std::runtime_error("the toast is burnt");
}

inline Async<> await_anything() {
  const int three = co_await MyFuture{};
  std::printf("A future written by hand: %d\n", three);

  const auto both = co_await join(ready(1), MyFuture{});
  std::printf("A combinator: %d and %d\n", both.first, both.second);

  JoinHandle<Unit> toaster = spawn(burn_toast(), "toaster");
  try {
    co_await toaster;
  } catch (const std::runtime_error& error) {
    std::printf("Another task: %s\n", error.what());
  }
}

inline void awaiting() { Executor().block_on(await_anything(), "parent"); }

inline void third_time_lucky() {
  const demo::Stopwatch watch;
  int count = 0;
  const auto ask = [&] {
    std::printf("Try %d starts after %.0f ms\n", ++count, watch.wall_ms());
    return timeout(50ms, request("its connection", count < 3 ? 1h : 20ms));
  };
  const Result<int, TimedOut> reply = Executor().block_on(retry(5, 100ms, ask), "retry");
  std::printf("The reply is %d, after %.0f ms\n", reply.value(), watch.wall_ms());
}

/// `depth` coroutines, each awaiting the next. The innermost is Pending `yields` times.
inline Async<> nest(int depth, int yields) {
  if (depth > 1) {
    co_await nest(depth - 1, yields);
  } else {
    for (int i = 0; i < yields; ++i) co_await yield_now();
  }
}

inline void cost_of_depth() {
  for (const int depth : {1, 10, 100, 1000}) {
    Executor executor;
    const demo::Stopwatch watch;
    executor.block_on(nest(depth, 2000), "nest");
    const double each = 1000 * watch.cpu_ms() / static_cast<double>(executor.polls());
    std::printf("Depth %4d: %6.1f µs a poll\n", depth, each);
  }
}

inline void capture_and_parameter() {
  Executor executor;

  std::puts("As a capture:");
  Async<> wrong = [text = Noisy("the text")]() -> Async<> {
    std::puts("  the body runs");  // Using `text` here would be undefined behaviour.
    co_return;
  }();
  executor.block_on(std::move(wrong), "capture");

  std::puts("As a parameter:");
  Async<> right = []([[maybe_unused]] Noisy text) -> Async<> {
    std::puts("  the body runs");
    co_return;
  }(Noisy("the text"));
  executor.block_on(std::move(right), "parameter");
}

}  // namespace rt::scenes

#endif  // STEP04_EXECUTOR_DEMO_COROUTINES_H_
