// A parent whose children fill in its pages: as tasks, and in a group.
#ifndef STEP06_COORDINATION_DEMO_GROUPS_H_
#define STEP06_COORDINATION_DEMO_GROUPS_H_

#include <array>
#include <chrono>
#include <cstdio>
#include <string>

#include "step04_executor/async.h"
#include "step04_executor/executor.h"
#include "step04_executor/sleep.h"
#include "step04_executor/timeout.h"
#include "step05_server/error.h"
#include "step06_coordination/task_group.h"

namespace rt::scenes {

using namespace std::chrono_literals;

/// A local that says when it is destroyed.
class Farewell {
 public:
  explicit Farewell(const char* name) : name_(name) {}
  Farewell(const Farewell&) = delete;
  ~Farewell() { std::printf("  %s is destroyed\n", name_); }

 private:
  const char* name_;
};

/// Takes `delay` to fetch a page, which it writes into its parent's string.
inline Async<IoResult<Unit>> fetch_page(const char* name, Duration delay, std::string& page) {
  const Farewell child(name);
  co_await sleep(delay);
  page = "a page";
  std::printf("  %s has its page\n", name);
  co_return Unit{};
}

inline Async<> fan_out_as_tasks() {
  const Farewell frame("the parent's frame");
  std::array<std::string, 2> pages;
  auto quick = spawn(fetch_page("the quick child", 20ms, pages[0]), "quick");
  auto slow = spawn(fetch_page("the slow child", 1h, pages[1]), "slow");
  const IoResult<Unit> first = co_await quick;
  const IoResult<Unit> second = co_await slow;
  if (first && second) std::puts("  the parent has both pages");
}

inline Async<> fan_out_in_a_group() {
  const Farewell frame("the parent's frame");
  std::array<std::string, 2> pages;
  TaskGroup<Error> group;
  group.spawn(fetch_page("the quick child", 20ms, pages[0]));
  group.spawn(fetch_page("the slow child", 1h, pages[1]));
  const IoResult<Unit> all = co_await group.wait();
  if (all) std::puts("  the parent has both pages");
}

inline void parent_cancelled() {
  Executor executor;
  std::puts("As tasks:");
  if (!executor.block_on(timeout(100ms, fan_out_as_tasks()), "parent of tasks")) {
    std::puts("  timed out");
  }
  std::puts("In a group:");
  if (!executor.block_on(timeout(100ms, fan_out_in_a_group()), "parent of a group")) {
    std::puts("  timed out");
  }
  std::puts("Destroying the executor, an hour before the slow task would write its page:");
}

inline Async<IoResult<Unit>> miss_page(const char* name, Duration delay) {
  const Farewell child(name);
  co_await sleep(delay);
  std::printf("  %s fails\n", name);
  co_return failure("no such page");
}

inline Async<> fan_out_and_fail() {
  std::array<std::string, 2> pages;
  TaskGroup<Error> group;
  group.spawn(fetch_page("the quick child", 20ms, pages[0]));
  group.spawn(fetch_page("the slow child", 1h, pages[1]));
  group.spawn(miss_page("the unlucky child", 60ms));
  const IoResult<Unit> all = co_await group.wait();
  if (!all) std::printf("The parent hears: %s\n", all.error().cause.c_str());
}

inline void one_child_fails() { Executor().block_on(fan_out_and_fail(), "parent"); }

}  // namespace rt::scenes

#endif  // STEP06_COORDINATION_DEMO_GROUPS_H_
