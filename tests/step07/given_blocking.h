// Jobs of spawn_blocking.
#ifndef TESTS_STEP07_GIVEN_BLOCKING_H_
#define TESTS_STEP07_GIVEN_BLOCKING_H_

#include <atomic>
#include <functional>
#include <optional>
#include <stdexcept>
#include <utility>

#include "step02_future/completion.h"
#include "tests/kit/tracked.h"
#include "tests/step07/given_support.h"

namespace rt::step07::given_test {
// NOLINTBEGIN(misc-definitions-in-headers)

using Job = std::move_only_function<int()>;

TEST(GivenRuntime, GivesWhatAJobReturnsOrThrows) {
  kit::Tracker tracker;
  Runtime runtime(1);
  auto moved =
      runtime.spawn_blocking([held = tracker.make(7)]() mutable { return std::move(held); });
  EXPECT_EQ(moved.wait().value(), 7);
  bool ran = false;
  runtime.spawn_blocking([&ran, held = tracker.make(1)] { ran = true; }).wait();
  EXPECT_TRUE(ran);
  EXPECT_EQ(tracker.alive(), 0);  // What a job captured is gone before its outcome is heard.
  EXPECT_THROW(runtime.spawn_blocking(Job([]() -> int { throw std::range_error("boom"); })).wait(),
               std::range_error);
}

inline Async<> await_a_job(kit::Gate& gate, int& result) {
  JoinHandle<int> job = spawn_blocking(Job([&gate] {
    gate.wait();
    return 7;
  }));
  result = co_await job;
}

TEST(GivenRuntime, KeepsItsOnlyWorkerFreeWhileATaskAwaitsAJob) {
  kit::Gate gate;
  int result = 0;
  Runtime runtime(1);
  JoinHandle<int> task = runtime.spawn(erased(await_a_job(gate, result)));
  kit::settle();
  runtime.spawn(once([&] { gate.open(); }));
  task.wait();
  EXPECT_EQ(result, 7);
  EXPECT_THROW(spawn_blocking(Job([] { return 0; })), std::logic_error);  // This is no task.
}

TEST(GivenRuntime, LetsAJobWaitForATaskOrAnotherJob) {
  Runtime runtime(1);
  Job job = [&] {
    return runtime.spawn(once([] {})).wait() + runtime.spawn_blocking(Job([] { return 7; })).wait();
  };
  EXPECT_EQ(runtime.spawn_blocking(std::move(job)).wait(), 7);
}

TEST(GivenRuntime, RunsNoMoreJobsAtOnceThanItsBound) {
  kit::Gate gate;
  std::atomic<int> started = 0;
  Runtime runtime(1, Tuning{.blocking_threads = 3});
  Handles jobs;
  for (int i = 0; i < 8; ++i) {
    jobs.push_back(runtime.spawn_blocking(Job([&, i] {
      ++started;
      gate.wait();
      return i;
    })));
  }
  kit::settle();
  EXPECT_EQ(started, 3);
  gate.open();
  for (int i = 0; i < 8; ++i) EXPECT_EQ(jobs.at(i).wait(), i);
  expect_deep_sleep();
}

TEST(GivenRuntime, GivesUpOnlyTheResultOfAJobThatIsCancelled) {
  kit::Gate gate;
  kit::Gate ended;
  Runtime runtime(1);
  JoinHandle<int> job = runtime.spawn_blocking(Job([&] {
    gate.wait();
    ended.open();
    return 7;
  }));
  job.cancel();
  EXPECT_THROW(job.wait(), Cancelled);
  gate.open();
  ended.wait();
}

TEST(GivenRuntime, WaitsAtItsEndForAJobThatHasStartedAndDropsTheRest) {
  kit::Tracker tracker;
  kit::Gate gate;
  std::optional<Runtime> runtime(std::in_place, 1, Tuning{.blocking_threads = 1});
  Runtime& same = *runtime;
  JoinHandle<int> idle = runtime->spawn(erased(sleep(1h)));
  Handles jobs;
  jobs.push_back(runtime->spawn_blocking(Job([&] {
    EXPECT_THROW(idle.wait(), Cancelled);  // So the tasks are cancelled first.
    gate.wait();
    EXPECT_THROW(same.spawn_blocking(Job([] { return 0; })).wait(), Cancelled);
    return 0;
  })));
  jobs.push_back(runtime->spawn_blocking(Job([held = tracker.make(1)] {
    ADD_FAILURE() << "a job started after the end";
    return 0;
  })));
  kit::settle();
  const kit::Thread owner("the owner", [&] { runtime.reset(); });
  owner.expect_blocked(kit::kWrongResult, "A job is still running.");
  EXPECT_EQ(tracker.alive(), 0);
  for (JoinHandle<int>& job : jobs) EXPECT_THROW(job.wait(), Cancelled);
  gate.open();
}

// NOLINTEND(misc-definitions-in-headers)

}  // namespace rt::step07::given_test

#endif  // TESTS_STEP07_GIVEN_BLOCKING_H_
