// Exercise step03/fold: Sum up a stream
//
// Task
//   Write `Fold::poll`. A `Fold` is a future that uses up a stream: for each item it replaces the
//   total by `fn_(total, item)`, and its output is the last total.
//
// Contract
//   - Every item goes through `fn_` once, in order. An empty stream gives the initial total.
//   - The stream may be Pending at any point, and no item already counted is lost by it.
//   - The `Fold` is Ready only when the stream has ended. Nobody polls a stream after its end.
//   - Whenever you return Pending, something has arranged a wake.
//   - The total and the items may be move-only: move both into `fn_`. Call it directly, without
//     `call`, since it never returns `void`.
//   - Any number of items may be ready in a row, so the stack must not grow with them.
//   - What the stream or `fn_` throws passes through.
//
// Check
//   ./bazelw test //tests/step03:fold
//
// Help
//   step03_combinators/4-streams.md#streams
//   ./bazelw run //:learn -- hint step03/fold

// Turns a whole stream into one value, and so into a future.
//
//   iter(std::vector{1, 2, 3}) | fold(0, [](int sum, int x) { return sum + x; })  // 6
#ifndef STEP03_COMBINATORS_FOLD_H_
#define STEP03_COMBINATORS_FOLD_H_

#include <type_traits>
#include <utility>

#include "step03_combinators/stream.h"
#include "tools/exercises/not_started.h"

namespace rt {

/// For each item, replaces the total by `fn(total, item)`. Ready with the total
/// when the stream ends.
template <class S, class T, class Fn>
class [[nodiscard]] Fold {
  static_assert(Stream<S>, "fold() must follow a stream");
  static_assert(std::is_invocable_r_v<T, Fn&, T, ItemOf<S>>,
                "the closure given to fold() must take the total and an item, and return the new "
                "total");

 public:
  using Output = T;

  Fold(S stream, T initial, Fn fn)
      : stream_(std::move(stream)), total_(std::move(initial)), fn_(std::move(fn)) {}

  Poll<T> poll(Context& cx) {
    // TODO: Take every item that is ready. The total and the items may be move-only.
    rt::not_started();
  }

 private:
  ChildStream<S> stream_;
  T total_;
  Fn fn_;
};

/// A Stage with two things to carry.
template <class T, class Fn>
struct [[nodiscard]] FoldStage {
  T initial;
  Fn fn;
};

template <class T, class Fn>
FoldStage<T, Fn> fold(T initial, Fn fn) {
  return {std::move(initial), std::move(fn)};
}

template <class S, class T, class Fn>
Fold<S, T, Fn> operator|(S stream, FoldStage<T, Fn> stage) {
  return Fold<S, T, Fn>(std::move(stream), std::move(stage.initial), std::move(stage.fn));
}

}  // namespace rt

#endif  // STEP03_COMBINATORS_FOLD_H_
