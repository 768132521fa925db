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
    // [exercise] Fill the slot at the tail, if it is free, and let the takers know.
    const std::uint64_t tail = tail_;
    if (tail - head_ == kCapacity) return false;
    write(tail, item);
    tail_ = tail + 1;  // Last, or a thief could take the slot before it is filled.
    return true;
    // [end]
  }

  /// The oldest item, or null if there is none. Only the owner may call it.
  T* pop() {
    // [exercise] Take the item at the head, unless a thief gets there first.
    std::uint64_t head = head_;
    while (head != tail_) {
      if (head_.compare_exchange_weak(head, head + 1)) return read(head);
    }
    return nullptr;
    // [end]
  }

  /// The older half of the items, rounded up, oldest first. Any thread may call it.
  std::vector<T*> take_half() {
    // [exercise] Other takers may come at any moment, and the owner may push.
    std::vector<T*> taken;
    while (true) {
      std::uint64_t head = head_;
      const std::uint64_t size = tail_ - head;
      if (size > kCapacity) continue;  // The head has moved on since we read it.
      // Copy first: once the head is past a slot, the owner may fill it again.
      taken.resize(size - size / 2);
      for (std::size_t i = 0; i < taken.size(); ++i) taken[i] = read(head + i);
      if (taken.empty() || head_.compare_exchange_weak(head, head + taken.size())) return taken;
    }
    // [end]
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
