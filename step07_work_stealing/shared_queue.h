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

namespace rt::stealing {

/// Holds any number of pointers, oldest first, and owns none. Any thread may call any function.
template <class T>
class SharedQueue {
 public:
  /// Adds `items` at the back, side by side, with one lock for all.
  void push(std::span<T* const> items) {
    // [exercise] Add them, and keep `size` right.
    const std::lock_guard lock(mutex_);
    items_.insert(items_.end(), items.begin(), items.end());
    size_ = items_.size();  // Under the lock, or an older size could be stored over a newer.
    // [end]
  }

  /// The oldest `most` items, or all if there are fewer. If there is none, it takes no lock.
  std::vector<T*> take(std::size_t most) {
    // [exercise] Take them out, and keep `size` right.
    if (size() == 0) return {};
    const std::lock_guard lock(mutex_);
    const auto end = items_.begin() + static_cast<std::ptrdiff_t>(std::min(most, items_.size()));
    std::vector<T*> taken(items_.begin(), end);
    items_.erase(items_.begin(), end);
    size_ = items_.size();
    return taken;
    // [end]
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
