// Lends a future to a combinator, which would otherwise own it and destroy it.
//
//   block_on(race(by_ref(slow), ready(0)));  // 0
//   block_on(slow);                          // It lost, and goes on from where it was.
#ifndef STEP03_COMBINATORS_BY_REF_H_
#define STEP03_COMBINATORS_BY_REF_H_

#include "step02_future/future.h"

namespace rt {

template <class F>
class [[nodiscard]] ByRef {
 public:
  using Output = OutputOf<F>;

  explicit ByRef(F& future) : future_(&future) {}

  Poll<Output> poll(Context& cx) { return future_->poll(cx); }

 private:
  F* future_;
};

/// A future that polls `future`, which must outlive it. Destroying it cancels nothing.
template <class F>
ByRef<F> by_ref(F& future) {
  return ByRef<F>(future);
}

}  // namespace rt

#endif  // STEP03_COMBINATORS_BY_REF_H_
