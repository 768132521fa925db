// The server as a program: it runs until SIGINT or SIGTERM.
#include "step05_server/server.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>

#include "step05_server/descriptors.h"
#include "step05_server/line_writer.h"
#include "tools/cli/flags.h"
#include "tools/demo/tracing.h"

namespace {

constexpr std::int64_t kReservedDescriptors = 32'768;  // 256 KiB of the kernel's memory.
constexpr std::int64_t kOneDayInMs = 86'400'000;

struct Options {
  std::int64_t port = 7878;
  std::int64_t workers = 3;
  std::int64_t delay_ms = 1000;
  std::int64_t timeout_ms = 10000;
  std::int64_t max_bytes = rt::kDefaultMaxBytes;
  std::string mode = "reactor";
  bool quiet = false;
};

// Threads inherit the mask. With the signals blocked in all of them, no handler
// interrupts anything, and main can simply wait for one.
sigset_t block_stop_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGINT, SIG_DFL);  // A background job inherits it ignored.
  std::signal(SIGTERM, SIG_DFL);
  return signals;
}

// Returns at the first signal. A second one then ends the process.
void wait_for_signal(const sigset_t& signals) {
  int signal = 0;
  sigwait(&signals, &signal);
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
}

rt::TcpListener listen_on(std::int64_t port) {
  rt::IoResult<rt::TcpListener> listener = rt::TcpListener::bind(port);
  if (listener) return std::move(*listener);
  if (listener.error().number == EMFILE) throw std::system_error(EMFILE, std::system_category());
  std::string message = listener.error().cause;
  if (listener.error().number == EADDRINUSE) {
    message += "\nAnother program has that port. Stop it, or pass another --port ";
    message += "(0 picks a free one).";
  }
  throw std::runtime_error(message);
}

void serve(const Options& options, const sigset_t& stop_signals) {
  rt::LineWriter out(STDOUT_FILENO);
  rt::LineWriter warnings(STDERR_FILENO);
  warnings.start();
  rt::ServerConfig config{
      .delay = std::chrono::milliseconds(options.delay_ms),
      .timeout = std::chrono::milliseconds(options.timeout_ms),
      .max_bytes = static_cast<std::size_t>(options.max_bytes),
      .warn = [&](const std::string& line) { warnings.print(line); },
  };
  if (!options.quiet) config.log = [&](const std::string& line) { out.print(line); };

  rt::TcpListener listener = listen_on(options.port);
  const std::uint16_t port = listener.port();
  rt::Server server(std::move(listener), config, rt::mode_named(options.mode), options.workers);
  out.start("Server listening on port " + std::to_string(port));

  wait_for_signal(stop_signals);
  const rt::ServerTotals totals = server.stop();
  const std::uint64_t dropped =
      out.finish("Stopped after " + std::to_string(totals.connections) + " connections and " +
                 std::to_string(totals.polls) + " polls");
  if (dropped > 0) warnings.finish(rt::LineWriter::dropped(dropped) + " of output in all");
}

// A bare errno names neither the limit nor a way out.
std::string explain(const std::system_error& error, const Options& options) {
  const std::string too_low = " is too low for --workers " + std::to_string(options.workers);
  if (error.code() == std::errc::too_many_files_open) {
    const std::string limit = std::to_string(rt::raise_descriptor_limit());
    return "the descriptor limit of " + limit + " (see `ulimit -Hn`)" + too_low;
  }
  if (error.code() == std::errc::resource_unavailable_try_again) {
    return "the limit on threads or memory (see `ulimit -u` and `ulimit -v`)" + too_low;
  }
  return error.what();
}

}  // namespace

int main(int argc, char** argv) try {
  Options options;
  rt::cli::Flags flags("server", "Greets each request on 127.0.0.1 after a delay, until Ctrl-C.");
  flags.number("--port", options.port, 0, 65535, "The port to listen on; 0 picks a free one.");
  flags.number("--workers", options.workers, 1, 256, "How many workers share the connections.");
  flags.number("--delay-ms", options.delay_ms, 0, kOneDayInMs, "The wait before each greeting.");
  flags.number("--timeout-ms", options.timeout_ms, 1, kOneDayInMs,
               "How long a request may take to arrive. The delay doesn't count.");
  flags.number("--max-bytes", options.max_bytes, 0, UINT32_MAX, "The longest text allowed.");
  flags.choice("--mode", options.mode, {"reactor", "polling", "threads"},
               "Wait in epoll, poll without pause, or start a thread per connection.");
  flags.toggle("--quiet", options.quiet, "Print no line per connection.");
  rt::demo::Tracing tracing(flags);
  flags.parse_or_exit(argc, argv);

  std::signal(SIGPIPE, SIG_IGN);  // Whoever reads our log may leave.
  const sigset_t stop_signals = block_stop_signals();
  tracing.start_or_exit();
  const std::int64_t limit = rt::raise_descriptor_limit();
  rt::reserve_descriptors(static_cast<int>(std::min(limit, kReservedDescriptors) - 1));
  try {
    serve(options, stop_signals);
  } catch (const std::system_error& error) {
    throw std::runtime_error(explain(error, options));
  }
  return tracing.finish() ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "server: %s\n", error.what());
  return 1;
}
