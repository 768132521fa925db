// Exercise step04/timeout: Give up in time
//
// Task
//   Write `Timeout::advance`, which does the work of each poll: a race between a future and a
//   sleep. The constructor has made both.
//
// Contract
//   - If the inner future is Ready, give `Output(std::in_place, value)`, even if the time is up
//     too.
//   - Otherwise, once the limit has passed since the first poll, give `Output(std::unexpect,
//     TimedOut{})`.
//   - While it is Pending, both the inner future and the deadline wake the latest waker.
//   - The poll that is Ready destroys both sides, without waiting for the destructor.
//   - What the inner future throws passes through.
//
//   The check only remarks on an inner future that is kept after it has won, or thrown.
//
// Check
//   ./bazelw test //tests/step04:timeout
//
// Help
//   step04_executor/4-giving-up.md#timeouts-and-cancellation
//   ./bazelw run //:learn -- hint step04/timeout

// Gives up on a future that takes too long.
//
//   Result<int, TimedOut> result = co_await timeout(100ms, slow());
//   result = co_await timeout(100ms, by_ref(kept));  // `kept` survives, and can go on.
#ifndef STEP04_EXECUTOR_TIMEOUT_H_
#define STEP04_EXECUTOR_TIMEOUT_H_

#include <expected>
#include <optional>
#include <utility>

#include "step03_combinators/by_ref.h"
#include "step03_combinators/try_future.h"
#include "step04_executor/poll_guard.h"
#include "step04_executor/sleep.h"
#include "tools/exercises/not_started.h"

namespace rt {

struct TimedOut {
  bool operator==(const TimedOut&) const = default;
};

/// The inner future's output, or TimedOut once `limit` has passed since its
/// first Pending. An output that is there wins, however late the poll. But a
/// future that is Pending at that poll loses, even if it was only yielding, as a
/// socket does after a streak of 64 calls that didn't have to wait.
///
/// The poll that is Ready, or throws, destroys both the future and the deadline.
template <class F>
class [[nodiscard]] Timeout {
 public:
  using Output = Result<OutputOf<F>, TimedOut>;

  Timeout(Wait limit, F inner)
      : inner_(std::in_place, std::move(inner)), deadline_(std::in_place, limit) {}

  Poll<Output> poll(Context& cx) {
    return guard_.run("a Timeout", [&] {
      try {
        return advance(cx);
      } catch (...) {
        destroy_both();
        throw;
      }
    });
  }

 private:
  Poll<Output> advance(Context& cx) {
    // TODO: Whichever of the two ends first decides, and neither outlives that poll.
    rt::not_started();
  }

  void destroy_both() {
    inner_.reset();
    deadline_.reset();
  }

  std::optional<F> inner_;
  std::optional<Sleep> deadline_;
  PollGuard guard_;
};

template <class F>
Timeout<F> timeout(Wait limit, F future) {
  return Timeout<F>(limit, std::move(future));
}

}  // namespace rt

#endif  // STEP04_EXECUTOR_TIMEOUT_H_
