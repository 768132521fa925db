// Exercise step06/unordered: Poll only the child that was woken
//
// Task
//   Write the part of `Unordered` that knows which children are due a poll: the members of `Woken`,
//   `waker_for` and `poll_woken`. `push` makes each child's waker and wakes it once.
//   `poll_child(id)` polls a child with that waker, and removes it when it ends.
//
// Contract
//   - Only children that were woken are polled, the one that has been due for longest first.
//   - However many wakes come before a child's poll, it is polled once.
//   - A wake during a child's own poll makes it due again, from that moment.
//   - The first child that is Ready, or throws, ends the set's poll, and the others stay due.
//   - A poll of the set ends even if children keep waking themselves.
//   - Every task that got Pending is woken once a child is due (`waiters` is for their wakers),
//     however a wake on another thread interleaves with the poll.
//   - A child's waker may outlive its child and the set, and is then harmless and leaks nothing.
//   - No child is polled, and no waker is woken, cloned or dropped, with the mutex held.
//   - Before you take each child out of line, return Pending if `Budget::must_yield(cx)`, which has
//     then arranged the wake: sitting 6.8 says why.
//
// Check
//   ./bazelw test //tests/step06:unordered
//
// Help
//   step06_coordination/3-many-futures.md#a-waker-for-each-child
//   ./bazelw run //:learn -- hint step06/unordered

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
#include "tools/exercises/not_started.h"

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

    // TODO: Declare how to know which children are due a poll.

    void unlock_and_wake(std::unique_lock<std::mutex>& lock) {
      std::vector<Waker> wakers = waiters.take();
      lock.unlock();
      wake_all(std::move(wakers));
    }
  };

  Waker waker_for(Id id) const {
    // TODO: Make the waker that has this child polled, and wakes whoever polls the set.
    rt::not_started();
  }

  Poll<std::optional<T>> poll_woken(Context& cx) {
    // TODO: Poll the children that were woken, in that order, until one is Ready.
    rt::not_started();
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
