// A future that forgets its wake, and a watchdog that ends the wait.
#ifndef STEP02_FUTURE_DEMO_LOST_WAKE_H_
#define STEP02_FUTURE_DEMO_LOST_WAKE_H_

#include <atomic>
#include <cstdio>
#include <thread>

#include "step02_future/block_on.h"
#include "step02_future/completion.h"
#include "step02_future/demo/waiting.h"
#include "step02_future/poll_fn.h"
#include "step02_future/traced.h"
#include "trace/hook.h"

namespace rt::scenes {

/// Ready once another thread has set `done`. It has a bug.
class Forgetful {
 public:
  using Output = Unit;

  explicit Forgetful(const std::atomic<bool>& done) : done_(&done) {}

  Poll<Unit> poll(Context& /*cx*/) {
    if (*done_) return Ready{Unit{}};
    return Pending{};
  }

 private:
  const std::atomic<bool>* done_;
};

inline void lost_wake() {
  std::atomic<bool> done = false;
  auto alarm = completion<Unit>();
  const std::jthread worker([&done] {
    trace::name_thread("worker");
    nap(100);
    done = true;
    trace::note("the work is done");
    std::puts("worker:   the work is done");
  });
  const std::jthread watchdog([&alarm] {
    trace::name_thread("watchdog");
    nap(500);
    trace::note("giving up");
    std::puts("watchdog: giving up");
    alarm.first.complete(Unit{});
  });

  auto forgetful = traced("Forgetful", Forgetful(done));
  const bool finished = block_on(poll_fn([&](Context& cx) -> Poll<bool> {
    if (alarm.second.poll(cx).is_ready()) return Ready{false};
    if (forgetful.poll(cx).is_ready()) return Ready{true};
    std::puts("main:     polled Forgetful: Pending");
    return Pending{};
  }));
  std::puts(finished ? "main:     Forgetful finished" : "main:     Forgetful never finished");
}

}  // namespace rt::scenes

#endif  // STEP02_FUTURE_DEMO_LOST_WAKE_H_
