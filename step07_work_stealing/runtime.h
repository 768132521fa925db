// An executor with several threads, a queue for each, and sockets.
//
//   Runtime runtime(4);
//   runtime.spawn(MyFuture{}).wait();                // 3
//   runtime.spawn_blocking([] { return 3; }).wait();
#ifndef STEP07_WORK_STEALING_RUNTIME_H_
#define STEP07_WORK_STEALING_RUNTIME_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <expected>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "step03_combinators/call.h"
#include "step03_combinators/map.h"
#include "step04_executor/spawner.h"
#include "step07_work_stealing/blocking_pool.h"
#include "step07_work_stealing/scheduler.h"
#include "step07_work_stealing/shared_reactor.h"
#include "step07_work_stealing/spare_blocks.h"
#include "step07_work_stealing/tuning.h"
#include "trace/hook.h"

namespace rt {

/// Tasks start at once, and run in parallel. A task may be on another thread at
/// each poll, but is never on two at a time. Any thread may spawn and wake.
///
/// A task that another wakes waits for the end of that one's poll, even if a
/// worker is idle. So work that blocks or takes long belongs in `spawn_blocking`.
///
/// Destroying it waits for the polls under way, cancels every task and every job
/// that hasn't started, and waits for the jobs that have. A task or a job that
/// destroys it would wait for itself, so that aborts the program.
class Runtime final : public Spawner {
 public:
  explicit Runtime(int workers, const Clock& clock = real_clock())
      : Runtime(workers, Tuning{}, clock) {}

  Runtime(int workers, const Tuning& tuning, const Clock& clock = real_clock())
      : Spawner(clock, TaskSet::Listing::kIfPending),
        reactor_(std::make_shared<stealing::SharedReactor>(tuning.gathering)),
        recycling_(tuning.recycling),
        scheduler_(std::make_unique<stealing::Scheduler>(at_least_one(workers), tuning, *reactor_,
                                                         timers())),
        blocking_(tuning.blocking_threads) {
    try {
      for (int i = 0; i < workers; ++i) threads_.emplace_back([this, i] { work(i); });
    } catch (...) {
      stop();
      throw;
    }
  }

  ~Runtime() override {
    if (on_a_worker() || blocking_.on_own_thread()) {
      abort_with("a Runtime was destroyed by its own task or blocking job");
    }
    blocking_.close();
    stop();
    const Current<Runtime> runtime(*this);  // A future may spawn as it is destroyed.
    const Current<Spawner> spawner(*this);
    cancel_all();  // Before the wait for the jobs: one may be waiting for a task's channel to end.
    scheduler_->drain();
  }

  /// Calls `fn` on a thread that runs no tasks, so it may block. Any thread may call this.
  ///
  /// Cancelling the handle gives up the result, and doesn't stop the call. So `fn`
  /// should own what it uses.
  template <class Fn>
  JoinHandle<CallResult<Fn>> spawn_blocking(Fn fn, std::string_view name = {}) {
    using Ending = Outcome<CallResult<Fn>>;
    auto ends = outcome_completion<CallResult<Fn>>();
    blocking_.submit([fn = std::move(fn), completer = std::move(ends.first)]() mutable {
      completer.complete(outcome_of(std::move(fn)));
    });
    const auto result = [](std::optional<Ending> ending) {
      if (!ending) throw Cancelled();
      return unwrap(std::move(*ending));
    };
    return spawn(std::move(ends.second) | map(result), name);
  }

  std::uint64_t polls() const override { return scheduler_->polls(); }

 private:
  static std::size_t at_least_one(int workers) {
    if (workers < 1) throw std::invalid_argument("a Runtime needs at least one worker");
    return workers;
  }

  /// It takes `fn` over, so that what that captured is gone before anyone hears the outcome.
  template <class Fn>
  static Outcome<CallResult<Fn>> outcome_of(Fn&& moved) try {
    Fn fn = std::forward<Fn>(moved);
    return Outcome<CallResult<Fn>>(std::in_place, rt::call(fn));
  } catch (...) {
    return Outcome<CallResult<Fn>>(std::unexpect, std::current_exception());
  }

  bool on_a_worker() const {
    return std::ranges::count(threads_, std::this_thread::get_id(), &std::thread::get_id) > 0;
  }

  void work(int index) {
    trace::name_thread("worker " + std::to_string(index + 1));
    const Current<Runtime> runtime(*this);
    const Current<Spawner> spawner(*this);
    const Current<Timers> current_timers(timers());
    const Current<Driver> driver(*reactor_);
    stealing::SpareBlocks spare(depot_);
    std::optional<Current<Recycler>> recycler;
    if (recycling_) recycler.emplace(spare);
    scheduler_->work(index, task_set());
  }

  void schedule(TaskRef task) override { scheduler_->schedule(std::move(task)); }

  void stop() {
    scheduler_->stop();
    for (std::thread& thread : threads_) thread.join();
  }

  std::shared_ptr<Driver> reactor_;
  bool recycling_;
  stealing::SpareBlocks::Depot depot_;
  // On the heap, since not every place for a Runtime, such as a frame, is aligned enough for it.
  std::unique_ptr<stealing::Scheduler> scheduler_;
  stealing::BlockingPool blocking_;
  std::vector<std::thread> threads_;
};

/// From inside a task of a Runtime, calls `fn` on one of its blocking threads.
template <class Fn>
JoinHandle<CallResult<Fn>> spawn_blocking(Fn fn, std::string_view name = {}) {
  return Current<Runtime>::
      get("rt::spawn_blocking was called outside a task of a Runtime: use runtime.spawn_blocking")
          .spawn_blocking(std::move(fn), name);
}

}  // namespace rt

#endif  // STEP07_WORK_STEALING_RUNTIME_H_
