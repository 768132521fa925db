#ifndef BENCH_TASKS_REPORT_H_
#define BENCH_TASKS_REPORT_H_

// What the tables say of the schedulers: their times, the rungs, and the counts.

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "bench/report.h"

namespace rt::bench {

inline constexpr std::array<Target, 2> kRuntimeTargets = {{
    {"time / Tokio's, the target", &Sample::ns, "tokio-tasks", 1},
    {"time / Tokio's, the limit", &Sample::ns, "tokio-tasks", 1.25},
}};

inline constexpr Subject kRuntime{"runtime", "The runtime on two workers against its targets",
                                  kRuntimeTargets};

/// Such as "spawn, 2".
inline std::string row_name(const Workload& workload) {
  return workload.name + ", " + count(workload.workers);
}

inline void note_problem(const Workload& workload, const Series& series, Table& table) {
  if (series.ok()) return;
  table.notes.push_back(series.server + " on " + row_name(workload) + ": " + series.problem + ".");
}

/// A row for each of `results` (not empty), and a column for each scheduler.
inline Table grid(std::string title, const Results& results, std::string (*cell)(const Series&)) {
  Table table{std::move(title), {{"workload, workers"}}};
  for (const Series& series : results.front().series) table.rows[0].push_back(series.server);
  for (const Comparison& comparison : results) {
    Table::Row row = {row_name(comparison.workload)};
    for (const Series& series : comparison.series) {
      row.push_back(series.ok() ? cell(series) : "-");
      note_problem(comparison.workload, series, table);
    }
    table.rows.push_back(std::move(row));
  }
  return table;
}

inline std::string time_cell(const Series& series) { return figure(series.median_of(&Sample::ns)); }

inline std::string time_and_range_cell(const Series& series) {
  const auto [least, most] = std::ranges::minmax(series.all(&Sample::ns));
  return time_cell(series) + " (" + fixed(least, 0) + "-" + fixed(most, 0) + ")";
}

inline std::string wait_cell(const Series& series) {
  return figure(series.median_of(&Sample::p99_ms) * 1000) + " (" +
         figure(series.median_of(&Sample::p50_ms) * 1000) + ")";
}

/// The times, the waits and the targets, each if it was measured.
inline std::vector<Table> scheduler_report(const Results& results) {
  Results times;
  Results waits;
  Results judged;
  for (const Comparison& comparison : results) {
    const Workload& workload = comparison.workload;
    (workload.times_wakes() ? waits : times).push_back(comparison);
    if (workload.times_wakes() || workload.name == "uneven" || workload.workers != 2) continue;
    if (comparison.find(kRuntime.server) != nullptr) judged.push_back(comparison);
  }
  std::vector<Table> tables;
  if (!times.empty()) {
    tables.push_back(grid("Nanoseconds an operation (and the range)", times, time_and_range_cell));
  }
  if (!waits.empty()) {
    tables.push_back(grid("Microseconds from a wake to its poll: p99 (and p50)", waits, wait_cell));
  }
  if (!judged.empty()) tables.push_back(targets_table(kRuntime, judged));
  return tables;
}

inline std::vector<Table> rungs_report(const Results& results) {
  return {grid("Nanoseconds an operation, rung by rung", results, time_cell)};
}

/// With enough decimals that something rare isn't shown as never.
inline std::string rate(double value) {
  if (value == 0) return "0";
  return value < 0.01 ? fixed(value, 5) : figure(value);
}

/// A table for each scheduler.
inline std::vector<Table> counts_report(const Results& results) {
  std::vector<Table> tables;
  for (std::size_t i = 0; i < results.front().series.size(); ++i) {
    Table table{results.front().series[i].server + ": counts an operation",
                {{"workload, workers", "steals", "wakes", "locks", "sleeps"}}};
    for (const Comparison& comparison : results) {
      const Series& series = comparison.series[i];
      Table::Row row = {row_name(comparison.workload)};
      for (const Metric metric :
           {&Sample::steals, &Sample::wakes, &Sample::locks, &Sample::sleeps}) {
        row.push_back(series.ok() ? rate(series.median_of(metric)) : "-");
      }
      table.rows.push_back(std::move(row));
      note_problem(comparison.workload, series, table);
    }
    tables.push_back(std::move(table));
  }
  return tables;
}

}  // namespace rt::bench

#endif  // BENCH_TASKS_REPORT_H_
