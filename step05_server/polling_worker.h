// `--mode polling`: a worker with no reactor, which tries every connection over
// and over. It sleeps only when it has none at all.
#ifndef STEP05_SERVER_POLLING_WORKER_H_
#define STEP05_SERVER_POLLING_WORKER_H_

#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <utility>

#include "step01_threads/channel.h"
#include "step04_executor/round_robin.h"
#include "step05_server/any_worker.h"
#include "step05_server/io_driver.h"
#include "trace/hook.h"

namespace rt {

/// Watches nothing, and keeps the contract by saying "try again" at once.
class BusyDriver final : public IoDriver {
 public:
  void wake_when_ready(int /*fd*/, Interest /*interest*/, const Waker& waker) override {
    waker.wake_by_ref();
  }
  void forget(int /*fd*/) override {}
  void park(std::optional<Duration> /*timeout*/) override {}
  void unpark() override {}
};

class PollingWorker final : public AnyWorker {
 public:
  PollingWorker(std::string name, const ServerConfig& config, Handler handler)
      : AnyWorker(std::move(name), config), handler_(std::move(handler)) {
    auto ends = channel<Connection>();
    inbox_.emplace(std::move(ends.first));
    thread_ = std::thread(&PollingWorker::work, this, std::move(ends.second));
  }
  ~PollingWorker() override { finish(); }

  void take(Connection connection) override { inbox_.value().send(std::move(connection)); }

  void finish() override {
    inbox_.reset();
    if (thread_.joinable()) thread_.join();
  }

  std::uint64_t polls() const override { return executor_.polls(); }

 private:
  void work(Receiver<Connection> inbox) {
    trace::name_thread(name_);
    const auto busy = std::make_shared<BusyDriver>();
    const Current<Driver> driver(*busy);
    while (true) {
      const bool idle = executor_.empty();
      if (idle) log_sleeping();
      // `recv` looks and sleeps under one lock, so no connection slips in between.
      if (std::optional<Connection> next = idle ? inbox.recv() : inbox.try_recv()) {
        start(std::move(*next));
      } else if (idle) {
        return;
      }
      executor_.poll();
    }
  }

  void start(Connection connection) try {
    log_connection(connection);
    const auto report = [this](const Outcome<Unit>& outcome) {
      if (!outcome) log_exception(outcome.error());
    };
    executor_.spawn_detached(handler_(std::move(connection.stream), config_), report, "handler");
  } catch (...) {
    log_exception(std::current_exception());
  }

  Handler handler_;
  RoundRobinExecutor executor_;
  std::optional<Sender<Connection>> inbox_;
  std::thread thread_;
};

}  // namespace rt

#endif  // STEP05_SERVER_POLLING_WORKER_H_
