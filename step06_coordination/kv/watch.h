// Waits for a token, in a select that is polled at every request.
#ifndef STEP06_COORDINATION_KV_WATCH_H_
#define STEP06_COORDINATION_KV_WATCH_H_

#include <optional>

#include "step02_future/future.h"
#include "step04_executor/async.h"
#include "step06_coordination/cancellation_token.h"

namespace rt::kv {

/// Like `token.cancelled()`, whose every poll takes a lock to leave a waker. This
/// one remembers that it has left it. Cancelled, it loses nothing.
class [[nodiscard]] Watch {
 public:
  using Output = Unit;

  explicit Watch(const CancellationToken& token) : token_(token), cancelled_(token.cancelled()) {}

  Poll<Unit> poll(Context& cx) {
    if (!token_.is_cancelled() && left_ && left_->will_wake(cx.waker())) return Pending{};
    left_ = cx.waker();
    return cancelled_.poll(cx);
  }

 private:
  CancellationToken token_;
  Async<> cancelled_;
  std::optional<Waker> left_;
};

}  // namespace rt::kv

#endif  // STEP06_COORDINATION_KV_WATCH_H_
