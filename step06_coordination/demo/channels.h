// Two answers to a slow receiver: its senders wait, or it misses items.
#ifndef STEP06_COORDINATION_DEMO_CHANNELS_H_
#define STEP06_COORDINATION_DEMO_CHANNELS_H_

#include <chrono>
#include <cinttypes>
#include <cstdio>
#include <optional>
#include <string>
#include <utility>

#include "step04_executor/async.h"
#include "step04_executor/executor.h"
#include "step04_executor/sleep.h"
#include "step06_coordination/broadcast.h"
#include "step06_coordination/mpsc.h"
#include "trace/hook.h"

namespace rt::scenes {

using namespace std::chrono_literals;

inline Async<> send_two(std::string name, MpscSender<std::string> sender) {
  for (int number = 1; number <= 2; ++number) {
    const Result<Unit, Closed> sent = co_await sender.send(name + std::to_string(number));
    if (!sent) co_return;
  }
}

inline Async<> print_items(MpscReceiver<std::string> receiver) {
  while (true) {
    const std::optional<std::string> item = co_await receiver.recv();
    if (!item) break;
    std::printf("%s ", item->c_str());
    trace::note(*item);
  }
  std::puts("and the end");
}

inline void three_senders() {
  Executor executor;
  auto [sender, receiver] = mpsc<std::string>(1);
  executor.spawn(send_two("A", sender), "A");
  executor.spawn(send_two("B", sender), "B");
  executor.spawn(send_two("C", std::move(sender)), "C");
  executor.block_on(print_items(std::move(receiver)), "receiver");
}

inline Async<> send_news(BroadcastSender<int> news) {
  for (int number = 1; number <= 5; ++number) {
    news.send(number);
    co_await sleep(10ms);
  }
}

inline Async<> read_news(const char* name, BroadcastReceiver<int> receiver) {
  while (true) {
    const std::optional<Result<int, Lagged>> item = co_await receiver.recv();
    if (!item) break;
    if (item->has_value()) {
      std::printf("%s: item %d\n", name, item->value());
    } else {
      std::printf("%s: missed %" PRIu64 "\n", name, item->error().missed);
    }
  }
  std::printf("%s: the end\n", name);
}

inline void slow_receiver() {
  Executor executor;
  BroadcastSender<int> news(2);
  BroadcastReceiver<int> slow = news.subscribe();
  executor.spawn(read_news("quick", news.subscribe()), "quick");
  executor.block_on(send_news(std::move(news)), "sender");
  executor.block_on(read_news("slow", std::move(slow)), "slow");
}

}  // namespace rt::scenes

#endif  // STEP06_COORDINATION_DEMO_CHANNELS_H_
