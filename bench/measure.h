#ifndef BENCH_MEASURE_H_
#define BENCH_MEASURE_H_

// One run: start a server, load it, stop it, and read what it cost.

#include <cstdlib>
#include <stdexcept>
#include <string>

#include "bench/files.h"
#include "bench/load.h"
#include "bench/process.h"
#include "bench/results.h"

namespace rt::bench {

/// The server made no mistake, but was too slow.
struct OutOfTime : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline constexpr std::chrono::seconds kStartOrStopLimit{30};

/// The number after `label` in `text`, or 0.
inline double number_after(std::string_view text, std::string_view label) {
  return std::strtod(after(text, label).c_str(), nullptr);
}

/// How a program ended, with its last line.
inline std::runtime_error exit_error(const Process::Exit& exit,
                                     const std::string& who = "the server") {
  std::string_view line = exit.output;
  if (line.ends_with('\n')) line.remove_suffix(1);
  line.remove_prefix(line.rfind('\n') + 1);
  return std::runtime_error(who + " ended with status " + std::to_string(exit.status) +
                            (line.empty() ? "" : ": " + cli::printable(line)));
}

/// Waits for the server's ready line and returns the port in it.
inline std::uint16_t await_port(Process& server) {
  const Clock::time_point deadline = Clock::now() + kStartOrStopLimit;
  while (server.read_more(deadline)) {
    const std::string& output = server.output();
    const double port =
        number_after(output.substr(0, output.rfind('\n') + 1), "Server listening on port ");
    if (port > 0) return static_cast<std::uint16_t>(port);
  }
  throw exit_error(server.wait(kStartOrStopLimit));
}

/// The most memory that the process has held so far. Not wait4's ru_maxrss, which starts at the
/// size of the parent that forked.
inline double peak_mib(const Process& server) {
  const std::string status = read_file("/proc/" + std::to_string(server.pid()) + "/status");
  return number_after(status, "VmHWM:") / 1024;
}

/// Sends `signal`, and throws unless the server then exits cleanly.
inline Process::Exit stop(Process& server, int signal) {
  checked(kill(server.pid(), signal), "kill");
  Process::Exit exit = server.wait(kStartOrStopLimit);
  if (exit.status != 0) throw exit_error(exit);
  return exit;
}

/// Runs `workload` on a fresh process of `command`. Throws unless every reply is right and comes
/// within `limit`, and the server then exits cleanly.
inline Sample measure(Command command, const Workload& workload, std::chrono::seconds limit) {
  // A server's timeout is longer than the run, so a slow server is reported as slow, not as wrong.
  const std::chrono::milliseconds timeout = limit + std::chrono::seconds(1);
  command.insert(command.end(), {"--port", "0", "--workers", "3", "--quiet", "--delay-ms",
                                 std::to_string(workload.delay.count()), "--timeout-ms",
                                 std::to_string(timeout.count())});
  Process server(command);
  const Load load = LoadGenerator(await_port(server), workload).run(limit);

  const std::string of_all = " of " + count(workload.requests);
  if (!load.failures.empty()) {
    const auto& [cause, times] = *std::ranges::max_element(
        load.failures, {}, [](const auto& entry) { return entry.second; });
    throw std::runtime_error(count(times) + of_all + " failed: " + cause);
  }
  if (load.unanswered > 0) {
    throw OutOfTime("stopped after " + std::to_string(limit.count()) + " s with " +
                    count(load.latencies_ms.size()) + of_all + " answered");
  }

  const double peak = peak_mib(server);
  const Process::Exit exit = stop(server, SIGTERM);

  const double polls = number_after(after(exit.output, "Stopped after "), " and ");
  return {.wall_s = load.wall_s,
          .p50_ms = percentile(load.latencies_ms, 50),
          .p99_ms = percentile(load.latencies_ms, 99),
          .cpu_s = exit.cpu_s,
          .peak_mib = peak,
          .polls_per_request = polls / static_cast<double>(workload.requests),
          .most_open = static_cast<double>(load.most_open),
          .generator_busy = load.generator_cpu_s / load.wall_s};
}

}  // namespace rt::bench

#endif  // BENCH_MEASURE_H_
