// Where a ready task goes, and where a worker looks for its next.
//
//   a wake by a task          --> that worker's slot
//   a spawn, a yield, a timer --> that worker's queue --(full)--+
//   any other thread          --> the shared queue <------------+
#ifndef STEP07_WORK_STEALING_SCHEDULER_H_
#define STEP07_WORK_STEALING_SCHEDULER_H_

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <thread>
#include <utility>
#include <vector>

#include "step02_future/in_task.h"
#include "step04_executor/current.h"
#include "step04_executor/task.h"
#include "step07_work_stealing/idle.h"
#include "step07_work_stealing/lifo_slot.h"
#include "step07_work_stealing/lookout.h"
#include "step07_work_stealing/run_queue.h"
#include "step07_work_stealing/shared_queue.h"
#include "step07_work_stealing/tuning.h"
#include "trace/hook.h"

namespace rt::stealing {

/// It has no threads of its own: each worker's thread calls `work`. A pointer in
/// any of its queues owns one share of its task.
class Scheduler {
 public:
  /// A busy worker attends to the world after this many tasks from its queue. It is a
  /// prime, so as to fall in step with no pattern of the tasks.
  static constexpr std::uint64_t kAttendEvery = 61;
  /// Or sooner, once it has made this many polls, those from its slot included.
  static constexpr std::uint64_t kLongestStretch = 256;
  static constexpr std::size_t kLargestShare = 128;  ///< Taken from the shared queue at once.

  /// A thief naps before it looks again if its loot has lasted less than kTinyTask a
  /// task. Tasks beyond kAmpleLoot don't count.
  static constexpr Duration kTinyTask = std::chrono::microseconds(2);
  static constexpr std::ptrdiff_t kAmpleLoot = 16;
  static constexpr Duration kNap = std::chrono::microseconds(20);

  /// It borrows the driver and the timers.
  Scheduler(std::size_t workers, const Tuning& tuning, Driver& driver, Timers& timers)
      : tuning_(tuning), lookout_(workers, driver, timers) {
    for (std::size_t i = 0; i < workers; ++i) workers_.emplace_back(this, i, tuning.slot_cap);
  }

  /// Runs tasks of `set` as the worker with this index, until `stop`.
  void work(std::size_t index, TaskSet& set) {
    Worker& me = workers_[index];
    const Current<Worker> current(me);
    const Current<TaskSet> running(set);  // So its wakes take no lock between polls either.
    while (!stopping_) {
      const TaskRef task = TaskRef::adopt(next(me));
      if (!task) return;
      // Relaxed, since it has one writer, and no reader concludes anything else from it.
      me.polls.store(me.polls + 1, std::memory_order_relaxed);
      task->run(set);
    }
  }

  /// Any thread may call it.
  void schedule(TaskRef ready) {
    Task* task = ready.release();
    Worker* const me = Current<Worker>::find();
    if (me == nullptr || me->scheduler != this) {
      share({&task, 1});
      return idle_.call_one();
    }
    // A task that yields is scheduled after its poll, and a new one isn't listed until its
    // first Pending. So neither jumps the queue.
    if (InTask::turn() != 0 && task->is_listed() && !me->at_lookout) {
      Task* const offered = task;
      task = me->slot.put(offered);
      if (task != offered) trace::queued(offered, "slot", me->index);
      if (task == nullptr) return;  // Nobody can steal it, so nobody is called.
    }
    push(*me, task);
    if (!me->at_lookout) idle_.call_one();
  }

  /// Each `work` returns after the poll that is under way.
  void stop() {
    stopping_ = true;
    for (const Worker& worker : workers_) lookout_.rouse(worker.index);
  }

  /// Empties the queues, and cancels the tasks that their set hadn't listed. Call it
  /// once every `work` has returned and the set is closed.
  void drain() {
    const auto drop = [](Task* queued) {
      const TaskRef task = TaskRef::adopt(queued);
      if (task && !task->is_listed()) task->abandon();
    };
    for (Worker& worker : workers_) {
      drop(worker.slot.take());
      while (Task* task = worker.queue.pop()) drop(task);
    }
    for (Task* task : shared_.take(shared_.size())) drop(task);
  }

  std::uint64_t polls() const {
    std::uint64_t sum = 0;
    for (const Worker& worker : workers_) sum += worker.polls;
    return sum;
  }

 private:
  // Aligned, so that no cache line is written by two workers that aren't stealing.
  struct alignas(128) Worker {
    Worker(const Scheduler* owner, std::size_t number, int slot_cap)
        : scheduler(owner), index(number), slot(slot_cap) {}

    const Scheduler* scheduler;
    std::size_t index;
    LifoSlot<Task> slot;
    std::uint64_t ticks = 0;
    std::uint64_t attended_at = 0;  // `polls` when it last attended to the world.
    std::optional<Instant> loot_should_last;
    bool at_lookout = false;  // It calls for help afterwards, once for all that it wakes there.
    std::atomic<std::uint64_t> polls = 0;
    RunQueue<Task> queue;
  };

  /// Null only when stopping.
  Task* next(Worker& me) {
    if (Task* task = me.slot.take()) return task;
    if (++me.ticks % kAttendEvery == 0 || me.polls - me.attended_at >= kLongestStretch) {
      if (Task* task = attend(me)) return task;
    }
    if (Task* task = me.queue.pop()) return task;
    return search(me);
  }

  /// Tasks that keep a worker's queue full must not starve the sockets, the
  /// timers or the shared queue. Gives that queue's oldest task, to be run at once:
  /// queued again, it could be sent back there before its turn, every time.
  Task* attend(Worker& me) {
    me.at_lookout = true;
    lookout_.glance(me.index);
    me.at_lookout = false;
    me.attended_at = me.polls;
    const std::vector<Task*> oldest = shared_.take(1);
    if (needs_help(me)) idle_.call_one();
    return oldest.empty() ? nullptr : oldest.front();
  }

  Task* search(Worker& me) {
    idle_.start_search();
    nap_after_poor_loot(me);
    while (!stopping_) {
      const bool woke_some = !me.queue.empty();
      if (Task* task = find(me)) {
        idle_.end_search([&] { return needs_help(me, woke_some); });
        return task;
      }
      idle_.sleep(me.index, [&] { return has_work(me); }, [&] { park(me); });
    }
    return nullptr;
  }

  /// To rob a worker of each tiny task as it comes costs both more than the task does.
  /// The thief counts as searching meanwhile, so nobody pays for rousing it.
  static void nap_after_poor_loot(Worker& me) {
    const std::optional<Instant> until = std::exchange(me.loot_should_last, std::nullopt);
    if (!until || std::chrono::steady_clock::now() >= *until) return;
    const trace::Parked parked(&me, "nap");
    std::this_thread::sleep_for(kNap);
  }

  void park(Worker& me) {
    me.at_lookout = true;
    lookout_.park(me.index);
    me.at_lookout = false;
    me.ticks = 0;  // It or the watcher has only just attended to the world.
    me.attended_at = me.polls;
  }

  Task* find(Worker& me) {
    if (Task* task = me.queue.pop()) return task;  // What it woke while it was parked.
    const std::size_t fair = std::min(shared_.size() / workers_.size() + 1, kLargestShare);
    std::vector<Task*> found = shared_.take(tuning_.own_queues ? fair : 1);
    if (found.empty() && tuning_.stealing) found = steal(me);
    if (found.empty()) return nullptr;
    for (Task* task : std::span(found).subspan(1)) push(me, task);
    return found.front();
  }

  /// Each thief starts with another victim, so that they don't all rob the same one.
  std::vector<Task*> steal(Worker& me) {
    for (std::size_t step = 1; step < workers_.size(); ++step) {
      Worker& victim = workers_[(me.index + step) % workers_.size()];
      std::vector<Task*> loot = victim.queue.take_half();
      if (loot.empty()) continue;
      for (const Task* task : loot) trace::stolen(task, victim.index, me.index);
      const auto count = std::min(std::ssize(loot), kAmpleLoot);
      me.loot_should_last = std::chrono::steady_clock::now() + count * kTinyTask;
      return loot;
    }
    return {};
  }

  void push(Worker& me, Task* task) {
    if (!tuning_.own_queues) return share({&task, 1});
    trace::queued(task, "queue", me.index);
    // Half at once, or every further push would take the shared queue's lock.
    while (!me.queue.push(task)) share(me.queue.take_half());
  }

  void share(std::span<Task* const> tasks) {
    for (const Task* task : tasks) trace::queued(task, "shared");
    shared_.push(tasks);
  }

  bool work_elsewhere(const Worker& me) const {
    return shared_.size() > 0 || std::ranges::any_of(workers_, [&](const Worker& worker) {
             return tuning_.stealing && &worker != &me && !worker.queue.empty();
           });
  }

  bool has_work(const Worker& me) const { return !me.queue.empty() || work_elsewhere(me); }

  /// `woke_some` says that its queue holds what it woke as the watcher. That is mostly
  /// done before a helper could be up. If not, the deputy will find it.
  bool needs_help(const Worker& me, bool woke_some = false) {
    if (woke_some && lookout_.has_deputy()) return work_elsewhere(me);
    return has_work(me) || lookout_.unattended();
  }

  const Tuning tuning_;
  std::deque<Worker> workers_;
  std::atomic<bool> stopping_ = false;
  alignas(128) SharedQueue<Task> shared_;
  alignas(128) Lookout lookout_;
  alignas(128) Idle idle_{[this](std::size_t worker) { lookout_.rouse(worker); }};
};

}  // namespace rt::stealing

#endif  // STEP07_WORK_STEALING_SCHEDULER_H_
