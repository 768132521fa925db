// A future that owns another future.
//
//   run(AddOneFuture(MyFuture{}));  // 4
#ifndef STEP02_FUTURE_ADD_ONE_H_
#define STEP02_FUTURE_ADD_ONE_H_

#include <utility>

#include "step02_future/child.h"
#include "step02_future/future.h"

namespace rt {

/// Ready when the inner future is, with one more than its output.
template <class F>
class AddOneFuture {
 public:
  using Output = OutputOf<F>;

  explicit AddOneFuture(F inner) : inner_(std::move(inner)) {}

  Poll<Output> poll(Context& cx) {
    Poll<Output> inner = inner_.poll(cx);
    // The inner future had our context, so it has arranged our wake.
    if (inner.is_pending()) return Pending{};
    return Ready{inner.take() + 1};
  }

 private:
  Child<F> inner_;  // An F that is destroyed as soon as it finishes.
};

}  // namespace rt

#endif  // STEP02_FUTURE_ADD_ONE_H_
