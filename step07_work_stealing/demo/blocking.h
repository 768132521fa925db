// A call that blocks, in a task and beside the tasks, and what a runtime's end does to both.
#ifndef STEP07_WORK_STEALING_DEMO_BLOCKING_H_
#define STEP07_WORK_STEALING_DEMO_BLOCKING_H_

#include <cstdio>
#include <latch>
#include <optional>
#include <thread>
#include <utility>

#include "step04_executor/async.h"
#include "step04_executor/sleep.h"
#include "step07_work_stealing/demo/rungs.h"
#include "step07_work_stealing/runtime.h"
#include "tools/demo/measure.h"
#include "trace/hook.h"

namespace rt::scenes {

/// Stands for a library that knows nothing of futures.
inline int slow_lookup() {
  trace::note("the lookup begins");
  std::this_thread::sleep_for(60ms);
  trace::note("the lookup ends");
  return 42;
}

inline Async<> look_up_in_the_task() {
  std::printf("the lookup gives %d\n", slow_lookup());
  co_return;
}

inline Async<> look_up_elsewhere() {
  const int answer = co_await spawn_blocking(slow_lookup, "result");
  std::printf("the lookup gives %d\n", answer);
}

inline Async<> alarm_beside(Async<> (*look_up)()) {
  const demo::Stopwatch watch;
  JoinHandle<Unit> asker = spawn(look_up(), "asker");
  co_await sleep(10ms);
  std::printf("the 10 ms alarm rings after %.0f ms\n", watch.wall_ms());
  co_await asker;
}

inline void stalled() { Runtime(1).spawn(alarm_beside(look_up_in_the_task), "alarm").wait(); }
inline void sent_away() { Runtime(1).spawn(alarm_beside(look_up_elsewhere), "alarm").wait(); }

inline void report_end(const char* name, JoinHandle<Unit>& handle) {
  try {
    handle.wait();
    std::printf("%s: has a result\n", name);
  } catch (const Cancelled&) {
    std::printf("%s: cancelled\n", name);
  }
}

inline void shutting_down() {
  std::latch begun(1);
  std::optional<Runtime> runtime(std::in_place, 1, Tuning{.blocking_threads = 1});
  JoinHandle<Unit> sleeper = runtime->spawn(sleep(1h), "sleeper");
  JoinHandle<Unit> first = runtime->spawn_blocking([&begun] {
    begun.count_down();
    std::this_thread::sleep_for(100ms);
    std::puts("The first job ends");
  });
  JoinHandle<Unit> second = runtime->spawn_blocking([] { std::puts("The second job ends"); });
  begun.wait();

  runtime.reset();
  std::puts("The runtime is gone");
  report_end("sleeper", sleeper);
  report_end("first", first);
  report_end("second", second);
}

}  // namespace rt::scenes

#endif  // STEP07_WORK_STEALING_DEMO_BLOCKING_H_
