// A task: a future on the heap with the state that lets a waker queue it.
//
//   executor's queue --+
//   each waker --------+--> Task --> its future, which may store such a waker
//   a JoinHandle ------+
//
// That is a cycle. It is broken by destroying the future as soon as the task is
// done or its executor goes. The empty cell lives on until the last waker does.
// Freeing it runs nobody else's code, so a share may be dropped under a lock.
#ifndef STEP04_EXECUTOR_TASK_H_
#define STEP04_EXECUTOR_TASK_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <expected>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <string_view>
#include <utility>
#include <vector>

#include "step02_future/borrowed_waker.h"
#include "step02_future/future.h"
#include "step02_future/in_task.h"
#include "step04_executor/current.h"
#include "step04_executor/outcome.h"
#include "step04_executor/recyclable.h"
#include "step04_executor/task_state.h"
#include "trace/hook.h"

namespace rt {

class Task;
class TaskSet;
using TaskOwner = TaskSet;  // Another name for it.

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

  /// Turn the share into a plain pointer and back, for a queue that can hold only those.
  [[nodiscard]] Task* release() { return std::exchange(task_, nullptr); }
  static TaskRef adopt(Task* released) {
    TaskRef task;
    task.task_ = released;
    return task;
  }

 private:
  Task* task_ = nullptr;
};

/// What all tasks have in common, so that one queue can hold them.
class Task : public Recyclable {
 public:
  virtual ~Task() = default;

  /// Polls the future once, woken or not. True if the task is now done. It
  /// never throws: what the future throws is the task's outcome.
  bool poll() {
    trace::emit(trace::Kind::kPoll, this);
    const InTask in_task;
    const BorrowedWaker waker({this, &kVTable});
    Context cx(waker.get());
    return poll_future(cx);
  }

  /// Gives a task that came out of the ready queue its turn. If it is woken
  /// during that poll or later, it is scheduled again: once, however many wakes.
  void run();

  /// The same for a task that `set` may not have listed yet. It counts no poll.
  void run(TaskSet& set);

  /// Ask only while the task is yours to queue or to run.
  bool is_listed() const { return set_ != nullptr; }

  /// Does what a wake does, for a caller that has no waker. Any thread may call it.
  void request_turn() { wake_by_ref(this); }

  /// Asks for the future to be destroyed at its next turn. Any thread may call it.
  void cancel() {
    cancelled_ = true;
    request_turn();
  }

  /// Destroys the future now. The task must be neither running nor done.
  void abandon() {
    const InTask in_task;
    apply(TaskEvent::kFinish);
    drop_future();
    trace::emit(trace::Kind::kCancelled, this);
  }

 private:
  friend class TaskRef;
  friend class TaskSet;

  virtual bool poll_future(Context& cx) = 0;
  virtual void drop_future() = 0;

  /// True if the caller must schedule the task.
  bool apply(TaskEvent event) {
    // Write even when nothing changes: that is what lets the next poll see all
    // that the waking thread did before its wake.
    TaskState state = state_;
    while (!state_.compare_exchange_weak(state, transition(state, event).next)) {
    }
    return transition(state, event).schedule;
  }

  void schedule();

  void drop_share() {
    // The last share needs no write: nobody else has one to copy.
    if (shares_ == 1 || --shares_ == 0) delete this;
  }

  static RawWaker clone(void* data) {
    trace::emit(trace::Kind::kWakerCloned, data);
    ++static_cast<Task*>(data)->shares_;
    return {data, &kVTable};
  }
  static void wake(void* data);
  static void wake_by_ref(void* data) {
    trace::emit(trace::Kind::kWake, data);
    auto* const task = static_cast<Task*>(data);
    if (task->apply(TaskEvent::kWake)) task->schedule();
  }
  static void drop(void* data) {
    trace::emit(trace::Kind::kWakerDropped, data);
    static_cast<Task*>(data)->drop_share();
  }
  static constexpr RawWakerVTable kVTable{clone, wake, wake_by_ref, drop};

  std::shared_ptr<TaskSet> set_;  // Null until it is listed, which the round-robin never does.
  std::size_t slot_ = 0;          // Its place in the set's list.
  std::atomic<int> shares_ = 1;   // The first is for `make_task` to adopt.
  std::atomic<TaskState> state_ = TaskState::kQueued;  // The first poll needs no wake.
  std::atomic<bool> cancelled_ = false;
};

inline TaskRef::TaskRef(Task* task) : task_(task) {
  if (task_ != nullptr) ++task_->shares_;
}

inline TaskRef::~TaskRef() {
  if (task_ != nullptr) task_->drop_share();
}

/// The task for one type of future. The future is in the same allocation.
template <class F, class Report>
class FutureTask final : public Task {
  using Ending = Outcome<OutputOf<F>>;

 public:
  FutureTask(F future, Report report)
      : future_(std::in_place, std::move(future)), report_(std::in_place, std::move(report)) {}

 private:
  // `flatten` only asks the compiler to inline what this calls.
  [[gnu::flatten]] bool poll_future(Context& cx) override {
    std::optional<Ending> ending;
    try {
      auto poll = future_->poll(cx);
      if (poll.is_ready()) ending.emplace(std::in_place, poll.take());
    } catch (...) {
      ending.emplace(std::unexpect, std::current_exception());
    }
    if (!ending) {
      trace::emit(trace::Kind::kPending, this);
      return false;
    }
    const bool threw = !ending->has_value();
    finish(std::move(*ending));
    trace::emit(threw ? trace::Kind::kThrew : trace::Kind::kReady, this);
    return true;
  }

  void drop_future() override {
    finish(Ending(std::unexpect, std::make_exception_ptr(Cancelled())));
  }

  void finish(Ending ending) noexcept {
    future_.reset();  // First, so whoever hears the report may free what it borrowed.
    (*report_)(std::move(ending));
    report_.reset();
  }

  std::optional<F> future_;
  std::optional<Report> report_;
};

/// A task that calls `report(Outcome)` once, after its future has been
/// destroyed. `report` must not throw. `name` is for the timeline.
template <class F, class Report>
[[nodiscard]] TaskRef make_task(F future, Report report, std::string_view name = {}) {
  TaskRef task = TaskRef::adopt(new FutureTask<F, Report>(std::move(future), std::move(report)));
  trace::emit(trace::Kind::kSpawn, task.operator->(), name);
  return task;
}

/// An executor's unfinished tasks, and their only way back to it. An idle task
/// is in no queue, so the executor needs this list to destroy it. And a waker
/// may outlive the executor, so tasks point here, never at it.
///
/// Always owned by a shared_ptr. Any thread may call any function.
class TaskSet : public std::enable_shared_from_this<TaskSet> {
 public:
  /// When a task joins the list. With kIfPending one that ends in its first poll never
  /// does, and the executor itself must abandon the unlisted tasks that it has queued.
  enum class Listing : std::uint8_t { kAtOnce, kIfPending };

  explicit TaskSet(std::function<void(TaskRef)> enqueue, Listing listing = Listing::kAtOnce)
      : listing_(listing), enqueue_(std::move(enqueue)) {}

  /// Takes in a new task and schedules it. After `close`, cancels it instead.
  void add(TaskRef task) {
    std::shared_lock gate = hold_open();
    if (!enqueue_) {
      gate.unlock();
      return task->abandon();
    }
    if (listing_ == Listing::kAtOnce) list(task);
    enqueue_(std::move(task));
  }

  /// Remembers a task, and shows it the way here.
  void list(TaskRef task) {
    task->set_ = shared_from_this();
    const std::lock_guard lock(mutex_);
    task->slot_ = tasks_.size();
    tasks_.push_back(std::move(task));
  }

  /// Passes a woken task to `enqueue`. After `close`, does nothing.
  void schedule(TaskRef task) {
    const std::shared_lock gate = hold_open();
    if (enqueue_) enqueue_(std::move(task));
  }

  /// Forgets a task that is done.
  void release(Task& task) {
    const std::lock_guard lock(mutex_);
    tasks_.back()->slot_ = task.slot_;  // The last task fills the gap.
    std::swap(tasks_[task.slot_], tasks_.back());
    tasks_.pop_back();
  }

  /// Cuts the way to the executor and cancels every task. None may be running.
  void close() {
    std::vector<TaskRef> unfinished;
    {
      const std::scoped_lock lock(gate_, mutex_);
      enqueue_ = nullptr;
      unfinished.swap(tasks_);
    }
    // Unlocked: a future's destructor may wake or spawn.
    for (const TaskRef& task : unfinished) task->abandon();
  }

  bool empty() const {
    const std::lock_guard lock(mutex_);
    return tasks_.empty();
  }

  /// Whether this thread is one that runs its tasks, and so keeps it open.
  bool is_running_here() const { return Current<TaskSet>::find() == this; }

  std::atomic<std::uint64_t> polls = 0;

 private:
  /// Nobody may `close` while one of its tasks runs, so that thread needs no lock.
  std::shared_lock<std::shared_mutex> hold_open() {
    if (is_running_here()) return {};
    return std::shared_lock(gate_);
  }

  const Listing listing_;

  // Held shared around each `enqueue_`, so that `close` waits for a wake that is
  // halfway into the executor on another thread.
  std::shared_mutex gate_;
  std::function<void(TaskRef)> enqueue_;

  mutable std::mutex mutex_;  // Guards `tasks_`, and each one's `slot_`.
  std::vector<TaskRef> tasks_;
};

inline void Task::run() {
  if (!cancelled_) ++set_->polls;
  run(*set_);
}

inline void Task::run(TaskSet& set) {
  const Current<TaskSet> running(set);
  apply(TaskEvent::kStart);
  if (cancelled_) {
    abandon();
  } else if (poll()) {
    apply(TaskEvent::kFinish);
  } else {
    if (!is_listed()) set.list(TaskRef(this));
    if (apply(TaskEvent::kPending)) schedule();
    return;
  }
  if (is_listed()) set.release(*this);
}

inline void Task::schedule() { set_->schedule(TaskRef(this)); }

inline void Task::wake(void* data) {
  auto* const task = static_cast<Task*>(data);
  trace::emit(trace::Kind::kWake, data);
  const bool must_schedule = task->apply(TaskEvent::kWake);
  trace::emit(trace::Kind::kWakerDropped, data);
  TaskRef share = TaskRef::adopt(task);
  if (!must_schedule) return;
  // The waker's share goes into the queue, unless it may be all that keeps the set alive.
  if (task->set_->is_running_here()) return task->set_->schedule(std::move(share));
  task->set_->schedule(share);
}

}  // namespace rt

#endif  // STEP04_EXECUTOR_TASK_H_
