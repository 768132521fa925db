// The key-value server as a program: it runs until SIGINT or SIGTERM.
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <initializer_list>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>

#include "step04_executor/executor.h"
#include "step05_server/descriptors.h"
#include "step05_server/reactor.h"
#include "step06_coordination/kv/server.h"
#include "step06_coordination/kv/short_reads.h"
#include "step06_coordination/signals.h"
#include "tools/cli/flags.h"

namespace {

struct Options {
  std::uint16_t port;
  rt::kv::Limits limits;
};

Options parse_options(int argc, char** argv) {
  constexpr std::int64_t kMost = std::int64_t{1} << 30;
  const rt::kv::Limits usual;
  std::int64_t port = 6380;
  auto value_bytes = static_cast<std::int64_t>(usual.value_bytes);
  auto command_bytes = static_cast<std::int64_t>(usual.command_bytes);
  auto arguments = static_cast<std::int64_t>(usual.arguments);
  auto clients = static_cast<std::int64_t>(usual.clients);
  auto queued_bytes = static_cast<std::int64_t>(usual.queued_bytes);
  std::int64_t grace_ms = usual.grace / std::chrono::milliseconds(1);

  rt::cli::Flags flags("kv", "A key-value server for redis-cli on 127.0.0.1, until Ctrl-C.");
  flags.number("--port", port, 0, 65535, "The port to listen on; 0 picks a free one.");
  flags.number("--max-value-bytes", value_bytes, 1, kMost, "The longest key, value or message.");
  flags.number("--max-command-bytes", command_bytes, 1, kMost, "The longest command, as sent.");
  flags.number("--max-arguments", arguments, 1, kMost, "The most words in a command.");
  flags.number("--max-clients", clients, 1, kMost, "The most clients at once.");
  flags.number("--max-queued-bytes", queued_bytes, 1, kMost, "What may wait for a subscriber.");
  flags.number("--grace-ms", grace_ms, 1, kMost, "The wait for a client that is being closed.");
  flags.epilogue("It stores nothing on disk. docs/kv.md lists its commands.");
  flags.parse_or_exit(argc, argv);
  return {static_cast<std::uint16_t>(port),
          {.value_bytes = static_cast<std::size_t>(value_bytes),
           .command_bytes = static_cast<std::size_t>(command_bytes),
           .arguments = static_cast<std::size_t>(arguments),
           .clients = static_cast<std::size_t>(clients),
           .queued_bytes = static_cast<std::size_t>(queued_bytes),
           .grace = std::chrono::milliseconds(grace_ms)}};
}

rt::TcpListener listen_on(std::uint16_t port) {
  rt::IoResult<rt::TcpListener> listener = rt::TcpListener::bind(port);
  if (listener) return std::move(*listener);
  std::string message = listener.error().cause;
  if (listener.error().number == EADDRINUSE) {
    message += "\nAnother program has that port. Stop it, or pass another --port ";
    message += "(0 picks a free one).";
  }
  throw std::runtime_error(message);
}

// It takes a descriptor to tell a client that there is no room, so some are kept back.
std::size_t clients_that_fit(std::size_t wanted) {
  constexpr std::int64_t kKeptBack = 8;
  const std::int64_t spare = rt::spare_descriptors(rt::raise_descriptor_limit(),
                                                   static_cast<std::int64_t>(wanted) + kKeptBack);
  if (spare <= kKeptBack) {
    throw std::runtime_error("the descriptor limit (see `ulimit -Hn`) leaves no room for a client");
  }
  return static_cast<std::size_t>(spare - kKeptBack);
}

// A task of its own, or each wake of the server would cost a read of the signals.
// They end with it, so a second signal has its usual effect.
rt::Async<> stop_at_signal(std::unique_ptr<rt::Signals> signals, const rt::kv::Server& server) {
  co_await signals->next();
  server.stop();
}

void serve(Options options) {
  auto signals = std::make_unique<rt::Signals>(std::initializer_list{SIGINT, SIGTERM});
  std::signal(SIGINT, SIG_DFL);   // A background job inherits it ignored.
  std::signal(SIGPIPE, SIG_IGN);  // Whoever reads our output may leave.
  const auto reactor = std::make_shared<rt::Reactor>();
  rt::TcpListener listener = listen_on(options.port);
  const std::size_t wanted = options.limits.clients;
  options.limits.clients = clients_that_fit(wanted);

  std::printf("Key-value server listening on port %d. It stores nothing on disk.\n",
              listener.port());
  if (options.limits.clients < wanted) {
    std::printf("The descriptor limit (see `ulimit -Hn`) allows only %zu clients.\n",
                options.limits.clients);
  }
  std::fflush(stdout);

  rt::kv::ShortReads short_reads;
  rt::kv::Server server(options.limits);
  rt::Executor executor(reactor);
  executor.spawn(stop_at_signal(std::move(signals), server), "signals");
  const bool in_time = executor.block_on(server.run(std::move(listener)), "server");
  std::puts(in_time ? "Stopped." : "Stopped, though some clients hadn't taken their replies.");
  std::fflush(stdout);
}

}  // namespace

int main(int argc, char** argv) try {
  serve(parse_options(argc, argv));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "kv: %s\n", error.what());
  return 1;
}
