// A task: a future on the heap with the state that lets a waker queue it.
//
//   executor's queue --+
//   each waker --------+--> Task --> its future, which may store such a waker
//   a JoinHandle ------+
//
// That is a cycle. It is broken by destroying the future as soon as the task is
// done or its executor goes. The empty cell lives on until the last waker does.
#ifndef STEP04_EXECUTOR_TASK_H_
#define STEP04_EXECUTOR_TASK_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "step02_future/borrowed_waker.h"
#include "step02_future/future.h"
#include "step04_executor/task_state.h"
#include "trace/hook.h"

namespace rt {

class Task;

/// One share of a task. It is like a shared_ptr, but the count is inside the
/// task, so that a waker's single data pointer can own a share too.
class TaskRef {
 public:
  TaskRef() = default;
  explicit TaskRef(Task* task);
  TaskRef(const TaskRef& other) : TaskRef(other.task_) {}
  TaskRef(TaskRef&& other) noexcept : task_(std::exchange(other.task_, nullptr)) {}
  TaskRef& operator=(TaskRef other) noexcept {
    std::swap(task_, other.task_);
    return *this;
  }
  ~TaskRef();

  Task* operator->() const { return task_; }
  explicit operator bool() const { return task_ != nullptr; }

 private:
  Task* task_ = nullptr;
};

/// Whom a task tells that it needs a poll, or is done.
class TaskOwner {
 public:
  virtual ~TaskOwner() = default;
  virtual void schedule(TaskRef task) = 0;
  virtual void release(Task& task) = 0;

  std::atomic<std::uint64_t> polls = 0;
};

class Task {
 public:
  virtual ~Task() = default;

  /// Polls the future once, woken or not. True if the task is now done. It
  /// never throws: what the future throws is the task's outcome.
  bool poll() {
    trace::emit(trace::Kind::kPoll, this);
    const BorrowedWaker waker({this, &kVTable});
    Context cx(waker.get());
    const trace::Kind outcome = poll_future(cx);
    trace::emit(outcome, this);
    return outcome != trace::Kind::kPending;
  }

  /// Gives a task that came out of the ready queue its turn. If it is woken
  /// during that poll or later, it is scheduled again: once, however many wakes.
  void run() {
    apply(TaskEvent::kStart);
    if (cancelled_) {
      abandon();
    } else {
      ++owner_->polls;
      if (!poll()) return apply(TaskEvent::kPending);
      apply(TaskEvent::kFinish);
    }
    owner_->release(*this);
  }

  /// Does what a wake does, for a caller that has no waker. Any thread may call it.
  void request_turn() { wake_by_ref(this); }

  /// Asks for the future to be destroyed at its next turn. Any thread may call it.
  void cancel() {
    cancelled_ = true;
    request_turn();
  }

  /// Destroys the future now. The task must be neither running nor done.
  void abandon() {
    apply(TaskEvent::kFinish);
    drop_future();
    trace::emit(trace::Kind::kCancelled, this);
  }

 private:
  friend class TaskRef;
  friend class TaskSet;

  virtual trace::Kind poll_future(Context& cx) = 0;  // kPending, kReady or kThrew.
  virtual void drop_future() = 0;

  void apply(TaskEvent event) {
    // Write even when nothing changes: that is what lets the next poll see all
    // that the waking thread did before its wake.
    TaskState state = state_;
    while (!state_.compare_exchange_weak(state, transition(state, event).next)) {
    }
    if (transition(state, event).schedule) owner_->schedule(TaskRef(this));
  }

  void drop_share() {
    if (--shares_ == 0) delete this;
  }

  static RawWaker clone(void* data) {
    trace::emit(trace::Kind::kWakerCloned, data);
    ++static_cast<Task*>(data)->shares_;
    return {data, &kVTable};
  }
  static void wake(void* data) {
    wake_by_ref(data);
    drop(data);
  }
  static void wake_by_ref(void* data) {
    trace::emit(trace::Kind::kWake, data);
    static_cast<Task*>(data)->apply(TaskEvent::kWake);
  }
  static void drop(void* data) {
    trace::emit(trace::Kind::kWakerDropped, data);
    static_cast<Task*>(data)->drop_share();
  }
  static constexpr RawWakerVTable kVTable{clone, wake, wake_by_ref, drop};

  std::shared_ptr<TaskOwner> owner_;  // Null on the round-robin executor.
  std::size_t slot_ = 0;              // Its place in the owner's list.
  std::atomic<int> shares_ = 0;
  std::atomic<TaskState> state_ = TaskState::kQueued;  // The first poll needs no wake.
  std::atomic<bool> cancelled_ = false;
};

inline TaskRef::TaskRef(Task* task) : task_(task) {
  if (task_ != nullptr) ++task_->shares_;
}

inline TaskRef::~TaskRef() {
  if (task_ != nullptr) task_->drop_share();
}

}  // namespace rt

#endif  // STEP04_EXECUTOR_TASK_H_
