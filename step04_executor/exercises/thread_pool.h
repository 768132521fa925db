// Exercise step04/thread_pool: Many threads, one queue
//
// Task
//   Write `schedule` and `next_task`, through which several threads share one ready queue. The
//   members are there, and so are `doze` and `wake_one`.
//
// Contract
//   - `schedule` may be called from any thread. No task waits in the queue while a thread dozes.
//   - `next_task` gives the oldest task. Once `stopping_` is set it gives an empty `TaskRef`, even
//     if tasks are queued, and never before.
//   - It calls `timers().fire_due()` before each task and after each doze. That may call
//     `schedule`.
//   - With no task it dozes for `timers().time_to_next()`, with no other timeout. A doze may end
//     early.
//   - It asks for that time with `mutex_` held, and keeps the lock until the doze: an earlier
//     answer may miss a new timer. That is safe, since `time_to_next` wakes nobody.
//   - While there is a timer and any thread is idle, an idle thread is watching that timer, once
//     the poll that set it has returned. `wake_one` may choose any sleeper, even the one that was
//     watching.
//
// Check
//   ./bazelw test //tests/step04:thread_pool
//
// Help
//   step04_executor/7-thread-pool.md#sharing-one-queue
//   ./bazelw run //:learn -- hint step04/thread_pool

// An executor with several threads and one ready queue.
//
//   ThreadPool pool(4);
//   pool.spawn(MyFuture{}).wait();  // 3
#ifndef STEP04_EXECUTOR_THREAD_POOL_H_
#define STEP04_EXECUTOR_THREAD_POOL_H_

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "step04_executor/current.h"
#include "step04_executor/spawner.h"
#include "trace/hook.h"
#include "tools/exercises/not_started.h"

namespace rt {

/// Tasks start at once, and run in parallel. A task may be on another thread at
/// each poll, but is never on two at a time.
///
/// Destroying the pool waits for the polls under way, and cancels what is left.
/// A task of the pool that destroys it would wait for itself, so that aborts the program.
class ThreadPool final : public Spawner {
 public:
  explicit ThreadPool(int threads, const Clock& clock = real_clock()) : Spawner(clock) {
    if (threads < 1) throw std::invalid_argument("a ThreadPool needs at least one thread");
    try {
      for (int i = 1; i <= threads; ++i) threads_.emplace_back([this, i] { work(i); });
    } catch (...) {
      stop();
      throw;
    }
  }

  ~ThreadPool() override {
    for (const std::thread& thread : threads_) {
      if (thread.get_id() == std::this_thread::get_id()) {
        abort_with("a ThreadPool was destroyed by its own task");
      }
    }
    stop();
    cancel_all();
  }

 private:
  void work(int number) {
    trace::name_thread("pool " + std::to_string(number));
    const Current<Spawner> spawner(*this);
    const Current<Timers> current_timers(timers());
    while (const TaskRef task = next_task()) task->run();
  }

  void schedule(TaskRef task) override {
    // TODO: The task must not wait while a thread dozes.
    rt::not_started();
  }

  /// Waits for a ready task, and fires timers meanwhile. Empty once stopping.
  TaskRef next_task() {
    // TODO: Use no CPU while there is no task. While any thread is idle, no timer may be
    //   late.
    rt::not_started();
  }

  /// Unlocks and sleeps until `wake_one` or the timeout. It may return early.
  void doze(std::unique_lock<std::mutex>& lock, std::optional<Duration> timeout) {
    const trace::Parked parked(this, "pool");
    if (timeout) {
      changed_.wait_for(lock, *timeout);
    } else {
      changed_.wait(lock);
    }
  }

  void wake_one() {
    trace::emit(trace::Kind::kUnpark, this);
    changed_.notify_one();
  }

  void stop() {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    changed_.notify_all();
    for (std::thread& thread : threads_) thread.join();
  }

  std::mutex mutex_;  // Guards `ready_` and `stopping_`.
  std::condition_variable changed_;
  std::deque<TaskRef> ready_;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace rt

#endif  // STEP04_EXECUTOR_THREAD_POOL_H_
