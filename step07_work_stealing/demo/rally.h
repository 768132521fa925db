// Two tasks that wake each other, and what the slot does for them and to others.
#ifndef STEP07_WORK_STEALING_DEMO_RALLY_H_
#define STEP07_WORK_STEALING_DEMO_RALLY_H_

#include <cstdio>
#include <optional>
#include <utility>

#include "step02_future/completion.h"
#include "step03_combinators/async_channel.h"
#include "step04_executor/async.h"
#include "step04_executor/yield_now.h"
#include "step07_work_stealing/demo/rungs.h"
#include "step07_work_stealing/runtime.h"
#include "tools/demo/measure.h"

namespace rt::scenes {

inline Async<> ping(AsyncSender<int> out, AsyncReceiver<int> in) {
  for (int ball = 0; ball < 4; ++ball) {
    std::printf(" ping");
    co_await send(out, ball);
    co_await next(in);
  }
}

inline Async<> pong(AsyncSender<int> out, AsyncReceiver<int> in) {
  while (true) {
    const std::optional<int> ball = co_await next(in);
    if (!ball) co_return;
    std::printf(" pong");
    co_await send(out, *ball);
  }
}

/// It is always ready, so it stands for all else that is in the queue.
inline Async<> bystander(const bool& over) {
  while (!over) {
    std::printf(" -");
    co_await yield_now();
  }
}

inline Async<> umpire() {
  auto there = async_channel<int>(1);
  auto back = async_channel<int>(1);
  bool over = false;
  JoinHandle<Unit> last = spawn(pong(std::move(back.first), std::move(there.second)), "pong");
  spawn(ping(std::move(there.first), std::move(back.second)), "ping");
  JoinHandle<Unit> other = spawn(bystander(over), "bystander");
  co_await last;
  over = true;
  co_await other;
}

inline void rally(const Tuning& tuning) {
  Runtime runtime(1, tuning);
  std::printf("Turns:");
  runtime.spawn(umpire(), "umpire").wait();
  std::puts("");
}

inline Async<> hear(Completion<demo::Stopwatch> news) {
  const std::optional<demo::Stopwatch> since_sent = co_await news;
  std::printf("  the woken task is polled after %.0f ms\n", since_sent.value().wall_ms());
}

inline Async<> tell_and_compute(Completer<demo::Stopwatch> news) {
  news.complete(demo::Stopwatch());
  hold_worker(50ms);
  co_return;
}

inline void stranded() {
  for (const Tuning& tuning : {kStealing, kSlot}) {
    std::puts(tuning.slot_cap == 0 ? "Without a slot:" : "With a slot:");
    Runtime runtime(2, tuning);
    auto [completer, news] = completion<demo::Stopwatch>();
    JoinHandle<Unit> hearer = runtime.spawn(hear(std::move(news)), "hearer");
    let_workers_settle();
    runtime.spawn(tell_and_compute(std::move(completer)), "teller").wait();
    hearer.wait();
  }
}

}  // namespace rt::scenes

#endif  // STEP07_WORK_STEALING_DEMO_RALLY_H_
