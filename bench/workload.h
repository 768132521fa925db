#ifndef BENCH_WORKLOAD_H_
#define BENCH_WORKLOAD_H_

#include <algorithm>
#include <chrono>
#include <string>
#include <vector>

#include "bench/text.h"

namespace rt::bench {

/// What the load generator asks of a server in one run, or what a scheduler's tasks do.
struct Workload {
  std::string name;
  std::size_t requests = 0;  ///< Or a scheduler's operations.
  std::size_t at_a_time = 0;
  std::chrono::milliseconds delay{0};
  std::size_t pipeline = 0;  ///< The commands that a key-value client sends together; else 0.
  std::size_t workers = 0;   ///< A scheduler's; else 0.

  bool times_wakes() const { return name.starts_with("wake"); }

  /// Such as "4000 at once, 1000 ms delay".
  std::string title() const {
    if (workers > 0)
      return name + " on " + count(workers) + (workers == 1 ? " worker" : " workers");
    if (pipeline > 0) {
      return count(requests) + " each of SET and GET" +
             (pipeline > 1 ? ", " + count(pipeline) + " at a time" : "");
    }
    return count(requests) +
           (at_a_time == requests ? " at once, " : ", " + count(at_a_time) + " at a time, ") +
           (delay.count() == 0 ? "no" : std::to_string(delay.count()) + " ms") + " delay";
  }
};

/// The three workloads; if `quick`, at a size that only shows that everything works.
inline std::vector<Workload> standard_workloads(bool quick) {
  const std::size_t scale = quick ? 50 : 1;
  const std::chrono::milliseconds delay(quick ? 100 : 1000);
  // Connecting 15,000 can take a second, and all must be open before the first reply.
  return {{"burst", 4000 / scale, 4000 / scale, delay},
          {"held", 15000 / scale, 15000 / scale, 2 * delay},
          {"churn", 20000 / scale, 64, {}}};
}

/// The two workloads of the key-value servers, likewise.
inline std::vector<Workload> kv_workloads(bool quick) {
  const std::size_t scale = quick ? 50 : 1;
  return {{"kv", 100'000 / scale, 50, {}, 1}, {"kv-pipelined", 1'000'000 / scale, 50, {}, 16}};
}

/// The schedulers' workloads on each number of `workers`, at one part in `scale` of their size.
/// Any size is a multiple of 100, which is how many tasks or pairs share the operations.
inline std::vector<Workload> task_workloads(const std::vector<std::size_t>& workers,
                                            std::size_t scale) {
  const std::vector<Workload> whole = {
      {"spawn", 1'000'000}, {"yield", 1'000'000}, {"round-trip", 1'000'000},
      {"uneven", 5000},     {"wake", 1000},       {"wake-outside", 1000}};
  std::vector<Workload> workloads;
  for (Workload workload : whole) {
    workload.requests = std::max<std::size_t>(workload.requests / scale / 100, 1) * 100;
    for (const std::size_t number : workers) {
      workload.workers = number;
      workloads.push_back(workload);
    }
  }
  return workloads;
}

/// `workload`, cut down if need be for processes that may open `descriptors` files each.
inline Workload fit(Workload workload, std::size_t descriptors) {
  constexpr std::size_t kSpare = 64;  // For listeners, epoll instances and the like.
  const std::size_t room = std::max(descriptors, kSpare + 1) - kSpare;
  if (workload.requests == workload.at_a_time)
    workload.requests = std::min(workload.requests, room);
  workload.at_a_time = std::min(workload.at_a_time, room);
  return workload;
}

}  // namespace rt::bench

#endif  // BENCH_WORKLOAD_H_
