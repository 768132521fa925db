// Exercise step07/shared_queue: A queue for all, in batches
//
// Task
//   Write `push` and `take`. Every worker keeps asking this queue for work, and it is nearly always
//   empty, so that answer has to be cheap.
//
// Contract
//   - `push` adds its items at the back, in order and side by side: no other thread's come between
//     them. There may be none.
//   - `take` gives the oldest `most` items in order, or all if there are fewer. `most` may be any
//     number.
//   - Each item comes out exactly once.
//   - `take` of an empty queue takes no lock. It gives nothing only if `most` is 0, or the queue
//     was empty at some moment of the call.
//   - Whenever the lock is free, `size()` is the number of items.
//   - Any thread may call any function, and all this holds however they interleave.
//   - `size_` keeps the default order, `seq_cst`. `Idle` relies on that, and the check can't see
//     it.
//
// Check
//   ./bazelw test //tests/step07:shared_queue
//
// Help
//   step07_work_stealing/2-own-queues.md#the-shared-queue
//   ./bazelw run //:learn -- hint step07/shared_queue

// The queue that belongs to no worker: for wakes from outside, and for overflow.
#ifndef STEP07_WORK_STEALING_SHARED_QUEUE_H_
#define STEP07_WORK_STEALING_SHARED_QUEUE_H_

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <deque>
#include <mutex>
#include <span>
#include <vector>

#include "tools/exercises/not_started.h"

namespace rt::stealing {

/// Holds any number of pointers, oldest first, and owns none. Any thread may call any function.
template <class T>
class SharedQueue {
 public:
  /// Adds `items` at the back, side by side, with one lock for all.
  void push(std::span<T* const> items) {
    // TODO: Add them, and keep `size` right.
    rt::not_started();
  }

  /// The oldest `most` items, or all if there are fewer. If there is none, it takes no lock.
  std::vector<T*> take(std::size_t most) {
    // TODO: Take them out, and keep `size` right.
    rt::not_started();
  }

  /// It takes no lock, since every worker keeps asking.
  std::size_t size() const { return size_; }

 private:
  std::mutex mutex_;  // Guards `items_`.
  std::deque<T*> items_;
  std::atomic<std::size_t> size_ = 0;
};

}  // namespace rt::stealing

#endif  // STEP07_WORK_STEALING_SHARED_QUEUE_H_
