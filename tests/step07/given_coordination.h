// Sleeps, timeouts and the pieces of step 6, in tasks that change workers at every poll.
#ifndef TESTS_STEP07_GIVEN_COORDINATION_H_
#define TESTS_STEP07_GIVEN_COORDINATION_H_

#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "step03_combinators/by_ref.h"
#include "step04_executor/timeout.h"
#include "step04_executor/yield_now.h"
#include "step06_coordination/async_mutex.h"
#include "step06_coordination/broadcast.h"
#include "step06_coordination/cancellation_token.h"
#include "step06_coordination/interval.h"
#include "step06_coordination/join_all.h"
#include "step06_coordination/mpsc.h"
#include "step06_coordination/select.h"
#include "step06_coordination/signals.h"
#include "step06_coordination/task_group.h"
#include "step06_coordination/try_join.h"
#include "tests/step07/given_support.h"

namespace rt::step07::given_test {
// NOLINTBEGIN(misc-definitions-in-headers)

TEST(GivenRuntime, RoamingTasksDoChangeWorkers) {
  std::vector<std::thread::id> threads;
  roam(busy([&] {
    threads.push_back(std::this_thread::get_id());
    return threads.size() < 20;
  }));
  EXPECT_EQ(threads.size(), 20U);
  EXPECT_EQ(std::ranges::adjacent_find(threads), threads.end());
}

inline Async<> keep_time() {
  const Instant start = real_clock().now();
  co_await sleep(1ms);
  const auto late = co_await timeout(1ms, sleep(1h));
  EXPECT_FALSE(late.has_value());
  const auto early = co_await timeout(1h, sleep(1ms));
  EXPECT_TRUE(early.has_value());
  Interval interval(1ms);
  for (int i = 0; i < 3; ++i) co_await interval.tick();
  EXPECT_GE(real_clock().now() - start, 6ms);
}

TEST(GivenRuntime, KeepsTimeForTasksThatRoam) { roam(keep_time(), keep_time()); }

inline Async<> add_up(AsyncMutex<int>& total, Semaphore& room) {
  for (int i = 0; i < 20; ++i) {
    const Semaphore::Permit permit = co_await room.acquire();
    const auto guard = co_await total.lock();
    const int before = *guard;
    co_await yield_now();
    *guard = before + 1;
  }
}

TEST(GivenRuntime, KeepsLocksAndPermitsOfTasksThatRoam) {
  AsyncMutex<int> total;
  Semaphore room(2);
  roam(add_up(total, room), add_up(total, room), add_up(total, room));
  EXPECT_EQ(*total.try_lock().value(), 60);
  EXPECT_EQ(room.available(), 2U);
}

inline Async<> produce(MpscSender<int> sender) {
  for (int i = 1; i <= 20; ++i) co_await sender.send(i);
}

inline Async<> relay(MpscReceiver<int> receiver, BroadcastSender<int> news) {
  while (true) {
    const std::optional<int> item = co_await receiver.recv();
    if (!item) break;
    news.send(*item);
  }
}

inline Async<> listen(BroadcastReceiver<int> receiver, int& sum) {
  for (int i = 0; i < 40; ++i) {
    const auto item = co_await receiver.recv();
    sum += item.value().value();
  }
}

TEST(GivenRuntime, CarriesItemsBetweenTasksThatRoam) {
  auto [sender, receiver] = mpsc<int>(1);
  const BroadcastSender<int> news(40);
  Async<> first = produce(sender);
  std::array<int, 2> sums{};
  roam(std::move(first), produce(std::move(sender)), relay(std::move(receiver), news),
       listen(news.subscribe(), sums[0]), listen(news.subscribe(), sums[1]));
  EXPECT_EQ(sums, (std::array{420, 420}));
}

inline Async<> answer(Notify& ping, Notify& pong, CancellationToken token, int& answers) {
  while (true) {
    const auto first = co_await select(token.cancelled(), ping.notified());
    if (first.index() == 0) break;
    ++answers;
    pong.notify_one();
  }
}

inline Async<> ask(Notify& ping, Notify& pong, CancellationToken token) {
  for (int i = 0; i < 20; ++i) {
    ping.notify_one();
    co_await pong.notified();
  }
  token.cancel();
}

TEST(GivenRuntime, NotifiesAndCancelsTasksThatRoam) {
  Notify ping;
  Notify pong;
  const CancellationToken token;
  int answers = 0;
  roam(answer(ping, pong, token, answers), ask(ping, pong, token));
  EXPECT_EQ(answers, 20);
}

using Ending = Result<Unit, int>;

inline Async<Ending> child(int& ended) {
  co_await yield_now();
  co_await sleep(1ms);
  ++ended;
  co_return Unit{};
}

inline Async<> parent(int& ended) {
  TaskGroup<int> group;
  for (int i = 0; i < 3; ++i) group.spawn(child(ended));
  co_await group.wait();
  std::vector<Async<Ending>> children;
  for (int i = 0; i < 3; ++i) children.push_back(child(ended));
  co_await join_all(std::move(children));
  co_await try_join(child(ended), child(ended));
}

TEST(GivenRuntime, RunsTheChildrenOfATaskThatRoams) {
  int ended = 0;
  roam(parent(ended));
  EXPECT_EQ(ended, 8);
}

inline Async<> spend(int& spent) {
  for (spent = 0; spent < 4 * Budget::kPerTurn; ++spent) co_await cooperate();
}

TEST(GivenRuntime, GivesATaskAWholeBudgetOnEachWorker) {
  int spent = 0;
  std::vector<int> at_each_poll;
  Polled spender = erased(spend(spent));
  roam(Polled([&](Context& cx) {
    at_each_poll.push_back(spent);
    return spender.poll(cx);
  }));
  EXPECT_EQ(at_each_poll, (std::vector{0, 128, 256, 384}));
}

inline Async<> take_signals(Signals& signals, int& taken) {
  for (int i = 0; i < 5; ++i) {
    auto next = signals.next();
    const auto early = co_await timeout(1ms, by_ref(next));
    EXPECT_FALSE(early.has_value());
    spawn(followed_by(erased(sleep(1ms)), [] { ::kill(::getpid(), SIGUSR1); }));
    const int number = co_await next;
    if (number == SIGUSR1) ++taken;
  }
}

TEST(GivenRuntime, BringsSignalsToATaskThatRoams) {
  Signals signals{SIGUSR1};
  int taken = 0;
  roam(take_signals(signals, taken));
  EXPECT_EQ(taken, 5);
}

// NOLINTEND(misc-definitions-in-headers)

}  // namespace rt::step07::given_test

#endif  // TESTS_STEP07_GIVEN_COORDINATION_H_
