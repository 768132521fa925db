// Asks tasks to stop, and leaves it to each to choose a good moment.
//
//   auto first = co_await select(token.cancelled(), reader.read_line(80));
#ifndef STEP06_COORDINATION_CANCELLATION_TOKEN_H_
#define STEP06_COORDINATION_CANCELLATION_TOKEN_H_

#include <atomic>
#include <memory>

#include "step02_future/poll_fn.h"
#include "step04_executor/async.h"
#include "step06_coordination/notify.h"

namespace rt {

/// All copies are one token. Any thread may call any function.
class CancellationToken {
 public:
  CancellationToken() = default;
  // A move is a copy, so that no token is ever empty.
  CancellationToken(const CancellationToken&) = default;
  CancellationToken& operator=(const CancellationToken&) = default;

  /// It stays cancelled.
  void cancel() const {
    const std::shared_ptr<State> state = state_;  // A woken task may destroy this copy.
    state->cancelled = true;
    state->notify.notify_all();
  }

  bool is_cancelled() const { return state_->cancelled; }

  /// Ready once the token is cancelled. It may outlive the token, and dropping it loses nothing.
  Async<> cancelled() const { return wait_on(state_); }

 private:
  struct State {
    std::atomic<bool> cancelled = false;
    Notify notify;
  };

  static Async<> wait_on(std::shared_ptr<State> state) {
    // Made before the test: a cancel is either seen by the test, or heard by this.
    auto notified = state->notify.notified();
    // The test costs no budget, so a busy loop in the same task can't hide the news.
    auto told = poll_fn([&](Context& cx) -> Poll<Unit> {
      if (state->cancelled) return Ready{Unit{}};
      return notified.poll(cx);
    });
    co_await told;
  }

  std::shared_ptr<State> state_ = std::make_shared<State>();
};

}  // namespace rt

#endif  // STEP06_COORDINATION_CANCELLATION_TOKEN_H_
