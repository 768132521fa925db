#include <array>
#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "tests/kit/check.h"
#include "tests/kit/explore.h"
#include "tests/kit/function.h"
#include "tests/kit/threads.h"
#include "tests/step05/socket_pair.h"
#include "tests/step05/worker_adapter.h"

namespace rt::worker_test {

using kit::explore;
using kit::in_one_order;
using kit::SocketPair;

constexpr kit::Mistake kNotServed{
    "a connection left waiting",
    "A worker serves every connection that it has taken, side by side, until its handler ends."};
constexpr kit::Mistake kLeftEarly{
    "a thread that ends before finish",
    "`executor_.run()` returns as soon as no task is left, and a worker often has none. Give the "
    "executor a task that lasts until finish."};
constexpr kit::Mistake kWrongThread{"a handler on the wrong thread",
                                    "All of a worker's handlers are tasks of its one executor."};
constexpr kit::Mistake kTakeWaits{
    "a take that waits", "take returns at once, or the acceptor can't deal the next connection."};
constexpr kit::Mistake kWorkerLost{
    "a worker lost to one connection",
    "Whatever goes wrong with a connection costs that connection, and no other."};
constexpr kit::Mistake kCutOff{
    "a finish that doesn't wait",
    "finish returns only when every task of the worker has ended, and its thread is joined."};
constexpr kit::Mistake kWrongLog{
    "a wrong log",
    "A worker logs each connection, and that it is sleeping when the last has ended."};
constexpr kit::Mistake kTooLate{
    "a connection counted or logged too late",
    "A spawned task may end before the spawn returns. Log and count the connection first."};
constexpr kit::Mistake kUnguarded{
    "a member that two threads share unguarded",
    "take runs on the acceptor's thread, and a report on the worker's. What both touch is a "
    "std::atomic that is changed in one step, or has a mutex."};

constexpr std::string_view kSleeping = "One is sleeping\n";
constexpr std::string_view kFirstServed = "One Received connection: 127.0.0.1:1\nOne is sleeping\n";

/// Calls `first`, and then sends back one byte. It throws at a '!', or if the client has left.
inline Async<> echo(TcpStream stream, kit::Function<void()> first) {
  first();
  std::array<char, 1> byte{};
  auto read = poll_fn([&](Context& cx) { return stream.poll_read(cx, byte); });
  const IoResult<std::size_t> count = co_await read;
  if (count.value_or(0) == 0) throw std::runtime_error("the client has left");
  if (byte[0] == '!') throw 0;  // NOLINT(*-exception-baseclass): a handler may throw anything.
  SocketPair::send(stream.fd(), {byte.data(), 1});
}

struct Client {
  explicit Client(int port = 1) : port(port) {}

  std::string name() const { return "client " + std::to_string(port); }

  Connection connection() {
    return {TcpStream(Socket(std::exchange(pair.near, -1))), loopback(port)};
  }

  void ask(std::string_view request = "x") const {
    kit::step(name() + " sends its request");
    SocketPair::send(pair.far, request);
  }

  void expect_answer(const kit::Mistake& mistake, const char* why) const {
    kit::settle();
    kit::expect(SocketPair::drain(pair.far) == "x", mistake,
                "The worker never answered " + name() + ", " + why + ".");
    char byte = 0;
    kit::expect(::read(pair.far, &byte, 1) == 0, kit::kNotDestroyed,
                "The handler of " + name() + " has ended, but its connection is still open.");
  }

  int port;
  SocketPair pair;
};

/// A worker called One, and what it has logged.
struct Bench {
  Bench() {
    config.log = config.warn = [this](const std::string& line) {
      kit::step("logs: " + line);
      const std::lock_guard lock(mutex);
      lines += line + "\n";
    };
  }

  ~Bench() {
    in_one_order([&] {
      const kit::Suspect suspect(kit::kLostWake, "finish never returns, with no connection open.");
      started.worker.reset();
    });
  }

  void start() {
    started = answer::start_worker(config, [this](TcpStream stream, const ServerConfig& given) {
      if (unable) {
        unable = false;
        throw std::range_error("no coroutine could be made");
      }
      return echo(std::move(stream), [this, &given] {
        kit::expect(given.log != nullptr, kit::kWrongResult, "The handler didn't get `config_`.");
        kit::expect(Current<Spawner>::find() == started.executor, kWrongThread,
                    "The handler was polled by something other than `executor_`.");
        if (on_begin) on_begin();
      });
    });
    worker = started.worker.get();
    new_lines();  // The constructor's own.
  }

  void start_idle() {
    in_one_order([&] { start(); });
  }

  void take(Client& client) {
    kit::step("calls take() with " + client.name());
    const kit::Suspect suspect(kTakeWaits, "take has not returned.");
    worker->take(client.connection());
  }

  void finish() {
    kit::step("calls finish()");
    worker->finish();
    kit::step("finish() returns");
  }

  /// Spawns a task that is no handler. It calls `first`, and ends when `client` has its answer.
  void spawn(Client& client, kit::Function<void()> first = [] {}) {
    kit::step("spawns another task on the worker's executor");
    started.executor->spawn_detached(echo(client.connection().stream, std::move(first)),
                                     [](const Outcome<Unit>& /*outcome*/) {});
  }

  /// The lines since the last call.
  std::string new_lines() {
    const std::lock_guard lock(mutex);
    return std::exchange(lines, "");
  }

  void expect_lines(std::string_view wanted, const kit::Mistake& mistake = kWrongLog) {
    kit::settle();
    kit::expect_equal(new_lines(), std::string(wanted), "what was just logged", mistake);
  }

  bool unable = false;             // The next handler throws before it has a coroutine.
  kit::Function<void()> on_begin;  // Each handler calls it.
  std::mutex mutex;
  std::string lines;
  ServerConfig config;
  answer::StartedWorker started{};
  AnyWorker* worker = nullptr;  // Tasks may not look at the unique_ptr while it is reset.
};

/// Runs `test` once, on an idle worker.
void with_a_worker(void (*test)(Bench&)) {
  explore([test] {
    Bench bench;
    bench.start_idle();
    in_one_order([&] { test(bench); });
  });
}

/// Sets `ended` when the next thread that gives itself a name has ended.
kit::OnTrace watch_thread(std::atomic<bool>& ended) {
  struct Notice {
    std::atomic<bool>& ended;
    ~Notice() {
      kit::step("the worker's thread ends");
      ended = true;
    }
  };
  return kit::OnTrace([&ended](const trace::Event& event) {
    if (event.kind != trace::Kind::kThreadName) return;
    thread_local const Notice notice{ended};
  });
}

TEST(Worker, SleepsBetweenConnectionsUntilItIsFinished) {
  const auto scenario = [] {
    std::atomic<bool> ended = false;
    const kit::OnTrace hook = watch_thread(ended);
    Bench bench;
    bench.start();
    for (const int port : {1, 2, 3}) {
      kit::expect(!kit::sleeps_with_a_timeout(), kit::kSpinning,
                  "An idle worker sets a timer, to come back and look.");
      kit::expect(!ended, kLeftEarly, "work() has returned, although nobody has called finish.");
      Client client(port);
      client.ask();
      bench.take(client);
      client.expect_answer(kNotServed, "which came while it had no other");
    }
    const kit::Suspect suspect(kit::kLostWake, "finish never returns, with no connection open.");
    bench.finish();
    kit::expect(ended, kCutOff, "finish returned before the worker's thread had ended.");
  };
  explore([&] { in_one_order(scenario); });
}

TEST(Worker, ServesSideBySideAndLogsTheLastEnd) {
  with_a_worker([](Bench& bench) {
    for (const int port : {1, 3}) {
      Client slow(port);
      Client quick(port + 1);
      for (Client* client : {&slow, &quick}) {
        bench.take(*client);
        bench.expect_lines("One Received connection: 127.0.0.1:" + std::to_string(client->port) +
                           "\n");
      }
      quick.ask();
      quick.expect_answer(kNotServed, "while an earlier client takes its time");
      bench.expect_lines("");
      slow.ask();
      slow.expect_answer(kNotServed, "whose request has now arrived");
      bench.expect_lines(kSleeping);
    }
  });
}

TEST(Worker, OutlivesAClientThatLeftAndAHandlerThatThrows) {
  const kit::Suspect suspect(kWorkerLost, "A handler threw.");
  with_a_worker([](Bench& bench) {
    Client patient(1);
    bench.take(patient);
    Client hasty(2);
    kit::step("client 2 leaves before the worker has seen it");
    SocketPair::close(hasty.pair.far);
    bench.take(hasty);
    kit::settle();
    kit::expect(bench.new_lines().contains("One lost a connection to an exception"), kWrongLog,
                "The handler of client 2 threw, and `log_exception` was not called.");
    patient.ask();
    patient.expect_answer(kWorkerLost, "since another client's handler threw");
    bench.expect_lines(kSleeping);
    Client rude(3);
    bench.take(rude);
    bench.expect_lines("One Received connection: 127.0.0.1:3\n");
    kit::step("the handler of client 3 will throw an int");
    rude.ask("!");
    kit::settle();
    const std::string lines = bench.new_lines();
    kit::expect(lines.contains("to an exception") && lines.contains(kSleeping), kWrongLog,
                "The last handler threw, so both the exception and the sleep should be logged.");
  });
}

TEST(Worker, DoesNotCountAConnectionThatGotNoTask) {
  with_a_worker([](Bench& bench) {
    Client unlucky(2);
    bench.unable = true;
    try {
      bench.take(unlucky);
    } catch (const std::range_error&) {
      kit::step("the call of `handler_` throws, which the acceptor would log");
    }
    kit::settle();
    bench.new_lines();
    Client next(1);
    bench.take(next);
    next.ask();
    next.expect_answer(kWorkerLost, "since the handler threw for another");
    if (!bench.new_lines().contains(kSleeping)) {
      kit::remark("If the call of `handler_` itself throws, the connection is counted for ever.");
    }
  });
}

TEST(Worker, FinishWaitsForOpenConnectionsAndForOtherTasks) {
  with_a_worker([](Bench& bench) {
    Client client(1);
    Client other(2);
    bench.take(client);
    bench.spawn(other);
    const kit::Thread finisher("finish()", [&] { bench.finish(); });
    finisher.expect_blocked(kCutOff, "finish returned while client 1 was still being served.");
    client.ask();
    client.expect_answer(kCutOff, "which it took before finish was called");
    bench.expect_lines(kFirstServed);
    finisher.expect_blocked(kCutOff, "finish returned while the other task was still waiting.");
    other.ask();
    other.expect_answer(kCutOff, "whose task was spawned before finish was called");
    finisher.expect_done(kit::kLostWake, "finish sleeps on, although the last task has ended.");
    bench.expect_lines("");
  });
}

TEST(Worker, FinishWaitsForAnotherTaskWithNoConnectionOpen) {
  with_a_worker([](Bench& bench) {
    Client other(1);
    bench.spawn(other);
    const kit::Thread finisher("finish()", [&] { bench.finish(); });
    finisher.expect_blocked(kCutOff, "finish returned while the other task was still waiting.");
    other.ask();
    other.expect_answer(kCutOff, "whose task was spawned before finish was called");
  });
}

// In the server, the acceptor is a task of worker One.
TEST(Worker, TakesFromATaskOfItsOwn) {
  with_a_worker([](Bench& bench) {
    Client client(1);
    Client acceptor(2);
    client.ask();
    bench.spawn(acceptor, [&] { bench.worker->take(client.connection()); });
    client.expect_answer(kNotServed, "which a task on its own thread gave it");
    bench.expect_lines(kFirstServed);
  });
}

TEST(Worker, TakesHundredsWhileItsThreadIsBusy) {
  std::array<Client, 300> clients;
  std::size_t begun = 0;
  kit::Gate all_begun;
  kit::Gate busy;
  kit::Gate go_on;
  Bench bench;
  bench.on_begin = [&] {
    if (++begun == clients.size()) all_begun.open();
  };
  bench.start();
  Client other(2);
  other.ask();
  const kit::Suspect suspect(kNotServed, "300 connections came while a long poll was under way.");
  bench.spawn(other, [&] {
    busy.open();
    go_on.wait();
  });
  busy.wait();
  for (Client& client : clients) bench.take(client);
  go_on.open();
  all_begun.wait();
  bench.new_lines();
  for (const Client& client : clients) client.ask();
  bench.finish();
  bench.expect_lines(kSleeping);
}

TEST(Worker, AHandlerMayEndBeforeTakeReturns) {
  for (const bool idle : {true, false}) {
    explore([idle] {
      Client client;
      client.ask();
      Bench bench;
      idle ? bench.start_idle() : bench.start();
      bench.take(client);
      client.expect_answer(kit::kLostWake, "which came as it was starting or falling asleep");
      bench.expect_lines(kFirstServed, kTooLate);
    });
  }
}

TEST(Worker, TakesAConnectionAtAnyPointOfAnothersEnd) {
  explore([] {
    Client first(1);
    Client second(2);
    Bench bench;
    bench.start_idle();
    in_one_order([&] { bench.take(first); });
    const kit::Suspect suspect(kUnguarded, "One handler ended while take was called again.");
    first.ask();
    bench.worker->take(second.connection());
    kit::settle();
    in_one_order([&] {
      bench.new_lines();
      second.ask();
      second.expect_answer(kit::kLostWake, "which came just as it was falling asleep");
      bench.expect_lines(kSleeping, kUnguarded);
    });
  });
}

TEST(Worker, FinishesAtAnyPointOfItsStart) {
  for (const bool takes : {false, true}) {
    explore([takes] {
      Client client;
      client.ask();
      Bench bench;
      bench.start();
      if (takes) bench.take(client);
      const kit::Suspect suspect(kit::kLostWake, "finish came as the thread was starting.");
      bench.finish();
      if (takes) client.expect_answer(kCutOff, "which it took just before finish was called");
    });
  }
}

TEST(Worker, FinishesAtAnyPointOfTheLastConnectionsEnd) {
  explore([] {
    Client client;
    Bench bench;
    bench.start_idle();
    in_one_order([&] { bench.take(client); });
    client.ask();
    const kit::Suspect suspect(kit::kLostWake, "finish came as the last connection was ending.");
    bench.finish();
    client.expect_answer(kCutOff, "which it took before finish was called");
    bench.expect_lines(kFirstServed);
  });
}

}  // namespace rt::worker_test
