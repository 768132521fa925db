// When workers sleep, and who serves the timers and sockets meanwhile.
#ifndef TESTS_STEP07_GIVEN_SLEEPING_H_
#define TESTS_STEP07_GIVEN_SLEEPING_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <functional>
#include <latch>
#include <memory>
#include <optional>
#include <thread>

#include "step06_coordination/waker_fn.h"
#include "tests/kit/explore.h"
#include "tests/kit/virtual_clock.h"
#include "tests/step07/given_support.h"

namespace rt::step07::given_test {
// NOLINTBEGIN(misc-definitions-in-headers)

TEST(GivenRuntime, SleepsWithATimeoutOnlyWhileATimerIsSet) {
  SocketPair pair;
  TcpStream stream = near_end(pair);
  Runtime runtime(3);
  runtime.spawn(reading(stream));
  expect_deep_sleep();
  JoinHandle<int> sleeper = runtime.spawn(erased(sleep(1h)));
  EXPECT_TRUE(kit::sleeps_with_a_timeout());
  runtime.spawn(erased(sleep(1ms))).wait();  // The watcher must hear of an earlier timer.
  sleeper.cancel();
  EXPECT_THROW(sleeper.wait(), Cancelled);
  runtime.spawn(erased(sleep(1ms))).wait();  // A timer that goes wakes nobody, but this one does.
  expect_deep_sleep();
}

TEST(GivenRuntime, RousesFewWorkersForOneTask) {
  Traffic traffic;
  Runtime runtime(8);
  for (int round = 0; round < 5; ++round) {
    expect_deep_sleep();
    traffic.take();
    runtime.spawn(once([] {})).wait();
    expect_deep_sleep();
    EXPECT_LE(traffic.take().resumed.size(), 2U);  // One to run it, and one to take over the watch.
  }
}

TEST(GivenRuntime, LosesNoWakeFromOutsideOnAnyRung) {
  for (const Tuning& rung : kRungs) {
    Runtime runtime(3, rung);
    for (int round = 0; round < 200; ++round) runtime.spawn(once([] {})).wait();
    EXPECT_EQ(runtime.polls(), 200U);
  }
}

/// Has a timer, a socket and the shared queue each serve a task.
inline void expect_the_world_served(Runtime& runtime) {
  EXPECT_EQ(runtime.spawn(once([] {})).wait(), 0);
  runtime.spawn(erased(sleep(1ms))).wait();

  SocketPair pair;
  TcpStream stream = near_end(pair);
  kit::Gate waits;
  JoinHandle<int> read = runtime.spawn(Polled([&](Context& cx) {
    Poll<int> poll = reading(stream).poll(cx);
    waits.open();
    return poll;
  }));
  waits.wait();
  SocketPair::send(pair.far, "abc");
  EXPECT_EQ(read.wait(), 3);
}

TEST(GivenRuntime, ServesTheWorldWhileEveryWorkerHasTasksThatYield) {
  for (const Tuning& rung : kRungs) {
    for (const int workers : {1, 2}) {
      Runtime runtime(workers, rung);
      for (int i = 0; i < 8; ++i) runtime.spawn(busy([] { return true; }));
      expect_the_world_served(runtime);
    }
  }
}

TEST(GivenRuntime, ServesTheWorldWhileEveryWorkerHasTasksThatWakeEachOther) {
  for (const int workers : {1, 2}) {
    std::array<std::optional<Waker>, 8> wakers;
    std::latch ready(wakers.size());
    Runtime runtime(workers);
    for (std::size_t i = 0; i < wakers.size(); ++i) {
      runtime.spawn(Polled([&, i](Context& cx) -> Poll<int> {
        if (wakers.at(i)) {
          wakers.at(i ^ 1)->wake_by_ref();
        } else {
          wakers.at(i) = cx.waker();
          ready.count_down();
        }
        return Pending{};
      }));
    }
    ready.wait();
    for (std::size_t i = 0; i < wakers.size(); i += 2) wakers.at(i)->wake_by_ref();
    expect_the_world_served(runtime);
  }
}

TEST(GivenRuntime, FindsAnotherWatcherWhenTheFirstIsStuckInAPoll) {
  for (const int workers : {2, 4}) {
    SocketPair pair;
    TcpStream stream = near_end(pair);
    kit::Gate stuck;
    kit::Gate free;
    Runtime runtime(workers);
    runtime.spawn(followed_by(reading(stream), [&] {
      stuck.open();
      free.wait();
    }));
    SocketPair other;
    TcpStream other_stream = near_end(other);
    JoinHandle<int> read = runtime.spawn(reading(other_stream));
    expect_deep_sleep();
    SocketPair::send(pair.far, "x");
    stuck.wait();
    SocketPair::send(other.far, "abc");  // First, while nothing else would rouse a worker.
    EXPECT_EQ(read.wait(), 3);
    expect_the_world_served(runtime);
    expect_deep_sleep();
    free.open();
  }
}

/// Blocks its worker until another has fired a timer.
inline void wait_for_a_timer() {
  const auto fired = std::make_shared<kit::Gate>();
  const std::shared_ptr<Timers> timers = Timers::current();
  timers->set(timers->key_after(10ms), waker_fn([fired] { fired->open(); }));
  fired->wait();
}

TEST(GivenRuntime, HandsTheWatchToAWorkerThatFellAsleepDuringAGlance) {
  SocketPair pair;
  kit::Gate out_of_work;
  Runtime runtime(2);
  runtime.spawn(once([&] { out_of_work.wait(); }));
  kit::settle();
  // It waits just before its worker's first glance, so that there is nothing to steal meanwhile.
  const Polled woken_by_a_glance([&, polls = 0U](Context& cx) mutable -> Poll<int> {
    if (++polls == stealing::Scheduler::kAttendEvery) return Ready{0};
    if (polls + 1 < stealing::Scheduler::kAttendEvery) {
      cx.waker().wake_by_ref();
      return Pending{};
    }
    const Waker slow = waker_fn([&, task = cx.waker()] {
      out_of_work.open();
      expect_deep_sleep();
      task.wake_by_ref();
    });
    IoDriver::current()->wake_when_ready(pair.near, Interest::kWrite, slow);
    return Pending{};
  });
  runtime.spawn(followed_by(woken_by_a_glance, wait_for_a_timer)).wait();
}

TEST(GivenRuntime, TellsTheTimeByItsClock) {
  const kit::VirtualClock clock;
  Runtime runtime(1, clock);
  runtime.spawn(once([&] { EXPECT_EQ(Timers::current()->now(), clock.now()); })).wait();
}

// The explorer. The clock is virtual there, and a thread that sleeps for ever fails the test.

struct Watch {
  std::shared_ptr<Driver> driver = std::make_shared<ParkerDriver>();
  std::shared_ptr<Timers> timers = std::make_shared<Timers>(real_clock());
  stealing::Lookout lookout{2, *driver, *timers};
};

TEST(GivenRuntime, LookoutLosesNoRouseWhoeverIsInTheDriver) {
  kit::explore([] {
    Watch watch;
    std::atomic<bool> news = false;
    const auto sleeper = [&] {
      while (!news) watch.lookout.park(0);
    };
    const auto ringer = [&] {
      watch.lookout.glance(1);
      news = true;
      watch.lookout.rouse(0);
    };
    kit::together({{"the sleeper", sleeper}, {"the ringer", ringer}});
  });
}

TEST(GivenRuntime, LookoutHearsOfATimerThatIsSetAsItGoesToSleep) {
  kit::explore([] {
    Watch watch;
    bool fired = false;
    const Waker waker = waker_fn([&] { fired = true; });
    const auto watcher = [&] {
      while (!fired) watch.lookout.park(0);
    };
    const auto setter = [&] { watch.timers->set(watch.timers->key_after(1s), waker); };
    kit::together({{"the watcher", watcher}, {"the setter", setter}});
  });
}

TEST(GivenRuntime, LookoutAndIdleFindAWorkerForEachJob) {
  kit::allow_longer(3);
  const auto scenario = [] {
    Watch watch;
    stealing::Idle idle([&](std::size_t worker) { watch.lookout.rouse(worker); });
    std::atomic<int> jobs = 0;
    const auto has_work = [&] { return jobs > 0; };
    const auto take_one = [&](std::size_t worker) {
      idle.start_search();
      while (!has_work()) idle.sleep(worker, has_work, [&] { watch.lookout.park(worker); });
      --jobs;
      idle.end_search(has_work);
    };
    const auto post = [&] {
      jobs = 2;
      idle.call_one();
    };
    kit::together({{"worker 1", [&] { take_one(0); }},
                   {"worker 2", [&] { take_one(1); }},
                   {"the poster", post}});
  };
  kit::explore(scenario, {.preemptions = 1});
}

/// Explores `scenario` on two workers that are asleep at its start.
inline void explore_on_two_workers(const std::function<void(Runtime&)>& scenario) {
  const auto whole = [&] {
    std::optional<Runtime> runtime;
    kit::in_one_order([&] {
      runtime.emplace(2);
      kit::settle();
      std::this_thread::sleep_for(2 * stealing::Lookout::kPatrol);
    });
    scenario(*runtime);
    kit::in_one_order([&] { runtime.reset(); });
  };
  kit::allow_longer(3);
  kit::explore(whole, {.preemptions = 1});
}

TEST(GivenRuntime, HasAChildStolenFromAParentThatWaitsForItInAnyOrder) {
  explore_on_two_workers([](Runtime& runtime) {
    const auto parent = [] {
      const auto ran = std::make_shared<kit::Gate>();
      spawn(once([ran] { ran->open(); }));
      ran->wait();
    };
    runtime.spawn(once(parent)).wait();
  });
}

TEST(GivenRuntime, FiresATimerWhileAWorkerIsStuckInAnyOrder) {
  explore_on_two_workers([](Runtime& runtime) { runtime.spawn(once(wait_for_a_timer)).wait(); });
}

// NOLINTEND(misc-definitions-in-headers)

}  // namespace rt::step07::given_test

#endif  // TESTS_STEP07_GIVEN_SLEEPING_H_
