// Exercise step07/blocking_pool: Threads for work that blocks
//
// Task
//   Write `submit`, and `work`, which is the life of each thread. `start_thread` adds a thread, and
//   `close` is given. A job may block for as long as it likes, even until a later job has run.
//
// Contract
//   - Each job runs once, on a thread of the pool, unless `close` comes first. The threads take the
//     oldest first.
//   - A job waits only while `most` others run, and the pool never has more than `most` threads.
//   - A thread is started only for a job that no idle thread can take. It is up to you whether one
//     is idle that is still starting, or still waking for a job that another has taken.
//   - If `start_thread` throws, so does `submit`. The job never runs, and the pool is as it was.
//   - An idle thread sleeps, with no timeout, and stays until the pool is closed.
//   - A job is destroyed as soon as it has run, and its thread is busy until then.
//   - No job is run or destroyed under the pool's lock: a job may call `submit`, and so may the
//     destructor of what it captured. It may be moved under the lock.
//   - After `close`, `submit` destroys its job unrun, and each thread ends when its job has.
//   - Any thread may call `submit` and `close`, and all this holds however they interleave.
//
// Check
//   ./bazelw test //tests/step07:blocking_pool
//
// Help
//   step07_work_stealing/6-blocking.md#the-blocking-pool
//   ./bazelw run //:learn -- hint step07/blocking_pool

// Threads for work that can't be async, so that it holds up no worker.
#ifndef STEP07_WORK_STEALING_BLOCKING_POOL_H_
#define STEP07_WORK_STEALING_BLOCKING_POOL_H_

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <stdexcept>
#include <thread>
#include <utility>
#include <vector>

#include "step04_executor/current.h"
#include "trace/hook.h"
#include "tools/exercises/not_started.h"

namespace rt::stealing {

/// Starts jobs in the order of their coming, each once. A job waits only while
/// `most` others run. A thread is started only for a job that no idle thread can
/// take, and then stays. No job is run or destroyed under the pool's lock.
class BlockingPool {
 public:
  using Job = std::move_only_function<void()>;  ///< It must not throw.

  explicit BlockingPool(std::size_t most) : most_(most) {
    if (most == 0) throw std::invalid_argument("spawn_blocking needs at least one thread");
  }

  /// Waits for the jobs that are running.
  ~BlockingPool() {
    close();
    for (std::thread& thread : threads_) thread.join();
  }

  /// Any thread may call it, a job too. After `close`, it destroys the job unrun.
  void submit(Job job) {
    // TODO: Queue the job, and see that a thread comes for it if one may.
    rt::not_started();
  }

  /// Destroys the jobs that haven't started. Each thread ends when its job has.
  void close() {
    std::deque<Job> unstarted;  // Outlives the lock.
    const std::lock_guard lock(mutex_);
    closed_ = true;
    unstarted.swap(jobs_);
    changed_.notify_all();
  }

  /// Whether a job of this pool is asking.
  bool on_own_thread() const { return Current<BlockingPool>::find() == this; }

 private:
  /// Call it with the lock held. It throws if the system has no thread to give.
  void start_thread() {
    threads_.emplace_back([this] {
      trace::name_thread("blocking");
      const Current<BlockingPool> pool(*this);
      work();
    });
  }

  void work() {
    // TODO: Run jobs until the pool is closed, and sleep while there is none.
    rt::not_started();
  }

  std::size_t most_;
  std::mutex mutex_;  // Guards the rest.
  std::condition_variable changed_;
  std::deque<Job> jobs_;
  std::vector<std::thread> threads_;
  bool closed_ = false;
  // TODO: Declare what `submit` must know of the threads.
};

}  // namespace rt::stealing

#endif  // STEP07_WORK_STEALING_BLOCKING_POOL_H_
