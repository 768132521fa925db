// Exercise step03/filter: Skip items of a stream
//
// Task
//   Write `Filter::poll_next`. A `Filter` is a stream of those items of another stream for which
//   `keep_(item)` is true.
//
// Contract
//   - Kept items come out in order, each once. Take no more from the inner stream than you need for
//     the next one.
//   - `keep_` sees each item once, and must not be able to consume it: pass it as an lvalue. Items
//     may be move-only.
//   - When the inner stream ends, so does this one, with `Ready{std::nullopt}`. Nobody polls a
//     stream after its end.
//   - Whenever you return Pending, something has arranged a wake.
//   - Any number of items in a row may be skipped, so the stack must not grow with them.
//   - What the stream or `keep_` throws passes through.
//
// Check
//   ./bazelw test //tests/step03:filter
//
// Help
//   step03_combinators/4-streams.md#streams
//   ./bazelw run //:learn -- hint step03/filter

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
#include "tools/exercises/not_started.h"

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
    // TODO: Give the next item that is kept, or the end, or Pending.
    rt::not_started();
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
