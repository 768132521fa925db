// Lets the task that was woken last run first, while its message is still in the cache.
#ifndef STEP07_WORK_STEALING_LIFO_SLOT_H_
#define STEP07_WORK_STEALING_LIFO_SLOT_H_

#include <utility>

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
    // [exercise] Keep the latest item, unless the queue is owed a turn.
    return streak_ >= cap_ ? item : std::exchange(item_, item);
    // [end]
  }

  /// Empties it, and gives what was there or null.
  T* take() {
    // [exercise] Give the item, and keep count.
    streak_ = item_ == nullptr ? 0 : streak_ + 1;
    return std::exchange(item_, nullptr);
    // [end]
  }

 private:
  int cap_;
  // [exercise: members] Declare the item and the count.
  T* item_ = nullptr;
  int streak_ = 0;  // Items given since a `take` last found none.
  // [end]
};

}  // namespace rt::stealing

#endif  // STEP07_WORK_STEALING_LIFO_SLOT_H_
