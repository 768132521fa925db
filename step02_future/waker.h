// The handle by which a future says "poll me again".
#ifndef STEP02_FUTURE_WAKER_H_
#define STEP02_FUTURE_WAKER_H_

#include <stdexcept>
#include <utility>

#include "step02_future/raw_waker.h"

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
    // [exercise] Both wakers are to own a share.
    raw_ = other.raw_.vtable->clone(other.raw_.data);
    // [end]
  }

  /// A move hands the share over without calling the vtable.
  Waker(Waker&& other) noexcept {
    // [exercise] This waker is to own what `other` did.
    raw_ = std::exchange(other.raw_, RawWaker{});
    // [end]
  }

  /// Copy and move assignment in one: `other` leaves with the old share.
  Waker& operator=(Waker other) noexcept {
    std::swap(raw_, other.raw_);
    return *this;
  }

  ~Waker() {
    // [exercise] Leave no share behind.
    if (raw_.vtable != nullptr) raw_.vtable->drop(raw_.data);
    // [end]
  }

  /// Wakes the task and uses this waker up: `std::move(waker).wake()`.
  void wake() && {
    require_share();
    // [exercise] Wake, and be left with no share.
    const RawWaker raw = std::exchange(raw_, RawWaker{});
    raw.vtable->wake(raw.data);
    // [end]
  }

  /// Wakes the task, and can be used again.
  void wake_by_ref() const {
    require_share();
    // [exercise] Wake, and keep the share.
    raw_.vtable->wake_by_ref(raw_.data);
    // [end]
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
