// Six jobs in one worker's queue, and another worker with nothing to do.
#ifndef STEP07_WORK_STEALING_DEMO_UNEVEN_H_
#define STEP07_WORK_STEALING_DEMO_UNEVEN_H_

#include <cstdio>
#include <latch>
#include <string>
#include <thread>
#include <vector>

#include "step04_executor/async.h"
#include "step07_work_stealing/demo/rungs.h"
#include "step07_work_stealing/runtime.h"
#include "tools/demo/measure.h"

namespace rt::scenes {

using Errands = std::vector<JoinHandle<std::thread::id>>;

/// The latches make every run go the same way. A real task must not wait on one.
struct Cues {
  std::latch other_is_busy{1};
  std::latch job_1_has_begun{1};
};

inline Async<std::thread::id> keep_busy(Cues& cues) {
  cues.other_is_busy.count_down();
  cues.job_1_has_begun.wait();
  co_return std::this_thread::get_id();
}

inline Async<std::thread::id> errand(int number, Cues& cues) {
  if (number == 1) cues.job_1_has_begun.count_down();
  hold_worker(20ms);
  co_return std::this_thread::get_id();
}

inline Async<Errands> spawn_six(Cues& cues) {
  Errands jobs;
  for (int n = 1; n <= 6; ++n) jobs.push_back(spawn(errand(n, cues), "job " + std::to_string(n)));
  co_return jobs;
}

inline void six_jobs(const Tuning& tuning) {
  Cues cues;
  Runtime runtime(2, tuning);
  let_workers_settle();
  JoinHandle<std::thread::id> busy = runtime.spawn(keep_busy(cues), "busy");
  cues.other_is_busy.wait();

  const demo::Stopwatch watch;
  Errands jobs = runtime.spawn(spawn_six(cues), "parent").wait();
  const std::thread::id other_worker = busy.wait();
  std::string stayed;
  std::string moved;
  for (int n = 1; JoinHandle<std::thread::id> & job : jobs) {
    (job.wait() == other_worker ? moved : stayed) += " " + std::to_string(n++);
  }
  std::printf("The parent's worker ran:%s\n", stayed.c_str());
  std::printf("The other worker ran:%s\n", moved.empty() ? " none" : moved.c_str());
  std::printf("All are done after %.0f ms\n", watch.wall_ms());
}

}  // namespace rt::scenes

#endif  // STEP07_WORK_STEALING_DEMO_UNEVEN_H_
