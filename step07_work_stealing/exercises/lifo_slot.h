// Exercise step07/lifo_slot: Run the latest first, for a while
//
// Task
//   Write `put` and `take`, and declare what they remember. A worker calls `take` before each look
//   at its queue, and `put` for each task that a poll wakes.
//
// Contract
//   - `take` empties the slot, and gives what was there or null.
//   - `put` keeps its item, and gives back the one that was there before, or null.
//   - Once `take` has given `cap` items in a row, `put` keeps nothing and gives back its own item.
//   - Only a `take` that finds the slot empty starts that count again, and it does so however far
//     the count has got.
//   - An item that is pushed out by a later one doesn't count.
//   - The cap may be any `int` from 0 up. With 0 the slot never keeps an item.
//
// Check
//   ./bazelw test //tests/step07:lifo_slot
//
// Help
//   step07_work_stealing/4-slot.md#the-slot
//   ./bazelw run //:learn -- hint step07/lifo_slot

// Lets the task that was woken last run first, while its message is still in the cache.
#ifndef STEP07_WORK_STEALING_LIFO_SLOT_H_
#define STEP07_WORK_STEALING_LIFO_SLOT_H_

#include <utility>

#include "tools/exercises/not_started.h"

namespace rt::stealing {

/// Room for one pointer, ahead of a worker's queue. Only that worker uses it.
///
/// Two tasks that wake each other could stay in it for ever. So it gives at most
/// `cap` items in a row: a `take` that finds it empty, and so lets the queue have
/// a turn, starts the count again.
template <class T>
class LifoSlot {
 public:
  explicit LifoSlot(int cap) : cap_(cap) {}

  /// Offers it `item`. Gives back what must go to the back of the queue instead:
  /// the item that was there before, or `item` itself at the cap, or else null.
  [[nodiscard]] T* put(T* item) {
    // TODO: Keep the latest item, unless the queue is owed a turn.
    rt::not_started();
  }

  /// Empties it, and gives what was there or null.
  T* take() {
    // TODO: Give the item, and keep count.
    rt::not_started();
  }

 private:
  int cap_;
  // TODO: Declare the item and the count.
};

}  // namespace rt::stealing

#endif  // STEP07_WORK_STEALING_LIFO_SLOT_H_
