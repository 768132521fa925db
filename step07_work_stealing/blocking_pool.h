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
    // [exercise] Queue the job, and see that a thread comes for it if one may.
    const std::lock_guard lock(mutex_);
    if (closed_) return;
    // An idle thread that has been notified still counts as idle until it wakes.
    // So "is any idle?" would promise the same thread to two jobs.
    if (jobs_.size() >= idle_ && threads_.size() < most_) {
      start_thread();
      ++idle_;
    }
    jobs_.push_back(std::move(job));
    changed_.notify_one();
    // [end]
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
    // [exercise] Run jobs until the pool is closed, and sleep while there is none.
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [this] { return closed_ || !jobs_.empty(); });
      if (closed_) return;
      Job job = std::move(jobs_.front());
      jobs_.pop_front();
      --idle_;
      lock.unlock();
      job();
      job = nullptr;  // What it captured may submit a job as it goes.
      lock.lock();
      ++idle_;
    }
    // [end]
  }

  std::size_t most_;
  std::mutex mutex_;  // Guards the rest.
  std::condition_variable changed_;
  std::deque<Job> jobs_;
  std::vector<std::thread> threads_;
  bool closed_ = false;
  // [exercise: members] Declare what `submit` must know of the threads.
  std::size_t idle_ = 0;  // Threads with no job, whether asleep, waking or starting.
  // [end]
};

}  // namespace rt::stealing

#endif  // STEP07_WORK_STEALING_BLOCKING_POOL_H_
