// Exercise step07/idle_repair: Mend workers that oversleep
//
// Task
//   A runtime with this `Idle` serves millions of requests. Once in a long while one of them gets
//   no answer until the next arrives, and meanwhile every worker is asleep. Run the check, read the
//   schedule that it shows, and find the fault. Then mend this code in place, changing as little as
//   you can.
//
// Contract
//   - A worker is busy, searching or asleep. There may be any number of them.
//   - `call_one` rouses one sleeper if no worker is searching, and otherwise nobody. The roused
//     worker counts as searching from then on, although it has yet to wake.
//   - While a worker is searching, or none sleeps, `call_one` takes no lock.
//   - `end_search` calls one if no other worker is searching and `more_to_do()`, and otherwise
//     nobody.
//   - `sleep` calls `park()` once, unless `has_work()`. A park may end with no rouse. However
//     `sleep` ends, the worker is then searching, and is counted once.
//   - No wake is lost. If a thread queues work and then calls `call_one`, a worker is roused, or is
//     still searching, or sees that work in `has_work()` or `more_to_do()`, unless all are busy.
//   - `rouse_` and `park` are called with no lock held.
//   - All this holds however the threads interleave.
//   - Atomics keep their default order, `seq_cst`. With `release` and `acquire` a real processor
//     can lose a wake, and the check can't see that.
//
// Check
//   ./bazelw test //tests/step07:idle_repair
//
// Help
//   step07_work_stealing/1-sleeping.md#a-protocol-to-mend
//   ./bazelw run //:learn -- hint step07/idle_repair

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

namespace rt::stealing {

/// Sees to it that no work waits while a worker sleeps, with few wakes: while one
/// worker is searching, nobody else is roused. That searcher then answers for
/// all the work that comes meanwhile. Workers start out busy.
///
/// The counts are sequentially consistent, as the queues' ends are.
class Idle {
 public:
  /// `rouse(worker)` ends that worker's `park`, or else its next. It is called with no lock held.
  explicit Idle(std::function<void(std::size_t)> rouse) : rouse_(std::move(rouse)) {}

  /// Call it after queueing work, from any thread. Rouses one sleeper, unless a
  /// worker is searching. If it rouses none for that reason, or because none
  /// sleeps, it takes no lock. The roused worker counts as searching at once.
  void call_one() {
    if (asleep_ == 0 || searching_ > 0) return;
    std::unique_lock lock(mutex_);
    if (sleepers_.empty() || searching_ > 0) return;  // Another caller was quicker.
    ++searching_;  // Now, or every call until it has woken would rouse one more.
    const std::size_t worker = sleepers_.back();
    sleepers_.pop_back();
    asleep_ = sleepers_.size();
    lock.unlock();
    rouse_(worker);
  }

  /// A busy worker has run out of work.
  void start_search() { ++searching_; }

  /// A searcher has found work. If no other is searching, and `more_to_do()`, it calls one.
  template <class MoreToDo>
  void end_search(MoreToDo more_to_do) {
    if (--searching_ == 0 && more_to_do()) call_one();
  }

  /// A searcher has found nothing. Calls `park()` once, unless `has_work()`.
  /// Afterwards the worker is searching again, whatever ended the park.
  template <class HasWork, class Park>
  void sleep(std::size_t worker, HasWork has_work, Park park) {
    if (has_work()) return;
    std::unique_lock lock(mutex_);
    sleepers_.push_back(worker);
    asleep_ = sleepers_.size();
    --searching_;
    lock.unlock();
    park();
    lock.lock();
    if (std::erase(sleepers_, worker) > 0) ++searching_;  // Or else `call_one` has counted us.
    asleep_ = sleepers_.size();
  }

 private:
  std::function<void(std::size_t)> rouse_;
  std::atomic<int> searching_ = 0;
  std::mutex mutex_;  // Guards `sleepers_`.
  std::vector<std::size_t> sleepers_;
  std::atomic<std::size_t> asleep_ = 0;  // Its size, to be read without the lock.
};

}  // namespace rt::stealing

#endif  // STEP07_WORK_STEALING_IDLE_H_
