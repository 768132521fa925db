// Work at a steady rate, a task that never has to wait, and Ctrl-C.
#ifndef STEP06_COORDINATION_DEMO_FAIRNESS_H_
#define STEP06_COORDINATION_DEMO_FAIRNESS_H_

#include <chrono>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "step03_combinators/stream.h"
#include "step04_executor/async.h"
#include "step04_executor/executor.h"
#include "step04_executor/sleep.h"
#include "step04_executor/yield_now.h"
#include "step05_server/reactor.h"
#include "step06_coordination/cancellation_token.h"
#include "step06_coordination/interval.h"
#include "step06_coordination/mpsc.h"
#include "step06_coordination/signals.h"
#include "tools/demo/measure.h"
#include "trace/hook.h"

namespace rt::scenes {

using namespace std::chrono_literals;

inline Async<> work_at_each_tick() {
  const std::vector<Duration> jobs{20ms, 110ms, 20ms, 20ms, 0ms};
  const demo::Stopwatch watch;
  Interval interval(50ms);
  for (const Duration job : jobs) {
    const std::uint64_t skipped = co_await interval.tick();
    const std::string news = skipped == 0 ? "tick" : "tick, skipped " + std::to_string(skipped);
    std::printf("%3.0f ms: %s\n", watch.wall_ms(), news.c_str());
    trace::note(news);
    co_await sleep(job);
  }
}

inline void steady_ticks() { Executor().block_on(work_at_each_tick(), "ticker"); }

inline constexpr int kBacklogItems = 300;

template <class Items>
Async<> take_backlog(Items items, int& taken) {
  for (; taken < kBacklogItems; ++taken) co_await next(items);
}

inline Async<> watch_backlog(const int& taken) {
  while (true) {
    std::printf("  the other task has a turn: %d items taken\n", taken);
    trace::note(std::to_string(taken) + " taken");
    if (taken == kBacklogItems) co_return;
    co_await yield_now();
  }
}

template <class Items>
void share_a_thread(const char* name, Items items) {
  std::printf("From %s:\n", name);
  int taken = 0;
  Executor executor;
  executor.spawn(take_backlog(std::move(items), taken), name);
  executor.spawn(watch_backlog(taken), std::string("beside ") + name);
  executor.run();
}

inline void always_ready() {
  share_a_thread("iter", iter(std::vector<int>(kBacklogItems)));

  auto [sender, receiver] = mpsc<int>(kBacklogItems);
  for (int count = 0; count < kBacklogItems; ++count) std::ignore = sender.try_send(0);
  share_a_thread("mpsc", std::move(receiver));
}

inline Async<> cancel_at_signal(Signals& signals, CancellationToken token) {
  const int number = co_await signals.next();
  std::printf("signal %d has come\n", number);
  token.cancel();
}

inline Async<> work_until_cancelled(CancellationToken token) {
  for (int job = 1; !token.is_cancelled(); ++job) {
    std::printf("job %d begins\n", job);
    if (job == 2) std::raise(SIGINT);  // What Ctrl-C sends.
    co_await sleep(30ms);
    std::printf("job %d is done\n", job);
  }
}

inline void own_signal() {
  Signals signals{SIGINT};
  const CancellationToken token;
  Executor executor(std::make_shared<Reactor>());
  executor.spawn(cancel_at_signal(signals, token), "watcher");
  executor.spawn(work_until_cancelled(token), "worker");
  executor.run();
}

}  // namespace rt::scenes

#endif  // STEP06_COORDINATION_DEMO_FAIRNESS_H_
