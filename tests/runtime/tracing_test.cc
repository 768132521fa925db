// Tracing only observes: a run is the same with a listener, without one, and under RT_NO_TRACE.

#include <gtest/gtest.h>

#include <chrono>
#include <cstdint>
#include <exception>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "step02_future/poll_fn.h"
#include "step02_future/ready.h"
#include "step02_future/traced.h"
#include "step03_combinators/then.h"
#include "step04_executor/async.h"
#include "step04_executor/executor.h"
#include "step04_executor/sleep.h"
#include "step04_executor/timeout.h"
#include "step04_executor/yield_now.h"
#include "trace/hook.h"

namespace rt {
namespace {

using namespace std::chrono_literals;

Async<int> take_turns(char name, bool fail, std::string& log) {
  for (int i = 0; i < 2; ++i) {
    log += name;
    co_await yield_now();
  }
  if (fail) throw std::range_error("boom");
  co_return 7;
}

Async<int> sleep_for_ever() {
  co_await sleep(24h);
  co_return 0;
}

/// Ends a task in each way, and gives the order of their polls, their outcomes and the poll count.
std::string run_tasks() {
  std::string log;
  Executor executor;
  std::vector<JoinHandle<int>> handles;
  handles.push_back(executor.spawn(traced("inner", take_turns('A', false, log))));
  handles.push_back(executor.spawn(take_turns('B', true, log)));
  handles.push_back(executor.spawn(sleep_for_ever()));
  executor.block_on(yield_now());
  handles.back().cancel();
  executor.run();
  for (JoinHandle<int>& handle : handles) {
    try {
      log += ", " + std::to_string(handle.wait());
    } catch (const std::exception& error) {
      log.append(", ").append(error.what());
    }
  }
  return log + ", " + std::to_string(executor.polls()) + " polls";
}

/// A timer that took a traced task's second poll for a second task would wake it as it ends.
std::uint64_t polls_after_a_timeout() {
  int yields = 3;
  auto restless = poll_fn([&](Context& cx) -> Poll<int> {
    if (yields-- == 0) return Ready{0};
    cx.waker().wake_by_ref();
    return Pending{};
  });
  Executor executor;
  executor.spawn(traced("inner", timeout(1h, restless) | then([](auto) { return sleep(1h); })));
  for (int turn = 0; turn < 10; ++turn) executor.block_on(ready(0));
  return executor.polls();
}

constexpr const char* kRun = "ABAB, 7, boom, the task was cancelled, 9 polls";

TEST(Tracing, ChangesNothingWhileNobodyListens) { EXPECT_EQ(run_tasks(), kRun); }

TEST(Tracing, LeavesATaskItsIdentity) {
  const std::uint64_t unheard = polls_after_a_timeout();
  trace::listener = [](const trace::Event&) {};
  EXPECT_EQ(polls_after_a_timeout(), unheard);
  trace::listener = nullptr;
}

TEST(Tracing, ChangesNothingWithAListener) {
  static std::set<trace::Kind> heard;
  trace::listener = [](const trace::Event& event) { heard.insert(event.kind); };
  EXPECT_EQ(run_tasks(), kRun);
  trace::listener = nullptr;
#ifdef RT_NO_TRACE
  EXPECT_TRUE(heard.empty());
#else
  using enum trace::Kind;
  for (const trace::Kind kind : {kSpawn, kPoll, kWake, kPending, kReady, kThrew, kCancelled}) {
    EXPECT_TRUE(heard.contains(kind)) << static_cast<int>(kind);
  }
#endif
}

}  // namespace
}  // namespace rt
