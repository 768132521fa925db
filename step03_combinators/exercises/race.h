// Exercise step03/race: Wait for the first
//
// Task
//   Write `Race::poll`. A `Race` runs two futures at once on one thread, and is Ready with the
//   output of whichever finishes first.
//
// Contract
//   - While both are Pending, so is the `Race`, and both have the latest waker.
//   - `a` wins a tie.
//   - No output is taken from the loser, since nobody would receive it.
//   - The loser is cancelled in the poll that finds the winner, and not only when the `Race` is
//     destroyed.
//   - The output may be move-only.
//   - What an inner poll throws passes through.
//
// Check
//   ./bazelw test //tests/step03:race
//
// Help
//   step03_combinators/3-race.md#race
//   ./bazelw run //:learn -- hint step03/race

// Two futures at once, on one thread: waits for the first.
//
//   race(MyFuture{}, ready(7))  // 7
#ifndef STEP03_COMBINATORS_RACE_H_
#define STEP03_COMBINATORS_RACE_H_

#include <concepts>
#include <utility>

#include "step02_future/child.h"
#include "step02_future/future.h"
#include "tools/exercises/not_started.h"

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
    // TODO: Be Ready with the first output, and leave no loser running.
    rt::not_started();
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
