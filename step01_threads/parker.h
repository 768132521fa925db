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
    // [exercise] Sleep until there is a token, then take it.
    std::unique_lock lock(mutex_);
    rung_.wait(lock, [this] { return token_; });
    token_ = false;
    // [end]
  }

  /// Like `park`, but gives up after `timeout`. True if it took the token.
  bool park_for(std::chrono::nanoseconds timeout) {
    const trace::Parked parked(this, "parker");
    // Adding a longer time to the clock could overflow, which would end the wait at once.
    timeout = std::min<std::chrono::nanoseconds>(timeout, std::chrono::years(100));
    // [exercise] The same, with a time limit.
    std::unique_lock lock(mutex_);
    rung_.wait_for(lock, timeout, [this] { return token_; });
    return std::exchange(token_, false);
    // [end]
  }

  /// Puts the token there, and wakes the thread if it is parked.
  void unpark() {
    trace::emit(trace::Kind::kUnpark, this);
    // [exercise] Leave a token and wake the sleeper.
    // The lock keeps this out of the gap between park's test and its sleep. It
    // covers the notify too: once awake, the sleeper may destroy the parker.
    const std::lock_guard lock(mutex_);
    token_ = true;
    rung_.notify_one();
    // [end]
  }

 private:
  // [exercise: members] Declare the token, and what guards it and waits for it.
  std::mutex mutex_;
  std::condition_variable rung_;
  bool token_ = false;
  // [end]
};

}  // namespace rt

#endif  // STEP01_THREADS_PARKER_H_
