// Room for many waiters, where a driver has room for one waker.
//
//   Socket --> WaitList --+
//                         +--> the wakers of the tasks that wait
//   driver --> one waker -+
#ifndef STEP05_SERVER_WAIT_LIST_H_
#define STEP05_SERVER_WAIT_LIST_H_

#include <algorithm>
#include <atomic>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "step02_future/waker.h"

namespace rt {

/// A new waker may mean a second task, or one future that has moved to another
/// task. There is no telling which, so it keeps both until the next wake: one
/// poll too many does no harm, and one too few is a hang.
class WaitList {
 public:
  /// Adds `waker`, and gives a waker that wakes all on the list and empties it.
  [[nodiscard]] Waker add(Waker waker) {
    if (!shared_) shared_.reset(new Shared);
    const std::lock_guard lock(shared_->mutex);
    const auto same = [&](const Waker& other) { return other.will_wake(waker); };
    if (std::ranges::none_of(shared_->wakers, same)) shared_->wakers.push_back(std::move(waker));
    return Waker::from_raw(clone(shared_.get()));
  }

  void wake_all() const {
    if (shared_) wake_by_ref(shared_.get());
  }

 private:
  struct Shared {
    std::atomic<int> shares = 1;
    std::mutex mutex;  // A driver may still be waking when its socket has left for another thread.
    std::vector<Waker> wakers;
  };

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
    std::vector<Waker> wakers = std::exchange(shared.wakers, {});
    lock.unlock();
    for (Waker& waker : wakers) std::move(waker).wake();
  }
  static void drop(void* data) {
    if (--static_cast<Shared*>(data)->shares == 0) delete static_cast<Shared*>(data);
  }
  static constexpr RawWakerVTable kVTable{clone, wake, wake_by_ref, drop};

  struct Drop {
    void operator()(Shared* shared) const { drop(shared); }
  };
  std::unique_ptr<Shared, Drop> shared_;  // Null until somebody has to wait.
};

}  // namespace rt

#endif  // STEP05_SERVER_WAIT_LIST_H_
