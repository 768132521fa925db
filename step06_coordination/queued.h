// The future that holds a WaitNode, for whatever owns a WaitQueue.
#ifndef STEP06_COORDINATION_QUEUED_H_
#define STEP06_COORDINATION_QUEUED_H_

#include <type_traits>
#include <utility>

#include "step04_executor/outcome.h"
#include "step04_executor/poll_guard.h"
#include "step06_coordination/budget.h"
#include "step06_coordination/wait_queue.h"

namespace rt {

/// Its poll is `try_turn(node, cx)`, within the task's budget. If it is destroyed
/// after that was Pending or threw, it calls `leave(node)`.
template <class TryTurn, class Leave>
class [[nodiscard]] Queued {
 public:
  using Output =
      decltype(std::declval<std::invoke_result_t<TryTurn&, WaitNode&, Context&>>().take());

  Queued(TryTurn try_turn, Leave leave)
      : try_turn_(std::move(try_turn)), leave_(std::move(leave)) {}

  Queued(Queued&& other) noexcept
      : try_turn_(std::move(other.try_turn_)),
        leave_(std::move(other.leave_)),
        guard_(std::move(other.guard_)) {
    if (other.waiting_) abort_with("a future was moved while a queue pointed at it: use by_ref");
  }

  ~Queued() {
    if (waiting_) leave_(node_);
  }

  Poll<Output> poll(Context& cx) {
    const auto try_turn = [&] {
      waiting_ = true;  // In case it queues the node and then throws.
      Poll<Output> poll = try_turn_(node_, cx);
      waiting_ = poll.is_pending();
      return poll;
    };
    return guard_.run("a wait in a queue", [&] { return Budget::spend(cx, try_turn); });
  }

 private:
  TryTurn try_turn_;
  Leave leave_;
  PollGuard guard_;
  WaitNode node_;
  bool waiting_ = false;
};

}  // namespace rt

#endif  // STEP06_COORDINATION_QUEUED_H_
