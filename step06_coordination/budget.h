// Makes a task yield whose channels and buffers are always ready.
//
//   while (true) co_await receiver.recv();  // Pending after 128 items, however many wait.
#ifndef STEP06_COORDINATION_BUDGET_H_
#define STEP06_COORDINATION_BUDGET_H_

#include <cstdint>

#include "step02_future/future.h"
#include "step02_future/in_task.h"
#include "step02_future/poll_fn.h"

namespace rt {

/// What the running task has spent in this turn. Only a Ready poll costs, and
/// once all is spent it stays so until the task has returned to its executor.
/// Outside a task there is no limit.
///
/// A task's futures share it. One that `join` or `race` always polls after a busy
/// loop finds nothing left: use `select` or `Unordered`, which vary the order.
class Budget {
 public:
  static constexpr int kPerTurn = 128;

  /// True if the caller is to return Pending. The wake is then arranged.
  static bool must_yield(Context& cx) {
    if (InTask::turn() == 0 || spent() < kPerTurn) return false;
    cx.waker().wake_by_ref();
    return true;
  }

  /// Returns `poll()` and pays for it, or else yields without calling it.
  template <class Fn>
  static auto spend(Context& cx, Fn poll) -> decltype(poll()) {
    if (must_yield(cx)) return Pending{};
    auto result = poll();
    if (result.is_ready() && InTask::turn() != 0) ++spent();
    return result;
  }

 private:
  static int& spent() {
    thread_local std::uint64_t turn = 0;
    thread_local int count = 0;
    if (turn != InTask::turn()) {
      turn = InTask::turn();
      count = 0;
    }
    return count;
  }
};

/// Pays for one piece of work, and yields only if the budget is spent. For a
/// loop that may find nothing else to wait for. Cancelled, it loses nothing.
[[nodiscard]] inline auto cooperate() {
  return poll_fn(
      [](Context& cx) { return Budget::spend(cx, []() -> Poll<Unit> { return Ready{Unit{}}; }); });
}

}  // namespace rt

#endif  // STEP06_COORDINATION_BUDGET_H_
