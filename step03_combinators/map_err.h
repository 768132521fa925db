// Changes a future's error, and leaves a success alone.
//
//   ready(Result<int, Unit>(1)) | map_err([](Unit) { return 5; })  // Ok(1)
#ifndef STEP03_COMBINATORS_MAP_ERR_H_
#define STEP03_COMBINATORS_MAP_ERR_H_

#include <expected>
#include <utility>

#include "step02_future/child.h"
#include "step03_combinators/call.h"
#include "step03_combinators/pipe.h"
#include "step03_combinators/try_future.h"

namespace rt {

/// Ready when the inner future is. `fn` runs only on an error.
template <class F, class Fn>
class MapErr {
  static_assert(TryFuture<F>, "map_err() must follow a future whose Output is a Result<T, E>");

 public:
  using Output = Result<OkOf<F>, CallResult<Fn, ErrorOf<F>>>;

  MapErr(F inner, Fn fn) : inner_(std::move(inner)), fn_(std::move(fn)) {}

  Poll<Output> poll(Context& cx) {
    auto inner = try_poll(inner_, cx);
    if (inner.is_pending()) return Pending{};
    auto result = inner.take();
    if (result) return Ready{Output(std::in_place, std::move(*result))};
    return Ready{Output(std::unexpect, call(fn_, std::move(result.error())))};
  }

 private:
  Child<F> inner_;
  Fn fn_;
};

template <class Fn>
Stage<MapErr, Fn> map_err(Fn fn) {
  return {std::move(fn)};
}

}  // namespace rt

#endif  // STEP03_COMBINATORS_MAP_ERR_H_
