// Sees a waker cloned or dropped under a lock, without the deadlock that a real callback would
// cause.
#ifndef TESTS_KIT_LOCK_WATCH_H_
#define TESTS_KIT_LOCK_WATCH_H_

#include <mutex>

#include "step02_future/waker.h"
#include "tests/kit/verdict.h"

namespace rt::kit {

/// Makes wakers that remark if `mutex` is held when they are cloned or dropped. For one thread.
struct LockWatch {
  std::mutex* mutex;

  Waker waker() { return Waker::from_raw({this, &kVTable}); }

  static void look(void* data) {
    if (std::unique_lock(*static_cast<LockWatch*>(data)->mutex, std::try_to_lock)) return;
    remark(
        "Cloning or dropping a waker runs other people's code, so do both with the mutex "
        "unlocked.");
  }
  static RawWaker clone(void* data) {
    look(data);
    return {data, &kVTable};
  }
  static constexpr RawWakerVTable kVTable{clone, [](void*) {}, [](void*) {}, look};
};

}  // namespace rt::kit

#endif  // TESTS_KIT_LOCK_WATCH_H_
