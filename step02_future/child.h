// How one future owns another.
#ifndef STEP02_FUTURE_CHILD_H_
#define STEP02_FUTURE_CHILD_H_

#include <utility>

#include "step02_future/future.h"
#include "step02_future/live.h"

namespace rt {

/// Polls as `F` does, and destroys it in the poll that is Ready or throws. Its
/// parent may live much longer, and somebody may be waiting for a socket or a
/// channel inside `F` to close. So an output must not point into its future.
///
/// A further poll throws UsedUp.
template <class F>
class Child {
 public:
  using Output = OutputOf<F>;

  explicit Child(F&& future) : future_(std::move(future)) {}

  Poll<Output> poll(Context& cx) {
    return future_.until_ready([&cx](F& future) { return future.poll(cx); });
  }

  /// Destroys the future, finished or not.
  void reset() { future_.reset(); }

 private:
  Live<F> future_;
};

}  // namespace rt

#endif  // STEP02_FUTURE_CHILD_H_
