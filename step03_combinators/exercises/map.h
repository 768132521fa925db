// Exercise step03/map: Change a future's output
//
// Task
//   Write `Map::poll`. A `Map` owns a future and a closure, and is itself a future: its output is
//   what the closure makes of the inner future's output.
//
// Contract
//   - While the inner future is Pending, so is the `Map`. It never waits inside a poll.
//   - The closure runs exactly once, in the poll in which the inner future is Ready.
//   - The inner future is not polled again after that.
//   - The output, the future and the closure may all be move-only.
//   - A closure that returns void gives `Unit`.
//   - What an inner poll or the closure throws passes through.
//
// Check
//   ./bazelw test //tests/step03:map
//
// Help
//   step03_combinators/1-chains.md#map
//   ./bazelw run //:learn -- hint step03/map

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
#include "tools/exercises/not_started.h"

namespace rt {

/// Ready when the inner future is, with what `fn` makes of its output. `fn`
/// runs once, in that poll.
template <class F, class Fn>
class Map {
 public:
  using Output = CallResult<Fn, OutputOf<F>>;

  Map(F inner, Fn fn) : inner_(std::move(inner)), fn_(std::move(fn)) {}

  Poll<Output> poll(Context& cx) {
    // TODO: Be Ready with what the closure makes of the inner future's output.
    rt::not_started();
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
