// Exercise step01/parker_repair: Mend a parker that oversleeps
//
// Task
//   A worker that uses this parker now and then sleeps on with work waiting. Run the check to see
//   when, then find the lines at fault and mend them in place.
//
// Contract
//   - There is one token or none. A new parker has none.
//   - `unpark` puts the token there, whether or not a thread is parked. Many unparks count as one.
//   - `park` sleeps, using no CPU and no timeout, until the token is there, and takes it.
//   - `park_for` does the same, but gives up after `timeout`. It returns true if it took the token.
//   - A thread that has taken the token may destroy the parker at once. By then `unpark` has
//     finished with every member, the condition variable included.
//
// Check
//   ./bazelw test //tests/step01:parker_repair
//
// Help
//   step01_threads/2-sleeping.md#a-parker-to-mend
//   ./bazelw run //:learn -- hint step01/parker_repair

// A doorbell for one thread: it sleeps until another thread rings.
#ifndef STEP01_THREADS_PARKER_H_
#define STEP01_THREADS_PARKER_H_

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <utility>

#include "trace/hook.h"

namespace rt {

/// Holds at most one token. `unpark` puts it there; `park` sleeps until it is
/// there and takes it. So an unpark that comes first is never lost, and many
/// unparks count as one.
///
/// One thread parks at a time. Any thread may unpark.
class Parker {
 public:
  /// Sleeps, using no CPU, until the token is there. Takes the token.
  void park() {
    const trace::Parked parked(this, "parker");
    std::unique_lock lock(mutex_);
    parked_ = true;
    rung_.wait(lock, [this] { return !parked_; });
  }

  /// Like `park`, but gives up after `timeout`. True if it took the token.
  bool park_for(std::chrono::nanoseconds timeout) {
    const trace::Parked parked(this, "parker");
    // Adding a longer time to the clock could overflow, which would end the wait at once.
    timeout = std::min<std::chrono::nanoseconds>(timeout, std::chrono::years(100));
    std::unique_lock lock(mutex_);
    parked_ = true;
    rung_.wait_for(lock, timeout, [this] { return !parked_; });
    return !std::exchange(parked_, false);
  }

  /// Puts the token there, and wakes the thread if it is parked.
  void unpark() {
    trace::emit(trace::Kind::kUnpark, this);
    const std::lock_guard lock(mutex_);
    if (!parked_) return;
    parked_ = false;
    rung_.notify_one();
  }

 private:
  std::mutex mutex_;
  std::condition_variable rung_;
  bool parked_ = false;
};

}  // namespace rt

#endif  // STEP01_THREADS_PARKER_H_
