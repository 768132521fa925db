// The simplest future that is Pending for a while, with nothing on the heap.
#ifndef TESTS_STEP03_NOT_ASSIGNABLE_H_
#define TESTS_STEP03_NOT_ASSIGNABLE_H_

#include <array>

#include "step02_future/future.h"

namespace rt::step03 {

/// Yields, then gives its value. Like any future that holds a capturing lambda, it can be
/// moved but not assigned: put it into an optional with `emplace`, not with `=`.
template <class T>
class NotAssignable {
 public:
  using Output = T;

  explicit NotAssignable(T value, int yields = 2) : value_(value), yields_(yields) {}

  Poll<T> poll(Context& cx) {
    if (yields_-- == 0) return Ready{value_};
    cx.waker().wake_by_ref();
    return Pending{};
  }

 private:
  const T value_;
  int yields_;
  [[maybe_unused]] std::array<char, 2048>
      bulk_{};  // A large future is no reason to allocate either.
};

}  // namespace rt::step03

#endif  // TESTS_STEP03_NOT_ASSIGNABLE_H_
