// Exercise step02/thread_waker: A waker that unparks a thread
//
// Task
//   Write `thread_waker`, which makes a waker whose wake unparks a thread.
//
// Contract
//   - `wake` and `wake_by_ref` unpark the parker. `clone` and `drop` don't.
//   - `clone` adds a share; `wake` and `drop` each give one up; `wake_by_ref` does neither.
//   - The parker lives as long as any share does, and the last share lets it go.
//   - Any thread may call any of the four at any time. No wake is lost, and the data is freed once,
//     also when the last two shares go together.
//
// Check
//   ./bazelw test //tests/step02:thread_waker
//
// Help
//   step02_future/2-wakers.md#a-waker-that-unparks
//   ./bazelw run //:learn -- hint step02/thread_waker

// A waker whose wake is an unpark.
#ifndef STEP02_FUTURE_THREAD_WAKER_H_
#define STEP02_FUTURE_THREAD_WAKER_H_

#include <atomic>
#include <memory>
#include <utility>

#include "step01_threads/parker.h"
#include "step02_future/raw_waker.h"
#include "step02_future/waker.h"
#include "tools/exercises/not_started.h"

namespace rt {

// TODO: Whatever your waker is made of.

/// A waker that unparks `parker`. It and its clones keep the parker alive, and
/// the last of them lets it go.
inline Waker thread_waker(std::shared_ptr<Parker> parker) {
  // TODO: Return a waker that keeps the contract.
  rt::not_started();
}

}  // namespace rt

#endif  // STEP02_FUTURE_THREAD_WAKER_H_
