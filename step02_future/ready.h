// A value that is already there, as a future.
//
//   block_on(ready(1));  // 1
#ifndef STEP02_FUTURE_READY_H_
#define STEP02_FUTURE_READY_H_

#include <utility>

#include "step02_future/future.h"
#include "step02_future/live.h"

namespace rt {

template <class T>
class [[nodiscard]] ReadyFuture {
 public:
  using Output = T;

  explicit ReadyFuture(T value) : value_(std::move(value)) {}

  Poll<T> poll(Context& /*cx*/) {
    return value_.until_ready([](T& value) -> Poll<T> { return Ready<T>{std::move(value)}; });
  }

 private:
  Live<T> value_;
};

/// A future that is Ready with `value` at its first poll.
template <class T>
ReadyFuture<T> ready(T value) {
  return ReadyFuture<T>(std::move(value));
}

}  // namespace rt

#endif  // STEP02_FUTURE_READY_H_
