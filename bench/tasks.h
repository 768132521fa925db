#ifndef BENCH_TASKS_H_
#define BENCH_TASKS_H_

// One run of a scheduler: bench/scheduler/tasks.cc or bench/tokio/tasks.rs, in a fresh process.

#include <cstdint>
#include <iterator>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "bench/measure.h"
#include "bench/scheduler/scramble.h"

namespace rt::bench {

/// What the tasks of `workload` must come to.
inline std::uint64_t expected_sum(const Workload& workload) {
  const std::uint64_t operations = workload.requests;
  if (workload.name == "spawn") return operations * (operations - 1) / 2;
  if (workload.name != "uneven") return operations;
  std::uint64_t sum = 0;
  for (std::uint64_t cost = 0; cost < kCosts; ++cost) {
    sum += uneven_work(cost) * ((operations + kCosts - 1 - cost) / kCosts);
  }
  return sum;
}

/// Throws unless `command` ends well within `limit`, with the right sum.
inline Sample measure_tasks(Command command, const Workload& workload,
                            std::chrono::seconds limit) try {
  command.insert(command.end(),
                 {"--workload", workload.name, "--workers", std::to_string(workload.workers),
                  "--operations", std::to_string(workload.requests)});
  const Process::Exit exit = Process(command).wait(limit);
  if (exit.status != 0) throw exit_error(exit, "the program");
  const std::string sum = after(exit.output, "sum: ");
  const std::string expected = std::to_string(expected_sum(workload));
  if (sum != expected) {
    throw std::runtime_error("the sum is \"" + cli::printable(sum) + "\", not " + expected);
  }

  const auto each = [&](std::string_view label) {
    return number_after(exit.output, label) / static_cast<double>(workload.requests);
  };
  Sample sample{.ns = each("ns: "),
                .steals = each("steals: "),
                .wakes = each("wakes: "),
                .locks = each("locks: "),
                .sleeps = each("sleeps: ")};
  std::istringstream waits(after(exit.output, "waits: "));
  const std::vector<double> waits_ns(std::istream_iterator<double>(waits), {});
  if (!waits_ns.empty()) {
    sample.p50_ms = percentile(waits_ns, 50) / 1e6;
    sample.p99_ms = percentile(waits_ns, 99) / 1e6;
  }
  return sample;
} catch (const Process::GaveUp&) {
  throw OutOfTime("stopped after " + std::to_string(limit.count()) + " s");
}

}  // namespace rt::bench

#endif  // BENCH_TASKS_H_
