// Exercise step06/semaphore_repair: Mend a semaphore that runs dry
//
// Task
//   This `Semaphore` guards a pool of ten connections. After a busy day it lets in only seven tasks
//   at a time, and in the end none. Run the check, read the steps that it lists, and find the
//   fault. Then mend this code in place, changing as little as you can.
//
// Contract
//   - A poll takes a free permit at once. With none, it joins the line, and keeps its place at
//     later polls.
//   - Every poll that is Pending adds its waker to the node's `wakers`.
//   - A permit that comes back goes to the first in line, and wakes nobody else. No newcomer can
//     take it on the way. With nobody in line, it is free.
//   - A future may be destroyed at any time, with its node in any state. The line goes on without
//     it.
//   - No permit is ever lost or made: each is free, held, or promised to a waiter that still
//     exists.
//   - Any thread may call any function, and all this holds however they interleave.
//   - No waker is cloned, woken or dropped with the mutex held.
//   - A woken task may destroy its future and the semaphore, so use neither after a wake.
//
// Check
//   ./bazelw test //tests/step06:semaphore_repair
//
// Help
//   step06_coordination/4-semaphore.md#a-semaphore-to-mend
//   ./bazelw run //:learn -- hint step06/semaphore_repair

// Lets so many tasks in at a time, in the order that they asked.
//
//   Semaphore connections(10);
//   const Semaphore::Permit permit = co_await connections.acquire();
#ifndef STEP06_COORDINATION_SEMAPHORE_H_
#define STEP06_COORDINATION_SEMAPHORE_H_

#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "step04_executor/outcome.h"
#include "step06_coordination/queued.h"
#include "step06_coordination/wait_queue.h"

namespace rt {

/// Any thread may call any function. It must outlive its permits and its waiters,
/// and aborts the program if it doesn't.
class Semaphore {
  struct Release {
    void operator()(Semaphore* semaphore) const { semaphore->release(); }
  };

 public:
  /// Goes back when it is destroyed, on any thread.
  class Permit {
    friend class Semaphore;
    explicit Permit(Semaphore* semaphore) : semaphore_(semaphore) {}
    std::unique_ptr<Semaphore, Release> semaphore_;
  };

  explicit Semaphore(std::size_t permits) : permits_(permits), free_(permits) {}
  Semaphore(const Semaphore&) = delete;
  Semaphore& operator=(const Semaphore&) = delete;
  ~Semaphore() {
    if (free_ == permits_) return;
    abort_with("a Semaphore or an AsyncMutex was destroyed with a permit out");
  }

  /// A future of a permit. It joins the line when a poll finds none. Cancelled, it
  /// loses its place, and a permit that was already meant for it goes to the next.
  [[nodiscard]] auto acquire() {
    return Queued([this](WaitNode& node, Context& cx) { return try_turn(node, cx); },
                  [this](WaitNode& node) { leave(node); });
  }

  /// A permit, if one is free. It overtakes nobody.
  std::optional<Permit> try_acquire() {
    const std::lock_guard lock(mutex_);
    if (free_ == 0) return std::nullopt;
    --free_;
    return Permit(this);
  }

  /// The permits that nobody holds or has been promised.
  std::size_t available() const {
    const std::lock_guard lock(mutex_);
    return free_;
  }

 private:
  /// Each poll of `acquire`.
  Poll<Permit> try_turn(WaitNode& node, Context& cx) {
    Waker waker = cx.waker();
    std::unique_lock lock(mutex_);
    if (node.state == WaitNode::State::kChosen) return Ready{Permit(this)};
    if (free_ > 0) {
      --free_;
      return Ready{Permit(this)};
    }
    queue_.push(node);
    node.wakers.add_and_unlock(std::move(waker), lock);
    return Pending{};
  }

  /// A permit has been destroyed.
  void release() {
    std::unique_lock lock(mutex_);
    if (queue_.empty()) {
      ++free_;
      return;
    }
    // It is never free on the way, so no newcomer can take it.
    std::vector<Waker> wakers = queue_.choose_first();
    lock.unlock();
    wake_all(std::move(wakers));
  }

  /// An `acquire` is being destroyed, after a poll that was Pending or threw.
  void leave(WaitNode& node) {
    const std::lock_guard lock(mutex_);
    queue_.remove(node);
  }

  std::size_t permits_;
  mutable std::mutex mutex_;  // Guards the rest, and every node that has been in the queue.
  std::size_t free_;          // 0 while anyone is queued.
  WaitQueue queue_;
};

}  // namespace rt

#endif  // STEP06_COORDINATION_SEMAPHORE_H_
