#ifndef BENCH_REPORT_H_
#define BENCH_REPORT_H_

// What the tables say: each workload's figures, and our servers against their targets.

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "bench/results.h"
#include "bench/table.h"

namespace rt::bench {

inline bool paced_by_generator(const Series& series) {
  return series.median_of(&Sample::generator_busy) > 0.9;
}

/// Notes on whatever keeps a series from meaning what its row seems to say.
inline void add_caveats(const Workload& workload, const Series& series, Table& table) {
  const double most_open = series.median_of(&Sample::most_open);
  if (workload.delay.count() > 0 && most_open < 0.99 * static_cast<double>(workload.at_a_time)) {
    table.notes.push_back(series.server + ": at most " +
                          count(static_cast<std::size_t>(most_open)) +
                          " were open at once, as connecting them all took longer than the delay.");
  }
  if (paced_by_generator(series)) {
    const double busy = series.median_of(&Sample::generator_busy);
    table.notes.push_back(series.server + ": the load generator was " + fixed(busy * 100, 0) +
                          "% busy, so it set the pace.");
  }
}

/// The cells of a series that has figures, under the headings of figures_table().
inline Table::Row figures_row(const Workload& workload, const Series& series) {
  const auto cell = [&](Metric metric) { return figure(series.median_of(metric)); };
  const auto [least, most] = std::ranges::minmax(series.all(&Sample::cpu_s));
  Table::Row row = {series.server, cell(&Sample::wall_s), cell(&Sample::cpu_s),
                    figure(least) + "-" + figure(most), cell(&Sample::peak_mib)};
  if (workload.pipeline > 0) return row;
  row.insert(row.begin() + 2, {cell(&Sample::p50_ms), cell(&Sample::p99_ms)});
  // In threads mode only the acceptor is ever polled.
  const bool counts_polls =
      series.server != "threads" && series.median_of(&Sample::polls_per_request) > 0;
  row.push_back(counts_polls ? cell(&Sample::polls_per_request) : "-");
  return row;
}

inline Table figures_table(const Comparison& comparison) {
  const Workload& workload = comparison.workload;
  Table table{
      workload.name + ": " + workload.title(),
      {{"server", "wall s", "p50 ms", "p99 ms", "CPU s", "CPU range", "peak MiB", "polls/req"}}};
  if (workload.pipeline > 0) table.rows = {{"server", "wall s", "CPU s", "CPU range", "peak MiB"}};
  for (const Series& series : comparison.series) {
    if (!series.ok()) {
      table.rows.emplace_back(table.rows.front().size(), "-").front() = series.server;
      table.notes.push_back(series.server + ": " + series.problem + ".");
      continue;
    }
    table.rows.push_back(figures_row(workload, series));
    add_caveats(workload, series, table);
  }
  return table;
}

/// An upper limit on a figure of our server.
struct Target {
  std::string_view label;
  Metric metric;
  std::string_view peer;        ///< The figure is divided by this server's, unless this is empty.
  std::optional<double> limit;  ///< None for a ratio that is only shown.
  std::string_view workload{};  ///< Empty for all.
};

inline constexpr std::array<Target, 8> kTargets = {{
    {"CPU / Tokio's", &Sample::cpu_s, "tokio", 1},
    {"CPU / Asio's", &Sample::cpu_s, "asio", 1},
    {"memory / Tokio's", &Sample::peak_mib, "tokio", 1},
    {"memory / Tokio's, held", &Sample::peak_mib, "tokio", 0.5, "held"},
    {"wall time / Tokio's", &Sample::wall_s, "tokio", 1.05},
    {"polls a request", &Sample::polls_per_request, "", 4},
    {"CPU / tokio-reuse's", &Sample::cpu_s, "tokio-reuse", {}},
    {"CPU / asio-reuse's", &Sample::cpu_s, "asio-reuse", {}},
}};

inline constexpr std::array<Target, 3> kKvTargets = {{
    {"CPU / Redis's", &Sample::cpu_s, "redis", 1, "kv"},
    {"CPU / Redis's, pipelined", &Sample::cpu_s, "redis", 0.75, "kv-pipelined"},
    {"memory / Redis's", &Sample::peak_mib, "redis", 1},
}};

inline constexpr std::array<Target, 2> kKvWorkersTargets = {{
    {"CPU / Tokio's", &Sample::cpu_s, "tokio-kv", 1},
    {"memory / Tokio's", &Sample::peak_mib, "tokio-kv", {}},
}};

/// A server of ours, and what it is held to.
struct Subject {
  std::string_view server;
  std::string_view title;
  std::span<const Target> targets;
};

inline constexpr Subject kReactor{"reactor", "Reactor mode against its targets", kTargets};
inline constexpr Subject kKv{"kv", "The key-value server against its targets", kKvTargets};
inline constexpr Subject kKvWorkers{
    "kv-workers", "The key-value server on three workers against its target", kKvWorkersTargets};

/// Such as "0.930 met"; a dash where the target doesn't apply or a figure is missing. A wall time
/// that the load generator set is no figure of the server's.
inline std::string verdict(const Subject& subject, const Target& target,
                           const Comparison& comparison) {
  const Series* ours = comparison.find(subject.server);
  const Series* peer = comparison.find(target.peer);
  if (ours == nullptr || (peer == nullptr && !target.peer.empty())) return "-";
  if (!target.workload.empty() && target.workload != comparison.workload.name) return "-";
  if (target.metric == &Sample::wall_s && paced_by_generator(*ours)) return "-";
  double value = ours->median_of(target.metric);
  if (peer != nullptr) value /= peer->median_of(target.metric);
  if (value == 0) return "-";
  if (!target.limit) return figure(value);
  return figure(value) + (value <= *target.limit ? " met" : " MISSED");
}

inline Table targets_table(const Subject& subject, const Results& results) {
  Table table{std::string(subject.title), {{"figure", "at most"}}};
  for (const Comparison& comparison : results) table.rows[0].push_back(comparison.workload.name);
  for (const Target& target : subject.targets) {
    Table::Row row = {std::string(target.label), target.limit ? fixed(*target.limit, 2) : "-"};
    for (const Comparison& comparison : results) {
      row.push_back(verdict(subject, target, comparison));
    }
    table.rows.push_back(std::move(row));
  }
  return table;
}

/// A table for each workload, then the targets if the subject has figures.
inline std::vector<Table> report(const Subject& subject, const Results& results) {
  std::vector<Table> tables;
  bool has_subject = false;
  for (const Comparison& comparison : results) {
    tables.push_back(figures_table(comparison));
    has_subject = has_subject || comparison.find(subject.server) != nullptr;
  }
  if (has_subject) tables.push_back(targets_table(subject, results));
  return tables;
}

}  // namespace rt::bench

#endif  // BENCH_REPORT_H_
