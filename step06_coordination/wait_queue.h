// A line of waiting futures, whose links live in the futures themselves.
//
//   WaitQueue --> [ future | node ] <--> [ future | node ] <--> [ future | node ]
//
// A future that gives up leaves in constant time, from wherever it stands. That
// works because a future never moves after its first poll.
#ifndef STEP06_COORDINATION_WAIT_QUEUE_H_
#define STEP06_COORDINATION_WAIT_QUEUE_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "step02_future/waiters.h"
#include "step04_executor/outcome.h"

namespace rt {

/// One future's place. The mutex of the queue's owner guards it.
struct WaitNode {
  enum class State : std::uint16_t {
    kOut,     ///< In no queue, and owed nothing.
    kQueued,  ///< In the queue.
    kChosen,  ///< Out of it, because its turn has come.
  };

  State state = State::kOut;
  Waiters wakers;
  WaitNode* previous = nullptr;
  WaitNode* next = nullptr;
};

/// First in, first out. It owns no node and has no lock: its owner holds one, so
/// it only hands wakers over, to be woken after the unlock.
class WaitQueue {
 public:
  WaitQueue() = default;
  WaitQueue(const WaitQueue&) = delete;
  WaitQueue& operator=(const WaitQueue&) = delete;
  ~WaitQueue() {
    if (!empty()) abort_with("a Semaphore, an AsyncMutex or a Notify was destroyed with a waiter");
  }

  bool empty() const { return first_ == nullptr; }

  /// Puts `node` at the back, as kQueued. One that is queued already keeps its place.
  void push(WaitNode& node) {
    // [exercise] Link it in.
    if (node.state == WaitNode::State::kQueued) return;
    node.state = WaitNode::State::kQueued;
    node.previous = last_;
    node.next = nullptr;
    (last_ != nullptr ? last_->next : first_) = &node;
    last_ = &node;
    // [end]
  }

  /// Takes `node` out, as kOut. One that isn't queued is left as it is.
  void remove(WaitNode& node) {
    // [exercise] Unlink it, without a search.
    if (node.state != WaitNode::State::kQueued) return;
    node.state = WaitNode::State::kOut;
    (node.previous != nullptr ? node.previous->next : first_) = node.next;
    (node.next != nullptr ? node.next->previous : last_) = node.previous;
    // [end]
  }

  /// Takes out the first node, as kChosen, and gives its wakers. There must be one.
  [[nodiscard]] std::vector<Waker> choose_first() {
    WaitNode& node = *first_;
    remove(node);
    node.state = WaitNode::State::kChosen;
    return node.wakers.take();
  }

  /// Takes out every node, as kOut, and gives their wakers in order.
  [[nodiscard]] std::vector<Waker> dismiss_all() {
    std::vector<Waker> wakers;
    while (!empty()) {
      for (Waker& waker : first_->wakers.take()) wakers.push_back(std::move(waker));
      remove(*first_);
    }
    return wakers;
  }

 private:
  WaitNode* first_ = nullptr;
  WaitNode* last_ = nullptr;
};

}  // namespace rt

#endif  // STEP06_COORDINATION_WAIT_QUEUE_H_
