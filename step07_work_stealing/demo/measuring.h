// Four loads on every rung, timed on this machine.
#ifndef STEP07_WORK_STEALING_DEMO_MEASURING_H_
#define STEP07_WORK_STEALING_DEMO_MEASURING_H_

#include <sys/resource.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <optional>
#include <utility>
#include <vector>

#include "step03_combinators/async_channel.h"
#include "step04_executor/async.h"
#include "step04_executor/thread_pool.h"
#include "step04_executor/yield_now.h"
#include "step07_work_stealing/demo/rungs.h"
#include "step07_work_stealing/runtime.h"
#include "tools/demo/measure.h"

namespace rt::scenes {

using MakeTask = Async<> (*)();

inline Async<> spawn_and_join(int count, MakeTask make) {
  std::vector<JoinHandle<Unit>> tasks;
  for (int i = 0; i < count; ++i) tasks.push_back(spawn(make()));
  for (JoinHandle<Unit>& task : tasks) co_await task;
}

/// The tasks all begin on one worker.
inline void from_a_task(Spawner& spawner, int count, MakeTask make) {
  spawner.spawn(spawn_and_join(count, make)).wait();
}

/// The tasks begin on whichever workers come for them.
inline void from_outside(Spawner& spawner, int count, MakeTask make) {
  std::vector<JoinHandle<Unit>> tasks;
  for (int i = 0; i < count; ++i) tasks.push_back(spawner.spawn(make()));
  for (JoinHandle<Unit>& task : tasks) task.wait();
}

inline Async<> yield_often(int times) {
  for (int i = 0; i < times; ++i) co_await yield_now();
}

inline Async<> return_every_ball(AsyncSender<int> out, AsyncReceiver<int> in) {
  while (true) {
    const std::optional<int> ball = co_await next(in);
    if (!ball) co_return;
    co_await send(out, *ball);
  }
}

inline Async<> play_a_partner(int trips) {
  auto there = async_channel<int>(1);
  auto back = async_channel<int>(1);
  spawn(return_every_ball(std::move(back.first), std::move(there.second)));
  for (int ball = 0; ball < trips; ++ball) {
    co_await send(there.first, ball);
    co_await next(back.second);
  }
}

inline Async<> spin_for(Duration time) {
  const auto end = std::chrono::steady_clock::now() + time;
  while (std::chrono::steady_clock::now() < end) {
  }
  co_return;
}

struct Load {
  const char* name;
  void (*run_batch)(Spawner&, int, MakeTask);
  int tasks;       ///< In one batch.
  int operations;  ///< In one task.
  MakeTask make;
};

inline constexpr std::array<Load, 4> kLoads{{
    {"spawn", from_a_task, 1000, 1, [] { return yield_often(0); }},
    {"yield", from_outside, 100, 500, [] { return yield_often(500); }},
    {"round trip", from_outside, 50, 200, [] { return play_a_partner(200); }},
    {"uneven", from_a_task, 100, 1, [] { return spin_for(50us); }},
}};

/// How often the other threads have gone to sleep, for a lock or for want of work.
inline std::int64_t sleeps_so_far() {
  rusage process{};
  rusage this_thread{};
  ::getrusage(RUSAGE_SELF, &process);
  ::getrusage(RUSAGE_THREAD, &this_thread);
  return process.ru_nvcsw - this_thread.ru_nvcsw;
}

/// Repeats the load for a tenth of a second, and prints what an operation cost.
inline void time_load(Spawner& spawner, const Load& load) {
  const std::int64_t sleeps_before = sleeps_so_far();
  const demo::Stopwatch watch;
  double operations = 0;
  while (watch.wall_ms() < 100) {
    load.run_batch(spawner, load.tasks, load.make);
    operations += load.tasks * load.operations;
  }
  const auto sleeps = static_cast<double>(sleeps_so_far() - sleeps_before);
  std::printf(" %8.0f (%5.1f)", watch.wall_ms() * 1e6 / operations, sleeps * 1000 / operations);
}

inline void time_rung(const char* name, Spawner& spawner) {
  std::printf("%-10s", name);
  for (const Load& load : kLoads) time_load(spawner, load);
  std::puts("");
}

inline void time_every_rung(int workers) {
#ifndef __OPTIMIZE__
  std::puts("This build is not optimised. For times that mean something, use `run -c opt`.");
#endif
  std::printf("Workers: %d. Nanoseconds for one (and sleeps of a worker for 1000):\n", workers);
  std::printf("%-10s", "");
  for (const Load& load : kLoads) std::printf(" %16s", load.name);
  std::puts("");
  {
    ThreadPool pool(workers);
    time_rung("pool", pool);
  }
  for (const auto& [name, tuning] : {std::pair("sleeping", kSleeping),
                                     {"own-queues", kOwnQueues},
                                     {"stealing", kStealing},
                                     {"slot", kSlot}}) {
    Runtime runtime(workers, tuning);
    time_rung(name, runtime);
  }
}

}  // namespace rt::scenes

#endif  // STEP07_WORK_STEALING_DEMO_MEASURING_H_
