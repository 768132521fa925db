// Two functions that spend their lives asleep, run in turn and then side by side.
#ifndef STEP01_THREADS_DEMO_SLEEPERS_H_
#define STEP01_THREADS_DEMO_SLEEPERS_H_

#include <chrono>
#include <cstdio>
#include <thread>

#include "step01_threads/interleave.h"
#include "step01_threads/job.h"
#include "tools/demo/measure.h"
#include "trace/hook.h"

namespace rt::scenes {

/// Blocks this thread, and tells the timeline.
inline void nap(std::chrono::milliseconds time) {
  const trace::Parked parked(&time, "sleep");
  std::this_thread::sleep_for(time);
}

inline void sleepus(std::chrono::milliseconds beat) {
  for (int i = 1; i <= 10; ++i) {
    std::printf("Sleepus %d\n", i);
    nap(beat);
  }
}

inline void interruptus(std::chrono::milliseconds beat) {
  for (int i = 1; i <= 5; ++i) {
    std::printf("Interruptus %d\n", i);
    nap(2 * beat);
  }
}

inline void report_time(const demo::Stopwatch& watch) {
  std::printf("Took %.0f ms, and used %.1f ms of CPU\n", watch.wall_ms(), watch.cpu_ms());
}

inline void in_turn(std::chrono::milliseconds beat) {
  const demo::Stopwatch watch;
  one_by_one({[beat] { sleepus(beat); }, [beat] { interruptus(beat); }});
  report_time(watch);
}

inline void side_by_side(std::chrono::milliseconds beat) {
  const Job first = [beat] {
    trace::name_thread("Sleepus");
    sleepus(beat);
  };
  const Job second = [beat] {
    trace::name_thread("Interruptus");
    interruptus(beat);
  };
  const demo::Stopwatch watch;
  {
    const trace::Parked parked(&watch, "join");
    interleave({first, second});
  }
  report_time(watch);
}

}  // namespace rt::scenes

#endif  // STEP01_THREADS_DEMO_SLEEPERS_H_
