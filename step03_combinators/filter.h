// Skips items of a stream.
//
//   iter(std::vector{1, 2, 3}) | filter([](int x) { return x != 2; })  // 1, 3
#ifndef STEP03_COMBINATORS_FILTER_H_
#define STEP03_COMBINATORS_FILTER_H_

#include <concepts>
#include <optional>
#include <utility>

#include "step03_combinators/pipe.h"
#include "step03_combinators/stream.h"

namespace rt {

/// The items for which `keep` is true, in order. `keep` sees each item once,
/// and must not consume it.
template <class S, class Fn>
class Filter {
  static_assert(std::predicate<Fn&, const ItemOf<S>&>,
                "the closure given to filter() must take a const Item& and return a bool");

 public:
  using Item = ItemOf<S>;

  Filter(S inner, Fn keep) : inner_(std::move(inner)), keep_(std::move(keep)) {}

  Poll<std::optional<Item>> poll_next(Context& cx) {
    // [exercise] Give the next item that is kept, or the end, or Pending.
    // After a skipped item we ask again. Pending would be a lie: the inner
    // stream was Ready, so it has arranged no wake.
    while (true) {
      auto inner = inner_.poll_next(cx);
      if (inner.is_pending()) return Pending{};
      auto item = inner.take();
      if (!item || keep_(std::as_const(*item))) return Ready{std::move(item)};
    }
    // [end]
  }

 private:
  ChildStream<S> inner_;
  Fn keep_;
};

template <class Fn>
Stage<Filter, Fn> filter(Fn keep) {
  return {std::move(keep)};
}

}  // namespace rt

#endif  // STEP03_COMBINATORS_FILTER_H_
