// Futures that wait for another thread, and the CPU that the wait costs.
#ifndef STEP02_FUTURE_DEMO_WAITING_H_
#define STEP02_FUTURE_DEMO_WAITING_H_

#include <chrono>
#include <cstdio>
#include <optional>
#include <thread>
#include <utility>

#include "step02_future/block_on.h"
#include "step02_future/completion.h"
#include "step02_future/run.h"
#include "step02_future/traced.h"
#include "tools/demo/measure.h"
#include "trace/hook.h"

namespace rt::scenes {

/// Blocks this thread, and tells the timeline.
inline void nap(int milliseconds) {
  const trace::Parked parked(&milliseconds, "sleep");
  std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
}

/// Has `drive` wait for an answer that takes a worker 500 ms.
template <class Drive>
void measure_wait(Drive drive) {
  const demo::Stopwatch watch;
  auto [completer, answer] = completion<int>();
  const std::jthread worker([completer = std::move(completer)]() mutable {
    trace::name_thread("worker");
    nap(500);
    completer.complete(42);
  });
  const std::optional<int> output = drive(traced("answer", std::move(answer)));
  std::printf("Output: %d\n", output.value());
  std::printf("Waited %.0f ms, and used %.1f ms of CPU\n", watch.wall_ms(), watch.cpu_ms());
}

inline void spinning() {
  measure_wait([](auto future) { return run(future); });
}

inline void parked() {
  measure_wait([](auto future) { return block_on(future); });
}

inline void report(const char* when, std::optional<int> output) {
  if (output) {
    std::printf("%s: %d\n", when, *output);
  } else {
    std::printf("%s: nothing\n", when);
  }
}

inline void three_endings() {
  auto [early, early_future] = completion<int>();
  early.complete(1);
  report("Completed before the first poll", block_on(traced("early", std::move(early_future))));

  auto [late, late_future] = completion<int>();
  const std::jthread worker([completer = std::move(late)]() mutable {
    trace::name_thread("worker");
    nap(100);
    completer.complete(2);
  });
  report("Completed after the first poll", block_on(traced("late", std::move(late_future))));

  auto [never, never_future] = completion<int>();
  const std::jthread quitter([completer = std::move(never)] {
    trace::name_thread("quitter");
    nap(100);
  });
  report("Completer destroyed unused", block_on(traced("never", std::move(never_future))));
}

}  // namespace rt::scenes

#endif  // STEP02_FUTURE_DEMO_WAITING_H_
