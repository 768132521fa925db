// Exercise step03/and_then: Go on only after success
//
// Task
//   Write `AndThen::poll`, and declare the members it needs. It is `Then` for futures whose output
//   is a `Result`: the closure gets the value inside a success, and an error skips the rest.
//
// Contract
//   - If the first future succeeds, the closure runs exactly once, through `call(fn_, ...)`, and
//     the output is that of the future it returns, be it a success or an error.
//   - If the first future fails, its error is the output, and the closure never runs.
//   - A future is best destroyed as soon as it finishes. `Child<Second>` sees to that.
//   - The closure outlives the future that it returns, which may point at its captures: leave it in
//     `fn_`.
//   - Either future may be Pending any number of times. Neither is polled after it was Ready, or
//     moved after its first poll.
//   - The two futures have the same error type, but may have different value types.
//   - Values, errors, futures and the closure may be move-only. `Second` may have no default
//     constructor and no assignment: construct it in place. Nothing is allocated.
//   - What an inner poll or the closure throws passes through.
//
//   `Result` is `std::expected`: `if (result)` tests for success, `*result` is the value, and
//   `result.error()` is the error. `MapErr` in map_err.h shows how to make one.
//
// Check
//   ./bazelw test //tests/step03:and_then
//
// Help
//   step03_combinators/2-and-then-join.md#futures-that-can-fail
//   ./bazelw run //:learn -- hint step03/and_then

// One future after another, unless the first fails.
//
//   get_user(1) | and_then([](User user) { return get_files_for_user(user); })
#ifndef STEP03_COMBINATORS_AND_THEN_H_
#define STEP03_COMBINATORS_AND_THEN_H_

#include <concepts>
#include <expected>
#include <optional>
#include <utility>

#include "step02_future/child.h"
#include "step03_combinators/call.h"
#include "step03_combinators/pipe.h"
#include "step03_combinators/try_future.h"
#include "tools/exercises/not_started.h"

namespace rt {

/// Like Then, but `fn` gets only a success. An error of the first future is the
/// output at once, and `fn` never runs.
template <class First, class Fn>
class AndThen {
  static_assert(TryFuture<First>,
                "and_then() must follow a future whose Output is a Result<T, E>: after any other, "
                "use then()");
  static_assert(!std::same_as<OkOf<First>, void>,
                "and_then() needs a value to pass on: use Result<Unit, E>, not Result<void, E>");
  using Second = CallResult<Fn, OkOf<First>>;
  static_assert(TryFuture<Second>,
                "the closure given to and_then() must return a future whose Output is a "
                "Result<T, E>");
  static_assert(std::same_as<ErrorOf<First>, ErrorOf<Second>>,
                "both futures of and_then() must have the same error type: convert one with "
                "map_err()");

 public:
  using Output = OutputOf<Second>;

  AndThen(First first, Fn fn) : first_(std::move(first)), fn_(std::move(fn)) {}

  Poll<Output> poll(Context& cx) {
    // TODO: As in Then, but stop at an error of the first future.
    rt::not_started();
  }

 private:
  Child<First> first_;
  Fn fn_;
  // TODO: Declare what has to last from one poll to the next.
};

template <class Fn>
Stage<AndThen, Fn> and_then(Fn fn) {
  return {std::move(fn)};
}

}  // namespace rt

#endif  // STEP03_COMBINATORS_AND_THEN_H_
