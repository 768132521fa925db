// Changes each item of a stream.
//
//   iter(std::vector{1, 2}) | map([](int x) { return x * 10; })  // 10, 20
#ifndef STEP03_COMBINATORS_STREAM_MAP_H_
#define STEP03_COMBINATORS_STREAM_MAP_H_

#include <optional>
#include <utility>

#include "step03_combinators/call.h"
#include "step03_combinators/map.h"
#include "step03_combinators/stream.h"

namespace rt {

template <class S, class Fn>
class StreamMap {
 public:
  using Item = CallResult<Fn, ItemOf<S>>;

  StreamMap(S inner, Fn fn) : inner_(std::move(inner)), fn_(std::move(fn)) {}

  Poll<std::optional<Item>> poll_next(Context& cx) {
    auto inner = inner_.poll_next(cx);
    if (inner.is_pending()) return Pending{};
    auto item = inner.take();
    if (!item) return Ready{std::nullopt};
    return Ready{std::optional<Item>(std::in_place, call(fn_, std::move(*item)))};
  }

 private:
  ChildStream<S> inner_;
  Fn fn_;
};

/// After a stream, `map(fn)` runs `fn` on every item.
template <Stream S, class Fn>
[[nodiscard]] StreamMap<S, Fn> operator|(S stream, Stage<Map, Fn> stage) {
  return StreamMap<S, Fn>(std::move(stream), std::move(stage.fn));
}

}  // namespace rt

#endif  // STEP03_COMBINATORS_STREAM_MAP_H_
