// Exercise step01/parker: A thread's doorbell
//
// Task
//   Write `Parker`, with which a thread sleeps until another thread says "look again". Declare its
//   members, then fill in `park`, `park_for` and `unpark`.
//
// Contract
//   - There is one token or none. A new parker has none.
//   - `unpark` puts the token there and never waits for a park. Many unparks count as one.
//   - `park` sleeps, using no CPU and no timeout, until the token is there, and takes it. It never
//     returns without one.
//   - `park_for` does the same, but gives up after `timeout`. It returns true if it took the token.
//   - No unpark is lost, whether it comes before a park, during one, or as the thread falls asleep.
//   - A thread that has taken the token may destroy the parker at once. By then `unpark` has
//     finished with every member, the condition variable included.
//
// Check
//   ./bazelw test //tests/step01:parker
//
// Help
//   step01_threads/2-sleeping.md#the-parker
//   ./bazelw run //:learn -- hint step01/parker

// A doorbell for one thread: it sleeps until another thread rings.
#ifndef STEP01_THREADS_PARKER_H_
#define STEP01_THREADS_PARKER_H_

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <utility>

#include "trace/hook.h"
#include "tools/exercises/not_started.h"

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
    // TODO: Sleep until there is a token, then take it.
    rt::not_started();
  }

  /// Like `park`, but gives up after `timeout`. True if it took the token.
  bool park_for(std::chrono::nanoseconds timeout) {
    const trace::Parked parked(this, "parker");
    // Adding a longer time to the clock could overflow, which would end the wait at once.
    timeout = std::min<std::chrono::nanoseconds>(timeout, std::chrono::years(100));
    // TODO: The same, with a time limit.
    rt::not_started();
  }

  /// Puts the token there, and wakes the thread if it is parked.
  void unpark() {
    trace::emit(trace::Kind::kUnpark, this);
    // TODO: Leave a token and wake the sleeper.
    rt::not_started();
  }

 private:
  // TODO: Declare the token, and what guards it and waits for it.
};

}  // namespace rt

#endif  // STEP01_THREADS_PARKER_H_
