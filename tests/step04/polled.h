// One type of future for tasks of every kind, so that a check compiles `spawn` only once.
#ifndef TESTS_STEP04_POLLED_H_
#define TESTS_STEP04_POLLED_H_

#include <memory>
#include <utility>

#include "step02_future/future.h"
#include "tests/kit/function.h"
#include "tests/kit/script.h"

namespace rt::step04 {

/// A future whose poll is any function.
class Polled {
 public:
  using Output = int;

  explicit Polled(kit::Function<Poll<int>(Context&)> body) : body_(std::move(body)) {}
  Poll<int> poll(Context& cx) { return body_(cx); }

 private:
  kit::Function<Poll<int>(Context&)> body_;
};

inline Polled scripted(const kit::Script<int>& script) {
  const auto future = std::make_shared<kit::ScriptedFuture<int>>(script.future());
  return Polled([future](Context& cx) { return future->poll(cx); });
}

/// Calls `again` at each poll. While that returns true, it wakes itself and is Pending.
inline Polled busy(kit::Function<bool()> again) {
  return Polled([again = std::move(again)](Context& cx) -> Poll<int> {
    if (!again()) return Ready{0};
    cx.waker().wake_by_ref();
    return Pending{};
  });
}

/// Calls `action` at its first poll, and is Ready.
inline Polled once(kit::Function<void()> action) {
  return busy([action = std::move(action)] {
    action();
    return false;
  });
}

}  // namespace rt::step04

#endif  // TESTS_STEP04_POLLED_H_
