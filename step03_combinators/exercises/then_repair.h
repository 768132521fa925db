// Exercise step03/then_repair: Mend a Then
//
// Task
//   This `Then` gives the right answer for `ready(1) | then([](int x) { return ready(x + 1); })`,
//   and goes wrong with other futures. Run the check, read the steps that it lists, and find the
//   line at fault. Then mend this code in place, changing as little as you can.
//
// Contract
//   - The output is that of the future which the closure returns. Either future may be Pending any
//     number of times.
//   - The closure runs exactly once, when the first future is Ready.
//   - A future is best destroyed as soon as it finishes. `Child<Second>` sees to that.
//   - The closure outlives the future that it returns, which may point at its captures: leave it in
//     `fn_`.
//   - Neither future is polled after it was Ready, or moved after its first poll.
//   - Whenever you return Pending, something has arranged a wake.
//   - Values, futures and the closure may be move-only. `Second` may have no default constructor
//     and no assignment: construct it in place.
//   - Destroying the `Then` destroys both futures. Nothing is allocated.
//   - What an inner poll throws passes through.
//
// Check
//   ./bazelw test //tests/step03:then_repair
//
// Help
//   step03_combinators/1-chains.md#then
//   ./bazelw run //:learn -- hint step03/then_repair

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
    auto first = first_.poll(cx);
    if (first.is_pending()) return Pending{};
    Second second = call(fn_, first.take());
    return second.poll(cx);
  }

 private:
  Child<First> first_;
  Fn fn_;
};

template <class Fn>
Stage<Then, Fn> then(Fn fn) {
  return {std::move(fn)};
}

}  // namespace rt

#endif  // STEP03_COMBINATORS_THEN_H_
