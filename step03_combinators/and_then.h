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
    // [exercise] As in Then, but stop at an error of the first future.
    if (!second_) {
      auto first = try_poll(first_, cx);
      if (first.is_pending()) return Pending{};
      auto result = first.take();
      if (!result) return Ready{Output(std::unexpect, std::move(result.error()))};
      second_.emplace(call(fn_, std::move(*result)));
    }
    return try_poll(*second_, cx);
    // [end]
  }

 private:
  Child<First> first_;
  Fn fn_;
  // [exercise: members] Declare what has to last from one poll to the next.
  std::optional<Child<Second>> second_;  // Empty until the first has succeeded.
  // [end]
};

template <class Fn>
Stage<AndThen, Fn> and_then(Fn fn) {
  return {std::move(fn)};
}

}  // namespace rt

#endif  // STEP03_COMBINATORS_AND_THEN_H_
