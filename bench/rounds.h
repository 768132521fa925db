#ifndef BENCH_ROUNDS_H_
#define BENCH_ROUNDS_H_

// Takes the servers in turn, round after round, and shows the progress.

#include <cstdio>
#include <exception>
#include <functional>
#include <string>
#include <vector>

#include "bench/measure.h"

namespace rt::bench {

/// On a terminal each line replaces the one before; an empty one clears it.
inline void show_progress(const std::string& line) {
  if (isatty(STDERR_FILENO) != 0) {
    std::fprintf(stderr, "\r%-79s\r", line.c_str());
  } else if (!line.empty()) {
    std::fprintf(stderr, "%s\n", line.c_str());
  }
}

struct Server {
  std::string name;
  Command command;  ///< Without the flags that all servers share.
};

struct Outcome {
  Results results;
  bool out_of_time = false;  ///< Some run was stopped at the limit.
  bool failed = false;       ///< Some server answered wrongly, or crashed.
};

/// Makes one run, as measure() does.
using Measure = std::function<Sample(const Command&, const Workload&, std::chrono::seconds)>;

/// Each round starts one server later than the last, so that no server always goes first. A server
/// that fails a workload or runs out of time sits out that workload's later rounds.
inline Outcome run_rounds(const std::vector<Server>& servers,
                          const std::vector<Workload>& workloads, std::size_t rounds,
                          std::chrono::seconds limit, const Measure& measure_one = measure) {
  Outcome outcome;
  for (const Workload& workload : workloads) {
    Comparison& comparison = outcome.results.emplace_back(Comparison{workload, {}});
    for (const Server& server : servers) comparison.series.push_back({server.name});

    for (std::size_t run = 0; run < rounds * servers.size(); ++run) {
      const std::size_t round = run / servers.size();
      const std::size_t turn = (run + round) % servers.size();
      Series& series = comparison.series[turn];
      if (!series.problem.empty()) continue;
      show_progress("[" + count(outcome.results.size()) + "/" + count(workloads.size()) + "] " +
                    workload.title() + ": round " + count(round + 1) + " of " + count(rounds) +
                    ", " + series.server);
      try {
        series.samples.push_back(measure_one(servers[turn].command, workload, limit));
      } catch (const OutOfTime& error) {
        series.problem = error.what();
        outcome.out_of_time = true;
      } catch (const std::exception& error) {
        series.problem = error.what();
        outcome.failed = true;
      }
    }
  }
  show_progress("");
  return outcome;
}

}  // namespace rt::bench

#endif  // BENCH_ROUNDS_H_
