// Exercise step02/my_future: A future by hand
//
// Task
//   Write your first `poll`. `MyFuture` waits for nothing real: it just needs four polls to finish.
//
// Contract
//   - The first three polls each add one to the count and return `Pending{}`.
//   - The fourth returns `Ready{3}`. Each MyFuture has its own count.
//   - Whoever returns Pending has arranged for the waker of that poll, `cx.waker()`, to be woken.
//     Otherwise no further poll comes.
//
// Check
//   ./bazelw test //tests/step02:my_future
//
// Help
//   step02_future/1-futures.md#your-first-future
//   ./bazelw run //:learn -- hint step02/my_future

// A future written by hand, which needs four polls.
#ifndef STEP02_FUTURE_MY_FUTURE_H_
#define STEP02_FUTURE_MY_FUTURE_H_

#include "step02_future/future.h"
#include "tools/exercises/not_started.h"

namespace rt {

/// Counts to 3, by one at each poll. The first three polls are Pending, and the
/// fourth is Ready with the count.
class MyFuture {
 public:
  using Output = int;

  Poll<int> poll(Context& cx) {
    // TODO: Be Ready at 3. Until then count, and make sure of another poll.
    rt::not_started();
  }

 private:
  int count_ = 0;
};

}  // namespace rt

#endif  // STEP02_FUTURE_MY_FUTURE_H_
