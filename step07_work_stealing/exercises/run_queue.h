// Exercise step07/run_queue: A queue that others steal from
//
// Task
//   Write `push`, `pop` and `take_half`, with no lock. `head_` and `tail_` only ever grow, and
//   `read` and `write` turn such a position into a slot of the ring.
//
// Contract
//   - `push` adds its item at the back. It is false, and changes nothing, only if `kCapacity` items
//     were there at some moment of the call. The capacity may be any number from 1 up.
//   - `pop` gives the oldest item. `take_half` gives the older half, rounded up, in order and in
//     one piece. That is half of what was there at some moment when its first item was the oldest.
//   - Either comes back with nothing only if the queue was empty at some moment of the call.
//   - Each item that is pushed comes out exactly once, and its taker sees all that was done before
//     the push.
//   - One thread, the owner, calls `push` and `pop`. Any number call `take_half` meanwhile, and all
//     this holds however they interleave.
//   - No call takes a lock, or waits for another thread.
//   - `head_` and `tail_` keep the default order, `seq_cst`. `Idle` relies on that, and the check
//     sees only some of the faults of a weaker one.
//
// Check
//   ./bazelw test //tests/step07:run_queue
//
// Help
//   step07_work_stealing/3-stealing.md#the-run-queue
//   ./bazelw run //:learn -- hint step07/run_queue

// A worker's own queue: a ring that one thread fills and any thread may take from.
//
//        head_                 tail_
//          v                     v
//   [    | A  | B  | C  | D  |    |    ]     `pop` gives A, and `take_half` A and B.
#ifndef STEP07_WORK_STEALING_RUN_QUEUE_H_
#define STEP07_WORK_STEALING_RUN_QUEUE_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "tools/exercises/not_started.h"

namespace rt::stealing {

/// Holds up to `kCapacity` pointers, oldest first, and owns none. Each that is
/// pushed comes out exactly once, and its taker sees all that was done before the push.
///
/// No call waits for another thread.
template <class T, std::size_t kCapacity = 256>
class RunQueue {
 public:
  /// Adds `item` at the back. False if the queue is full. Only the owner may call it.
  [[nodiscard]] bool push(T* item) {
    // TODO: Fill the slot at the tail, if it is free, and let the takers know.
    rt::not_started();
  }

  /// The oldest item, or null if there is none. Only the owner may call it.
  T* pop() {
    // TODO: Take the item at the head, unless a thief gets there first.
    rt::not_started();
  }

  /// The older half of the items, rounded up, oldest first. Any thread may call it.
  std::vector<T*> take_half() {
    // TODO: Other takers may come at any moment, and the owner may push.
    rt::not_started();
  }

  /// False if some item was there throughout the call. Any thread may call it.
  bool empty() const {
    const std::uint64_t head = head_;  // First: read second, it could catch up with a stale tail.
    return head == tail_;
  }

 private:
  // Atomic, since a thief that is about to lose its race may read a slot while the owner fills
  // it again. Relaxed, since a taker that has seen `tail_` pass a slot also sees it filled.
  T* read(std::uint64_t position) const {
    return slots_[position % kCapacity].load(std::memory_order_relaxed);
  }
  void write(std::uint64_t position, T* item) {
    slots_[position % kCapacity].store(item, std::memory_order_relaxed);
  }

  // They count all that was ever taken and pushed. So no value comes twice, and a
  // thief that has dozed for a whole lap of the ring can't take a new head for the old.
  std::atomic<std::uint64_t> head_ = 0;
  std::atomic<std::uint64_t> tail_ = 0;
  std::array<std::atomic<T*>, kCapacity> slots_{};
};

}  // namespace rt::stealing

#endif  // STEP07_WORK_STEALING_RUN_QUEUE_H_
