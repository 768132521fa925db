// Exercise step03/join: Wait for both
//
// Task
//   Write `Join::poll`, and declare the members it needs. A `Join` runs two futures at once on one
//   thread, and is Ready with both outputs when both have finished.
//
// Contract
//   - The output is the pair of `a`'s output and `b`'s, whichever finished first.
//   - Both futures make progress from the first poll on: neither waits for the other.
//   - A future that was Ready is never polled again.
//   - Whenever you return Pending, each unfinished future has the latest waker.
//   - The outputs may be of different types, move-only, and without a default constructor. Nothing
//     is allocated.
//   - What an inner poll throws passes through.
//
// Check
//   ./bazelw test //tests/step03:join
//
// Help
//   step03_combinators/2-and-then-join.md#join
//   ./bazelw run //:learn -- hint step03/join

// Two futures at once, on one thread: waits for both.
//
//   join(ready(1), ready('a'))  // {1, 'a'}
#ifndef STEP03_COMBINATORS_JOIN_H_
#define STEP03_COMBINATORS_JOIN_H_

#include <optional>
#include <utility>

#include "step02_future/child.h"
#include "step02_future/future.h"
#include "tools/exercises/not_started.h"

namespace rt {

/// Ready with both outputs when the slower future is. Both make progress from
/// the first poll on.
template <class A, class B>
class [[nodiscard]] Join {
 public:
  using Output = std::pair<OutputOf<A>, OutputOf<B>>;

  Join(A a, B b) : a_(std::move(a)), b_(std::move(b)) {}

  Poll<Output> poll(Context& cx) {
    // TODO: Poll each future that hasn't finished, and keep its output until both have.
    rt::not_started();
  }

 private:
  Child<A> a_;
  Child<B> b_;
  // TODO: Declare what has to last from one poll to the next.
};

template <class A, class B>
Join<A, B> join(A a, B b) {
  return Join<A, B>(std::move(a), std::move(b));
}

}  // namespace rt

#endif  // STEP03_COMBINATORS_JOIN_H_
