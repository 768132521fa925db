// The job that the whole course leads up to: the server and the client, in one process.
#ifndef STEP05_SERVER_DEMO_MAIN_JOB_H_
#define STEP05_SERVER_DEMO_MAIN_JOB_H_

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <utility>

#include "step05_server/console.h"
#include "step05_server/server.h"
#include "tools/demo/measure.h"

namespace rt::scenes {

struct JobOptions {
  std::int64_t requests = 4000;
  std::int64_t delay_ms = 1000;
  std::string mode = "reactor";
};

inline void main_job(const JobOptions& options) {
  raise_descriptor_limit();
  reserve_descriptors(static_cast<int>(2 * options.requests));
  IoResult<TcpListener> listener = TcpListener::bind(0);
  if (!listener) throw std::runtime_error(listener.error().cause);
  const std::uint16_t port = listener->port();
  const std::chrono::milliseconds delay(options.delay_ms);
  Server server(std::move(*listener), {.delay = delay, .warn = print_line},
                mode_named(options.mode));
  print_line("Server listening on port " + std::to_string(port));
  print_line("Three workers in " + options.mode + " mode make each request wait " +
             std::to_string(options.delay_ms) + " ms.");

  const demo::Stopwatch stopwatch;
  const Tally tally = run_and_report({
      .port = port,
      .requests = options.requests,
      .at_once = plan_waves(options.requests, 2),  // Both ends are in this process.
      .timeout = delay + std::chrono::seconds(10),
  });
  const ServerTotals totals = server.stop();
  if (tally.succeeded != options.requests) throw std::runtime_error("not every request succeeded");
  if (totals.polls > 0) {  // Plain threads make none.
    std::printf("The server made %.1f polls a request. ",
                static_cast<double>(totals.polls) / static_cast<double>(options.requests));
  }
  std::printf("Server and client used %.0f ms of CPU.\n", stopwatch.cpu_ms());
}

}  // namespace rt::scenes

#endif  // STEP05_SERVER_DEMO_MAIN_JOB_H_
