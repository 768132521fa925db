// Room for many waiters, where a driver has room for one waker.
//
//   Socket --> WaitList --+
//                         +--> the wakers of the tasks that wait
//   driver --> one waker -+
#ifndef STEP05_SERVER_WAIT_LIST_H_
#define STEP05_SERVER_WAIT_LIST_H_

#include <atomic>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "step02_future/waiters.h"

namespace rt {

/// Step 2's Waiters, behind a waker.
class WaitList {
 public:
  /// Adds `waker`, and gives a waker that wakes all on the list and empties it.
  [[nodiscard]] Waker add(Waker waker) {
    if (!shared_) shared_.reset(new Shared);
    std::unique_lock lock(shared_->mutex);
    shared_->waiters.add_and_unlock(std::move(waker), lock);
    return Waker::from_raw(clone(shared_.get()));
  }

  void wake_all() const {
    if (shared_) wake_by_ref(shared_.get());
  }

 private:
  struct Shared {
    std::atomic<int> shares = 1;
    std::mutex mutex;  // A driver may still be waking when its socket has left for another thread.
    Waiters waiters;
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
    std::vector<Waker> wakers = shared.waiters.take();
    lock.unlock();
    rt::wake_all(std::move(wakers));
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
