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
    // [exercise] Give a permit if it is this node's turn. Otherwise have it wait in line.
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
    // [end]
  }

  /// A permit has been destroyed.
  void release() {
    // [exercise] The permit is the first waiter's, if there is one.
    std::unique_lock lock(mutex_);
    if (queue_.empty()) {
      ++free_;
      return;
    }
    // It is never free on the way, so no newcomer can take it.
    std::vector<Waker> wakers = queue_.choose_first();
    lock.unlock();
    wake_all(std::move(wakers));
    // [end]
  }

  /// An `acquire` is being destroyed, after a poll that was Pending or threw.
  void leave(WaitNode& node) {
    // [exercise] Leave nothing of this node behind, and take nothing with it.
    std::unique_lock lock(mutex_);
    queue_.remove(node);
    const bool chosen = node.state == WaitNode::State::kChosen;
    lock.unlock();
    if (chosen) release();
    // [end]
  }

  std::size_t permits_;
  mutable std::mutex mutex_;  // Guards the rest, and every node that has been in the queue.
  std::size_t free_;          // 0 while anyone is queued.
  WaitQueue queue_;
};

}  // namespace rt

#endif  // STEP06_COORDINATION_SEMAPHORE_H_
