#ifndef BENCH_RESULTS_H_
#define BENCH_RESULTS_H_

// The figures of every run, and the statistics over them.

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "bench/workload.h"

namespace rt::bench {

/// The smallest of `values` (not empty) that `percent` percent of them don't exceed.
inline double percentile(std::vector<double> values, std::size_t percent) {
  std::ranges::sort(values);
  const std::size_t rank = (values.size() * percent + 99) / 100;
  return values[std::max<std::size_t>(rank, 1) - 1];
}

/// The middle of `values` (not empty), or the mean of the middle two.
inline double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

/// One run of one workload on one server.
struct Sample {
  double wall_s = 0;
  double p50_ms = 0;
  double p99_ms = 0;
  double cpu_s = 0;
  double peak_mib = 0;
  double polls_per_request = 0;  ///< 0 for a server that counts none.
  double most_open = 0;
  double generator_busy = 0;  ///< The load generator's CPU time over the wall time.
  // The rest are a scheduler's, for each operation.
  double ns = 0;
  double steals = 0;
  double wakes = 0;
  double locks = 0;
  double sleeps = 0;
};

/// One of a Sample's figures, such as `&Sample::cpu_s`.
using Metric = double Sample::*;

/// Every run of one workload on one server.
struct Series {
  std::string server;
  std::vector<Sample> samples{};
  std::string problem{};  ///< Why the runs ended early. A series with a problem has no figures.

  bool ok() const { return problem.empty() && !samples.empty(); }

  std::vector<double> all(Metric metric) const {
    std::vector<double> values;
    values.reserve(samples.size());
    for (const Sample& sample : samples) values.push_back(sample.*metric);
    return values;
  }

  double median_of(Metric metric) const { return median(all(metric)); }
};

/// One workload on every server.
struct Comparison {
  Workload workload;
  std::vector<Series> series;

  /// That server's series if it has figures, else null.
  const Series* find(std::string_view server) const {
    const auto found = std::ranges::find(series, server, &Series::server);
    return found != series.end() && found->ok() ? &*found : nullptr;
  }
};

using Results = std::vector<Comparison>;

}  // namespace rt::bench

#endif  // BENCH_RESULTS_H_
