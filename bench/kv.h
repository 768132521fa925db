#ifndef BENCH_KV_H_
#define BENCH_KV_H_

// One run of a key-value server under redis-benchmark.

#include <netinet/in.h>
#include <sys/socket.h>

#include <cstdint>
#include <stdexcept>
#include <string>

#include "bench/measure.h"
#include "step05_server/descriptor.h"

namespace rt::bench {

/// A loopback port that was free a moment ago. Redis can't pick one itself.
inline std::uint16_t free_port() {
  const Descriptor probe(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket");
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
  socklen_t size = sizeof address;
  checked(bind(probe.get(), reinterpret_cast<sockaddr*>(&address), size), "bind");
  checked(getsockname(probe.get(), reinterpret_cast<sockaddr*>(&address), &size), "getsockname");
  return ntohs(address.sin_port);
}

/// Waits for the ready line of our server or of Redis. Only then is the port known to be its own.
inline void await_ready(Process& server) {
  const Clock::time_point deadline = Clock::now() + kStartOrStopLimit;
  while (server.read_more(deadline)) {
    const std::string& output = server.output();
    if (output.contains("listening on port ") || output.contains("Ready to accept")) return;
  }
  throw exit_error(server.wait(kStartOrStopLimit));
}

/// Runs `generator`, which takes redis-benchmark's flags, to its end. Returns its CPU time.
inline double run_generator(Command generator, const std::string& port, const Workload& workload,
                            std::chrono::seconds limit) try {
  generator.insert(generator.end(),
                   {"-h", "127.0.0.1", "-p", port, "--csv", "-t", "set,get", "-r", "100000", "-c",
                    std::to_string(workload.at_a_time), "-P", std::to_string(workload.pipeline),
                    "-n", std::to_string(workload.requests)});
  const Process::Exit exit = Process(generator).wait(limit);
  if (exit.status != 0) throw exit_error(exit, "redis-benchmark");
  return exit.cpu_s;
} catch (const Process::GaveUp&) {
  throw OutOfTime("stopped after " + std::to_string(limit.count()) + " s");
}

/// Runs `workload` on a fresh process of `command`. Throws unless `generator` ends well within
/// `limit`, and the server then exits cleanly.
inline Sample measure_kv(Command command, const Command& generator, const Workload& workload,
                         std::chrono::seconds limit) {
  const std::string port = std::to_string(free_port());
  command.insert(command.end(), {"--port", port});
  Process server(command);
  await_ready(server);

  const Clock::time_point began = Clock::now();
  const double generator_cpu_s = run_generator(generator, port, workload, limit);
  const double wall_s = Seconds(Clock::now() - began).count();

  const double peak = peak_mib(server);
  return {.wall_s = wall_s,
          .cpu_s = stop(server, SIGINT).cpu_s,
          .peak_mib = peak,
          .generator_busy = generator_cpu_s / wall_s};
}

}  // namespace rt::bench

#endif  // BENCH_KV_H_
