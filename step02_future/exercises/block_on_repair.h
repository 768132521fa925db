// Exercise step02/block_on_repair: Mend a block_on (optional)
// Do step02/block_on first: this file shows most of its answer.
//
// Task
//   This `block_on` gives the right answer for `MyFuture`, yet it breaks the contract below in
//   three ways. Read it and predict them, then run the check, which shows one symptom at a time.
//
//   Trace each symptom to its line, and mend the code in place. The file already includes what you
//   need.
//
// Contract
//   - Poll `future` where it is, without moving it, until it is Ready, and return its output.
//   - After Pending, sleep with no CPU and no timeout until the waker is woken. The wake may come
//     from any thread, and may come before the poll has returned.
//   - The future may keep its waker, and wake it after `block_on` has returned.
//   - Calls are independent: they may follow each other, nest, or run on several threads at once.
//   - What a poll throws passes through.
//
// Check
//   ./bazelw test //tests/step02:block_on_repair
//
// Help
//   step02_future/3-block-on.md#sleeping-between-polls
//   ./bazelw run //:learn -- hint step02/block_on_repair

// The door from blocking code into futures.
//
//   block_on(MyFuture{});  // 3
#ifndef STEP02_FUTURE_BLOCK_ON_H_
#define STEP02_FUTURE_BLOCK_ON_H_

#include <atomic>
#include <memory>

#include "step01_threads/parker.h"
#include "step02_future/future.h"
#include "step02_future/in_task.h"
#include "step02_future/thread_waker.h"

namespace rt {

/// Raised by a wake. It starts raised, because the first poll needs no wake.
inline thread_local std::atomic<bool> notified = true;

inline constexpr RawWakerVTable kNotifyVTable{
    .clone = [](void*) { return RawWaker{nullptr, &kNotifyVTable}; },
    .wake = [](void*) { notified = true; },
    .wake_by_ref = [](void*) { notified = true; },
    .drop = [](void*) {},
};

/// Polls `future` on this thread until it is Ready. Between polls the thread
/// sleeps until the waker is woken, from whichever thread.
///
/// Calls are independent: they may follow each other, nest, or run on several
/// threads at once. What a poll throws passes through. Inside a task it would
/// block the thread that the other tasks need, so there it throws logic_error.
template <class F>
OutputOf<F> block_on(F&& future) {
  InTask::refuse("block_on");
  const Waker waker = Waker::from_raw({nullptr, &kNotifyVTable});
  Context cx(waker);
  while (true) {
    if (!notified.exchange(false)) continue;
    auto poll = future.poll(cx);
    if (poll.is_ready()) return poll.take();
  }
}

}  // namespace rt

#endif  // STEP02_FUTURE_BLOCK_ON_H_
