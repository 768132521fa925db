#include <array>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "step02_future/noop_waker.h"
#include "tests/kit/check.h"
#include "tests/kit/explore.h"
#include "tests/kit/explorer/backstage.h"
#include "tests/kit/function.h"
#include "tests/kit/script.h"
#include "tests/kit/threads.h"
#include "tests/kit/virtual_driver.h"
#include "tests/step04/executor_adapter.h"
#include "tests/step04/mistakes.h"
#include "tests/step04/nap.h"
#include "tests/step04/polled.h"
#include "tests/step04/turn_judge.h"

namespace rt::step04::executor_test {

using namespace std::chrono_literals;

constexpr kit::Mistake kPollWithoutWake{
    "a task polled without a wake",
    "After its first poll, a task is queued by its waker and by nothing else.",
    "step04_executor/3-wakes.md#a-task-is-a-state-machine"};
constexpr kit::Mistake kTimerNotFired{
    "a timer never fired",
    "Every turn calls timers().fire_due(), after its park and before its polls."};

void report(const Outcome<int>& outcome) {
  if (!outcome) print_unclaimed(outcome.error());
}

/// Spawns with no handle, which would only add to the compile time.
void start(Executor& executor, Polled future) {
  executor.spawner().spawn_detached(std::move(future), report);
}

/// An executor in virtual time.
struct Scene {
  /// Runs every task to its end. `why` says what should keep the executor from sleeping for ever.
  void run(const std::string& why, const kit::Mistake& mistake = kit::kLostWake) {
    driver->at(1h, [=] { kit::fail(mistake, "the executor slept for an hour, although " + why); });
    kit::step("the check calls run()");
    executor.run();
  }

  void expect_time(Duration expected, const std::string& what) const {
    kit::expect(clock.elapsed() == expected,
                {"a park that is too long", "Park only until there is something to do."},
                what + " should be at " + kit::to_text(expected) + ", but was at " +
                    kit::to_text(clock.elapsed()) + ".");
  }

  void expect_sleeps(int expected) const {
    kit::expect(driver->sleeps() <= expected, kit::kSpinning,
                "the executor slept " + std::to_string(driver->sleeps()) + " times where " +
                    std::to_string(expected) + " would do. It needs no timeout but its timers'.");
  }

  kit::VirtualClock clock;
  std::shared_ptr<kit::VirtualDriver> driver = std::make_shared<kit::VirtualDriver>(clock);
  Executor executor{driver, clock};
};

TEST(Executor, RunsNewTasksInOrderAndReturns) {
  Scene scene;
  std::string order;
  for (const char name : {'A', 'B', 'C'}) {
    start(scene.executor, once([&, name] {
            kit::step(std::string("  task ") + name + " is polled: Ready");
            order += name;
            kit::expect(
                scene.executor.polls() == order.size(),
                {"a task polled behind its back",
                 "Call the task's run(), which keeps its state. Its poll() does not."},
                "A task was polled, but not through run(), so no wake could queue it again.");
          }));
  }
  kit::expect(order.empty(), kRunInSchedule,
              "A task was polled before the executor had been asked to run.");
  scene.run("its tasks were ready or finished. A turn parks before it runs tasks, and not after.",
            {"a sleep with nothing to wait for"});
  kit::expect_equal(order, "ABC", "the order of polls", kOutOfTurn);
  scene.expect_time(0s, "the end of run()");
}

TEST(Executor, LetsATaskSpawnDuringItsPoll) {
  Scene scene;
  int finished = 0;
  start(scene.executor, once([&] {
          kit::step("  a task is polled, and spawns 100 others");
          const kit::Suspect suspect(kLockHeld, "A task called spawn, which never returned.");
          for (int i = 0; i < 100; ++i) start(scene.executor, once([&] { ++finished; }));
        }));
  scene.run("tasks were scheduled during a poll.");
  kit::expect_equal(finished, 100, "the number of those that finished");
}

TEST(Executor, PollsOnlyWhatWasWoken) {
  Scene scene;
  const kit::Script<int> guest("the guest");
  int polls = 0;
  start(scene.executor, scripted(guest));
  start(scene.executor, busy([&] {
          kit::step("  the cook is polled");
          kit::expect(guest.polls() <= 1, kPollWithoutWake,
                      "the guest was polled again, although nobody had woken it.");
          if (++polls < 5) return true;
          guest.wake();
          guest.complete(1);
          return false;
        }));
  scene.run("the cook woke itself during its poll, or woke the guest.");
  kit::expect_equal(guest.polls(), 2, "the number of the guest's polls", kPollWithoutWake);
  scene.expect_time(0s, "the end of run()");
}

TEST(Executor, SleepsUntilItsDriverWakesATask) {
  Scene scene;
  const kit::Script<int> script("the future");
  start(scene.executor, scripted(script));
  scene.driver->at(5s, [&] {
    const kit::Suspect suspect(kLockHeld, "The driver woke a task from inside park().");
    script.complete(1);
  });
  scene.run("its driver had woken a task.");
  scene.expect_time(5s, "the end of run()");
  scene.expect_sleeps(1);
  kit::expect_equal(script.polls(), 2, "the number of polls", kPollWithoutWake);
}

TEST(Executor, IsUnparkedByOtherThreads) {
  Scene scene;
  const kit::Script<int> script("the future");
  start(scene.executor, scripted(script));
  scene.driver->from_outside_at(1s, [&] {
    kit::step("it spawns a task");
    start(scene.executor, once([&] { scene.expect_time(1s, "the new task's poll"); }));
  });
  scene.driver->from_outside_at(2s, [&] { script.complete(1); });
  scene.run("another thread had scheduled a task. Nobody called the driver's unpark().");
  scene.expect_time(2s, "the end of run()");
  scene.expect_sleeps(2);
}

TEST(Executor, ParksUntilTheNextTimer) {
  Scene scene;
  int naps = 0;
  for (const Duration length : {300ms, 100ms, 200ms}) {
    start(scene.executor, nap(length, [&, length] {
            ++naps;
            scene.expect_time(length, "the end of that sleep");
          }));
  }
  // Each event ends one park, so the sixth comes after several turns at that time.
  for (int park = 0; park < 5; ++park) scene.driver->at(100ms, [] {});
  scene.driver->at(100ms, [&] {
    kit::expect(naps > 0, kTimerNotFired,
                "A timer is due, but the executor only parks again and again.");
  });
  const kit::Suspect suspect(kLockHeld, "The executor got stuck, most likely in fire_due().");
  scene.run("a timer was set.", {"a timer ignored", "Park no longer than until the next timer."});
  scene.expect_sleeps(3);
  kit::expect_equal(scene.executor.polls(), 6U, "the number of polls", kPollWithoutWake);
}

TEST(Executor, IsUnparkedAgainAndAgainWhileATimerIsSet) {
  constexpr int kSpawns = 260;
  Scene scene;
  Executor other;
  ParkerDriver others_driver;
  Timers others_timers(scene.clock);
  const std::thread::id own = std::this_thread::get_id();
  start(scene.executor, nap(10min));
  for (Duration time = 1s; time <= kSpawns * 1s; time += 1s) {
    scene.driver->from_outside_at(time, [&, time] {
      kit::step("it spawns a task, from inside another executor");
      const Current<Spawner> elsewhere(other.spawner());
      const Current<Driver> its_driver(others_driver);
      const Current<Timers> its_timers(others_timers);
      start(scene.executor, once([&, time] {
              kit::expect(std::this_thread::get_id() == own, kRunInSchedule,
                          "A task was polled on the thread that scheduled it.");
              kit::expect(scene.clock.elapsed() == time, kit::kLostWake,
                          "Another thread scheduled a task, and the executor slept on.");
            }));
    });
  }
  scene.run("a timer was set.");
  kit::expect_equal(scene.executor.polls(), kSpawns + 2U, "the number of polls");
}

TEST(Executor, FiresATimerThatFallsDueDuringAPoll) {
  Scene scene;
  start(scene.executor, nap(10ms));
  start(scene.executor, once([&] {
          kit::step("  a task is polled, and computes for a while");
          scene.clock.advance(50ms);
        }));
  scene.run("a timer had fallen due.");
  scene.expect_time(50ms, "the end of run()");
}

TEST(Executor, IsNotStarvedByATaskThatIsAlwaysReady) {
  Scene scene;
  bool rang = false;
  bool heard = false;
  start(scene.executor, nap(3ms, [&] { rang = true; }));
  scene.driver->at(3ms, [&] { heard = true; });
  start(scene.executor, busy([&] {
          kit::step("  a task computes for 1 ms, and wakes itself");
          scene.clock.advance(1ms);
          if (scene.clock.elapsed() < 8ms) return true;
          kit::expect(rang, kStarvation,
                      "A sleep of 3 ms is not over after 8 ms. A turn has to end, and to fire the "
                      "timers, even while a task keeps waking itself.");
          kit::expect(
              heard, kStarvation,
              "The driver has had an event since 3 ms. A busy executor still parks once a turn, "
              "with a timeout of zero.");
          return false;
        }));
  scene.run("a task had woken itself.");
}

/// An executor whose every park and poll is held to the contract.
struct Judged {
  /// Starts a task that calls `again` at each poll, and wakes itself while that returns true.
  void add(kit::Function<bool()> again) {
    const int task = tasks++;
    judge->schedule(task, [&] {
      start(executor, Polled([this, task, again = std::move(again)](Context& cx) -> Poll<int> {
              judge->poll(task);
              if (!again()) return Ready{0};
              judge->schedule(task, [&] { cx.waker().wake_by_ref(); });
              return Pending{};
            }));
    });
  }

  void add_once() {
    add([] { return false; });
  }

  int tasks = 0;
  kit::VirtualClock clock;
  std::shared_ptr<TurnJudge> judge = std::make_shared<TurnJudge>();
  Executor executor{judge, clock};
};

TEST(Executor, KeepsToItsTurnsWhoeverSchedules) {
  Judged scene;
  for (int task = 0; task < 3; ++task) {
    scene.add([&, polls = 0]() mutable {
      scene.add_once();
      return ++polls < 3;
    });
  }
  scene.judge->in_park = [&, parks = 0]() mutable {
    if (++parks < 4) scene.add_once();
  };
  scene.executor.run();
}

TEST(Executor, KeepsOneOrderForItsOwnThreadAndOthers) {
  Judged scene;
  scene.add([&] {
    for (int round = 0; round < 2; ++round) {
      scene.add_once();
      std::thread([&] { scene.add_once(); }).join();
    }
    return false;
  });
  scene.executor.run();
}

TEST(Executor, ParksForExactlyTheTimeToTheNextTimer) {
  for (const Duration wait : std::array<Duration, 5>{1ns, 1500us, 5s, 48h, Duration::max()}) {
    Judged scene;
    const kit::Script<int> keeper("the future that keeps run() going");
    start(scene.executor, scripted(keeper));
    scene.add([&] {
      Timers& timers = *Current<Timers>::find();
      if (wait != Duration::max()) timers.set(timers.key_after(wait), noop_waker());
      return false;
    });
    scene.judge->in_park = [&, parks = 0]() mutable {
      if (++parks != 4) return;  // The first parks end early, as a driver's may.
      keeper.complete(0);
      scene.add_once();
    };
    scene.executor.run();
  }
}

TEST(Executor, FiresTimersBetweenItsParkAndItsPolls) {
  Judged scene;
  scene.judge->in_park = [&] { scene.clock.advance(1ms); };
  scene.add([&, polls = 0]() mutable {
    Timers& timers = *Current<Timers>::find();
    kit::expect(!timers.time_to_next(), kTimerNotFired,
                "A timer fell due during the park, and is still set when a task is polled.");
    timers.set(timers.key_after(1ms), noop_waker());
    return ++polls < 300;
  });
  scene.executor.run();
}

TEST(Executor, FiresTimersAfterASleepThatAWakeEnds) {
  Scene scene;
  const kit::Script<int> script("the future");
  auto future = script.future();
  start(scene.executor, Polled([&, polls = 0](Context& cx) mutable {
          Timers& timers = *Current<Timers>::find();
          kit::expect(!timers.time_to_next(), kTimerNotFired,
                      "A timer fell due in a park that a wake ended, and is still set.");
          if (++polls == 1) timers.set(timers.key_after(1s), noop_waker());
          return future.poll(cx);
        }));
  scene.driver->at(1s, [&] { script.complete(1); });
  scene.run("its driver had woken a task.");
}

TEST(Executor, KeepsItsTasksWhenAParkThrows) {
  Scene scene;
  start(scene.executor, once([] {}));
  for (const Duration time : {0s, 1s}) {
    scene.driver->at(time, [] { throw std::range_error("the driver has failed"); });
  }
  EXPECT_THROW(scene.executor.run(), std::range_error);
  try {
    scene.executor.run();  // Only one that has lost its task sleeps until the second failure.
  } catch (const std::range_error&) {
    kit::remark("A park that throws loses the ready tasks. Take them from the queue after it.");
  }
}

TEST(Executor, RunsThousandsOfReadyTasksInOneTurn) {
  kit::allow_longer(10);  // To take each from the front of a vector is slow, but right.
  Judged scene;
  scene.add([&] {
    for (int task = 0; task < 4200; ++task) scene.add_once();
    return false;
  });
  scene.executor.run();
}

TEST(Executor, KeepsToItsTurnsThroughALongRun) {
  kit::allow_longer(3);
  Judged scene;
  // One of the check's two programs is busy enough with the scenarios below.
  scene.add([left = kit::explorer::sees_atomics() ? 1 : 66'000]() mutable { return --left > 0; });
  scene.executor.run();
}

/// Like step 5's driver, it uses up an unpark even in a park for zero. So no lost wake can hide
/// behind an old token. It is for scenarios without timers.
class Bell final : public Driver {
 public:
  void park(std::optional<Duration> timeout) override {
    kit::step(timeout ? "parks for " + kit::to_text(*timeout) : "parks with no timeout");
    std::unique_lock lock(mutex_);
    while (!timeout && !token_) rung_.wait(lock);
    token_ = false;
  }

  void unpark() override {
    kit::step("unparks the executor");
    const std::lock_guard lock(mutex_);
    token_ = true;
    rung_.notify_one();
  }

 private:
  std::mutex mutex_;
  std::condition_variable rung_;
  bool token_ = false;
};

/// An executor, and tasks named by letters that the check hands straight to its `schedule`. A
/// waker's own steps would multiply the schedules, and its atomics would hide a weak memory order.
struct Waiting {
  explicit Waiting(std::string_view names) : left(names.size()) {
    for (const char name : names) set->add(make_task(task_named(name), report));
    // This task keeps run() going until the others have finished.
    start(executor, Polled([this](Context& cx) -> Poll<int> {
            if (left == 0) return Ready{0};
            keeper = cx.waker();
            return Pending{};
          }));
    executor.block_on(once([] {}));
  }
  ~Waiting() { set->close(); }

  Polled task_named(char name) {
    return once([this, name] {
      kit::step(std::string("polls task ") + name);
      order += name;
      if (--left == 0) keeper.value().wake_by_ref();
    });
  }

  void schedule(char name) {
    struct Door : Spawner {
      using Spawner::schedule;
    };
    kit::step(std::string("schedules task ") + name);
    (executor.spawner().*&Door::schedule)(std::move(tasks.at(name - 'A')));
  }

  /// Runs the executor against a thread for each string, which schedules the tasks in it.
  void run_against(std::string_view one, std::string_view another = {}) {
    const auto waker = [this](const char* thread, std::string_view names) {
      return kit::Part{thread, [this, names] {
                         for (const char name : names) schedule(name);
                       }};
    };
    const kit::Part runner{"the executor", [this] { executor.run(); }};
    if (another.empty()) return kit::together({runner, waker("the waker", one)});
    kit::together({runner, waker("one waker", one), waker("another waker", another)});
  }

  std::size_t left;
  std::string order;
  std::optional<Waker> keeper;
  std::vector<TaskRef> tasks;
  std::shared_ptr<TaskSet> set =
      std::make_shared<TaskSet>([this](TaskRef task) { tasks.push_back(std::move(task)); });
  Executor executor{std::make_shared<Bell>()};
};

TEST(Executor, HearsAWakeAtAnyPointOfItsTurn) {
  kit::explore([] { Waiting("A").run_against("A"); });
}

TEST(Executor, HearsTheThreadThatRanItBefore) {
  kit::explore(
      [] {
        Waiting scene("A");
        const kit::Thread runner("the executor", [&] { scene.executor.run(); });
        scene.schedule('A');
      },
      {.preemptions = 1});
}

TEST(Executor, HearsASecondWakeAndKeepsTheirOrder) {
  kit::explore([] {
    Waiting scene("AB");
    scene.run_against("AB");
    kit::expect_equal(scene.order, "AB", "the order of polls", kOutOfTurn);
  });
}

TEST(Executor, HearsAWakeWhileItsOwnThreadSchedules) {
  kit::explore([] {
    Waiting scene("AB");
    start(scene.executor, once([&] { scene.schedule('A'); }));
    scene.run_against("B");
  });
}

TEST(Executor, HearsTwoThreadsThatWakeAtOnce) {
  kit::explore([] { Waiting("AB").run_against("A", "B"); });
}

TEST(Executor, SharesNothingWithAnotherAndFreesItsQueue) {
  kit::explore([] {
    Waiting first("A");
    Waiting second("A");
    first.schedule('A');
    second.schedule('A');
    second.executor.run();
    kit::expect(first.order.empty(),
                {"a queue shared by executors", "Each executor has a ready queue of its own."},
                "One executor ran a task of another.");
    kit::step("the check destroys an executor with a task in its queue");
  });
}

}  // namespace rt::step04::executor_test
