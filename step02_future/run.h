// The first way to drive a future: watch a flag until it is raised. It is
// correct, and it keeps a core busy for as long as the future waits.
#ifndef STEP02_FUTURE_RUN_H_
#define STEP02_FUTURE_RUN_H_

#include <atomic>

#include "step02_future/future.h"
#include "step02_future/in_task.h"
#include "step02_future/raw_waker.h"

namespace rt {

/// The data of `run`'s wakers. It is on the heap and counts its owners, because
/// a clone may be woken on another thread long after `run` has returned.
struct WakeFlag {
  std::atomic<bool> raised = true;  // The first poll needs no wake.
  std::atomic<int> owners = 1;

  static RawWaker clone(void* data) {
    ++static_cast<WakeFlag*>(data)->owners;
    return {data, &kVTable};
  }
  static void wake(void* data) {
    wake_by_ref(data);
    drop(data);
  }
  static void wake_by_ref(void* data) { static_cast<WakeFlag*>(data)->raised = true; }
  static void drop(void* data) {
    auto* flag = static_cast<WakeFlag*>(data);
    if (--flag->owners == 0) delete flag;
  }

  static constexpr RawWakerVTable kVTable{clone, wake, wake_by_ref, drop};
};

/// Polls `future` on this thread until it is Ready, spinning between polls.
/// Inside a task it throws logic_error.
template <class F>
OutputOf<F> run(F&& future) {
  InTask::refuse("run");
  auto* flag = new WakeFlag;
  const Waker waker = Waker::from_raw({flag, &WakeFlag::kVTable});
  Context cx(waker);
  while (true) {
    // Lower the flag before the poll, or a wake during the poll would be wiped.
    if (!flag->raised.exchange(false)) continue;
    auto poll = future.poll(cx);
    if (poll.is_ready()) return poll.take();
  }
}

}  // namespace rt

#endif  // STEP02_FUTURE_RUN_H_
