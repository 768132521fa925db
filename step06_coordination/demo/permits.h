// Tasks in a semaphore's line: who goes next, and what a cancellation leaves
// behind.
#ifndef STEP06_COORDINATION_DEMO_PERMITS_H_
#define STEP06_COORDINATION_DEMO_PERMITS_H_

#include <cstdio>
#include <optional>

#include "step04_executor/async.h"
#include "step04_executor/executor.h"
#include "step04_executor/yield_now.h"
#include "step06_coordination/semaphore.h"

namespace rt::scenes {

/// Goes in `visits` times, and stays for one turn of the executor.
inline Async<> visitor(const char* name, Semaphore& room, int visits) {
  for (int visit = 0; visit < visits; ++visit) {
    std::printf("%s asks\n", name);
    const Semaphore::Permit permit = co_await room.acquire();
    std::printf("  %s is in\n", name);
    co_await yield_now();
    std::printf("  %s leaves\n", name);
  }
}

inline void two_at_a_time() {
  Semaphore room(2);
  Executor executor;
  executor.spawn(visitor("A", room, 2), "A");
  for (const char* name : {"B", "C", "D"}) executor.spawn(visitor(name, room, 1), name);
  executor.run();
}

inline Async<> doorman(Semaphore& room) {
  std::optional<Semaphore::Permit> permit = room.try_acquire();
  JoinHandle<Unit> a = spawn(visitor("A", room, 1), "A");
  JoinHandle<Unit> b = spawn(visitor("B", room, 1), "B");
  co_await yield_now();

  permit.reset();
  std::printf("The permit goes back. Free: %zu\n", room.available());
  a.cancel();
  std::puts("A is cancelled");
  co_await b;
  std::printf("Free: %zu\n", room.available());
}

inline void turn_passed_on() {
  Semaphore room(1);
  Executor().block_on(doorman(room), "doorman");
}

}  // namespace rt::scenes

#endif  // STEP06_COORDINATION_DEMO_PERMITS_H_
