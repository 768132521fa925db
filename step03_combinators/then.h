// One future after another.
//
//   ready(1) | then([](int x) { return ready(x + 1); })  // 2
#ifndef STEP03_COMBINATORS_THEN_H_
#define STEP03_COMBINATORS_THEN_H_

#include <optional>
#include <utility>

#include "step02_future/child.h"
#include "step02_future/future.h"
#include "step03_combinators/call.h"
#include "step03_combinators/pipe.h"

namespace rt {

/// Runs the first future, gives its output to `fn`, and runs the future that
/// `fn` returns. `fn` runs once, and outlives that second future.
template <class First, class Fn>
class Then {
  using Second = CallResult<Fn, OutputOf<First>>;
  static_assert(Future<Second>,
                "the closure given to then() must return a future: wrap a plain value in "
                "ready(...), or use map()");

 public:
  using Output = OutputOf<Second>;

  Then(First first, Fn fn) : first_(std::move(first)), fn_(std::move(fn)) {}

  Poll<Output> poll(Context& cx) {
    // [exercise] Poll whichever future's turn it is. Either may be Pending many times.
    if (!second_) {
      auto first = first_.poll(cx);
      if (first.is_pending()) return Pending{};
      second_.emplace(call(fn_, first.take()));
    }
    // Also in the poll that made it: until it is polled, it has no waker to wake.
    return second_->poll(cx);
    // [end]
  }

 private:
  Child<First> first_;
  Fn fn_;
  // [exercise: members] Declare what has to last from one poll to the next.
  std::optional<Child<Second>> second_;  // Empty until the first is Ready.
  // [end]
};

template <class Fn>
Stage<Then, Fn> then(Fn fn) {
  return {std::move(fn)};
}

}  // namespace rt

#endif  // STEP03_COMBINATORS_THEN_H_
