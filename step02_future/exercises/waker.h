// Exercise step02/waker: Own a raw waker
//
// Task
//   A `RawWaker` (raw_waker.h) is a data pointer and four functions, and frees nothing by itself.
//   Make `Waker` its owner: write the copy, the move, the destructor and the two wakes. The
//   comments say "task" for what a wake is meant for: a future that a driver polls, with all the
//   futures inside it.
//
// Contract
//   - A Waker owns one share, or is empty, with a null vtable. A share's data may be null, as
//     `noop_waker`'s is.
//   - A copy owns a share of its own, whose data and vtable may differ from the original's.
//   - A move hands the share over and leaves the source empty. The vtable hears of neither a move
//     nor the end of an empty Waker.
//   - `wake_by_ref` wakes and keeps the share. `wake` wakes, gives it up, and leaves the Waker
//     empty.
//   - Every share is given up exactly once: by the vtable's `wake` or by its `drop`. That holds
//     even if the task that `wake` wakes destroys this Waker, or assigns to it, at once.
//
// Check
//   ./bazelw test //tests/step02:waker
//
// Help
//   step02_future/2-wakers.md#the-waker-and-its-vtable
//   ./bazelw run //:learn -- hint step02/waker

// The handle by which a future says "poll me again".
#ifndef STEP02_FUTURE_WAKER_H_
#define STEP02_FUTURE_WAKER_H_

#include <stdexcept>
#include <utility>

#include "step02_future/raw_waker.h"
#include "tools/exercises/not_started.h"

namespace rt {

/// Owns one share of a RawWaker, and gives it up exactly once: by `wake` or by
/// being destroyed.
///
/// Safe to use from any thread, and after its task or executor is gone. One
/// that was moved from or consumed is empty: only assign to it or destroy it.
/// To copy or wake it throws logic_error.
class Waker {
 public:
  /// Takes over the share that `raw` owns.
  static Waker from_raw(RawWaker raw) { return Waker(raw); }

  /// A copy is a clone: it wakes the same task and owns a share of its own.
  Waker(const Waker& other) {
    other.require_share();
    // TODO: Both wakers are to own a share.
    rt::not_started();
  }

  /// A move hands the share over without calling the vtable.
  Waker(Waker&& other) noexcept {
    // TODO: This waker is to own what `other` did.
    rt::not_started();
  }

  /// Copy and move assignment in one: `other` leaves with the old share.
  Waker& operator=(Waker other) noexcept {
    std::swap(raw_, other.raw_);
    return *this;
  }

  ~Waker() {
    // TODO: Leave no share behind.
    rt::not_started();
  }

  /// Wakes the task and uses this waker up: `std::move(waker).wake()`.
  void wake() && {
    require_share();
    // TODO: Wake, and be left with no share.
    rt::not_started();
  }

  /// Wakes the task, and can be used again.
  void wake_by_ref() const {
    require_share();
    // TODO: Wake, and keep the share.
    rt::not_started();
  }

  /// True if both surely wake the same task, which saves a clone. False proves
  /// nothing.
  bool will_wake(const Waker& other) const { return raw_ == other.raw_; }

 private:
  explicit Waker(RawWaker raw) : raw_(raw) {}

  void require_share() const {
    if (raw_.vtable == nullptr) throw std::logic_error("a Waker was used after wake() or a move");
  }

  RawWaker raw_;  // Empty when its vtable is null.
};

}  // namespace rt

#endif  // STEP02_FUTURE_WAKER_H_
