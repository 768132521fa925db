// A waker made from a lambda.
//
//   Waker waker = waker_fn([&count] { ++count; });
#ifndef STEP06_COORDINATION_WAKER_FN_H_
#define STEP06_COORDINATION_WAKER_FN_H_

#include <atomic>
#include <utility>

#include "step02_future/waker.h"

namespace rt {

template <class Fn>
struct WakerFnData {
  explicit WakerFnData(Fn on_wake) : fn(std::move(on_wake)) {}

  static RawWaker clone(void* data) {
    ++static_cast<WakerFnData*>(data)->shares;
    return {data, &kVTable};
  }
  static void wake(void* data) {
    wake_by_ref(data);
    drop(data);
  }
  static void wake_by_ref(void* data) { static_cast<WakerFnData*>(data)->fn(); }
  static void drop(void* data) {
    if (--static_cast<WakerFnData*>(data)->shares == 0) delete static_cast<WakerFnData*>(data);
  }
  static constexpr RawWakerVTable kVTable{clone, wake, wake_by_ref, drop};

  std::atomic<int> shares = 1;
  Fn fn;
};

/// Each wake calls `fn`, on whichever thread, so it must bear several calls at
/// once, and not throw. The clones share it, and the last one destroys it.
template <class Fn>
Waker waker_fn(Fn fn) {
  return Waker::from_raw({new WakerFnData<Fn>(std::move(fn)), &WakerFnData<Fn>::kVTable});
}

}  // namespace rt

#endif  // STEP06_COORDINATION_WAKER_FN_H_
