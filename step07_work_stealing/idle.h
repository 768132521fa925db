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
    // [exercise] Choose a sleeper, if one is needed, and rouse it.
    if (asleep_ == 0 || searching_ > 0) return;
    std::unique_lock lock(mutex_);
    if (sleepers_.empty() || searching_ > 0) return;  // Another caller was quicker.
    ++searching_;  // Now, or every call until it has woken would rouse one more.
    const std::size_t worker = sleepers_.back();
    sleepers_.pop_back();
    asleep_ = sleepers_.size();
    lock.unlock();
    rouse_(worker);
    // [end]
  }

  /// A busy worker has run out of work.
  void start_search() { ++searching_; }

  /// A searcher has found work. If no other is searching, and `more_to_do()`, it calls one.
  template <class MoreToDo>
  void end_search(MoreToDo more_to_do) {
    // [exercise] Hand on what this searcher answered for.
    // Ask second: what is queued after the question must find that we no longer search.
    if (--searching_ == 0 && more_to_do()) call_one();
    // [end]
  }

  /// A searcher has found nothing. Calls `park()` once, unless `has_work()`.
  /// Afterwards the worker is searching again, whatever ended the park.
  template <class HasWork, class Park>
  void sleep(std::size_t worker, HasWork has_work, Park park) {
    // [exercise] Sleep, so that no work is overlooked whenever it comes.
    std::unique_lock lock(mutex_);
    sleepers_.push_back(worker);
    asleep_ = sleepers_.size();
    --searching_;
    lock.unlock();
    // Work that came since the search roused nobody, for we were searching. Work
    // that comes after this look finds us on the list.
    if (!has_work()) park();
    lock.lock();
    if (std::erase(sleepers_, worker) > 0) ++searching_;  // Or else `call_one` has counted us.
    asleep_ = sleepers_.size();
    // [end]
  }

 private:
  std::function<void(std::size_t)> rouse_;
  std::atomic<int> searching_ = 0;
  // [exercise: members] Declare who sleeps, and what guards that.
  std::mutex mutex_;  // Guards `sleepers_`.
  std::vector<std::size_t> sleepers_;
  std::atomic<std::size_t> asleep_ = 0;  // Its size, to be read without the lock.
  // [end]
};

}  // namespace rt::stealing

#endif  // STEP07_WORK_STEALING_IDLE_H_
