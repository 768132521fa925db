// One run of one workload on one of our schedulers. //bench starts it, and reads what it prints.

#include <cstdint>
#include <cstdio>
#include <exception>
#include <memory>
#include <string>
#include <vector>

#include "bench/scheduler/workloads.h"
#include "step04_executor/thread_pool.h"
#include "step07_work_stealing/runtime.h"
#include "tools/cli/flags.h"

namespace rt::bench {
namespace {

std::shared_ptr<Spawner> start(const std::string& scheduler, int workers) {
  if (scheduler == "pool") return std::make_shared<ThreadPool>(workers);
  Tuning tuning;
  if (scheduler == "sleeping") tuning = {.own_queues = false, .slot_cap = 0};
  if (scheduler == "own-queues") tuning = {.stealing = false, .slot_cap = 0};
  if (scheduler == "stealing") tuning = {.slot_cap = 0};
  return std::make_shared<Runtime>(workers, tuning);
}

Async<Number> root_task(const std::string& workload, Number operations,
                        std::vector<double>& waits_ns) {
  if (workload == "spawn") return spawns(operations);
  if (workload == "yield") return yields(operations);
  if (workload == "round-trip") return round_trips(operations);
  if (workload == "uneven") return uneven(operations);
  return wakes(operations, workload == "wake-outside", waits_ns);
}

void run(int argc, char** argv) {
  std::string scheduler = "runtime";
  std::string workload = "spawn";
  std::int64_t workers = 2;
  std::int64_t operations = 1000;
  cli::Flags flags("tasks", "Runs one of the benchmark's workloads on one scheduler, once.");
  flags.choice("--scheduler", scheduler,
               {"runtime", "pool", "sleeping", "own-queues", "stealing", "slot"},
               "Which scheduler, or which rung.");
  flags.choice("--workload", workload,
               {"spawn", "yield", "round-trip", "uneven", "wake", "wake-outside"},
               "What its tasks do.");
  flags.number("--workers", workers, 1, 1024, "Its threads.");
  flags.number("--operations", operations, 1, 1'000'000'000, "Tasks, yields, trips or wakes.");
  flags.parse_or_exit(argc, argv);

  std::vector<double> waits_ns;
  const std::shared_ptr<Spawner> spawner = start(scheduler, static_cast<int>(workers));
  const Moment began = now();
  const Number sum = spawner->spawn(root_task(workload, operations, waits_ns)).wait();
  const double elapsed_ns = nanoseconds_since(began);

  std::printf("sum: %s\nns: %.0f\n", std::to_string(sum).c_str(), elapsed_ns);
  if (waits_ns.empty()) return;
  std::printf("waits:");
  for (const double wait : waits_ns) std::printf(" %.0f", wait);
  std::puts("");
}

}  // namespace
}  // namespace rt::bench

int main(int argc, char** argv) try {
  rt::bench::run(argc, argv);
} catch (const std::exception& error) {
  std::fprintf(stderr, "tasks: %s\n", error.what());
  return 1;
}
