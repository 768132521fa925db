// A mistake with a task, a handle or an executor is named. It never hangs, and is never silent.

#include <array>
#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "step02_future/block_on.h"
#include "step02_future/ready.h"
#include "step02_future/run.h"
#include "step03_combinators/async_channel.h"
#include "step04_executor/executor.h"
#include "step04_executor/round_robin.h"
#include "step04_executor/sleep.h"
#include "step04_executor/thread_pool.h"
#include "step07_work_stealing/runtime.h"
#include "tests/kit/check.h"
#include "tests/kit/probe.h"
#include "tests/kit/script.h"
#include "tests/kit/threads.h"
#include "tests/step04/polled.h"

namespace rt::step04 {
namespace {

using namespace std::chrono_literals;
using Action = std::function<void()>;

/// What the logic_error of `call` says. Empty if there is none.
std::string refusal(const Action& call) {
  try {
    call();
  } catch (const std::logic_error& error) {
    return error.what();
  }
  return {};
}

void expect_refused(const Action& call, std::string_view cause) {
  const std::string said = refusal(call);
  EXPECT_TRUE(said.contains(cause)) << '"' << said << "\" does not say: " << cause;
}

std::string stderr_of(const Action& call) {
  testing::internal::CaptureStderr();
  call();
  return testing::internal::GetCapturedStderr();
}

/// Calls `action` when its last copy is destroyed.
std::shared_ptr<void> on_destruction(Action action) {
  return {nullptr, [action = std::move(action)](void*) { action(); }};
}

Polled pending(std::shared_ptr<void> owned = nullptr) {
  return Polled([owned = std::move(owned)](Context&) -> Poll<int> { return Pending{}; });
}

Polled failing() {
  return once([] { throw std::range_error("boom"); });
}

void in_a_task_of_each_executor(const Action& action) {
  RoundRobinExecutor round_robin;
  auto receiver = round_robin.spawn(once(action));
  round_robin.run();
  unwrap(receiver.recv().value());
  Executor().block_on(once(action));
  ThreadPool(2).spawn(once(action)).wait();
  Runtime(2).spawn(once(action)).wait();
}

constexpr std::string_view kTaken = "awaited after it finished";

TEST(Handle, GivesItsOutputOrItsExceptionOnce) {
  ThreadPool pool(1);
  JoinHandle<int> finished = pool.spawn(once([] {}));
  EXPECT_EQ(finished.wait(), 0);
  JoinHandle<int> failed = pool.spawn(failing());
  EXPECT_THROW(failed.wait(), std::range_error);
  JoinHandle<int> cancelled = pool.spawn(pending());
  cancelled.cancel();
  EXPECT_THROW(cancelled.wait(), Cancelled);
  for (JoinHandle<int>* handle : {&finished, &failed, &cancelled}) {
    expect_refused([&] { handle->wait(); }, kTaken);
    expect_refused([&] { run(*handle); }, kTaken);
    handle->cancel();  // Too late, and harmless.
  }
}

TEST(Handle, IsRefusedOnceMovedFrom) {
  ThreadPool pool(1);
  const auto handle = std::make_unique<JoinHandle<int>>(pool.spawn(once([] {})));
  JoinHandle<int> moved = std::move(*handle);
  constexpr std::string_view kCause = "JoinHandle was used after it was moved from";
  expect_refused([&] { handle->wait(); }, kCause);
  expect_refused([&] { run(*handle); }, kCause);
  expect_refused([&] { handle->cancel(); }, kCause);
  EXPECT_EQ(moved.wait(), 0);
}

TEST(Handle, LetsItsOldTaskRunOnWhenItIsAssigned) {
  Executor executor;
  bool ran = false;
  JoinHandle<int> handle = executor.spawn(once([&] { ran = true; }));
  handle = executor.spawn(pending());
  handle.cancel();
  executor.run();
  EXPECT_TRUE(ran);
  EXPECT_THROW(handle.wait(), Cancelled);
}

/// A task that waits in `poll` goes on with the new object, which `assign` makes Ready.
template <class Fn>
void expect_woken_by_assignment(Fn poll, const Action& assign) {
  kit::Poller task("the waiting task");
  task.expect_pending(poll, "the old object has nothing for it");
  assign();
  task.expect_woken("what it waits on has been replaced");
  std::ignore = task.expect_ready(poll, "the new object is ready");
}

TEST(Assigning, WakesTheTaskThatWaitsOnTheOldObject) {
  Executor executor;
  JoinHandle<int> finished = executor.spawn(once([] {}));
  executor.run();
  JoinHandle<int> handle = executor.spawn(pending());
  expect_woken_by_assignment([&](Context& cx) { return handle.poll(cx); },
                             [&] { handle = std::move(finished); });

  auto full = async_channel<int>(1);
  block_on(send(full.first, 1)).value();
  expect_woken_by_assignment([&](Context& cx) { return full.first.poll_ready(cx); },
                             [&] { full.first = async_channel<int>(1).first; });

  auto empty = async_channel<int>(1);
  expect_woken_by_assignment([&](Context& cx) { return empty.second.poll_next(cx); },
                             [&] { empty.second = std::move(full.second); });
}

TEST(Handle, RefusesTheSecondOfTwoThreads) {
  const kit::Script<int> script("the future");
  ThreadPool pool(1);
  JoinHandle<int> handle = pool.spawn(scripted(script));
  std::array<std::string, 2> said;
  const auto wait = [&] { EXPECT_EQ(handle.wait(), 7); };
  {
    const kit::Thread first("the first waiter", [&] { said[0] = refusal(wait); });
    const kit::Thread second("the second waiter", [&] { said[1] = refusal(wait); });
    kit::settle();
    script.complete(7);
    first.expect_done(kit::kLostWake, "The task has finished.");
    second.expect_done(kit::kLostWake, "The task has finished.");
  }
  EXPECT_NE(said[0].empty(), said[1].empty());
  EXPECT_TRUE((said[0] + said[1]).contains(kTaken));
}

TEST(Handle, RefusesTheSecondOfTwoTasks) {
  const kit::Script<int> script("the future");
  Executor executor;
  JoinHandle<int> handle = executor.spawn(scripted(script));
  const Polled waiter([&](Context& cx) { return handle.poll(cx); });
  JoinHandle<int> first = executor.spawn(waiter);
  JoinHandle<int> second = executor.spawn(waiter);
  executor.spawn(once([&] { script.complete(7); }));
  executor.run();
  const std::string said = refusal([&] { EXPECT_EQ(first.wait(), 7); });
  const std::string other_said = refusal([&] { EXPECT_EQ(second.wait(), 7); });
  EXPECT_NE(said.empty(), other_said.empty());
  EXPECT_TRUE((said + other_said).contains(kTaken));
}

TEST(Blocking, IsRefusedInsideATaskOfAnyExecutor) {
  ThreadPool other(1);
  JoinHandle<int> handle = other.spawn(pending());
  in_a_task_of_each_executor([&] {
    expect_refused([] { block_on(sleep(1ms)); }, "block_on inside a task");
    expect_refused([] { run(sleep(1ms)); }, "run inside a task");
    expect_refused([] { RoundRobinExecutor().run(); }, "RoundRobinExecutor::run inside a task");
    expect_refused([] { Executor().run(); }, "Executor::run or Executor::block_on inside a task");
    expect_refused([] { Executor().block_on(pending()); }, "Executor::block_on inside a task");
    expect_refused([&] { handle.wait(); }, "inside a task");
  });
}

TEST(Blocking, IsRefusedInTheDestructorOfACancelledFuture) {
  std::string said;
  Executor().spawn(pending(on_destruction([&] { said = refusal([] { block_on(pending()); }); })));
  EXPECT_TRUE(said.contains("block_on inside a task"));
}

TEST(Blocking, StillNestsOutsideATask) {
  EXPECT_THROW(Executor().block_on(failing()), std::range_error);
  EXPECT_EQ(block_on(once([] { EXPECT_EQ(block_on(ready(7)), 7); })), 0);
  EXPECT_EQ(run(once([] { EXPECT_EQ(Executor().block_on(once([] {})), 0); })), 0);
}

TEST(OneExecutor, RunsOnOneThreadAtATime) {
  const kit::Script<int> keeper("the future that keeps run() going");
  Executor executor;
  executor.spawn(scripted(keeper));
  bool ran = false;
  {
    const kit::Thread runner("the executor's thread", [&] { executor.run(); });
    runner.expect_blocked(kit::kWrongResult, "run() returned with a task left.");
    expect_refused([&] { executor.run(); }, "already running");
    expect_refused([&] { executor.block_on(once([&] { ran = true; })); }, "already running");
    keeper.complete(0);
  }
  EXPECT_EQ(executor.block_on(once([] {})), 0);
  EXPECT_FALSE(ran);
}

TEST(Destroying, AnotherExecutorInsideATaskIsAllowed) {
  int cancelled = 0;
  in_a_task_of_each_executor([&] {
    RoundRobinExecutor().spawn(pending(on_destruction([&] { ++cancelled; })));
    Executor().spawn(pending(on_destruction([&] { ++cancelled; })));
    ThreadPool(1).spawn(pending(on_destruction([&] { ++cancelled; })));
    Runtime(1).spawn(pending(on_destruction([&] { ++cancelled; })));
  });
  EXPECT_EQ(cancelled, 16);
}

constexpr std::string_view kPrinted = "rt: a task threw, and its handle was dropped: boom\n";

template <class AnyExecutor>
void expect_printed_once_both_have_let_go() {
  AnyExecutor executor;
  executor.spawn(failing());
  EXPECT_EQ(stderr_of([&] { executor.run(); }), kPrinted);
  std::optional handle(executor.spawn(failing()));
  EXPECT_EQ(stderr_of([&] { executor.run(); }), "");
  EXPECT_EQ(stderr_of([&] { handle.reset(); }), kPrinted);
}

TEST(Exception, IsPrintedWhetherTheHandleGoesFirstOrLast) {
  expect_printed_once_both_have_let_go<Executor>();
  expect_printed_once_both_have_let_go<RoundRobinExecutor>();
}

TEST(Exception, IsPrintedThoughAWakerKeepsTheTask) {
  std::optional<Waker> waker;
  Executor executor;
  executor.spawn(Polled([&](Context& cx) -> Poll<int> {
    waker = cx.waker();
    throw 7;
  }));
  EXPECT_TRUE(stderr_of([&] { executor.run(); }).contains("not a std::exception"));
}

TEST(Exception, IsNotPrintedIfItWasTakenOrIsACancellation) {
  const auto quiet = [] {
    RoundRobinExecutor round_robin;
    auto receiver = round_robin.spawn(failing());
    round_robin.run();
    EXPECT_FALSE(receiver.recv().value().has_value());
    round_robin.spawn(pending());
    ThreadPool pool(1);
    EXPECT_THROW(pool.spawn(failing()).wait(), std::range_error);
    pool.spawn(pending()).cancel();
    pool.spawn(pending());
  };
  EXPECT_EQ(stderr_of(quiet), "");
}

TEST(ForeignCode, MayUseTheExecutorFromAnyDestructor) {
  Executor executor;
  ThreadPool pool(1);
  Runtime runtime(1);
  for (Spawner* spawner : std::array<Spawner*, 3>{&executor, &pool, &runtime}) {
    std::atomic<int> spawned = 0;
    // A spawn takes every lock of the task set and of the executor.
    const Action spawn_one = [&] { spawner->spawn(once([&] { ++spawned; })); };
    spawner->spawn(once([owned = on_destruction(spawn_one)] {}));
    spawner->spawn(pending(on_destruction(spawn_one))).cancel();
    spawner->spawn(ready(on_destruction(spawn_one)));
    spawner->spawn_detached(once([] {}), [owned = on_destruction(spawn_one)](Outcome<int>) {});
    executor.run();
    kit::settle();
    EXPECT_EQ(spawned, 4);
  }
}

TEST(ForeignCode, IsNotLeftInAFinishedTaskForItsLastWakerToRun) {
  std::optional<Waker> waker;
  std::weak_ptr<int> watch;
  Executor executor;
  {
    const auto owned = std::make_shared<int>();  // Const, so a move of the report copies it.
    watch = owned;
    const Polled future([&](Context& cx) -> Poll<int> {
      waker = cx.waker();
      return Ready{0};
    });
    executor.spawn_detached(future, [owned](Outcome<int>) {});
  }
  executor.run();
  EXPECT_TRUE(watch.expired());
}

}  // namespace
}  // namespace rt::step04
