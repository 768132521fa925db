// A task's value, or its exception, reaches another thread.
#ifndef STEP04_EXECUTOR_DEMO_HANDLES_H_
#define STEP04_EXECUTOR_DEMO_HANDLES_H_

#include <chrono>
#include <cstdio>
#include <stdexcept>
#include <thread>
#include <utility>

#include "step02_future/completion.h"
#include "step02_future/my_future.h"
#include "step02_future/ready.h"
#include "step03_combinators/map.h"
#include "step03_combinators/then.h"
#include "step04_executor/executor.h"
#include "trace/hook.h"

namespace rt::scenes {

inline void three_handles() {
  const auto fail = [](int /*unused*/) -> int { throw std::runtime_error("out of tea"); };
  const auto start_child = [](int x) { return spawn(ready(x + 1), "child"); };

  Executor executor;
  JoinHandle<int> broken = executor.spawn(ready(1) | map(fail), "broken");
  JoinHandle<int> plain = executor.spawn(MyFuture{}, "plain");
  JoinHandle<int> parent = executor.spawn(ready(1) | then(start_child), "parent");
  const std::jthread thread([&executor] {
    trace::name_thread("executor");
    executor.run();
  });

  try {
    broken.wait();
  } catch (const std::runtime_error& error) {
    std::printf("broken threw: %s\n", error.what());
  }
  std::printf("plain gave: %d\n", plain.wait());
  std::printf("parent gave: %d\n", parent.wait());
}

inline void spawn_from_outside() {
  Executor executor;
  std::jthread thread;  // Joined last: `stop` ends it, also if something throws.
  auto [stop, stopped] = completion<Unit>();
  thread = std::jthread([&executor, until = std::move(stopped)]() mutable {
    trace::name_thread("executor");
    executor.block_on(std::move(until), "until stop");
  });

  std::this_thread::sleep_for(std::chrono::milliseconds(50));  // Time for it to fall asleep.
  std::printf("Output: %d\n", executor.spawn(ready(42), "visitor").wait());
  stop.complete(Unit{});
}

}  // namespace rt::scenes

#endif  // STEP04_EXECUTOR_DEMO_HANDLES_H_
