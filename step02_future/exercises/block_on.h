// Exercise step02/block_on: Sleep between polls
//
// Task
//   Write `block_on`, which drives one future to its end and sleeps while the future waits. `run`
//   in run.h does the same by spinning. You have `Parker` and `thread_waker`.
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
//   ./bazelw test //tests/step02:block_on
//
// Help
//   step02_future/3-block-on.md#sleeping-between-polls
//   ./bazelw run //:learn -- hint step02/block_on

// The door from blocking code into futures.
//
//   block_on(MyFuture{});  // 3
#ifndef STEP02_FUTURE_BLOCK_ON_H_
#define STEP02_FUTURE_BLOCK_ON_H_

#include <memory>

#include "step01_threads/parker.h"
#include "step02_future/future.h"
#include "step02_future/in_task.h"
#include "step02_future/thread_waker.h"
#include "tools/exercises/not_started.h"

namespace rt {

/// Polls `future` on this thread until it is Ready. Between polls the thread
/// sleeps until the waker is woken, from whichever thread.
///
/// Calls are independent: they may follow each other, nest, or run on several
/// threads at once. What a poll throws passes through. Inside a task it would
/// block the thread that the other tasks need, so there it throws logic_error.
template <class F>
OutputOf<F> block_on(F&& future) {
  InTask::refuse("block_on");
  // TODO: Poll, and park while the future is Pending.
  rt::not_started();
}

}  // namespace rt

#endif  // STEP02_FUTURE_BLOCK_ON_H_
