// Exercise step02/waker: Own a raw waker
//
// Task
//   A `RawWaker` (raw_waker.h) is a data pointer and four functions, and frees nothing by itself.
//   Make `Waker` its owner: write the copy, the move, the destructor and the two wakes. The
//   comments say "task" for what a wake is meant for: a future that a driver polls, with all the
//   futures inside it.
//
// Contract
//   - A Waker owns one share of the data, or is empty, with a null vtable. Null data doesn't mean
//     empty: `noop_waker` has none.
//   - The destructor also runs on an empty Waker, and then calls nothing.
//   - A copy holds the RawWaker that the vtable's `clone` returns, which may differ from the
//     original.
//   - A move hands the share over, calls nothing in the vtable, and leaves the source empty.
//   - `wake_by_ref` wakes and keeps the share. `wake` wakes, gives it up, and leaves the Waker
//     empty.
//   - Every share is given up exactly once: by the vtable's `wake` or by its `drop`. That holds
//     even if the task that `wake` wakes destroys this Waker, or assigns to it, at once.
//
// Check
//   ./bazelw test //tests/step02:waker
//
// Help
//   step02_future/README.md#the-waker-and-its-vtable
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
    // TODO: Get a share of your own through the vtable.
    rt::not_started();
  }

  /// A move hands the share over without calling the vtable.
  Waker(Waker&& other) noexcept {
    // TODO: Take the share, and leave `other` empty.
    rt::not_started();
  }

  /// Copy and move assignment in one: `other` leaves with the old share.
  Waker& operator=(Waker other) noexcept {
    std::swap(raw_, other.raw_);
    return *this;
  }

  ~Waker() {
    // TODO: Give up the share, if there still is one.
    rt::not_started();
  }

  /// Wakes the task and uses this waker up: `std::move(waker).wake()`.
  void wake() && {
    require_share();
    // TODO: The vtable's `wake` gives up the share, so the destructor must not.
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
