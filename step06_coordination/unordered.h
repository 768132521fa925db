// Any number of futures in one task, as a stream of their outputs.
//
//   Unordered<int> set;
//   set.push(slow());
//   set.push(quick());
//   std::optional<int> first = co_await next(set);  // quick's
#ifndef STEP06_COORDINATION_UNORDERED_H_
#define STEP06_COORDINATION_UNORDERED_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <iterator>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "step02_future/box_future.h"
#include "step02_future/waiters.h"
#include "step03_combinators/stream.h"
#include "step06_coordination/budget.h"
#include "step06_coordination/waker_fn.h"

namespace rt {

/// Gives each output as its future finishes. Every child has a waker of its own,
/// so a wake polls that child alone. Children run only while the set is polled.
///
/// One thread uses the set at a time; any thread may wake a child. Cancelling
/// `next(set)` loses nothing. Destroying the set cancels the children. It can't
/// be moved, since a child may point at it.
template <class T>
class Unordered {
 public:
  using Item = T;

  Unordered() = default;
  Unordered(const Unordered&) = delete;
  Unordered& operator=(const Unordered&) = delete;
  ~Unordered() { clear(); }

  /// Adds a future, to be polled at the set's next poll. A child may call it too.
  template <class F>
  void push(F future) {
    const Id id = ++last_id_;
    const Waker waker = waker_for(id);
    children_.emplace(id, Entry{BoxFuture<T>(std::move(future)), waker});
    waker.wake_by_ref();
  }

  /// An output, or nothing if the set is empty: after a push it may be polled
  /// again. What a child throws passes through, and ends only that child.
  Poll<std::optional<T>> poll_next(Context& cx) {
    if (children_.empty()) return Ready{std::nullopt};
    return Budget::spend(cx, [&] { return poll_woken(cx); });
  }

  /// Cancels every child, the newest first. No child may call it.
  void clear() {
    // Out of the map first, since a child's destructor may push.
    while (!children_.empty()) children_.extract(std::prev(children_.end()));
    std::unique_lock lock(woken_->mutex);
    woken_->unlock_and_wake(lock);  // Whoever waits is to hear of the end.
  }

  std::size_t size() const { return children_.size(); }

 private:
  using Id = std::uint64_t;  // Never used twice: a waker may outlive its child.

  struct Entry {
    BoxFuture<T> future;
    Waker waker;
  };

  /// What the set shares with its children's wakers. `mutex` guards the rest.
  struct Woken {
    std::mutex mutex;
    Waiters waiters;  // Whoever polls the set.

    // [exercise: members] Declare how to know which children are due a poll.
    struct Ticket {
      Id id;
      bool queued = false;  // However many wakes come, it is in `tickets` once.
    };
    std::deque<std::shared_ptr<Ticket>> tickets;

    std::size_t count() {
      const std::lock_guard lock(mutex);
      return tickets.size();
    }

    /// Before the child's poll, so that a wake during the poll queues it again.
    Id pop() {
      const std::lock_guard lock(mutex);
      const auto ticket = std::move(tickets.front());
      tickets.pop_front();
      ticket->queued = false;
      return ticket->id;
    }
    // [end]

    void unlock_and_wake(std::unique_lock<std::mutex>& lock) {
      std::vector<Waker> wakers = waiters.take();
      lock.unlock();
      wake_all(std::move(wakers));
    }
  };

  Waker waker_for(Id id) const {
    // [exercise] Make the waker that has this child polled, and wakes whoever polls the set.
    return waker_fn([woken = woken_, ticket = std::make_shared<typename Woken::Ticket>(id)] {
      std::unique_lock lock(woken->mutex);
      if (std::exchange(ticket->queued, true)) return;
      woken->tickets.push_back(ticket);
      woken->unlock_and_wake(lock);
    });
    // [end]
  }

  Poll<std::optional<T>> poll_woken(Context& cx) {
    // [exercise] Poll the children that were woken, in that order, until one is Ready.
    // A fixed number, or a child that always wakes itself would keep the thread.
    for (std::size_t due = woken_->count(); due > 0; --due) {
      if (Budget::must_yield(cx)) return Pending{};
      auto poll = poll_child(woken_->pop());
      if (poll.is_ready()) return Ready{std::optional<T>(std::in_place, poll.take())};
    }
    // One lock covers the test and the store: a wake is seen here, or finds our waker.
    Waker waker = cx.waker();
    std::unique_lock lock(woken_->mutex);
    if (woken_->tickets.empty()) {
      woken_->waiters.add_and_unlock(std::move(waker), lock);
    } else {
      lock.unlock();
      std::move(waker).wake();
    }
    return Pending{};
    // [end]
  }

  /// Polls a child with its own waker, and destroys it if it finishes or throws.
  /// One that has already gone is Pending.
  Poll<T> poll_child(Id id) {
    const auto child = children_.find(id);
    if (child == children_.end()) return Pending{};
    Context cx(child->second.waker);
    try {
      Poll<T> poll = child->second.future.poll(cx);
      if (poll.is_ready()) children_.extract(child);
      return poll;
    } catch (...) {
      children_.extract(child);
      throw;
    }
  }

  std::shared_ptr<Woken> woken_ = std::make_shared<Woken>();
  std::map<Id, Entry> children_;
  Id last_id_ = 0;
};

}  // namespace rt

#endif  // STEP06_COORDINATION_UNORDERED_H_
