// The code of step 4 that is no exercise: tasks, their states, spawning, and the small futures.

#include <atomic>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "step02_future/block_on.h"
#include "step04_executor/async.h"
#include "step04_executor/clock.h"
#include "step04_executor/counting_future.h"
#include "step04_executor/current.h"
#include "step04_executor/driver.h"
#include "step04_executor/executor.h"
#include "step04_executor/round_robin.h"
#include "step04_executor/sleep.h"
#include "step04_executor/task.h"
#include "step04_executor/task_state.h"
#include "step04_executor/thread_pool.h"
#include "step04_executor/timeout.h"
#include "step04_executor/yield_now.h"
#include "tests/kit/check.h"
#include "tests/kit/explore.h"
#include "tests/kit/probe.h"
#include "tests/kit/script.h"
#include "tests/kit/threads.h"
#include "tests/kit/tracked.h"
#include "tests/kit/virtual_driver.h"
#include "tests/step04/manual_timers.h"
#include "tests/step04/nap.h"
#include "tests/step04/polled.h"

namespace rt::step04::given_test {

using namespace std::chrono_literals;

/// Pending for ever. It leaves its waker in `kept`, and owns `owned`.
Polled keep_waker(std::optional<Waker>& kept, std::shared_ptr<void> owned = nullptr) {
  return Polled([&kept, owned = std::move(owned)](Context& cx) -> Poll<int> {
    kept = cx.waker();
    return Pending{};
  });
}

/// Gives every task that is ready its turn.
void turn(Executor& executor) {
  executor.block_on(once([] {}));
}

TEST(TaskStates, FollowTheDiagram) {
  using enum TaskState;
  using enum TaskEvent;
  for (const auto& [from, event, to, schedule] : {
           std::tuple{kIdle, kWake, kQueued, true},
           {kQueued, kWake, kQueued, false},
           {kQueued, kStart, kRunning, false},
           {kRunning, kWake, kWoken, false},
           {kRunning, kPending, kIdle, false},
           {kWoken, kWake, kWoken, false},
           {kWoken, kPending, kQueued, true},
       }) {
    EXPECT_EQ(transition(from, event).next, to);
    EXPECT_EQ(transition(from, event).schedule, schedule);
  }
}

TEST(TaskStates, EndInDoneForGood) {
  using enum TaskState;
  using enum TaskEvent;
  const auto ends = [](Transition step) { return step.next == kDone && !step.schedule; };
  for (const TaskState from : {kIdle, kQueued, kRunning, kWoken}) {
    EXPECT_TRUE(ends(transition(from, kFinish)));
  }
  for (const TaskEvent event : {kWake, kStart, kPending, kFinish}) {
    EXPECT_TRUE(ends(transition(kDone, event)));
  }
}

TEST(Tasks, AreQueuedOnceForManyWakesAndNeverDuringAPoll) {
  std::vector<TaskRef> queue;
  const auto tasks = std::make_shared<TaskSet>([&](TaskRef task) { queue.push_back(task); });
  const kit::Script<int> script("the future");
  tasks->add(make_task(scripted(script), [](Outcome<int>) {}));
  const TaskRef task = queue.at(0);
  script.during_next_poll([&] {
    script.wake();
    task->request_turn();
    EXPECT_EQ(queue.size(), 1U);
  });
  task->run();
  EXPECT_EQ(queue.size(), 2U);
  task->run();
  EXPECT_EQ(queue.size(), 2U);
  script.complete(1);
  task->request_turn();
  EXPECT_EQ(queue.size(), 3U);
  task->run();
  task->request_turn();
  EXPECT_EQ(queue.size(), 3U);
  EXPECT_TRUE(tasks->empty());
}

TEST(Tasks, ReportOnceAfterTheFutureIsDestroyed) {
  const kit::Script<int> script("the future");
  script.complete(7);
  int reports = 0;
  Executor executor;
  executor.spawn_detached(scripted(script), [&](Outcome<int> outcome) {
    script.expect_destroyed("its task has reported");
    EXPECT_EQ(unwrap(outcome), 7);
    ++reports;
  });
  executor.run();
  EXPECT_EQ(reports, 1);
}

TEST(Tasks, AreDestroyedWithTheExecutorThoughTheyOwnTheirWakers) {
  auto waker = std::make_shared<std::optional<Waker>>();
  const std::weak_ptr<void> watch = waker;
  {
    Executor executor;
    executor.spawn(keep_waker(*waker, waker));
    waker.reset();
    turn(executor);
    EXPECT_FALSE(watch.expired());
  }
  EXPECT_TRUE(watch.expired());
}

TEST(Tasks, LeaveWakersAndHandlesThatOutliveTheExecutor) {
  std::optional<Waker> waker;
  std::optional<Executor> executor(std::in_place);
  JoinHandle<int> handle = executor->spawn(keep_waker(waker));
  turn(*executor);
  executor.reset();
  Waker(waker.value()).wake();
  waker->wake_by_ref();
  handle.cancel();
  EXPECT_THROW(handle.wait(), Cancelled);
}

TEST(Tasks, MayBeWokenWhileTheExecutorIsBeingDestroyed) {
  kit::explore([] {
    std::optional<Waker> waker;
    auto executor = std::make_unique<Executor>();
    JoinHandle<int> handle = executor->spawn(keep_waker(waker));
    turn(*executor);
    kit::together({{"the waker", [&] { std::move(*waker).wake(); }},
                   {"the executor's owner", [&] { executor.reset(); }}});
    EXPECT_THROW(handle.wait(), Cancelled);
  });
}

/// One task in a set, whose queue any thread may serve.
struct LoneTask {
  explicit LoneTask(Polled future)
      : task(make_task(std::move(future), [this](const Outcome<int>& outcome) {
          endings += outcome ? "finished" : "cancelled";
        })) {}

  void serve() {
    while (true) {
      std::unique_lock lock(mutex);
      const TaskRef next = std::exchange(queued, {});
      lock.unlock();
      if (!next) return;
      next->run();
    }
  }

  std::string endings;
  std::mutex mutex;
  TaskRef queued;
  TaskRef task;
  std::shared_ptr<TaskSet> set = std::make_shared<TaskSet>([this](TaskRef woken) {
    const std::lock_guard lock(mutex);
    EXPECT_FALSE(queued) << "The task is in the queue twice.";
    queued = std::move(woken);
  });
};

TEST(Tasks, MissNoWakeAndHaveOnePollAtATimeOnAnyThread) {
  kit::explore([] {
    std::atomic<int> news = 0;
    bool polling = false;
    LoneTask lone(Polled([&](Context& /*cx*/) -> Poll<int> {
      EXPECT_FALSE(std::exchange(polling, true));
      const int seen = news;
      kit::let_others_in();
      polling = false;
      if (seen < 2) return Pending{};
      return Ready{0};
    }));
    lone.set->add(lone.task);
    const auto wake_and_serve = [&] {
      ++news;
      lone.task->request_turn();
      lone.serve();
    };
    kit::together({{"one thread", wake_and_serve}, {"another thread", wake_and_serve}});
    EXPECT_EQ(lone.endings, "finished");
    EXPECT_TRUE(lone.set->empty());
  });
}

// The task is already queued, so only its state orders the two threads.
TEST(Tasks, SeeWhatWasWrittenBeforeAWakeThatChangedNothing) {
  kit::explore([] {
    int message = 0;
    LoneTask lone(once([&] { EXPECT_EQ(message, 42); }));
    lone.set->add(lone.task);
    const kit::Thread writer("the waker", [&] {
      message = 42;
      lone.task->request_turn();
    });
    kit::settle();
    lone.serve();
  });
}

TEST(Tasks, EndOnceWhenCancelledAtAnyMoment) {
  for (const bool finishes : {false, true}) {
    kit::explore([finishes] {
      std::optional<Waker> waker;
      LoneTask lone(finishes ? once([] {}) : keep_waker(waker));
      lone.set->add(lone.task);
      kit::together({{"the executor", [&] { lone.serve(); }},
                     {"the canceller", [&] { lone.task->cancel(); }}});
      lone.serve();
      EXPECT_TRUE(lone.endings == "cancelled" || (finishes && lone.endings == "finished"));
      EXPECT_TRUE(lone.set->empty());
    });
  }
}

TEST(Tasks, AreFreedOnceWhenTheirLastOwnersLeaveTogether) {
  kit::explore([] {
    std::optional<Waker> waker;
    LoneTask lone(keep_waker(waker));
    lone.set->add(lone.task);
    lone.serve();
    lone.set->close();
    kit::together({{"the waker", [&] { std::move(*waker).wake(); }},
                   {"the handle", [&] { lone.task = {}; }}});
  });
}

TEST(Tasks, AreCancelledIfAddedWhileTheirSetCloses) {
  kit::explore([] {
    LoneTask lone(once([] {}));
    kit::together({{"the spawner", [&] { lone.set->add(lone.task); }},
                   {"the closer", [&] { lone.set->close(); }}});
    EXPECT_EQ(lone.endings, "cancelled");
    EXPECT_TRUE(lone.set->empty());
  });
}

TEST(Cancelling, DestroysTheFutureAtItsNextTurnWithoutAPoll) {
  for (const int polls : {0, 1}) {
    const kit::Script<int> script("the future");
    Executor executor;
    JoinHandle<int> handle = executor.spawn(scripted(script));
    if (polls == 1) turn(executor);
    handle.cancel();
    script.expect_alive("it has not had its turn");
    executor.run();
    script.expect_destroyed("it was cancelled");
    EXPECT_EQ(script.polls(), polls);
    EXPECT_THROW(handle.wait(), Cancelled);
  }
}

TEST(Cancelling, WaitsForThePollUnderWay) {
  const kit::Script<int> script("the future");
  Executor executor;
  JoinHandle<int> handle = executor.spawn(scripted(script));
  script.during_next_poll([&] {
    handle.cancel();
    script.expect_alive("it is being polled");
  });
  executor.run();
  EXPECT_THROW(handle.wait(), Cancelled);
}

TEST(Cancelling, ComesTooLateForAFinishedTask) {
  Executor executor;
  JoinHandle<int> handle = executor.spawn(once([] {}));
  executor.run();
  handle.cancel();
  EXPECT_EQ(handle.wait(), 0);
}

Async<int> add_one_to_child() {
  JoinHandle<int> child = spawn(nap(1s));
  const int zero = co_await child;
  co_return zero + 1;
}

TEST(Spawning, InsideATaskUsesThatTasksExecutor) {
  kit::VirtualClock clock;
  Executor executor(std::make_shared<kit::VirtualDriver>(clock), clock);
  EXPECT_EQ(executor.block_on(add_one_to_child()), 1);
  EXPECT_EQ(clock.elapsed(), 1s);
  EXPECT_EQ(executor.polls(), 4U);
  EXPECT_THROW(spawn(once([] {})), std::logic_error);
}

TEST(Spawning, WorksFromATaskOfAnotherExecutor) {
  kit::explore(
      [] {
        const kit::Script<int> keeper("the future that keeps run() going");
        Executor executor;
        executor.spawn(scripted(keeper));
        const kit::Thread runner("the executor's thread", [&] { executor.run(); });
        Executor().block_on(once([&] { executor.spawn(once([&] { keeper.complete(0); })); }));
      },
      {.preemptions = 1});
}

TEST(Spawning, DuringShutdownCancelsTheNewTask) {
  std::optional<Waker> waker;
  std::optional<JoinHandle<int>> late;
  {
    const auto last_words = [&](void*) { late.emplace(spawn(once([] {}))); };
    Executor executor;
    executor.spawn(keep_waker(waker, std::shared_ptr<void>(nullptr, last_words)));
  }
  EXPECT_THROW(late.value().wait(), Cancelled);
}

TEST(Running, BlockOnLeavesOtherTasksForLaterAndPassesOnAnException) {
  const kit::Script<int> other("the other task");
  Executor executor;
  JoinHandle<int> handle = executor.spawn(scripted(other));
  EXPECT_THROW(executor.block_on(once([] { throw std::range_error("boom"); })), std::range_error);
  other.complete(7);
  executor.run();
  EXPECT_EQ(handle.wait(), 7);
}

TEST(Running, IsRefusedInsideATask) {
  Executor executor;
  EXPECT_THROW(executor.block_on(once([&] { executor.run(); })), std::logic_error);
  EXPECT_THROW(executor.block_on(once([&] { turn(executor); })), std::logic_error);
}

TEST(Running, IsRefusedToASecondThread) {
  kit::explore(
      [] {
        const kit::Script<int> keeper("the future that keeps run() going");
        Executor executor;
        executor.spawn(scripted(keeper));
        const auto run = [&] {
          try {
            executor.run();
          } catch (const std::logic_error&) {
            keeper.complete(0);
          }
        };
        kit::together({{"one thread", run}, {"another thread", run}});
      },
      {.preemptions = 1});
}

TEST(Running, NeedsAThreadInAPool) { EXPECT_THROW(ThreadPool(0), std::invalid_argument); }

TEST(Time, PassesOnTheRealClockOfEveryExecutor) {
  const Instant start = real_clock().now();
  RoundRobinExecutor round_robin;
  round_robin.spawn(nap(1ms));
  round_robin.run();
  Executor().block_on(nap(1ms));
  ThreadPool(1).spawn(nap(1ms)).wait();
  EXPECT_GE(real_clock().now() - start, 3ms);
}

TEST(Time, IsExplainedToASleepWithNoExecutor) {
  try {
    block_on(sleep(1ms));
    ADD_FAILURE() << "The sleep found timers.";
  } catch (const std::logic_error& error) {
    EXPECT_TRUE(std::string(error.what()).contains("use Executor::block_on or spawn"));
  }
}

TEST(Time, ToTheNextTimerIsNeitherNegativeNorHuge) {
  ManualTimers manual;
  kit::Probe endless("the longest sleep", sleep(Duration::max()));
  endless.expect_pending("no time has passed");
  manual.expect_timer_in(24h, kit::kWrongResult);
  kit::Probe overdue("the short sleep", sleep(1ms));
  overdue.expect_pending("no time has passed");
  manual.clock.advance(1s);
  manual.expect_timer_in(0s, kit::kWrongResult);
}

TEST(Time, WakesWithTheTimersUnlocked) {
  ManualTimers manual;
  kit::Probe probe("the sleep", sleep(1ms));
  probe.expect_pending("no time has passed");
  probe.last_waker().on_next(kit::Call::kWake, [&] { manual.expect_no_timer("it has fired"); });
  const kit::Suspect suspect(kit::kWakeUnderLock, "The waker could not use the timers.");
  manual.pass(1ms);
  probe.expect_woken("its deadline has come");
}

TEST(Time, ClonesAndDropsWakersWithTheTimersUnlocked) {
  const ManualTimers manual;
  const kit::TestWaker counted("the waker");
  const Waker waker = Waker::from_raw(counted.raw());
  const TimerKey key = manual.timers->key_after(1s);
  const kit::Suspect suspect(kit::kWakeUnderLock, "The waker could not use the timers.");
  int calls = 0;
  const auto use_timers_in = [&](kit::Call call) {
    counted.on_next(call, [&] { calls += manual.timers->time_to_next() != 0s ? 1 : 0; });
  };
  use_timers_in(kit::Call::kClone);
  manual.timers->set(key, waker);
  use_timers_in(kit::Call::kDrop);
  manual.timers->set(key, waker);
  use_timers_in(kit::Call::kDrop);
  manual.timers->remove(key);
  EXPECT_EQ(calls, 3);
  EXPECT_EQ(counted.wakes(), 0);
}

TEST(Time, FiresOrKeepsATimerThatAnotherThreadSetsAgain) {
  kit::explore([] {
    ManualTimers manual;
    const kit::TestWaker first("the first waker");
    const kit::TestWaker second("the second waker");
    const TimerKey key = manual.timers->key_after(0s);
    manual.timers->set(key, Waker::from_raw(first.raw()));
    kit::together(
        {{"the timers' thread", [&] { manual.timers->fire_due(); }},
         {"another task", [&] { manual.timers->set(key, Waker::from_raw(second.raw())); }}});
    manual.timers->fire_due();
    EXPECT_EQ(first.wakes(), 1);
    EXPECT_EQ(second.wakes(), 1);
    manual.expect_no_timer("it has fired");
  });
}

TEST(Time, LetsASleepBeDestroyedAsItsTimerFires) {
  kit::explore([] {
    ManualTimers manual;
    kit::Probe probe("the sleep", sleep(1ms));
    probe.expect_pending("no time has passed");
    kit::together({{"the timers' thread", [&] { manual.pass(1ms); }},
                   {"the sleep's task", [&] { probe.destroy(); }}});
    manual.expect_no_timer("its sleep is gone");
    probe.expect_wakers_released("the sleep is gone");
  });
}

TEST(Time, LosesNoSleepThatIsPolledAsItsTimerFires) {
  kit::explore([] {
    ManualTimers manual;
    kit::Probe probe("the sleep", sleep(1ms));
    probe.expect_pending("no time has passed");
    bool pending = false;
    const auto poll = [&] {
      const Current<Timers> timers(*manual.timers);
      pending = probe.poll().is_pending();
    };
    kit::together({{"the timers' thread", [&] { manual.pass(1ms); }}, {"the sleep's task", poll}});
    manual.timers->fire_due();
    if (pending) probe.expect_woken("its deadline has come");
    manual.expect_no_timer("the sleep is over");
  });
}

TEST(Time, ToWaitSaturatesInEveryUnit) {
  using namespace std::chrono;
  using Seconds = duration<double>;
  for (const Wait wait : std::initializer_list<Wait>{
           Duration::max(), milliseconds::max(), seconds::max(), hours::max(), years(300),
           duration<std::uint64_t, std::nano>::max(), Seconds(1e10), Seconds(INFINITY)}) {
    EXPECT_EQ(wait.count(), Duration::max().count());
  }
  for (const Wait wait : std::initializer_list<Wait>{
           Duration::min(), hours::min(), years(-300), -1ns, Seconds(-INFINITY), {}}) {
    EXPECT_EQ(wait.count(), 0);
  }
  EXPECT_EQ(Wait(0.1s).count(), 100'000'000);
  EXPECT_EQ(Wait(Duration::max() - 1ns).count(), Duration::max().count() - 1);
  EXPECT_THROW(std::ignore = sleep(Seconds(NAN)), std::invalid_argument);

  ManualTimers manual;
  kit::Probe probe("the timeout", timeout(hours::max(), sleep(seconds::max())));
  probe.expect_pending("no time has passed");
  manual.pass(years(200));
  probe.expect_pending("both waits are too long to count");
}

/// What the logic_error says that a poll of `future` throws.
std::string objection(auto& future) {
  const Waker waker = noop_waker();
  Context cx(waker);
  try {
    std::ignore = future.poll(cx);
  } catch (const std::logic_error& error) {
    return error.what();
  }
  return "none";
}

Async<int> zero_after(Duration wait) {
  co_await sleep(wait);
  co_return 0;
}

TEST(Misuse, OfAFinishedOrMovedFutureIsNamed) {
  const ManualTimers manual;
  const auto check = [](const std::string& name, auto make) {
    auto first = make();
    auto second = std::move(first);
    // NOLINTNEXTLINE(bugprone-use-after-move): that is the misuse.
    EXPECT_EQ(objection(first), name + " was polled after it had been moved from");
    EXPECT_EQ(objection(second), "none");
    EXPECT_TRUE(objection(second).starts_with(name + " was polled after it had finished"));
    first = make();
    second = make();
    EXPECT_EQ(objection(first) + objection(second), "nonenone");
  };
  check("a Sleep", [] { return sleep(0s); });
  check("a Timeout", [] { return timeout(0s, sleep(1s)); });
  check("an Async", [] { return zero_after(0s); });
}

Async<int> await(std::optional<Async<int>>& other) { co_return co_await *other; }

TEST(Misuse, OfACoroutineThatAwaitsItselfOrHasThrownIsNamed) {
  std::optional<Async<int>> self;
  self = await(self);
  EXPECT_TRUE(objection(*self).contains("it awaits itself"));
  EXPECT_TRUE(objection(*self).contains("after it had finished"));
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wreturn-type"
constexpr int kForgetfulLine = __LINE__ + 1;
Async<int> forgetful() { co_await sleep(0s); }
#pragma GCC diagnostic pop

TEST(Misuse, OfAMissingCoReturnIsNamedWithItsLine) {
  const ManualTimers manual;
  Async<int> coroutine = forgetful();
  testing::internal::CaptureStderr();
  const std::string error = objection(coroutine);
  EXPECT_EQ(testing::internal::GetCapturedStderr(), error + "\n");
  EXPECT_TRUE(error.contains("given_test.cc:" + std::to_string(kForgetfulLine)));
  EXPECT_TRUE(error.contains("without a co_return"));
}

/// A task that awaits `future`, and adds to `endings` how that went.
Polled borrow(auto& future, std::string& endings) {
  return Polled([&](Context& cx) -> Poll<int> {
    try {
      if (future.poll(cx).is_pending()) return Pending{};
      endings += "Ready ";
    } catch (const std::logic_error& error) {
      endings += std::string(error.what()).contains("two tasks") ? "named " : error.what();
    }
    return Ready{0};
  });
}

TEST(Misuse, ByManyTasksOnOneFutureIsNamedWithoutSpinning) {
  const auto check = [](auto future) {
    std::string endings;
    kit::VirtualClock clock;
    Executor executor(std::make_shared<kit::VirtualDriver>(clock), clock);
    for (int task = 0; task < 3; ++task) executor.spawn(borrow(future, endings));
    executor.run();
    EXPECT_EQ(endings, "Ready named named ");
    EXPECT_EQ(executor.polls(), 6U);
  };
  check(sleep(1s));
  check(timeout(1s, sleep(1h)));
  check(zero_after(1s));
}

TEST(SharedSleep, WakesTheOtherTaskIfItEndsBeforeItsTimerFires) {
  ManualTimers manual;
  Sleep shared = sleep(1s);
  kit::Probe first("the first task", by_ref(shared));
  kit::Probe second("the second task", by_ref(shared));
  first.expect_pending("no time has passed");
  second.expect_pending("no time has passed");
  manual.clock.advance(1s);
  first.expect_ready("the deadline has come");
  second.expect_woken("the sleep is over");
}

TEST(SharedSleep, WakesItsTaskWhenItIsAssigned) {
  ManualTimers manual;
  Sleep idle = sleep(1h);
  kit::Probe task("the task", by_ref(idle));
  task.expect_pending("no time has passed");
  idle = sleep(1s);
  manual.expect_no_timer("the old sleep is gone");
  task.expect_woken("it has a new sleep to await");
  task.expect_pending("no time has passed");
  manual.expect_timer_in(1s, kit::kWrongResult);
}

TEST(SharedSleep, SurvivesTimeoutsAndExecutorsWithItsDeadline) {
  kit::VirtualClock clock;
  Sleep kept = sleep(10s);
  for (const bool ends : {false, true}) {
    Executor executor(std::make_shared<kit::VirtualDriver>(clock), clock);
    EXPECT_FALSE(executor.block_on(timeout(1s, by_ref(kept))).has_value());
    EXPECT_EQ(executor.block_on(timeout(5s, by_ref(kept))).has_value(), ends);
  }
  EXPECT_EQ(clock.elapsed(), 10s);
}

TEST(ParkerDriver, KeepsAnEarlyUnparkForAParkThatWouldSleep) {
  ParkerDriver driver;
  driver.unpark();
  const kit::Thread thread("the parking thread", [&] {
    driver.park(Duration::zero());
    driver.park(std::nullopt);
  });
  thread.expect_done(kit::kLostWake, "The unpark was forgotten.");
}

TEST(Current, NestsAndBelongsToOneThread) {
  int outer = 0;
  int inner = 0;
  EXPECT_THROW(Current<int>::get("none"), std::logic_error);
  const Current<int> outer_scope(outer);
  {
    const Current<int> inner_scope(inner);
    EXPECT_EQ(Current<int>::find(), &inner);
    const kit::Thread other("another thread", [] { EXPECT_TRUE(Current<int>::find() == nullptr); });
  }
  EXPECT_EQ(&Current<int>::get("none"), &outer);
}

Async<> take_turns(char name, std::string& order) {
  for (int i = 0; i < 3; ++i) {
    order += name;
    co_await yield_now();
  }
}

TEST(YieldNow, LetsTheOtherTasksHaveATurn) {
  std::string order;
  Executor executor;
  executor.spawn(take_turns('A', order));
  executor.spawn(take_turns('B', order));
  EXPECT_EQ(order, "");
  executor.run();
  EXPECT_EQ(order, "ABABAB");
  EXPECT_EQ(executor.polls(), 8U);
}

TEST(CountingFuture, WakesItselfUntilItsFourthPoll) {
  kit::Probe probe("the future", CountingFuture{});
  testing::internal::CaptureStdout();
  const int output = probe.expect_ready("it wakes itself");
  EXPECT_EQ(testing::internal::GetCapturedStdout(),
            "CountingFuture is not done yet! 1\nCountingFuture is not done yet! 2\n"
            "CountingFuture is not done yet! 3\nCountingFuture is done!\n");
  EXPECT_EQ(output, 4);
  EXPECT_EQ(probe.polls(), 4);
  EXPECT_TRUE(objection(probe.get()).contains("after it had finished"));
}

TEST(LambdaCoroutine, KeepsItsParametersButNotItsCaptures) {
  kit::Tracker captures;
  kit::Tracker parameters;
  const Async<> coroutine = [captured = captures.make(1)](kit::Tracked /*passed*/) -> Async<> {
    co_return;
  }(parameters.make(2));
  EXPECT_EQ(captures.alive(), 0);
  EXPECT_EQ(parameters.alive(), 1);
}

}  // namespace rt::step04::given_test
