// Exercise step06/select: Wait for the first of many
//
// Task
//   Write `Select::advance`, which is one poll of a select. `poll_child(index, cx)` polls one
//   future and puts its output into the variant, and `cancel_all` destroys the futures.
//
// Contract
//   - It is Ready as soon as any future is, with that future's output.
//   - While all are Pending, so is the `Select`, and each of them has the latest waker.
//   - No output is taken from a loser, since nobody would receive it.
//   - No future is favoured: if all are Ready in a loop that makes a new select at each round, they
//     win about equally often, whatever else the loop does.
//   - However many others are Pending, a future that is Ready at every round gets to win.
//   - The losers are cancelled in the poll that finds the winner.
//   - What an inner poll throws passes through.
//
// Check
//   ./bazelw test //tests/step06:select
//
// Help
//   step06_coordination/1-select.md#select
//   ./bazelw run //:learn -- hint step06/select

// Waits for the first of several futures, of any types.
//
//   auto first = co_await select(receiver.recv(), sleep(1s), by_ref(stopped));
//   if (first.index() == 0) use(std::get<0>(first));
#ifndef STEP06_COORDINATION_SELECT_H_
#define STEP06_COORDINATION_SELECT_H_

#include <cstddef>
#include <random>
#include <tuple>
#include <utility>
#include <variant>

#include "step02_future/child.h"
#include "step02_future/future.h"
#include "tools/exercises/not_started.h"

namespace rt {

/// A random number below `count`. Each thread has a sequence of its own.
inline std::size_t draw_below(std::size_t count) {
  thread_local std::minstd_rand random;  // The same at every run.
  return random() % count;
}

/// Ready with the output of one future, at that future's index in the variant.
/// Of several that are Ready any may win, so a loop starves none. No output is
/// taken from a loser.
///
/// The poll that is Ready, or throws, cancels all the others, as does destroying
/// it. Each loses what its own contract says: to keep one, lend it with `by_ref`.
template <class... Futures>
class [[nodiscard]] Select {
  static_assert(sizeof...(Futures) > 0, "select() needs a future to wait for");

 public:
  using Output = std::variant<OutputOf<Futures>...>;

  explicit Select(Futures... futures) : children_(std::move(futures)...) {}

  Poll<Output> poll(Context& cx) {
    try {
      return advance(cx);
    } catch (...) {
      cancel_all();
      throw;
    }
  }

 private:
  static constexpr std::size_t kCount = sizeof...(Futures);

  Poll<Output> advance(Context& cx) {
    // TODO: Find a winner if there is one, favour nobody, and leave no loser running.
    rt::not_started();
  }

  /// Polls one future. A tuple's index is fixed at compile time, so this counts up to it.
  template <std::size_t kAt = 0>
  Poll<Output> poll_child(std::size_t index, Context& cx) {
    if constexpr (kAt + 1 < kCount) {
      if (index != kAt) return poll_child<kAt + 1>(index, cx);
    }
    auto poll = std::get<kAt>(children_).poll(cx);
    if (poll.is_pending()) return Pending{};
    return Ready{Output(std::in_place_index<kAt>, poll.take())};
  }

  void cancel_all() {
    std::apply([](auto&... child) { (child.reset(), ...); }, children_);
  }

  std::tuple<Child<Futures>...> children_;
};

template <class... Futures>
Select<Futures...> select(Futures... futures) {
  return Select<Futures...>(std::move(futures)...);
}

}  // namespace rt

#endif  // STEP06_COORDINATION_SELECT_H_
