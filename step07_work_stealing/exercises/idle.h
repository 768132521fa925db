// Exercise step07/idle: Rouse one, and lose no wake
//
// Task
//   Write `call_one`, `end_search` and `sleep`, and declare what they share. `Idle` never sees the
//   work and never blocks a thread by itself: it decides when to call `rouse_` and `park`.
//
// Contract
//   - A worker is busy, searching or asleep. There may be any number of them.
//   - `call_one` rouses one sleeper if no worker is searching, and otherwise nobody. The roused
//     worker counts as searching from then on, although it has yet to wake. Any sleeper will do.
//   - `call_one` takes no lock if a worker is searching throughout the call, or none sleeps.
//   - `end_search` does as `call_one` if no other worker is searching and `more_to_do()`. Otherwise
//     it rouses nobody.
//   - `sleep` calls `park()` once, unless `has_work()`. A park may end with no rouse. Whenever
//     `sleep` returns, the worker is searching, and is counted once.
//   - No wake is lost. If a thread queues work and then calls `call_one`, a worker is roused, or is
//     still searching, or sees that work in `has_work()` or `more_to_do()`, unless all are busy.
//   - `rouse_` and `park` are called with no lock held. No function that you are given throws.
//   - All this holds however the threads interleave.
//   - Atomics keep their default order, `seq_cst`. With `release` and `acquire` a real processor
//     can lose a wake, and the check can't see that.
//
// Check
//   ./bazelw test //tests/step07:idle
//
// Help
//   step07_work_stealing/1-sleeping.md#the-sleep-protocol
//   ./bazelw run //:learn -- hint step07/idle

// Who sleeps, and when one of them is roused.
//
//           start_search            sleep
//   Busy  ---------------> Searching -----> Asleep
//         <---------------           <-----
//            end_search             call_one
#ifndef STEP07_WORK_STEALING_IDLE_H_
#define STEP07_WORK_STEALING_IDLE_H_

#include <atomic>
#include <cstddef>
#include <functional>
#include <mutex>
#include <utility>
#include <vector>

#include "tools/exercises/not_started.h"

namespace rt::stealing {

/// Sees to it that no work waits while a worker sleeps, with few wakes: while one
/// worker is searching, nobody else is roused. That searcher then answers for
/// all the work that comes meanwhile. Workers start out busy.
///
/// The counts are sequentially consistent, as the queues' ends are. One thread
/// stores to a queue and then loads a count, another stores to a count and then
/// loads the queue. With any weaker order both could load the old value.
class Idle {
 public:
  /// `rouse(worker)` ends that worker's `park`, or else its next. It is called with no lock held.
  explicit Idle(std::function<void(std::size_t)> rouse) : rouse_(std::move(rouse)) {}

  /// Call it after queueing work, from any thread. Rouses one sleeper, unless a
  /// worker is searching. If it rouses none for that reason, or because none
  /// sleeps, it takes no lock. The roused worker counts as searching at once.
  void call_one() {
    // TODO: Choose a sleeper, if one is needed, and rouse it.
    rt::not_started();
  }

  /// A busy worker has run out of work.
  void start_search() { ++searching_; }

  /// A searcher has found work. If no other is searching, and `more_to_do()`, it calls one.
  template <class MoreToDo>
  void end_search(MoreToDo more_to_do) {
    // TODO: Hand on what this searcher answered for.
    rt::not_started();
  }

  /// A searcher has found nothing. Calls `park()` once, unless `has_work()`.
  /// Afterwards the worker is searching again, whatever ended the park.
  template <class HasWork, class Park>
  void sleep(std::size_t worker, HasWork has_work, Park park) {
    // TODO: Sleep, so that no work is overlooked whenever it comes.
    rt::not_started();
  }

 private:
  std::function<void(std::size_t)> rouse_;
  std::atomic<int> searching_ = 0;
  // TODO: Declare who sleeps, and what guards that.
};

}  // namespace rt::stealing

#endif  // STEP07_WORK_STEALING_IDLE_H_
