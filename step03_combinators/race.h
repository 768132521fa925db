// Two futures at once, on one thread: waits for the first.
//
//   race(MyFuture{}, ready(7))  // 7
#ifndef STEP03_COMBINATORS_RACE_H_
#define STEP03_COMBINATORS_RACE_H_

#include <concepts>
#include <utility>

#include "step02_future/child.h"
#include "step02_future/future.h"

namespace rt {

/// Ready with the output of whichever future is Ready first; `a` wins a tie,
/// and then `b` isn't polled. The loser is cancelled in that same poll: to keep
/// it, lend it with `by_ref`.
template <class A, class B>
class [[nodiscard]] Race {
  static_assert(std::same_as<OutputOf<A>, OutputOf<B>>,
                "both futures of race() must have the same Output: convert one with map()");

 public:
  using Output = OutputOf<A>;

  Race(A a, B b) : a_(std::move(a)), b_(std::move(b)) {}

  Poll<Output> poll(Context& cx) {
    // [exercise] Be Ready with the first output, and leave no loser running.
    if (auto a = a_.poll(cx); a.is_ready()) {
      b_.reset();
      return a;
    }
    if (auto b = b_.poll(cx); b.is_ready()) {
      a_.reset();
      return b;
    }
    return Pending{};
    // [end]
  }

 private:
  Child<A> a_;
  Child<B> b_;
};

template <class A, class B>
Race<A, B> race(A a, B b) {
  return Race<A, B>(std::move(a), std::move(b));
}

}  // namespace rt

#endif  // STEP03_COMBINATORS_RACE_H_
