#include <cerrno>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "step04_executor/timeout.h"
#include "tests/kit/check.h"
#include "tests/kit/coroutine_traps.h"
#include "tests/kit/function.h"
#include "tests/kit/probe.h"
#include "tests/step05/acceptor_adapter.h"
#include "tests/step05/virtual_world.h"

namespace rt::acceptor_test {

using namespace std::chrono_literals;
using answer::kBetweenWarnings;
using answer::kPause;

constexpr kit::Mistake kOutOfTurn{
    "a connection dealt out of turn",
    "Each connection goes to the next worker, from the first to the last and round again."};
constexpr kit::Mistake kLeftWaiting{
    "a client left in the backlog",
    "One event may stand for many clients, and no other follows. So accept until it is Pending."};
constexpr kit::Mistake kGaveUp{"an acceptor that gives up",
                               "No error ends the acceptor: without it, the server is deaf."};
constexpr kit::Mistake kWrongPause{
    "a wrong pause", "No event announces a free descriptor, so try again after each kPause."};
constexpr kit::Mistake kWrongWarnings{
    "wrong warnings",
    "Warn at an error, unless the last warning was less than kBetweenWarnings ago."};
constexpr kit::Mistake kStarvation{
    "other tasks starved",
    "The acceptor shares its thread. Awaiting `accept()` gives way now and then; a loop that never "
    "awaits doesn't."};

struct FakeWorker final : AnyWorker {
  FakeWorker(const ServerConfig& config, kit::Function<void(int fd)> on_take)
      : AnyWorker("", config), on_take(std::move(on_take)) {}
  void take(Connection connection) override { on_take(connection.stream.fd()); }
  void finish() override {}
  std::uint64_t polls() const override { return 0; }

  kit::Function<void(int fd)> on_take;
};

struct Table : kit::VirtualWorld {
  explicit Table(int worker_count = 3) {
    config.warn = [this](const std::string& line) {
      kit::step("the acceptor warns: " + line);
      kit::expect_equal(line, "Connection failed: " + system_failure("accept", error).error().cause,
                        "the warning", kWrongWarnings);
      warnings.push_back(now());
    };
    for (int i = 0; i < worker_count; ++i) {
      workers.push_back(std::make_unique<FakeWorker>(config, [this, i](int fd) { took(i, fd); }));
    }
    acceptor = answer::make_acceptor(TcpListener(Socket(listener.fd()), 0), workers, config);
  }

  void connect(int count) {
    for (int i = 0; i < count; ++i) {
      kit::ScriptedSocket& client = network.open("client " + std::to_string(clients.size() + 1));
      clients.push_back(client.fd());
      listener.queue(client);
    }
  }

  /// Has the next accept fail, and wakes the acceptor to make it.
  void fail_once(int number) {
    error = number;
    listener.fail_next(kit::ScriptedSocket::Side::kRead, number);
  }

  void took(std::size_t worker, int fd) {
    kit::step("worker " + std::to_string(worker + 1) + " takes a connection");
    kit::expect(fd == clients.at(deals.size()), kOutOfTurn, "An earlier client was never dealt.");
    kit::expect_equal(worker + 1, deals.size() % workers.size() + 1,
                      "the worker for client " + std::to_string(deals.size() + 1), kOutOfTurn);
    deals.push_back(now());
    after_take();
  }

  /// Runs the acceptor until `end`, and cancels it.
  void run_until(Duration end) { run_until(end, executor); }
  void run_until(Duration end, Executor& on) {
    try {
      const bool ended = on.block_on(timeout(end, acceptor->run())).has_value();
      kit::expect(!ended, kGaveUp, "run() has returned.");
    } catch (const std::exception& thrown) {
      kit::fail(kGaveUp, std::string("run() threw: ") + thrown.what());
    }
  }

  void expect_dealt(std::size_t count, const kit::Mistake& mistake = kLeftWaiting) const {
    kit::expect_equal(deals.size(), count, "the number of connections that reached a worker",
                      mistake);
    kit::expect_equal(acceptor->dealt(), count, "dealt()");
  }

  int accepts() const { return listener.calls(kit::ScriptedSocket::Side::kRead); }

  kit::ScriptedSocket& listener = network.open("the listener");
  ServerConfig config;
  Workers workers;
  std::unique_ptr<answer::AnyAcceptor> acceptor;
  int error = EMFILE;  // That a warning should name.
  std::vector<int> clients;
  std::vector<Duration> deals;
  std::vector<Duration> warnings;
  kit::Function<void()> after_take = [] {};
};

TEST(Acceptor, AcceptsTwentyClientsAtOneEvent) {
  Table table;
  table.at(1s, [&] { table.connect(20); });
  table.at(1001ms, [&] { table.expect_dealt(20); });
  table.run_until(2s);
}

TEST(Acceptor, DealsInTurn) {
  for (const int workers : {1, 2, 3, 5}) {
    Table table(workers);
    table.connect(2);
    for (int i = 1; i <= 7; ++i) table.at(i * 1s, [&] { table.connect(1); });
    table.run_until(8s);
    table.expect_dealt(9);
    kit::step("two more clients connect, and the check calls drain()");
    table.connect(2);
    kit::Probe("drain()", table.acceptor->drain()).expect_ready("the backlog is empty");
    table.expect_dealt(11);
    kit::expect(table.warnings.empty(), kWrongWarnings, "It warned, although nothing failed.");
  }
}

/// Clients that cost next to nothing, so that there can be more of them than 16 bits count.
struct Crowd final : SocketCalls {
  int accept(int /*fd*/, sockaddr_in& /*from*/) override {
    errno = EAGAIN;
    if (accepted == arrived) return -1;
    return 2'000'000 + accepted++;
  }
  int close(int /*fd*/) override { return 0; }

  int arrived = 0;
  int accepted = 0;
};

void deal_a_crowd(int workers) {
  constexpr int kBurst = TcpListener::kBacklog + 4;
  Table table(workers);
  int dealt = 0;
  for (int i = 0; i < workers; ++i) {
    static_cast<FakeWorker&>(*table.workers[i]).on_take = [&dealt, i, workers](int /*fd*/) {
      if (dealt++ % workers == i) return;
      kit::fail(kOutOfTurn, "Client " + std::to_string(dealt) + " went to worker " +
                                std::to_string(i + 1) + " of " + std::to_string(workers) + ".");
    };
  }
  Crowd crowd;
  const Current<SocketCalls> current(crowd);
  for (int burst = 1; burst <= 16; ++burst) {
    table.at(burst * 1s, [&] {
      crowd.arrived += kBurst;
      table.connect(1);  // For its event alone: the crowd answers every accept.
    });
    table.at(burst * 1s + 1ns, [&] {
      kit::expect_equal(dealt, crowd.arrived, "the number of connections that reached a worker",
                        kLeftWaiting);
    });
  }
  table.run_until(17s);
  kit::expect_equal(table.acceptor->dealt(), std::uint64_t{16} * kBurst, "dealt()");
}

TEST(Acceptor, DealsACrowdToFewWorkers) { deal_a_crowd(3); }
TEST(Acceptor, DealsACrowdToManyWorkers) { deal_a_crowd(300); }

TEST(Acceptor, SleepsUntilAClientComes) {
  Table table;
  table.at(10'001ms, [&] {
    kit::expect(table.accepts() < 5, kit::kSpinning,
                "With no client, accept was tried " + std::to_string(table.accepts()) + " times.");
    table.connect(1);
  });
  table.run_until(11s);
  table.expect_dealt(1);
  kit::expect_time(table.deals.front(), 10'001ms, "The client was dealt", kLeftWaiting);
}

TEST(Acceptor, PausesWhileOutOfDescriptorsAndThenResumes) {
  Table table;
  table.connect(1);
  table.at(1s, [&] {
    table.listener.fail_accepts(EMFILE);
    table.connect(3);
  });
  table.at(1s + kPause / 2, [&] { table.connect(1); });  // No reason to cut a pause short.
  table.at(1s + 6 * kPause + 1ms, [&] { table.listener.fail_accepts(0); });
  table.run_until(2s);
  table.expect_dealt(5, kWrongPause);
  for (const int i : {1, 2, 3}) {
    kit::expect_time(table.deals.at(i), 1s + 7 * kPause,
                     "Client " + std::to_string(i + 1) + " was dealt", kWrongPause);
  }
}

TEST(Acceptor, PausesAfterAnErrorOfAnyKind) {
  for (const int error : {EMFILE, ENFILE, ENOBUFS, ENOMEM, EPERM, EINVAL, EBADF}) {
    Table table;
    for (const Duration time : {1s, 2s}) {
      table.at(time, [&] {
        table.fail_once(error);
        table.connect(1);
      });
    }
    table.run_until(3s);
    table.expect_dealt(2, kWrongPause);
    kit::expect_time(table.deals.front(), 1s + kPause, "Client 1 was dealt", kWrongPause);
    kit::expect_time(table.deals.back(), 2s + kPause, "Client 2 was dealt", kWrongPause);
    kit::expect_equal(table.warnings.size(), 1U, "the number of warnings", kWrongWarnings);
  }
}

TEST(Acceptor, WarnsNowAndThen) {
  Table table;
  table.listener.fail_accepts(EMFILE);
  table.connect(1);
  // One success in between is no reason to warn again.
  table.at(1001ms, [&] { table.listener.fail_accepts(0); });
  table.after_take = [&] { table.listener.fail_accepts(EMFILE); };
  table.run_until(5 * kBetweenWarnings + 1s);
  kit::expect_equal(table.warnings.size(), 6U, "the number of warnings in 26 s of errors",
                    kWrongWarnings);
  for (int i = 0; const Duration warned : table.warnings) {
    kit::expect_time(warned, i++ * kBetweenWarnings, "A warning came", kWrongWarnings);
  }
}

TEST(Acceptor, CountsTheTimeFromItsLastWarning) {
  struct Trouble {
    Duration time;
    int error;
    bool warns;
  };
  Table table;
  for (const Trouble& trouble : {Trouble{1s, EMFILE, true},
                                 {3s, ENOBUFS, false},
                                 {6900ms, ENFILE, true},
                                 {11'900ms - 1ns, EMFILE, false},
                                 {12s, ENOMEM, true},
                                 {60s, ENOMEM, true},
                                 {61s, ENOMEM, false}}) {
    table.at(trouble.time, [&table, trouble] {
      table.warnings.clear();
      table.fail_once(trouble.error);
    });
    table.at(trouble.time + 1ns, [&table, trouble] {
      kit::expect_equal(table.warnings.size(), trouble.warns ? 1U : 0U,
                        "the number of warnings for the error at " + kit::to_text(trouble.time),
                        kWrongWarnings);
    });
  }
  table.run_until(62s);
}

TEST(Acceptor, WarnsOnAMachineThatHasJustStarted) {
  struct SinceBoot final : Clock {
    explicit SinceBoot(const kit::VirtualClock& clock) : clock(clock) {}
    Instant now() const override { return Instant(clock.elapsed()); }
    const kit::VirtualClock& clock;
  };
  Table table;
  const SinceBoot clock(table.clock);
  Executor executor(table.network.driver(table.driver), clock);
  table.fail_once(EMFILE);
  table.run_until(1s, executor);
  kit::expect(table.warnings.size() == 1, kWrongWarnings,
              "The first error got no warning, on a clock that started at Instant{}. That is a "
              "time like any other, so it can't stand for \"never\".");
}

TEST(Acceptor, OutlivesAWorkerThatThrows) {
  Table table(1);
  table.config.warn = [](const std::string& line) { kit::step("the acceptor warns: " + line); };
  table.after_take = [&] {
    if (table.deals.size() == 1) throw std::runtime_error("the worker has no thread to spare");
  };
  table.connect(3);
  table.run_until(1s);
  kit::expect_equal(table.deals.size(), 3U, "the number of connections that reached the worker",
                    kGaveUp);
}

Async<> raise_flag(bool& flag) {
  kit::step("the other task gets its turn");
  flag = true;
  co_return;
}

TEST(Acceptor, LetsOtherTasksRunThoughClientsNeverStopComing) {
  Table table;
  bool other_ran = false;
  table.after_take = [&] {
    if (table.deals.size() == 1) {
      table.executor.spawn_detached(raise_flag(other_ran), [](const Outcome<Unit>& /*outcome*/) {});
    }
    kit::expect(table.deals.size() < 1000, kStarvation,
                "1000 connections were dealt while another task was waiting for its turn.");
    if (!other_ran) table.connect(1);
  };
  table.connect(1);
  table.run_until(1s);
  table.expect_dealt(table.clients.size());
}

}  // namespace rt::acceptor_test
