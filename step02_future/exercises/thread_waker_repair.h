// Exercise step02/thread_waker_repair: Mend a waker that crashes
//
// Task
//   This waker unparks its thread, yet a program whose future keeps a copy of it crashes. Run the
//   check, find the lines at fault, and mend them in place.
//
// Contract
//   - `wake` and `wake_by_ref` unpark the parker. `clone` and `drop` don't.
//   - `clone` adds a share; `wake` and `drop` each give one up; `wake_by_ref` does neither.
//   - The parker lives as long as any share does, and the last share lets it go.
//   - Any thread may call any of the four at any time. No wake is lost, and the data is freed once,
//     also when the last two shares go together.
//
// Check
//   ./bazelw test //tests/step02:thread_waker_repair
//
// Help
//   step02_future/2-wakers.md#a-waker-that-unparks
//   ./bazelw run //:learn -- hint step02/thread_waker_repair

// A waker whose wake is an unpark.
#ifndef STEP02_FUTURE_THREAD_WAKER_H_
#define STEP02_FUTURE_THREAD_WAKER_H_

#include <atomic>
#include <memory>
#include <utility>

#include "step01_threads/parker.h"
#include "step02_future/raw_waker.h"
#include "step02_future/waker.h"

namespace rt {

/// A thread waker's data, and its vtable.
struct ThreadWakerData {
  std::shared_ptr<Parker> parker;

  static RawWaker clone(void* data) { return {data, &kVTable}; }
  static void wake(void* data) {
    wake_by_ref(data);
    drop(data);
  }
  static void wake_by_ref(void* data) { static_cast<ThreadWakerData*>(data)->parker->unpark(); }
  static void drop(void* data) { delete static_cast<ThreadWakerData*>(data); }

  static constexpr RawWakerVTable kVTable{clone, wake, wake_by_ref, drop};
};

/// A waker that unparks `parker`. It and its clones keep the parker alive, and
/// the last of them lets it go.
inline Waker thread_waker(std::shared_ptr<Parker> parker) {
  auto* data = new ThreadWakerData{.parker = std::move(parker)};
  return Waker::from_raw({data, &ThreadWakerData::kVTable});
}

}  // namespace rt

#endif  // STEP02_FUTURE_THREAD_WAKER_H_
