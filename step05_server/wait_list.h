// Room for many waiters, where a driver has room for one waker.
//
//   Socket --> WaitList --+
//                         +--> the wakers of the tasks that wait
//   driver --> one waker -+
#ifndef STEP05_SERVER_WAIT_LIST_H_
#define STEP05_SERVER_WAIT_LIST_H_

#include <atomic>
#include <cstdint>
#include <mutex>
#include <utility>
#include <vector>

#include "step02_future/waiters.h"

namespace rt {

/// Step 2's Waiters, behind a waker. Any thread may call any function, but not during a move.
class WaitList {
 public:
  WaitList() = default;
  WaitList(WaitList&& other) noexcept : shared_(std::exchange(other.shared_, nullptr)) {}
  WaitList& operator=(WaitList other) noexcept {
    std::swap(shared_, other.shared_);
    return *this;
  }
  ~WaitList() {
    if (shared_ != nullptr) drop(shared_);
  }

  /// Adds `waker`, and gives a waker that wakes all on the list and empties it.
  [[nodiscard]] Waker add(Waker waker) {
    Shared& shared = find_or_make();
    std::unique_lock lock(shared.mutex);
    shared.waiters.add_and_unlock(std::move(waker), lock);
    return Waker::from_raw(clone(&shared));
  }

  void wake_all() const {
    if (Shared* shared = find()) wake_by_ref(shared);
  }

  /// How often the list has been woken. It takes no lock.
  std::uint32_t wakes() const {
    const Shared* shared = find();
    return shared == nullptr ? 0 : shared->wakes.load();
  }

 private:
  struct Shared {
    std::atomic<int> shares = 1;
    std::atomic<std::uint32_t> wakes = 0;
    std::mutex mutex;  // Guards `waiters`.
    Waiters waiters;
  };

  Shared* find() const { return std::atomic_ref(shared_).load(); }

  Shared& find_or_make() {
    Shared* found = find();
    if (found != nullptr) return *found;
    auto* const made = new Shared;
    if (std::atomic_ref(shared_).compare_exchange_strong(found, made)) return *made;
    delete made;  // Another thread was quicker.
    return *found;
  }

  static RawWaker clone(void* data) {
    ++static_cast<Shared*>(data)->shares;
    return {data, &kVTable};
  }
  static void wake(void* data) {
    wake_by_ref(data);
    drop(data);
  }
  static void wake_by_ref(void* data) {
    Shared& shared = *static_cast<Shared*>(data);
    std::unique_lock lock(shared.mutex);
    ++shared.wakes;  // Under the lock: whoever is added too late for this wake sees the count.
    std::vector<Waker> wakers = shared.waiters.take();
    lock.unlock();
    rt::wake_all(std::move(wakers));
  }
  static void drop(void* data) {
    if (--static_cast<Shared*>(data)->shares == 0) delete static_cast<Shared*>(data);
  }
  static constexpr RawWakerVTable kVTable{clone, wake, wake_by_ref, drop};

  mutable Shared* shared_ = nullptr;  // Null until somebody has to wait.
};

}  // namespace rt

#endif  // STEP05_SERVER_WAIT_LIST_H_
