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

// [exercise: members] Whatever your waker is made of.
/// The data that a thread waker and its clones share. The last one frees it.
struct ThreadWakerData {
  std::shared_ptr<Parker> parker;
  std::atomic<int> owners = 1;

  static RawWaker clone(void* data) {
    ++static_cast<ThreadWakerData*>(data)->owners;
    return {data, &kVTable};
  }
  static void wake(void* data) {
    wake_by_ref(data);
    drop(data);
  }
  static void wake_by_ref(void* data) { static_cast<ThreadWakerData*>(data)->parker->unpark(); }
  static void drop(void* data) {
    auto* self = static_cast<ThreadWakerData*>(data);
    // One step: with a separate test, two threads could both think they are last.
    if (--self->owners == 0) delete self;
  }

  static constexpr RawWakerVTable kVTable{clone, wake, wake_by_ref, drop};
};
// [end]

/// A waker that unparks `parker`. It and its clones keep the parker alive, and
/// the last of them lets it go.
inline Waker thread_waker(std::shared_ptr<Parker> parker) {
  // [exercise] Return a waker that keeps the contract.
  auto* data = new ThreadWakerData{.parker = std::move(parker)};
  return Waker::from_raw({data, &ThreadWakerData::kVTable});
  // [end]
}

}  // namespace rt

#endif  // STEP02_FUTURE_THREAD_WAKER_H_
