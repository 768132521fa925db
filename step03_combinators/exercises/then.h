// Exercise step03/then: One future after another
//
// Task
//   Write `Then::poll`, and declare the members it needs. A `Then` runs one future, gives its
//   output to a closure, and runs the second future that the closure returns. The type of that
//   future is `Second`.
//
// Contract
//   - The output is the second future's. Either future may be Pending any number of times.
//   - The closure runs exactly once, when the first future is Ready.
//   - A future is best destroyed as soon as it finishes. `Child<Second>` sees to that.
//   - The closure outlives the future that it returns, which may point at its captures: leave it in
//     `fn_`.
//   - Neither future is polled after it was Ready, or moved after its first poll.
//   - Whenever you return Pending, something has arranged a wake.
//   - Values, futures and the closure may be move-only. `Second` may have no default constructor
//     and no assignment: construct it in place.
//   - Destroying the `Then` destroys both futures. Nothing is allocated.
//   - What an inner poll or the closure throws passes through.
//
// Check
//   ./bazelw test //tests/step03:then
//
// Help
//   step03_combinators/1-chains.md#then
//   ./bazelw run //:learn -- hint step03/then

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
#include "tools/exercises/not_started.h"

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
    // TODO: Poll whichever future's turn it is. Either may be Pending many times.
    rt::not_started();
  }

 private:
  Child<First> first_;
  Fn fn_;
  // TODO: Declare what has to last from one poll to the next.
};

template <class Fn>
Stage<Then, Fn> then(Fn fn) {
  return {std::move(fn)};
}

}  // namespace rt

#endif  // STEP03_COMBINATORS_THEN_H_
