// A request that arrives just as a worker is going to sleep. Latches force that order.
#ifndef STEP01_THREADS_DEMO_LOST_WAKE_H_
#define STEP01_THREADS_DEMO_LOST_WAKE_H_

#include <atomic>
#include <chrono>
#include <cstdio>
#include <latch>
#include <thread>

#include "step01_threads/channel.h"
#include "step01_threads/parker.h"
#include "trace/hook.h"

namespace rt::scenes {

enum class Unpark { kIfAsleep, kAlways };

inline void tell(const char* what) {
  std::puts(what);
  trace::note(what);
}

inline void late_request(Unpark policy, std::chrono::milliseconds patience) {
  auto inbox = channel<int>();
  Parker parker;
  std::atomic<bool> asleep = false;
  std::latch worker_has_looked(1);
  std::latch main_has_sent(1);

  const std::jthread worker([&] {
    trace::name_thread("worker");
    if (!inbox.second.try_recv()) tell("worker: inbox empty");
    worker_has_looked.count_down();
    main_has_sent.wait();  // As if the system had paused the thread here.
    asleep = true;
    tell("worker: parking");
    tell(parker.park_for(patience) ? "worker: unparked" : "worker: timed out");
    if (inbox.second.try_recv()) tell("worker: found a request");
  });

  worker_has_looked.wait();
  inbox.first.send(1);
  tell("main:   request sent");
  if (policy == Unpark::kAlways || asleep) {
    tell("main:   unparking");
    parker.unpark();
  } else {
    tell("main:   it's awake, no unpark");
  }
  main_has_sent.count_down();
}

}  // namespace rt::scenes

#endif  // STEP01_THREADS_DEMO_LOST_WAKE_H_
