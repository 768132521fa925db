// The whole server: an acceptor and its workers.
//
//   Server server(TcpListener::bind(7878).value(), ServerConfig{});
//   Server other(TcpListener::bind(7879).value(), ServerConfig{}, my_handler);
//   ...
//   server.stop();
#ifndef STEP05_SERVER_SERVER_H_
#define STEP05_SERVER_SERVER_H_

#include <sys/eventfd.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "step03_combinators/map.h"
#include "step03_combinators/race.h"
#include "step05_server/acceptor.h"
#include "step05_server/descriptor.h"
#include "step05_server/handler.h"
#include "step05_server/mode.h"
#include "step05_server/polling_worker.h"
#include "step05_server/thread_worker.h"
#include "step05_server/worker.h"

namespace rt {

struct ServerTotals {
  std::uint64_t connections = 0;
  std::uint64_t polls = 0;  ///< Made by the workers.
};

/// Serves from its construction until `stop`. Use it from a plain thread.
class Server {
 public:
  /// Greets each request, as docs/protocol.md says.
  Server(TcpListener listener, ServerConfig config, Mode mode = Mode::kReactor,
         std::size_t workers = 3)
      : config_(std::move(config)) {
    start(std::move(listener), mode, workers, handle_client, blocking::handle_client);
  }
  /// The same, with the mode as a `--mode` flag names it.
  Server(TcpListener listener, ServerConfig config, std::string_view mode, std::size_t workers = 3)
      : Server(std::move(listener), std::move(config), mode_named(mode), workers) {}

  /// Serves each connection with `handler`, which several threads may run at
  /// once. `stop` waits for it, so it should read under a `StopReading`.
  ///
  /// With Mode::kThreads each connection's thread has a reactor of its own,
  /// which takes two more descriptors.
  Server(TcpListener listener, ServerConfig config, const Handler& handler,
         Mode mode = Mode::kReactor, std::size_t workers = 3)
      : config_(std::move(config)) {
    const auto run_to_end = [handler](TcpStream stream, const ServerConfig& borrowed) {
      Executor(std::make_shared<Reactor>()).block_on(handler(std::move(stream), borrowed));
    };
    start(std::move(listener), mode, workers, handler, run_to_end);
  }

  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server() { stop(); }

  /// Stops accepting, and waits until every request that has arrived is answered.
  ServerTotals stop() {
    if (!accepting_) return totals_;
    stopping_.request_stop();
    closing_.first.complete(Unit{});
    totals_.connections = accepting_->wait();
    accepting_.reset();
    for (const auto& worker : workers_) {
      worker->finish();
      totals_.polls += worker->polls();
    }
    return totals_;
  }

 private:
  static std::string name_of(std::size_t index) {
    constexpr std::array kNames{"One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight"};
    return index < kNames.size() ? kNames.at(index) : "Worker " + std::to_string(index + 1);
  }

  void start(TcpListener listener, Mode mode, std::size_t workers, const Handler& handler,
             const BlockingHandler& blocking_handler) {
    if (workers == 0) throw std::invalid_argument("a server needs at least one worker");
    if (!handler) throw std::invalid_argument("a server needs a handler");
    config_.stop = stopping_.get_token();
    // The acceptor is only a task, so it can share worker One's thread. Then every
    // third connection stays where it was accepted, and wakes nobody. Workers that
    // have no reactor can't host it, so in their modes it gets a thread to itself.
    Worker* host = nullptr;
    switch (mode) {
      case Mode::kReactor:
        host = &add_workers<Worker>(workers, handler);
        break;
      case Mode::kPolling:
        add_workers<PollingWorker>(workers, handler);
        break;
      case Mode::kThreads:
        add_workers<ThreadWorker>(workers, blocking_handler);
        break;
    }
    if (host == nullptr) host = &spare_.emplace("Listener", silent_, handler);
    // Throws if the workers have left no descriptor for a client.
    std::ignore = Descriptor(::eventfd(0, EFD_CLOEXEC), "eventfd");
    accepting_.emplace(host->executor().spawn(accept(std::move(listener)), "acceptor"));
  }

  /// Gives the first of them.
  template <class W>
  W& add_workers(std::size_t count, const auto& handler) {
    for (std::size_t i = 0; i < count; ++i) {
      workers_.push_back(std::make_unique<W>(name_of(i), config_, handler));
    }
    return static_cast<W&>(*workers_.front());
  }

  Async<std::uint64_t> accept(TcpListener listener) {
    Acceptor acceptor(std::move(listener), workers_, config_);
    auto closed = std::move(closing_.second) | map([](std::optional<Unit> /*unused*/) {});
    try {
      co_await race(acceptor.run(), std::move(closed));
      co_await acceptor.drain();
    } catch (const std::exception& error) {
      config_.warn("The server has stopped accepting: " + quote(error.what()));
    }
    co_return acceptor.dealt();
  }

  std::stop_source stopping_;
  ServerConfig config_;
  const ServerConfig silent_;
  std::pair<Completer<Unit>, Completion<Unit>> closing_ = completion<Unit>();
  Workers workers_;
  std::optional<Worker> spare_;
  std::optional<JoinHandle<std::uint64_t>> accepting_;
  ServerTotals totals_;
};

}  // namespace rt

#endif  // STEP05_SERVER_SERVER_H_
