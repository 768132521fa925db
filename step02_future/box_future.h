// One type for every future with the same output: Rust's
// `Pin<Box<dyn Future<Output = T>>>`.
//
//   std::vector<BoxFuture<int>> futures;
//   futures.push_back(boxed(MyFuture{}));
//   futures.push_back(boxed(ready(1)));
#ifndef STEP02_FUTURE_BOX_FUTURE_H_
#define STEP02_FUTURE_BOX_FUTURE_H_

#include <concepts>
#include <memory>
#include <utility>

#include "step02_future/child.h"
#include "step02_future/future.h"

namespace rt {

/// Owns a future on the heap and hides its type, for one allocation and a
/// virtual call a poll.
///
/// Moving the box leaves the future where it is, so a box may move even after
/// a poll. Destroying the box destroys the future.
template <class T>
class [[nodiscard]] BoxFuture {
 public:
  using Output = T;

  template <class F>
    requires(!std::same_as<F, BoxFuture>)
  explicit BoxFuture(F future) {
    static_assert(std::same_as<OutputOf<F>, T>, "a BoxFuture<T> holds a future whose Output is T");
    // [exercise] Move `future` to the heap, behind an interface that doesn't mention F.
    held_ = std::make_unique<Holder<F>>(std::move(future));
    // [end]
  }

  Poll<T> poll(Context& cx) {
    // [exercise] Poll the hidden future.
    if (!held_) throw UsedUp();  // Moved from.
    return held_->poll(cx);
    // [end]
  }

 private:
  // [exercise: members] Declare the interface, its implementation for any F, and the owner.
  struct Interface {
    virtual ~Interface() = default;
    virtual Poll<T> poll(Context& cx) = 0;
  };

  template <class F>
  struct Holder final : Interface {
    explicit Holder(F inner) : future(std::move(inner)) {}
    Poll<T> poll(Context& cx) override { return future.poll(cx); }
    Child<F> future;
  };

  std::unique_ptr<Interface> held_;
  // [end]
};

/// Boxes `future`, working out the output type.
template <class F>
BoxFuture<OutputOf<F>> boxed(F future) {
  return BoxFuture<OutputOf<F>>(std::move(future));
}

}  // namespace rt

#endif  // STEP02_FUTURE_BOX_FUTURE_H_
