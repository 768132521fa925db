// Changes a future's output.
//
//   ready(1) | map([](int x) { return x + 1; })  // 2
#ifndef STEP03_COMBINATORS_MAP_H_
#define STEP03_COMBINATORS_MAP_H_

#include <utility>

#include "step02_future/child.h"
#include "step02_future/future.h"
#include "step03_combinators/call.h"
#include "step03_combinators/pipe.h"

namespace rt {

/// Ready when the inner future is, with what `fn` makes of its output. `fn`
/// runs once, in that poll.
template <class F, class Fn>
class Map {
 public:
  using Output = CallResult<Fn, OutputOf<F>>;

  Map(F inner, Fn fn) : inner_(std::move(inner)), fn_(std::move(fn)) {}

  Poll<Output> poll(Context& cx) {
    // [exercise] Be Ready with what the closure makes of the inner future's output.
    auto inner = inner_.poll(cx);
    if (inner.is_pending()) return Pending{};
    return Ready{call(fn_, inner.take())};
    // [end]
  }

 private:
  Child<F> inner_;
  Fn fn_;
};

template <class Fn>
Stage<Map, Fn> map(Fn fn) {
  return {std::move(fn)};
}

}  // namespace rt

#endif  // STEP03_COMBINATORS_MAP_H_
