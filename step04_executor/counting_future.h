// A future that talks, so that you can see the order of an executor's polls.
#ifndef STEP04_EXECUTOR_COUNTING_FUTURE_H_
#define STEP04_EXECUTOR_COUNTING_FUTURE_H_

#include <cstdio>
#include <stdexcept>

#include "step02_future/future.h"

namespace rt {

/// Prints a line at each poll, and is Ready with 4 at the fourth.
class [[nodiscard]] CountingFuture {
 public:
  using Output = int;

  Poll<int> poll(Context& cx) {
    if (count_ == 4) throw std::logic_error("a CountingFuture was polled after it had finished");
    if (++count_ == 4) {
      std::puts("CountingFuture is done!");
      return Ready{count_};
    }
    std::printf("CountingFuture is not done yet! %d\n", count_);
    cx.waker().wake_by_ref();
    return Pending{};
  }

 private:
  int count_ = 0;
};

}  // namespace rt

#endif  // STEP04_EXECUTOR_COUNTING_FUTURE_H_
