// Exercise step06/select_repair: Mend a select that drops data
//
// Task
//   A loop selects between two channels. It works on a quiet day, but on a busy one some messages
//   that were sent never arrive. Run the check, read the steps that it lists, and find the fault in
//   `Select::advance`. Then mend this code in place, changing as little as you can.
//
// Contract
//   - It is Ready as soon as any future is, with that future's output.
//   - While all are Pending, so is the `Select`, and each of them has the latest waker.
//   - No output is taken from a loser, since nobody would receive it.
//   - No future is favoured: in a loop that makes a new select at each round, futures that are all
//     Ready win about equally often, and one that is Ready at every round gets to win.
//   - The losers are cancelled in the poll that finds the winner.
//   - What an inner poll throws passes through.
//
// Check
//   ./bazelw test //tests/step06:select_repair
//
// Help
//   step06_coordination/1-select.md#a-select-to-mend
//   ./bazelw run //:learn -- hint step06/select_repair

// Waits for the first of several futures, of any types.
//
//   auto first = co_await select(receiver.recv(), sleep(1s), by_ref(stopped));
//   if (first.index() == 0) use(std::get<0>(first));
#ifndef STEP06_COORDINATION_SELECT_H_
#define STEP06_COORDINATION_SELECT_H_

#include <cstddef>
#include <optional>
#include <random>
#include <tuple>
#include <utility>
#include <variant>

#include "step02_future/child.h"
#include "step02_future/future.h"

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
    // Drawn, since a loop makes a new select at each round, which can't know whose turn it is.
    const std::size_t first = draw_below(kCount);
    std::optional<Output> winner;
    for (std::size_t offset = 0; offset < kCount; ++offset) {
      // Each future needs the latest waker.
      Poll<Output> poll = poll_child((first + offset) % kCount, cx);
      if (poll.is_ready() && !winner) winner.emplace(poll.take());
    }
    if (!winner) return Pending{};
    cancel_all();
    return Ready{std::move(*winner)};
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
