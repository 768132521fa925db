// A few small tasks at once, while the other workers sleep.
#ifndef STEP07_WORK_STEALING_DEMO_BURST_H_
#define STEP07_WORK_STEALING_DEMO_BURST_H_

#include <cstdio>
#include <string>
#include <vector>

#include "step04_executor/async.h"
#include "step04_executor/thread_pool.h"
#include "step07_work_stealing/demo/rungs.h"
#include "step07_work_stealing/runtime.h"

namespace rt::scenes {

using Jobs = std::vector<JoinHandle<int>>;

inline Async<int> square(int n) { co_return (n * n); }

inline Async<Jobs> spawn_three() {
  Jobs jobs;
  for (int n = 1; n <= 3; ++n) jobs.push_back(spawn(square(n), "job " + std::to_string(n)));
  co_return jobs;
}

inline void burst(Spawner& four_workers) {
  let_workers_settle();
  JoinHandle<Jobs> parent = four_workers.spawn(spawn_three(), "parent");
  let_workers_settle();
  int total = 0;
  for (JoinHandle<int>& job : parent.wait()) total += job.wait();
  std::printf("1 + 4 + 9 = %d\n", total);
}

inline void burst_on_the_pool() {
  ThreadPool pool(4);
  burst(pool);
}

inline void burst_with_a_protocol() {
  Runtime runtime(4, kSleeping);
  burst(runtime);
}

}  // namespace rt::scenes

#endif  // STEP07_WORK_STEALING_DEMO_BURST_H_
