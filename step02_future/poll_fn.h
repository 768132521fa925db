// A future made from a lambda, where a whole class would be too much.
//
//   poll_fn([](Context&) -> Poll<int> { return Ready{1}; });
#ifndef STEP02_FUTURE_POLL_FN_H_
#define STEP02_FUTURE_POLL_FN_H_

#include <type_traits>
#include <utility>

#include "step02_future/future.h"

namespace rt {

template <class Fn>
class [[nodiscard]] PollFn {
  static_assert(
      requires(Fn& fn, Context& cx) { fn(cx).take(); },
      "poll_fn needs a closure of the form `[](Context& cx) -> Poll<T> { ... }`");

 public:
  using Output = decltype(std::declval<std::invoke_result_t<Fn&, Context&>>().take());

  explicit PollFn(Fn fn) : fn_(std::move(fn)) {}

  Poll<Output> poll(Context& cx) { return fn_(cx); }

 private:
  Fn fn_;
};

/// A future whose `poll` is `fn`. The contract binds `fn` like any other poll.
/// Every poll reaches `fn`, so what one after Ready does is for `fn` to say.
template <class Fn>
PollFn<Fn> poll_fn(Fn fn) {
  return PollFn<Fn>(std::move(fn));
}

}  // namespace rt

#endif  // STEP02_FUTURE_POLL_FN_H_
