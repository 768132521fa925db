#include "step07_work_stealing/blocking_pool.h"

#include <pthread.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "tests/kit/check.h"
#include "tests/kit/explore.h"
#include "tests/kit/threads.h"
#include "trace/hook.h"

namespace rt::step07::blocking_pool_test {

using stealing::BlockingPool;

constexpr std::string_view kSection = "step07_work_stealing/6-blocking.md#the-blocking-pool";

constexpr kit::Mistake kLeftWaiting{
    "a job left waiting",
    "A job waits only while `most` others run. An idle thread can be promised to one job only.",
    kSection};
constexpr kit::Mistake kExtraThread{
    "a thread too many",
    "A thread is started only for a job that no idle thread can take, and only up to `most`.",
    kSection};
constexpr kit::Mistake kWrongRun{
    "a job run when it shouldn't be",
    "Each job runs once, on a thread of the pool, oldest first, and none starts after close.",
    kSection};
constexpr kit::Mistake kKept{
    "a job kept too long",
    "A job is destroyed as soon as it has run, or is known never to: someone may wait for that.",
    kSection};
constexpr kit::Mistake kUnderLock{
    "a job run or destroyed under the lock",
    "A job may call submit, and so may the destructor of what it captured.", kSection};
constexpr kit::Mistake kRestless{
    "an idle thread that doesn't rest",
    "An idle thread sleeps with no timeout, until there is a job or the pool is closed.", kSection};

/// A pool, and the jobs A to F. Each blocks until the check lets it finish.
class Scene {
 public:
  explicit Scene(std::size_t most) : owner_(std::in_place, most), pool_(&*owner_) {
    kit::step("the pool may have " + std::to_string(most) + " thread(s)");
  }
  ~Scene() {
    kit::in_one_order([&] {
      for (Errand& errand : errands_) errand.may_finish.open();
      kit::settle();
      owner_.reset();
    });
  }

  /// The job calls `first` when it starts, and its capture calls `last` as it is destroyed.
  void submit(char job, std::function<void()> first = [] {}, std::function<void()> last = [] {}) {
    kit::step("submits " + name(job));
    errand(job).first = std::move(first);
    errand(job).last = std::move(last);
    pool_->submit([this, job, own = std::unique_ptr<Errand, Destroy>(&errand(job))] {
      kit::step("starts " + name(job));
      kit::expect(pool_->on_own_thread(), kWrongRun, "The job isn't on a thread of start_thread.");
      kit::expect(!own->started.exchange(true), kWrongRun, "The job runs a second time.");
      own->first();
      own->may_finish.wait();
    });
  }

  void let_finish(char job) {
    kit::step("lets " + name(job) + " finish");
    errand(job).may_finish.open();
  }

  void finish(std::string_view jobs) {
    for (const char job : jobs) let_finish(job);
    kit::settle();
  }

  void close() {
    kit::step("calls close");
    pool_->close();
  }

  void destroy() {
    kit::step("destroys the pool");
    owner_.reset();
  }

  /// Settles, and fails unless exactly these jobs have ever started.
  void expect_started(std::string_view jobs) {
    kit::settle();
    for (const char job : std::string_view("ABCDEF")) {
      if (jobs.contains(job)) continue;
      kit::expect(!errand(job).started, kWrongRun, "The pool has started " + name(job) + ".");
    }
    for (const char job : jobs) {
      kit::expect(errand(job).started, kLeftWaiting, "No thread has come for " + name(job) + ".");
    }
  }

  void expect_destroyed(std::string_view jobs) {
    kit::settle();
    for (const char job : jobs) {
      kit::expect(errand(job).destroyed, kKept, "The pool still holds " + name(job) + ".");
    }
  }

  void expect_threads(int most) const {
    kit::settle();
    kit::expect(threads_ <= most, kExtraThread,
                "The pool has started " + std::to_string(threads_) + " threads, but should have " +
                    std::to_string(most) + ".");
  }

 private:
  struct Errand {
    std::function<void()> first;
    std::function<void()> last;
    kit::Gate may_finish;
    std::atomic<bool> started = false;
    std::atomic<bool> destroyed = false;
  };
  struct Destroy {
    void operator()(Errand* errand) const {
      errand->last();
      errand->destroyed = true;
    }
  };

  static std::string name(char job) { return std::string("job ") + job; }
  Errand& errand(char job) { return errands_.at(job - 'A'); }

  std::array<Errand, 6> errands_;
  std::atomic<int> threads_ = 0;
  kit::OnTrace count_threads_{[this](const trace::Event& event) {
    if (event.kind == trace::Kind::kThreadName) ++threads_;
  }};
  std::optional<BlockingPool> owner_;
  BlockingPool* pool_;  // For jobs, which may run while `owner_` is being reset.
};

/// Other threads move only when this one settles, so two calls in a row find them where they were.
void in_slow_motion(std::size_t most, const std::function<void(Scene&)>& scenario) {
  kit::explore([&] {
    kit::in_one_order([&] {
      Scene scene(most);
      scenario(scene);
    });
  });
}

TEST(BlockingPool, RunsJobAfterJobOnOneThread) {
  in_slow_motion(3, [](Scene& scene) {
    scene.expect_threads(0);
    for (const std::string_view so_far : {"A", "AB", "ABC", "ABCD"}) {
      scene.submit(so_far.back());
      scene.expect_started(so_far);
      scene.expect_threads(1);
      scene.finish(so_far.substr(so_far.size() - 1));
      scene.expect_destroyed(so_far);
      kit::expect(!kit::sleeps_with_a_timeout(), kRestless, "The thread sleeps with a timeout.");
    }
  });
}

TEST(BlockingPool, LetsJobsCallSubmit) {
  in_slow_motion(3, [](Scene& scene) {
    const kit::Suspect suspect(kUnderLock, "A job called submit, and the pool was locked.");
    scene.submit('A', [&] { scene.submit('B'); }, [&] { scene.submit('C'); });
    kit::settle();
    const kit::Thread caller("a caller", [&] { scene.submit('D'); });
    caller.expect_done(kUnderLock, "submit can't get in while job A runs.");
    scene.expect_started("ABD");
    scene.finish("A");
    const kit::Thread closer("a closer", [&] { scene.close(); });
    closer.expect_done(kUnderLock, "close can't get in while job A is destroyed.");
    scene.expect_started("ABCD");
  });
}

TEST(BlockingPool, QueuesWhatIsBeyondItsThreads) {
  in_slow_motion(2, [](Scene& scene) {
    for (const char job : {'A', 'B', 'C', 'D', 'E'}) scene.submit(job);
    scene.expect_threads(2);
    scene.expect_started("AB");
    scene.finish("B");
    scene.expect_started("ABC");
    scene.expect_destroyed("B");
    scene.submit('F');
    scene.finish("A");
    scene.expect_started("ABCD");
    scene.finish("CD");
    scene.expect_started("ABCDEF");
    scene.expect_threads(2);
  });
}

TEST(BlockingPool, PromisesAnIdleThreadToOneJob) {
  in_slow_motion(5, [](Scene& scene) {
    scene.submit('A');
    scene.finish("A");
    scene.submit('B');
    scene.submit('C');
    scene.expect_started("ABC");
    scene.expect_threads(2);
    scene.finish("BC");
    scene.submit('D');
    scene.submit('E');
    scene.expect_started("ABCDE");
    scene.expect_threads(2);
    scene.submit('F');
    scene.expect_started("ABCDEF");
    scene.expect_threads(3);
  });
}

TEST(BlockingPool, WakesAnIdleThreadForEachJobOfABurst) {
  in_slow_motion(3, [](Scene& scene) {
    for (const char job : {'A', 'B', 'C'}) scene.submit(job);
    scene.expect_started("ABC");
    scene.finish("ABC");
    for (const char job : {'D', 'E', 'F'}) scene.submit(job);
    scene.expect_started("ABCDEF");
  });
}

TEST(BlockingPool, KnowsItsIdleThreadsAfterABacklog) {
  in_slow_motion(2, [](Scene& scene) {
    for (const char job : {'A', 'B', 'C', 'D'}) scene.submit(job);
    scene.finish("ABCD");
    scene.submit('E');
    scene.submit('F');
    scene.expect_started("ABCDEF");
    scene.expect_threads(2);
  });
}

TEST(BlockingPool, IsBusyUntilAJobIsDestroyed) {
  kit::explore([] {
    kit::in_one_order([] {
      kit::Gate may_go;
      Scene scene(2);
      scene.submit('A', [] {}, [&] { may_go.wait(); });
      scene.finish("A");
      kit::step("the destructor of job A blocks");
      scene.submit('B');
      scene.expect_started("AB");
      may_go.open();
    });
  });
}

TEST(BlockingPool, IsBusyForAJobThatItsOwnDestructorSubmits) {
  kit::explore([] {
    kit::in_one_order([] {
      kit::Gate may_go;
      Scene scene(2);
      const auto submit_and_block = [&] {
        scene.submit('B');
        may_go.wait();
      };
      scene.submit('A', [] {}, submit_and_block);
      scene.finish("A");
      scene.expect_started("AB");
      may_go.open();
    });
  });
}

TEST(BlockingPool, StartsNothingAfterClose) {
  in_slow_motion(2, [](Scene& scene) {
    for (const char job : {'A', 'B', 'C'}) scene.submit(job);
    scene.expect_started("AB");
    scene.close();
    const kit::Suspect suspect(kUnderLock, "Job D's destructor called submit on a locked pool.");
    scene.submit('D', [] {}, [&] { scene.submit('E'); });
    scene.expect_destroyed("CDE");
    scene.finish("AB");
    scene.expect_started("AB");
    scene.expect_destroyed("AB");
  });
  in_slow_motion(1, [](Scene& scene) {
    for (const char job : {'A', 'B', 'C'}) scene.submit(job);
    scene.expect_started("A");
    scene.close();
    scene.finish("A");
    scene.expect_started("A");
  });
  in_slow_motion(2, [](Scene& scene) {
    scene.close();
    scene.submit('A');
    scene.expect_threads(0);
  });
}

TEST(BlockingPool, EndsIdleAndBusyThreadsWhenDestroyed) {
  in_slow_motion(2, [](Scene& scene) {
    scene.submit('A');
    scene.submit('B');
    scene.finish("A");
    const kit::Thread owner("the destructor", [&] { scene.destroy(); });
    kit::settle();
    scene.finish("B");
    owner.expect_done(kRestless, "A thread sleeps on, although the pool is closed.");
  });
}

TEST(BlockingPool, RunsALongBacklogInOrder) {
  constexpr int kJobs = 3000;
  kit::step("the check submits 3000 jobs to a pool of one thread, behind one that blocks");
  const kit::Suspect suspect(kLeftWaiting, "The last of the jobs never ran.");
  kit::Gate all_submitted;
  kit::Gate all_run;
  int next = 0;
  BlockingPool pool(1);
  pool.submit([&] { all_submitted.wait(); });
  for (int job = 0; job < kJobs; ++job) {
    pool.submit([&, job] {
      kit::expect(job == next++, kWrongRun, "A job has started out of its turn.");
      if (next == kJobs) all_run.open();
    });
  }
  all_submitted.open();
  all_run.wait();
}

TEST(BlockingPool, FindsAThreadForEachOfTwoJobs) {
  kit::explore([] {
    Scene scene(3);
    kit::in_one_order([&] {
      scene.submit('A');
      scene.finish("A");
    });
    scene.submit('B');
    scene.submit('C');
    kit::settle();
    kit::in_one_order([&] {
      scene.expect_started("ABC");
      scene.expect_threads(2);
    });
  });
}

TEST(BlockingPool, LosesNoJobThatComesAsAThreadFallsIdle) {
  kit::explore([] {
    Scene scene(1);
    kit::in_one_order([&] { scene.submit('A'); });
    scene.let_finish('A');
    scene.submit('B');
    kit::settle();
    kit::in_one_order([&] { scene.expect_started("AB"); });
  });
}

TEST(BlockingPool, KnowsOfAThreadWhoseJobAnotherTook) {
  const auto scenario = [] {
    Scene scene(3);
    kit::in_one_order([&] {
      scene.submit('A');
      scene.submit('B');
      scene.finish("B");
    });
    scene.let_finish('A');
    scene.submit('C');
    kit::settle();
    kit::in_one_order([&] {
      scene.finish("C");
      scene.submit('D');
      scene.submit('E');
      scene.expect_started("ABCDE");
      scene.expect_threads(2);
    });
  };
  kit::explore(scenario, {.preemptions = 1});
}

/// While it exists, the system has no thread to give.
class Drought {
 public:
  Drought() {
    kit::step("the system has no thread to give");
    pthread_attr_t impossible;
    ::pthread_attr_init(&impossible);
    ::pthread_attr_setstacksize(&impossible, std::size_t{1} << 60);
    ::pthread_getattr_default_np(&usual_);
    ::pthread_setattr_default_np(&impossible);
  }
  ~Drought() {
    ::pthread_setattr_default_np(&usual_);
    kit::step("it has threads again");
  }

 private:
  pthread_attr_t usual_;
};

void expect_refused(Scene& scene, char job, std::function<void()> last = [] {}) {
  try {
    scene.submit(job, [] {}, std::move(last));
  } catch (const std::system_error&) {
    return;
  }
  kit::fail(kLeftWaiting, "submit returned, although no thread was free and none could start.");
}

TEST(BlockingPool, GoesOnAfterAThreadThatFailedToStart) {
  in_slow_motion(2, [](Scene& scene) {
    std::optional<Drought> drought(std::in_place);
    const kit::Suspect suspect(kUnderLock, "Job A's destructor called submit on a locked pool.");
    expect_refused(scene, 'A', [&] {
      drought.reset();
      scene.submit('B');
    });
    scene.expect_destroyed("A");
    scene.expect_started("B");
    scene.submit('C');
    scene.expect_started("BC");
  });
}

TEST(BlockingPool, RefusesOnlyTheJobThatFindsNoThread) {
  for (const bool still_starting : {false, true}) {
    in_slow_motion(2, [&](Scene& scene) {
      if (!still_starting) {
        scene.submit('A');
        scene.finish("A");
      }
      scene.submit('B');
      {
        const Drought drought;
        expect_refused(scene, 'C');
      }
      scene.expect_started(still_starting ? "B" : "AB");
      scene.expect_destroyed("C");
      scene.submit('D');
      scene.expect_started(still_starting ? "BD" : "ABD");
    });
  }
}

TEST(BlockingPool, KeepsToItsLimitWithTwoCallers) {
  kit::explore([] {
    Scene scene(1);
    kit::together(
        {{"one caller", [&] { scene.submit('A'); }}, {"another", [&] { scene.submit('B'); }}});
    kit::in_one_order([&] {
      scene.expect_threads(1);
      scene.finish("AB");
      scene.expect_started("AB");
    });
  });
}

TEST(BlockingPool, FindsAThreadForEachOfTwoCallers) {
  kit::explore([] {
    Scene scene(2);
    kit::in_one_order([&] {
      scene.submit('A');
      scene.finish("A");
    });
    kit::together(
        {{"one caller", [&] { scene.submit('B'); }}, {"another", [&] { scene.submit('C'); }}});
    kit::in_one_order([&] { scene.expect_started("ABC"); });
  });
}

TEST(BlockingPool, StartsAThreadForEachOfTwoCallers) {
  const auto scenario = [] {
    Scene scene(2);
    const kit::Thread other("another caller", [&] { scene.submit('B'); });
    scene.submit('A');
    kit::settle();
    kit::in_one_order([&] { scene.expect_started("AB"); });
  };
  kit::explore(scenario, {.preemptions = 1});
}

TEST(BlockingPool, KeepsNoJobThatComesDuringClose) {
  kit::explore([] {
    Scene scene(1);
    kit::in_one_order([&] { scene.submit('A'); });
    kit::together(
        {{"the caller", [&] { scene.submit('B'); }}, {"the closer", [&] { scene.close(); }}});
    kit::in_one_order([&] {
      scene.expect_destroyed("B");
      scene.finish("A");
      scene.expect_started("A");
    });
  });
}

TEST(BlockingPool, KeepsNoJobWhoseThreadStartsDuringClose) {
  const auto scenario = [] {
    Scene scene(1);
    scene.let_finish('A');
    const kit::Thread closer("the closer", [&] { scene.close(); });
    scene.submit('A');
    scene.expect_destroyed("A");
  };
  kit::explore(scenario, {.preemptions = 1});
}

TEST(BlockingPool, MayBeDestroyedAsAThreadStarts) {
  kit::explore([] {
    Scene scene(1);
    scene.let_finish('A');
    scene.submit('A');
    const kit::Suspect suspect(kRestless, "A thread sleeps on, although the pool is closed.");
    scene.destroy();
    scene.expect_destroyed("A");
  });
}

}  // namespace rt::step07::blocking_pool_test
