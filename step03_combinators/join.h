// Two futures at once, on one thread: waits for both.
//
//   join(ready(1), ready('a'))  // {1, 'a'}
#ifndef STEP03_COMBINATORS_JOIN_H_
#define STEP03_COMBINATORS_JOIN_H_

#include <optional>
#include <utility>

#include "step02_future/child.h"
#include "step02_future/future.h"

namespace rt {

/// Ready with both outputs when the slower future is. Both make progress from
/// the first poll on.
template <class A, class B>
class [[nodiscard]] Join {
 public:
  using Output = std::pair<OutputOf<A>, OutputOf<B>>;

  Join(A a, B b) : a_(std::move(a)), b_(std::move(b)) {}

  Poll<Output> poll(Context& cx) {
    // [exercise] Poll each future that hasn't finished, and keep its output until both have.
    // They share one waker, so we can't tell which of them woke us.
    advance(a_, a_output_, cx);
    advance(b_, b_output_, cx);
    if (!a_output_ || !b_output_) return Pending{};
    // Emptied, so that a further poll reaches a Child, which refuses it.
    return Ready{
        Output(*std::exchange(a_output_, std::nullopt), *std::exchange(b_output_, std::nullopt))};
    // [end]
  }

 private:
  Child<A> a_;
  Child<B> b_;
  // [exercise: members] Declare what has to last from one poll to the next.
  std::optional<OutputOf<A>> a_output_;
  std::optional<OutputOf<B>> b_output_;

  template <class F>
  static void advance(F& future, std::optional<OutputOf<F>>& output, Context& cx) {
    if (output) return;  // Nobody polls after Ready.
    auto poll = future.poll(cx);
    if (poll.is_ready()) output.emplace(poll.take());
  }
  // [end]
};

template <class A, class B>
Join<A, B> join(A a, B b) {
  return Join<A, B>(std::move(a), std::move(b));
}

}  // namespace rt

#endif  // STEP03_COMBINATORS_JOIN_H_
