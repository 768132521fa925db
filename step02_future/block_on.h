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
  // [exercise] Poll, and park while the future is Pending.
  const auto parker = std::make_shared<Parker>();
  const Waker waker = thread_waker(parker);
  Context cx(waker);
  while (true) {
    auto poll = future.poll(cx);
    if (poll.is_ready()) return poll.take();
    parker->park();  // If the wake has already come, its token is waiting.
  }
  // [end]
}

}  // namespace rt

#endif  // STEP02_FUTURE_BLOCK_ON_H_
