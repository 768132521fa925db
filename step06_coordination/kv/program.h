// What makes a program of the server: its port, its output, and Ctrl-C.
#ifndef STEP06_COORDINATION_KV_PROGRAM_H_
#define STEP06_COORDINATION_KV_PROGRAM_H_

#include <cerrno>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <initializer_list>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>

#include "step04_executor/executor.h"
#include "step05_server/descriptors.h"
#include "step05_server/reactor.h"
#include "step06_coordination/kv/server.h"
#include "step06_coordination/kv/settings.h"
#include "step06_coordination/kv/short_reads.h"
#include "step06_coordination/signals.h"

namespace rt::kv {

/// It holds a `Signals`, so make it before any other thread.
class Program {
 public:
  explicit Program(const Settings& settings)
      : listener_(listen_on(settings.port)), limits_(settings.limits), wanted_(limits_.clients) {
    std::signal(SIGINT, SIG_DFL);   // A background job inherits it ignored.
    std::signal(SIGPIPE, SIG_IGN);  // Whoever reads our output may leave.
    limits_.clients = clients_that_fit(wanted_);
  }

  /// Those of the settings, with no more clients than there are descriptors for.
  const Limits& limits() const { return limits_; }

  /// Runs the server's task on this thread, until SIGINT or SIGTERM. Call it once.
  void run(Server& server, const Server::Start& start = std::identity()) {
    std::printf("Key-value server listening on port %d. It stores nothing on disk.\n",
                listener_.port());
    if (limits_.clients < wanted_) {
      std::printf("The descriptor limit (see `ulimit -Hn`) allows only %zu clients.\n",
                  limits_.clients);
    }
    std::fflush(stdout);

    ShortReads short_reads;
    Executor executor(reactor_);
    executor.spawn(stop_at_signal(std::move(signals_), server), "signals");
    const bool in_time = executor.block_on(server.run(std::move(listener_), start), "server");
    std::puts(in_time ? "Stopped." : "Stopped, though some clients hadn't taken their replies.");
    std::fflush(stdout);
  }

 private:
  static TcpListener listen_on(std::uint16_t port) {
    IoResult<TcpListener> listener = TcpListener::bind(port);
    if (listener) return std::move(*listener);
    std::string message = listener.error().cause;
    if (listener.error().number == EADDRINUSE) {
      message += "\nAnother program has that port. Stop it, or pass another --port ";
      message += "(0 picks a free one).";
    }
    throw std::runtime_error(message);
  }

  // It takes a descriptor to tell a client that there is no room, so some are kept back.
  static std::size_t clients_that_fit(std::size_t wanted) {
    constexpr std::int64_t kKeptBack = 8;
    const std::int64_t spare =
        spare_descriptors(raise_descriptor_limit(), static_cast<std::int64_t>(wanted) + kKeptBack);
    if (spare <= kKeptBack) {
      throw std::runtime_error(
          "the descriptor limit (see `ulimit -Hn`) leaves no room for a client");
    }
    return static_cast<std::size_t>(spare - kKeptBack);
  }

  // A task of its own, or each wake of the server would cost a read of the signals.
  // They end with it, so a second signal has its usual effect.
  static Async<> stop_at_signal(std::unique_ptr<Signals> signals, const Server& server) {
    co_await signals->next();
    server.stop();
  }

  std::unique_ptr<Signals> signals_ =
      std::make_unique<Signals>(std::initializer_list{SIGINT, SIGTERM});
  std::shared_ptr<Reactor> reactor_ = std::make_shared<Reactor>();
  TcpListener listener_;
  Limits limits_;
  std::size_t wanted_;
};

}  // namespace rt::kv

#endif  // STEP06_COORDINATION_KV_PROGRAM_H_
