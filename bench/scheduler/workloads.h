#ifndef BENCH_SCHEDULER_WORKLOADS_H_
#define BENCH_SCHEDULER_WORKLOADS_H_

// What the schedulers are given to do. bench/tokio/tasks.rs has the same, function for function.
// Each workload makes so many operations, and returns a sum that the benchmark checks.

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "bench/scheduler/scramble.h"
#include "step02_future/block_on.h"
#include "step03_combinators/async_channel.h"
#include "step04_executor/async.h"
#include "step04_executor/spawner.h"
#include "step04_executor/yield_now.h"

namespace rt::bench {

using Number = std::uint64_t;
using Handles = std::vector<JoinHandle<Number>>;
using Moment = std::chrono::steady_clock::time_point;

/// How many tasks yield, how many pairs talk, and how many tasks are busy beside a wake.
inline constexpr Number kCrowd = 100;

inline Moment now() { return std::chrono::steady_clock::now(); }

inline double nanoseconds_since(Moment then) {
  return std::chrono::duration<double, std::nano>(now() - then).count();
}

inline Async<Number> sum_of(Handles handles) {
  Number sum = 0;
  for (JoinHandle<Number>& handle : handles) {
    const Number result = co_await handle;
    sum += result;
  }
  co_return sum;
}

/// Spawns `task(0)`, `task(1)` and so on, and joins each batch before it spawns the next.
inline Async<Number> in_batches(Number tasks, Number batch, Async<Number> (*task)(Number)) {
  Number sum = 0;
  for (Number first = 0; first < tasks; first += batch) {
    Handles handles;
    handles.reserve(batch);
    for (Number i = first; i < std::min(first + batch, tasks); ++i) {
      handles.push_back(spawn(task(i)));
    }
    const Number part = co_await sum_of(std::move(handles));
    sum += part;
  }
  co_return sum;
}

inline Async<Number> spawns(Number operations) {
  return in_batches(operations, 10'000, [](Number i) -> Async<Number> { co_return i; });
}

/// A batch fits a worker's queue of 256, so none of it overflows to where others would find it.
inline Async<Number> uneven(Number operations) {
  return in_batches(operations, 200, [](Number i) -> Async<Number> { co_return uneven_work(i); });
}

inline Async<Number> yielder(Number times) {
  Number yielded = 0;
  for (; yielded < times; ++yielded) co_await yield_now();
  co_return yielded;
}

inline Async<Number> yields(Number operations) {
  Handles handles;
  for (Number i = 0; i < kCrowd; ++i) handles.push_back(spawn(yielder(operations / kCrowd)));
  co_return co_await sum_of(std::move(handles));
}

/// Returns the number, which has grown by one on each trip.
inline Async<Number> ping(AsyncSender<Number> out, AsyncReceiver<Number> in, Number trips) {
  Number number = 0;
  for (Number i = 0; i < trips; ++i) {
    co_await send(out, number);
    const std::optional<Number> reply = co_await next(in);
    number = reply.value();
  }
  co_return number;
}

inline Async<Number> pong(AsyncSender<Number> out, AsyncReceiver<Number> in) {
  while (true) {
    const std::optional<Number> number = co_await next(in);
    if (!number) co_return 0;
    co_await send(out, *number + 1);
  }
}

inline Async<Number> round_trips(Number operations) {
  Handles handles;
  for (Number i = 0; i < kCrowd; ++i) {
    auto there = async_channel<Number>(1);
    auto back = async_channel<Number>(1);
    handles.push_back(
        spawn(ping(std::move(there.first), std::move(back.second), operations / kCrowd)));
    handles.push_back(spawn(pong(std::move(back.first), std::move(there.second))));
  }
  co_return co_await sum_of(std::move(handles));
}

inline Async<Number> keep_busy(const std::atomic<bool>& done) {
  Number bits = 1;
  while (!done) {
    bits = scramble(bits, 250);
    co_await yield_now();
  }
  co_return bits;
}

/// Sends the time, and waits to hear that it came. The pause lets the receiver start waiting again.
inline Async<Number> send_times(AsyncSender<Moment> out, AsyncReceiver<Unit> heard, Number times,
                                bool outside) {
  for (Number i = 0; i < times; ++i) {
    if (outside) {
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    } else {
      co_await yield_now();
    }
    co_await send(out, now());
    co_await next(heard);
  }
  co_return times;
}

/// Is woken among busy tasks, by a task or from `outside`, and notes how long each wake took.
inline Async<Number> wakes(Number operations, bool outside, std::vector<double>& waits_ns) {
  std::atomic<bool> done = false;
  Handles others;
  for (Number i = 0; i < kCrowd; ++i) others.push_back(spawn(keep_busy(done)));

  auto times = async_channel<Moment>(1);
  auto heard = async_channel<Unit>(1);
  auto sender = send_times(std::move(times.first), std::move(heard.second), operations, outside);
  std::jthread thread;
  if (outside) {
    thread = std::jthread([&sender] { block_on(std::move(sender)); });
  } else {
    others.push_back(spawn(std::move(sender)));
  }

  waits_ns.reserve(operations);
  while (waits_ns.size() < operations) {
    const std::optional<Moment> sent = co_await next(times.second);
    waits_ns.push_back(nanoseconds_since(sent.value()));
    co_await send(heard.first, Unit());
  }
  done = true;
  co_await sum_of(std::move(others));
  co_return waits_ns.size();
}

}  // namespace rt::bench

#endif  // BENCH_SCHEDULER_WORKLOADS_H_
