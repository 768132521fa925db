// What ends the program: a misuse that a destructor or a move finds, and a signal.

#include <gtest/gtest.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <functional>
#include <latch>
#include <memory>
#include <optional>
#include <thread>
#include <tuple>
#include <utility>

#include "step02_future/noop_waker.h"
#include "step02_future/poll_fn.h"
#include "step04_executor/executor.h"
#include "step04_executor/round_robin.h"
#include "step04_executor/thread_pool.h"
#include "step05_server/reactor.h"
#include "step06_coordination/async_mutex.h"
#include "step06_coordination/notify.h"
#include "step06_coordination/semaphore.h"
#include "step06_coordination/signals.h"
#include "step07_work_stealing/runtime.h"

namespace rt {
namespace {

auto once(std::function<void()> action) {
  return poll_fn([action = std::move(action)](Context&) -> Poll<int> {
    action();
    return Ready{0};
  });
}

template <class AnyExecutor>
void destroy_from_its_task() {
  std::optional<AnyExecutor> executor(std::in_place);
  executor->spawn(once([&] { executor.reset(); }));
  executor->run();
}

void destroy_from_another_thread() {
  std::latch running(1);
  std::latch destroyed(1);
  std::optional<Executor> executor(std::in_place);
  executor->spawn(once([&] {
    running.count_down();
    destroyed.wait();
  }));
  const std::jthread runner([&] { executor->run(); });
  running.wait();
  executor.reset();
  destroyed.count_down();
}

template <class Pool>
void leave_a_task_the_last_share_of_its_pool() {
  std::latch let_go(1);
  auto pool = std::make_shared<Pool>(2);
  JoinHandle<int> handle = pool->spawn(once([pool, &let_go] { let_go.wait(); }));
  pool.reset();
  let_go.count_down();
  handle.wait();
}

void leave_it_to_an_executor_inside_a_task() {
  std::latch spawned(1);
  auto pool = std::make_shared<ThreadPool>(1);
  JoinHandle<int> handle = pool->spawn(once([&] {
    spawned.wait();
    Executor().spawn(once([last = std::move(pool)] {}));
  }));
  spawned.count_down();
  handle.wait();
}

TEST(DestroyingDeathTest, ARunningExecutorIsNamed) {
  EXPECT_DEATH(destroy_from_its_task<RoundRobinExecutor>(),
               "RoundRobinExecutor was destroyed by its own task");
  EXPECT_DEATH(destroy_from_its_task<Executor>(), "an Executor was destroyed while it ran");
  EXPECT_DEATH(destroy_from_another_thread(), "an Executor was destroyed while it ran");
}

TEST(DestroyingDeathTest, APoolOnItsOwnThreadIsNamed) {
  constexpr const char* kCause = "ThreadPool was destroyed by its own task";
  EXPECT_DEATH(leave_a_task_the_last_share_of_its_pool<ThreadPool>(), kCause);
  EXPECT_DEATH(leave_it_to_an_executor_inside_a_task(), kCause);
}

void leave_it_to_another_runtime_inside_a_task() {
  auto runtime = std::make_shared<Runtime>(1);
  std::latch spawned(1);
  JoinHandle<int> handle = runtime->spawn(once([&] {
    spawned.wait();
    Runtime(1).spawn(
        poll_fn([last = std::move(runtime)](Context&) -> Poll<int> { return Pending{}; }));
  }));
  spawned.count_down();
  handle.wait();
}

void destroy_a_runtime_from_its_job() {
  std::optional<Runtime> runtime(std::in_place, 1);
  std::latch spawned(1);
  auto handle = runtime->spawn_blocking([&] {
    spawned.wait();
    runtime.reset();
  });
  spawned.count_down();
  handle.wait();
}

TEST(DestroyingDeathTest, ARuntimeOnItsOwnThreadIsNamed) {
  constexpr const char* kCause = "Runtime was destroyed by its own task or blocking job";
  EXPECT_DEATH(leave_a_task_the_last_share_of_its_pool<Runtime>(), kCause);
  EXPECT_DEATH(leave_it_to_another_runtime_inside_a_task(), kCause);
  EXPECT_DEATH(destroy_a_runtime_from_its_job(), kCause);
}

void poll_once(auto& future) {
  const Waker waker = noop_waker();
  Context cx(waker);
  std::ignore = future.poll(cx);
}

void destroy_a_semaphore_with_a_waiter() {
  std::optional<Semaphore> semaphore(std::in_place, 0);
  auto waiter = semaphore->acquire();
  poll_once(waiter);
  semaphore.reset();
}

void destroy_a_notify_with_a_waiter() {
  std::optional<Notify> notify(std::in_place);
  auto waiter = notify->notified();
  poll_once(waiter);
  notify.reset();
}

void destroy_a_semaphore_that_has_promised_its_permit() {
  std::optional<Semaphore> semaphore(std::in_place, 1);
  std::optional<Semaphore::Permit> permit = semaphore->try_acquire();
  auto waiter = semaphore->acquire();
  poll_once(waiter);
  permit.reset();
  semaphore.reset();
}

void destroy_a_locked_mutex() {
  std::optional<AsyncMutex<int>> mutex(std::in_place);
  const auto guard = mutex->try_lock();
  mutex.reset();
}

void move_a_waiter() {
  Semaphore semaphore(0);
  auto waiter = semaphore.acquire();
  poll_once(waiter);
  const auto moved = std::move(waiter);
}

TEST(WaitingDeathTest, AQueueThatGoesBeforeItsWaiterIsNamed) {
  EXPECT_DEATH(destroy_a_semaphore_with_a_waiter(), "was destroyed with a waiter");
  EXPECT_DEATH(destroy_a_notify_with_a_waiter(), "was destroyed with a waiter");
}

TEST(WaitingDeathTest, ASemaphoreThatGoesBeforeItsPermitIsNamed) {
  EXPECT_DEATH(destroy_a_semaphore_that_has_promised_its_permit(), "destroyed with a permit out");
  EXPECT_DEATH(destroy_a_locked_mutex(), "destroyed with a permit out");
}

TEST(WaitingDeathTest, AWaiterThatMovesIsNamed) {
  EXPECT_DEATH(move_a_waiter(), "moved while a queue pointed at it");
}

/// The signal is for the whole process, and comes from a thread that was started later.
[[noreturn]] void exit_with_the_signal_awaited() {
  Signals signals{SIGINT, SIGTERM};
  Executor executor(std::make_shared<Reactor>());
  JoinHandle<int> number = executor.spawn(signals.next());
  executor.spawn(once([] { std::thread([] { ::kill(::getpid(), SIGTERM); }).join(); }));
  executor.run();
  std::_Exit(number.wait());
}

void leave_a_signal_untaken() {
  const Signals signals{SIGTERM};
  std::raise(SIGTERM);
}

void raise_another_signal() {
  const Signals signals{SIGINT};
  std::raise(SIGTERM);
  std::_Exit(0);
}

void destroy_signals_on_another_thread() {
  std::unique_ptr<Signals> signals(new Signals{SIGTERM});
  std::thread([&] { signals.reset(); }).join();
}

TEST(SignalsDeathTest, OneThatIsAwaitedEndsNothing) {
  EXPECT_EXIT(exit_with_the_signal_awaited(), testing::ExitedWithCode(SIGTERM), "");
}

TEST(SignalsDeathTest, AnyOtherHasItsUsualEffect) {
  EXPECT_EXIT(leave_a_signal_untaken(), testing::KilledBySignal(SIGTERM), "");
  EXPECT_EXIT(raise_another_signal(), testing::KilledBySignal(SIGTERM), "");
}

TEST(SignalsDeathTest, ADestructorOnAnotherThreadIsNamed) {
  EXPECT_DEATH(destroy_signals_on_another_thread(), "a Signals was destroyed by another thread");
}

}  // namespace
}  // namespace rt
