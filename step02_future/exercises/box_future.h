// Exercise step02/box_future: Hide a future's type
//
// Task
//   Every future has a type of its own, so two different ones can't share a vector. Write
//   `BoxFuture<T>`, which holds any future whose output is `T`: its members, its constructor and
//   `poll`.
//
// Contract
//   - The box owns the future. Making the box doesn't poll it, and destroying the box destroys it.
//   - `poll` polls the future once, with the same context, and returns what it returns.
//   - A box can be moved and move-assigned, even after a poll. The future inside stays where it is.
//   - The future and its output may be move-only.
//   - The future is best destroyed as soon as it finishes, which `Child<F>` sees to, and a poll of
//     a box that was moved from is best answered with `throw UsedUp()`.
//
// Check
//   ./bazelw test //tests/step02:box_future
//
// Help
//   step02_future/4-box-and-pin.md#type-erasure
//   ./bazelw run //:learn -- hint step02/box_future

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
#include "tools/exercises/not_started.h"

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
    // TODO: Move `future` to the heap, behind an interface that doesn't mention F.
    rt::not_started();
  }

  Poll<T> poll(Context& cx) {
    // TODO: Poll the hidden future.
    rt::not_started();
  }

 private:
  // TODO: Declare the interface, its implementation for any F, and the owner.
};

/// Boxes `future`, working out the output type.
template <class F>
BoxFuture<OutputOf<F>> boxed(F future) {
  return BoxFuture<OutputOf<F>>(std::move(future));
}

}  // namespace rt

#endif  // STEP02_FUTURE_BOX_FUTURE_H_
