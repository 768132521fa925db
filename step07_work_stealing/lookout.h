// Where an idle worker sleeps, and who watches the sockets and timers meanwhile.
#ifndef STEP07_WORK_STEALING_LOOKOUT_H_
#define STEP07_WORK_STEALING_LOOKOUT_H_

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "step04_executor/driver.h"
#include "step04_executor/timers.h"
#include "trace/hook.h"

namespace rt::stealing {

/// One thread at a time may be in the driver. So the first idle worker sleeps
/// there, as the watcher, and the others each on a condition variable.
///
/// The watcher leaves to run what it has woken, and that may take long. To rouse a
/// successor each time would double the wakes. Instead one sleeper, the deputy,
/// looks in every kPatrol for as long as the driver is in use. It steps in after a
/// patrol in which the watcher has hardly rested.
class Lookout {
 public:
  static constexpr Duration kPatrol = std::chrono::milliseconds(2);

  /// It borrows the driver and the timers.
  Lookout(std::size_t workers, Driver& driver, Timers& timers)
      : driver_(driver), timers_(timers), beds_(workers) {
    timers_.on_new_earliest([this] { timers_changed(); });
  }
  ~Lookout() { timers_.on_new_earliest(nullptr); }  // Whoever shares the timers may outlive us.

  /// Sleeps until `rouse(worker)`. It may wake tasks, and may return early.
  void park(std::size_t worker) {
    std::unique_lock lock(mutex_);
    Bed& bed = beds_[worker];
    if (std::exchange(bed.roused, false)) return;
    if (watcher_) {
      doze(lock, bed);
    } else {
      watch(lock, worker, /*wait=*/true);
    }
    bed.roused = false;
  }

  /// Ends the worker's `park`, or else its next. Any thread may call it.
  void rouse(std::size_t worker) {
    std::unique_lock lock(mutex_);
    Bed& bed = beds_[worker];
    bed.roused = true;
    const bool watching = watcher_ == worker;
    lock.unlock();
    if (watching) return driver_.unpark();
    trace::emit(trace::Kind::kUnpark, &bed);
    bed.bell.notify_one();
  }

  /// For a busy worker: wakes the tasks whose sockets are ready or whose timers
  /// are due, unless a watcher sees to that.
  void glance(std::size_t worker) {
    std::unique_lock lock(mutex_);
    if (!watcher_) watch(lock, worker, /*wait=*/false);
  }

  /// True if there is neither a watcher nor a deputy, so that a sleeper should be roused.
  bool unattended() {
    const std::lock_guard lock(mutex_);
    return !watcher_ && !deputy_;
  }

  /// True if a sleeper will come unasked, within two patrols, to help a worker that stays busy.
  bool has_deputy() {
    const std::lock_guard lock(mutex_);
    return deputy_;
  }

 private:
  struct Bed {
    std::condition_variable bell;
    bool roused = false;
    std::uint64_t watches_seen = 0;
  };

  /// A timer has been set that may be due before the watcher means to wake. The
  /// timers' lock is held, so we never call them with ours.
  void timers_changed() {
    const std::lock_guard lock(mutex_);
    if (watcher_) driver_.unpark();
  }

  void watch(std::unique_lock<std::mutex>& lock, std::size_t worker, bool wait) {
    watcher_ = worker;  // Before we ask the timers, so that a later one finds us.
    ++watches_;
    lock.unlock();
    const auto began = std::chrono::steady_clock::now();
    driver_.park(wait ? timers_.time_to_next() : Duration::zero());
    lock.lock();
    rested_ += std::chrono::steady_clock::now() - began;
    watcher_.reset();
    lock.unlock();
    timers_.fire_due();
    lock.lock();
  }

  void doze(std::unique_lock<std::mutex>& lock, Bed& bed) {
    const trace::Parked parked(&bed, "pool");
    const auto roused = [&] { return bed.roused; };
    // If no watch has begun since this worker was last deputy, the runtime is idle and needs none.
    if (deputy_ || std::exchange(bed.watches_seen, watches_) == watches_) {
      return bed.bell.wait(lock, roused);
    }
    deputy_ = true;
    do {  // While the watcher has time to spare, help would only move its work to a cold cache.
      rested_ = Duration::zero();
    } while (!bed.bell.wait_for(lock, kPatrol, roused) && rested_ > kPatrol / 8);
    deputy_ = false;
  }

  Driver& driver_;
  Timers& timers_;
  std::mutex mutex_;  // Guards the rest.
  std::vector<Bed> beds_;
  std::optional<std::size_t> watcher_;
  std::uint64_t watches_ = 0;
  Duration rested_{};  // The length of the watches that have ended during this patrol.
  bool deputy_ = false;
};

}  // namespace rt::stealing

#endif  // STEP07_WORK_STEALING_LOOKOUT_H_
