// Where a future leaves the wakers of the tasks that wait for it.
#ifndef STEP02_FUTURE_WAITERS_H_
#define STEP02_FUTURE_WAITERS_H_

#include <algorithm>
#include <cstddef>
#include <mutex>
#include <utility>
#include <vector>

#include "step02_future/waker.h"

namespace rt {

/// Call it with no lock held: a wake runs other people's code.
inline void wake_all(std::vector<Waker> wakers) {
  for (Waker& waker : wakers) std::move(waker).wake();
}

/// A poll with a new waker means that the future has moved to another task, or
/// that a second task waits too. Nothing tells which, so both wakers are kept:
/// a wake too many costs a poll, and a wake too few is a hang.
///
/// Its owner's mutex guards it.
class Waiters {
 public:
  /// Keeps `waker`, unless it has one for that task, and releases `lock`.
  void add_and_unlock(Waker waker, std::unique_lock<std::mutex>& lock) {
    std::vector<Waker> swept;
    if (std::ranges::none_of(wakers_, [&](const Waker& kept) { return kept.will_wake(waker); })) {
      // Wakers of tasks that have left must not pile up, so a full list is woken,
      // and those that still wait come back. The limit grows until they all fit.
      if (wakers_.size() == limit_) {
        swept = take();
        ++limit_;
      }
      wakers_.push_back(std::move(waker));
    }
    lock.unlock();
    wake_all(std::move(swept));
  }

  /// Empties the list, releases `lock`, and wakes those that were on it.
  void unlock_and_wake(std::unique_lock<std::mutex>& lock) {
    if (wakers_.empty()) return lock.unlock();
    if (wakers_.size() == 1) {  // The usual case, in which the list keeps its memory.
      Waker only = std::move(wakers_.back());
      wakers_.pop_back();
      lock.unlock();
      return std::move(only).wake();
    }
    std::vector<Waker> wakers = take();
    lock.unlock();
    wake_all(std::move(wakers));
  }

  /// Hands over the wakers, to be woken or dropped after the unlock.
  [[nodiscard]] std::vector<Waker> take() { return std::exchange(wakers_, {}); }

 private:
  std::vector<Waker> wakers_;
  std::size_t limit_ = 8;
};

}  // namespace rt

#endif  // STEP02_FUTURE_WAITERS_H_
