#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "step02_future/noop_waker.h"
#include "tests/kit/check.h"
#include "tests/kit/explore.h"
#include "tests/kit/test_waker.h"
#include "tests/kit/threads.h"
#include "tests/kit/virtual_clock.h"
#include "tests/step04/mistakes.h"
#include "tests/step04/nap.h"
#include "tests/step04/polled.h"
#include "tests/step04/thread_pool_adapter.h"

namespace rt::step04::thread_pool_test {

using namespace std::chrono_literals;
using kit::explore;
using kit::in_one_order;

constexpr kit::Mistake kNoWatch{"a timer that nobody watches",
                                "While any thread is idle, one dozes until the next deadline."};
constexpr kit::Mistake kStaleTimeout{
    "a doze with a stale timeout",
    "Ask for time_to_next() with `mutex_` held, and doze without unlocking in between. A thread "
    "that then leaves with a task wakes another to watch."};
constexpr kit::Mistake kNoStop{"a pool that doesn't stop",
                               "Once `stopping_` is set, next_task() returns an empty TaskRef."};
constexpr kit::Mistake kTrustedDoze{"a doze taken for a task",
                                    "A doze may end with the queue still empty. Look again."};

constexpr std::string_view kOneLock =
    "The news came after a thread had looked. Test the queue and `stopping_`, and doze, without "
    "unlocking in between.";

/// For a task to call.
void set_timer(Duration wait, const Waker& waker = noop_waker()) {
  kit::step("sets a timer of " + kit::to_text(wait));
  Timers& timers = *Current<Timers>::find();
  timers.set(timers.key_after(wait), waker);
}

/// A pool that starts idle, and tasks that keep their threads until `release`.
class Bench {
 public:
  explicit Bench(int threads, const Clock* other = nullptr) {
    in_one_order([&] { pool = answer::make_pool(threads, other != nullptr ? *other : clock); });
    spawner_ = pool.get();
  }

  ~Bench() {
    in_one_order([&] {
      release();
      const kit::Suspect suspect(kNoStop, "The destructor waits for a thread that never ends.");
      kit::step("destroys the pool");
      pool.reset();
    });
  }

  void spawn(Polled task) {
    spawner_->spawn_detached(std::move(task), [](const Outcome<int>& /*outcome*/) {});
  }

  void spawn_short() {
    kit::step("spawns a task");
    spawn(once([this] { begin(); }));
  }

  void spawn_long() {
    kit::step("spawns a long task");
    spawn(once([this] { occupy(); }));
  }

  void spawn_timer(Duration wait) {
    kit::step("spawns a task that sets a timer");
    spawn(once([wait] { set_timer(wait); }));
  }

  void occupy() {
    begin();
    gate_.wait();
  }

  void release() { gate_.open(); }

  void expect_begun(int tasks, std::string_view detail = "A task is ready, but a thread dozes.",
                    const kit::Mistake& mistake = kit::kLostWake) const {
    kit::settle();
    kit::expect(begun_ >= tasks, mistake, detail);
  }

  kit::VirtualClock clock;
  std::shared_ptr<Spawner> pool;

 private:
  void begin() {
    kit::step("begins a task");
    begun_.fetch_add(1, std::memory_order_relaxed);
  }

  Spawner* spawner_ = nullptr;  // For tasks, which may not look at `pool` while it is reset.
  std::atomic<int> begun_ = 0;
  kit::Gate gate_;
};

TEST(ThreadPool, SleepsWithNoTimeoutBetweenTasks) {
  const auto scenario = [] {
    Bench bench(2);
    for (int tasks = 1; tasks <= 3; ++tasks) {
      kit::expect(!kit::sleeps_with_a_timeout(), kit::kSpinning,
                  "There is no timer, but an idle thread dozes with a timeout.");
      bench.spawn_short();
      bench.expect_begun(tasks);
    }
  };
  explore(scenario, {.preemptions = 0});
}

TEST(ThreadPool, GoesOnAfterADozeThatEndsForNoReason) {
  explore([] {
    Bench bench(1);
    const kit::Suspect suspect(kTrustedDoze, "The thread went on, although the queue was empty.");
    kit::settle();
    in_one_order([&] { bench.spawn_short(); });
    bench.expect_begun(1, "The thread runs no more tasks.", kTrustedDoze);
  });
}

TEST(ThreadPool, GoesOnWhenAnotherThreadWasQuicker) {
  const auto scenario = [] {
    Bench bench(2);
    const kit::Suspect suspect(kTrustedDoze, "A thread woke for a task that another had taken.");
    bench.spawn(once([&] { bench.spawn_long(); }));
    bench.expect_begun(1);
    bench.spawn_long();
    bench.expect_begun(2, "A thread that woke for nothing runs no more tasks.", kTrustedDoze);
  };
  explore(scenario, {.preemptions = 0});
}

TEST(ThreadPool, HearsOfATaskOnItsWayToADoze) {
  explore([] {
    Bench bench(1);
    in_one_order([&] { bench.spawn_long(); });
    bench.release();
    bench.spawn_short();
    bench.expect_begun(2, kOneLock);
  });
}

TEST(ThreadPool, HearsOfTheStopOnItsWayToADoze) {
  explore([] {
    const kit::Suspect suspect(kit::kLostWake, kOneLock);
    const auto pool = answer::make_pool(1, real_clock());
    kit::step("destroys the pool");
  });
}

TEST(ThreadPool, WakesAThreadForEachTaskOfABurst) {
  for (const int threads : {2, 3}) {
    const auto scenario = [threads] {
      Bench bench(threads);
      for (int task = 0; task < threads; ++task) bench.spawn_long();
      bench.expect_begun(threads);
    };
    explore(scenario, {.preemptions = 3 - threads});
  }
}

TEST(ThreadPool, HearsOfTwoTasksFromTwoThreads) {
  const auto scenario = [] {
    Bench bench(2);
    const kit::Thread other("another thread", [&] { bench.spawn_long(); });
    bench.spawn_long();
    bench.expect_begun(2);
  };
  explore(scenario, {.preemptions = 1});
}

TEST(ThreadPool, WakesAThreadForTheChildOfALongTask) {
  const auto scenario = [] {
    Bench bench(2);
    bench.spawn(once([&] {
      bench.spawn_short();
      bench.occupy();
    }));
    bench.expect_begun(2, "A long task spawned another, which waits while a thread dozes.");
  };
  explore(scenario, {.preemptions = 0});
}

TEST(ThreadPool, GivesTasksTheirTurnsInOrder) {
  constexpr int kTasks = 300;
  int turns = 0;
  kit::Gate queued;
  kit::Gate done;
  const auto take_turn = [&](int task) {
    kit::expect_equal(task, turns % kTasks, "the number of the task polled next", kOutOfTurn);
    if (++turns == 3 * kTasks) done.open();
    return turns <= 2 * kTasks;
  };
  Bench bench(1);
  kit::step("queues 300 tasks, each of which wakes itself twice");
  const kit::Suspect suspect(kit::kLostWake, "Some of the queued tasks never had their turns.");
  bench.spawn(once([&] { queued.wait(); }));
  for (int task = 0; task < kTasks; ++task) {
    bench.spawn(busy([&, task] { return take_turn(task); }));
  }
  queued.open();
  done.wait();
}

TEST(ThreadPool, StopsWithTasksStillQueued) {
  const auto scenario = [] {
    Bench bench(1);
    bench.spawn(once([&] {
      bench.spawn(once([] {
        kit::fail(kNoStop,
                  "A task was taken after the stop. One that keeps waking itself would never let "
                  "go.");
      }));
      bench.occupy();
    }));
    bench.expect_begun(1);
    const kit::Thread destroyer("the destructor", [&] { bench.pool.reset(); });
    destroyer.expect_blocked(kit::kWrongResult, "The destructor left a poll under way.");
    bench.release();
    destroyer.expect_done(kNoStop, "The poll is over, but the pool's thread goes on.");
  };
  explore(scenario, {.preemptions = 0});
}

TEST(ThreadPool, DozesUntilTheNextTimer) {
  const auto scenario = [] {
    Bench bench(1);
    for (const Duration wait : {Duration(20h), Duration(1h + 250ms)}) {
      bench.spawn_timer(wait);
      kit::expect(kit::sleeps_with_a_timeout(wait), kNoWatch,
                  "The idle thread's timeout is not the " + kit::to_text(wait) +
                      " that time_to_next() gives.");
    }
  };
  explore(scenario, {.preemptions = 0});
}

TEST(ThreadPool, FiresTheTimersBeforeEachTask) {
  for (const bool dozes : {false, true}) {
    const auto scenario = [dozes] {
      const kit::TestWaker timer("the timer", kit::TestWaker::Log::kWakesOnly);
      Bench bench(1);
      int set = 0;
      const auto task = [&] {
        kit::expect(timer.wakes() == set++, kStarvation,
                    "A task began while a timer was due. Fire the timers before each task.");
        set_timer(1h, Waker::from_raw(timer.raw()));
        if (!dozes) bench.clock.advance(1h);
      };
      for (int round = 0; round < 4; ++round) {
        bench.spawn(once(task));
        if (!dozes) continue;
        kit::settle();
        bench.clock.advance(1h);
      }
      kit::settle();
    };
    explore(scenario, {.preemptions = 0});
  }
}

TEST(ThreadPool, FiresTimersWhileIdleAndWakesAThreadForEachOfTheirTasks) {
  const auto scenario = [] {
    kit::Gate rang;
    Bench bench(2);
    const auto ring = [&] {
      rang.open();
      bench.occupy();
    };
    const kit::Suspect suspect(kLockHeld, "A thread got stuck, most likely in fire_due().");
    in_one_order([&] {
      bench.spawn(nap(30ms, ring));
      bench.spawn(nap(30ms, ring));
    });
    bench.clock.advance(30ms);
    rang.wait();
    bench.expect_begun(2, "Two sleeps ended together, and one task waits while a thread dozes.");
  };
  explore(scenario, {.preemptions = 0});
}

TEST(ThreadPool, HearsOfAStopThatComesWhileATimerFires) {
  const auto scenario = [] {
    const kit::TestWaker timer("the timer", kit::TestWaker::Log::kWakesOnly);
    Bench bench(1);
    timer.on_next(kit::Call::kWake, [&] {
      bench.occupy();
      bench.spawn(once([] { kit::fail(kNoStop, "A task that came after the stop was taken."); }));
    });
    bench.spawn(once([&] {
      set_timer(1h, Waker::from_raw(timer.raw()));
      bench.clock.advance(1h);
    }));
    bench.expect_begun(1, "A timer is due, and nothing has fired it.", kStarvation);
    const kit::Thread destroyer("the destructor", [&] { bench.pool.reset(); });
    kit::settle();
    bench.release();
    destroyer.expect_done(kNoStop, "The timer has fired, but the pool's thread goes on.");
  };
  explore(scenario, {.preemptions = 0});
}

// The idle thread may be the one that set the timer, or one that dozed off before that.
TEST(ThreadPool, HandsOverTheWatchBeforeALongTask) {
  for (const int threads : {2, 3}) {
    const auto scenario = [threads] {
      Bench bench(threads);
      if (threads == 3) in_one_order([&] { bench.spawn_timer(2h); });
      bench.spawn_timer(1h);
      kit::settle();
      for (int task = 1; task < threads; ++task) {
        bench.spawn_long();
        bench.expect_begun(task);
        kit::expect(kit::sleeps_with_a_timeout(1h), kNoWatch,
                    "The thread that knew of the timer took the long task. Another is free, but "
                    "won't wake in time.");
      }
    };
    explore(scenario, {.preemptions = 0});
  }
}

TEST(ThreadPool, HandsOverATimerThatItNeverWatched) {
  const auto scenario = [] {
    Bench bench(3);
    bench.spawn(once([&] {
      set_timer(1h);
      bench.spawn_long();
      bench.occupy();
    }));
    bench.expect_begun(2);
    kit::expect(kit::sleeps_with_a_timeout(1h), kNoWatch,
                "A thread saw a new timer and took a long task. The third dozes with no limit.");
  };
  explore(scenario, {.preemptions = 0});
}

TEST(ThreadPool, HandsOverATimerThatFallsDueBetweenTwoLooks) {
  /// Once armed, it moves on by an hour just after its next reading.
  struct : Clock {
    Instant now() const override { return Instant(armed && readings++ > 0 ? 1h : 0h); }
    std::atomic<bool> armed = false;
    mutable std::atomic<int> readings = 0;
  } clock;
  const auto scenario = [&clock] {
    clock.armed = false;
    clock.readings = 0;
    const kit::TestWaker timer("the timer", kit::TestWaker::Log::kWakesOnly);
    Bench bench(2, &clock);
    in_one_order([&] { bench.spawn(once([&] { set_timer(1h, Waker::from_raw(timer.raw())); })); });
    kit::settle();
    clock.armed = true;
    bench.spawn_long();
    bench.expect_begun(1);
    kit::expect(
        timer.wakes() > 0 || kit::sleeps_with_a_timeout(), kNoWatch,
        "The timer fell due just after fire_due(), and the free thread dozes with no limit.");
  };
  explore(scenario, {.preemptions = 0});
}

TEST(ThreadPool, LearnsOfATimerOnItsWayToADoze) {
  for (const bool later_timer : {false, true}) {
    const auto scenario = [later_timer] {
      Bench bench(2);
      if (later_timer) in_one_order([&] { bench.spawn_timer(2h); });
      bench.spawn_timer(1h);
      bench.spawn_long();
      bench.expect_begun(1);
      kit::expect(kit::sleeps_with_a_timeout(1h), kStaleTimeout,
                  "The free thread dozes past the new timer, so that will be late.");
    };
    explore(scenario, {.preemptions = 1});
  }
}

}  // namespace rt::step04::thread_pool_test
