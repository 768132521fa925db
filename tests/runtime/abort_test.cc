// An executor that is destroyed while it runs ends the program, and says why.

#include <gtest/gtest.h>

#include <functional>
#include <latch>
#include <memory>
#include <optional>
#include <thread>
#include <utility>

#include "step02_future/poll_fn.h"
#include "step04_executor/executor.h"
#include "step04_executor/round_robin.h"
#include "step04_executor/thread_pool.h"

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

void leave_a_task_the_last_share_of_its_pool() {
  std::latch let_go(1);
  auto pool = std::make_shared<ThreadPool>(2);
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
  EXPECT_DEATH(leave_a_task_the_last_share_of_its_pool(), kCause);
  EXPECT_DEATH(leave_it_to_an_executor_inside_a_task(), kCause);
}

}  // namespace
}  // namespace rt
