// The server's one lock, which a client holds for one batch of commands.
#ifndef STEP07_WORK_STEALING_KV_BATCH_MUTEX_H_
#define STEP07_WORK_STEALING_KV_BATCH_MUTEX_H_

#include <mutex>
#include <utility>
#include <vector>

#include "step02_future/waiters.h"
#include "step06_coordination/kv/lock.h"
#include "step06_coordination/waker_fn.h"

namespace rt::kv {

/// PUBLISH posts under the lock, so that all subscribers get one order. But a post
/// wakes a task, which may take a system call, and every worker would wait for that.
/// So this mutex can put wakes off. A thread holds at most one at a time.
class BatchMutex final : public Lock {
 public:
  void lock() override {
    mutex_.lock();
    holding_ = true;
  }

  void unlock() override {
    holding_ = false;
    mutex_.unlock();
    wake_all(std::exchange(put_off_, {}));
  }

  /// A waker that wakes `waker`: at once, or after the unlock if its caller holds the lock.
  static Waker patient(const Waker& waker) {
    return waker_fn([waker] { holding_ ? put_off_.push_back(waker) : waker.wake_by_ref(); });
  }

 private:
  static inline thread_local bool holding_ = false;
  static inline thread_local std::vector<Waker> put_off_;
  std::mutex mutex_;
};

}  // namespace rt::kv

#endif  // STEP07_WORK_STEALING_KV_BATCH_MUTEX_H_
