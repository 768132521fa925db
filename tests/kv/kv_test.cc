// What can't be seen from outside the key-value server, or only by waiting.
#include <gtest/gtest.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <latch>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <random>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "step04_executor/executor.h"
#include "step05_server/descriptor.h"
#include "step05_server/reactor.h"
#include "step06_coordination/kv/server.h"
#include "step06_coordination/kv/short_reads.h"
#include "step07_work_stealing/kv/batch_mutex.h"
#include "step07_work_stealing/kv/client_task.h"
#include "tests/kit/allocations.h"
#include "tests/kit/check.h"
#include "tests/kit/scripted_network.h"
#include "tests/kit/virtual_driver.h"

namespace rt::kv {
namespace {

using namespace std::chrono_literals;
using kit::ScriptedSocket;

std::string repeat(std::string_view text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

/// A server on scripted sockets. It runs only inside `pass`.
struct Stage {
  explicit Stage(const Limits& limits = {}) : server(limits) {
    executor.spawn_detached(
        server.run(TcpListener(Socket(listener.fd()), 1)),
        [this](const Outcome<bool>& outcome) { in_time = outcome && *outcome; });
  }

  ScriptedSocket& connect(std::string_view bytes) {
    ScriptedSocket& socket = network.open("client " + std::to_string(network.sockets().size()));
    socket.arrive(bytes);
    listener.queue(socket);
    return socket;
  }

  void pass(Duration time) { executor.block_on(sleep(time)); }

  kit::ScriptedNetwork network;
  ScriptedSocket& listener = network.open("the listener");
  kit::VirtualClock clock;
  std::shared_ptr<kit::VirtualDriver> driver = std::make_shared<kit::VirtualDriver>(clock);
  std::optional<bool> in_time;
  Server server;
  Executor executor{network.driver(driver), clock};
};

TEST(Store, AgreesWithAMapThroughGrowthAndErasure) {
  Store store;
  std::map<std::string, std::pair<std::string, Date>> model;
  std::minstd_rand random(6);
  for (Date now = 0; now < 20'000; ++now) {
    const std::string key = std::to_string(random() % 400);
    const bool there = model.contains(key) && model[key].second >= now;
    const Entry* const entry = store.find(key, now);
    ASSERT_EQ(entry != nullptr, there);
    ASSERT_TRUE(!there || entry->value() == model[key].first);
    const Date expiry = now + static_cast<Date>(random() % 1000);
    if (random() % 3 == 0) {
      ASSERT_EQ(store.remove(key, now), there);
      model.erase(key);
    } else if (there && random() % 2 == 0) {
      store.expire(key, model[key].second = expiry);
    } else {
      model[key] = {std::to_string(now), expiry};
      store.set(key, model[key].first, expiry);
    }
    store.sweep(now, random() % 2);
  }
  EXPECT_FALSE(store.sweep(kLastDate, 400));
  EXPECT_EQ(store.size(), 0);
}

TEST(Store, IsUnchangedByScoutingAnyInput) {
  Store store;
  store.set("key", "value", std::nullopt);
  std::string input;
  for (int i = 0; i < 20; ++i) input += "*3\r\n$3\r\nDEL\r\n$3\r\nkey\r\n$3\r\n\r*\r\r\n";
  for (std::size_t size = 0; size <= input.size(); ++size) {
    const std::vector<char> exact(input.data(), input.data() + size);  // So ASan sees its end.
    scout({exact.data(), size}, store);
  }
  EXPECT_EQ(store.size(), 1U);
  EXPECT_EQ(store.find("key", 0)->value(), "value");
}

TEST(Expiry, IsExactToTheMillisecond) {
  Stage stage;
  ScriptedSocket& client = stage.connect("SET k 1 PX 2000\n");
  for (const auto& [time, commands] :
       {std::pair(500ms, "INCR k\nTTL k\n"), std::pair(1ms, "TTL k\n"),
        std::pair(1499ms, "PTTL k\n"), std::pair(1ms, "PTTL k\n")}) {
    stage.pass(time);
    client.arrive(commands);
  }
  stage.pass(1ms);
  EXPECT_EQ(client.written(), "+OK\r\n:2\r\n:2\r\n:1\r\n:0\r\n:-2\r\n");
}

TEST(Expiry, FreesKeysUnaskedAndInBatches) {
  Stage stage;
  std::string commands = "SET stays v\n";
  for (int i = 0; i < 2500; ++i) commands += "SET " + std::to_string(i) + " v PX 50\n";
  ScriptedSocket& client = stage.connect(commands);
  stage.pass(Server::kSweepPeriod - 1ms);
  std::vector<std::size_t> sizes{stage.server.store().size()};
  for (int i = 0; i < 8; ++i) {
    stage.pass(Server::kSweepRest);
    if (stage.server.store().size() != sizes.back()) sizes.push_back(stage.server.store().size());
  }
  EXPECT_EQ(sizes, (std::vector<std::size_t>{2501, 1501, 501, 1}));

  const int sleeps = stage.driver->sleeps();
  stage.pass(1h);
  EXPECT_EQ(stage.driver->sleeps(), sleeps + 1) << "With nothing to expire, it should sleep";

  client.arrive("EXPIRE stays 1\n");
  stage.pass(1s + 2 * Server::kSweepPeriod);
  EXPECT_EQ(stage.server.store().size(), 0);
}

TEST(Memory, AClaimedLengthTakesNone) {
  Stage stage;
  ScriptedSocket& client = stage.connect("*1048576\r\n$3\r\nSET\r\n$67108864\r\nabc");
  const kit::MemoryBudget budget(64 << 10, kit::kWrongResult, "After a claim of 64 MiB");
  stage.pass(1ms);
  EXPECT_EQ(client.unread(), 0);
  EXPECT_FALSE(client.write_shut());
}

TEST(Batches, CostOneWriteAndNoAllocationForEachCommand) {
  Stage stage;
  const std::string batch = repeat("*2\r\n$3\r\nGET\r\n$20\r\na-key-past-any-short\r\n", 200);
  ScriptedSocket& client = stage.connect("SET a-key-past-any-short v\n");
  stage.pass(1ms);
  client.arrive(batch);
  const std::size_t before = kit::allocations;
  stage.pass(1ms);
  EXPECT_LT(kit::allocations - before, 200);  // The kit's own log takes most of them.
  EXPECT_EQ(client.calls(ScriptedSocket::Side::kWrite), 2);
  EXPECT_EQ(client.written(), "+OK\r\n" + repeat("$1\r\nv\r\n", 200));
}

TEST(Batches, LetAnotherClientIn) {
  Stage stage;
  ScriptedSocket& flood = stage.connect(repeat("INCR n\n", 2000));
  const ScriptedSocket& other = stage.connect("GET n\n");
  stage.pass(1ms);
  EXPECT_EQ(other.written(), "$3\r\n" + std::to_string(Connection::kBatchCommands) + "\r\n");
  EXPECT_TRUE(flood.written().ends_with(":2000\r\n"));
}

TEST(Limits, AClientThatDoesNotReadIsReadOnlySoFar) {
  Stage stage({.command_bytes = 20'000});
  ScriptedSocket& client = stage.connect(repeat("PING\n", 20'000));
  client.set_room(0);
  stage.pass(1h);
  EXPECT_LE(client.unread(), 100'000 - 20'000);
  EXPECT_GE(client.unread(), 100'000 - 20'000 - 2 * kReadBytes);
  client.set_room(ScriptedSocket::kEndless);
  stage.pass(1ms);
  EXPECT_EQ(client.written(), repeat("+PONG\r\n", 20'000));
}

TEST(Limits, ASubscriberThatDoesNotReadIsDroppedAfterTheGrace) {
  Stage stage({.queued_bytes = 1000, .grace = 1s});
  ScriptedSocket& deaf = stage.connect("SUBSCRIBE c\n");
  deaf.set_room(0);
  // Its confirmation takes 30 bytes, and each message counts as 130.
  const ScriptedSocket& publisher = stage.connect(repeat("PUBLISH c m\n", 9));
  stage.pass(999ms);
  EXPECT_EQ(publisher.written(), repeat(":1\r\n", 7) + repeat(":0\r\n", 2));
  EXPECT_FALSE(deaf.write_shut());
  stage.pass(2ms);
  EXPECT_TRUE(deaf.write_shut());
}

TEST(Limits, ASubscriberThatReadsKeepsUpWithManyPublishers) {
  Stage stage({.queued_bytes = 8 * Connection::kBatchCommands * 130});
  const ScriptedSocket& subscriber = stage.connect("SUBSCRIBE c\n");
  for (int i = 0; i < 4; ++i) stage.connect(repeat("PUBLISH c m\n", 2000));
  stage.pass(1ms);
  EXPECT_TRUE(subscriber.written().ends_with(
      ":1\r\n" + repeat("*3\r\n$7\r\nmessage\r\n$1\r\nc\r\n$1\r\nm\r\n", 8000)));
}

TEST(Limits, ARefusedClientSoonGivesItsDescriptorBack) {
  Stage stage({.clients = 1});
  ScriptedSocket& first = stage.connect("PING\n");
  const ScriptedSocket& second = stage.connect("PING\n");
  stage.pass(100ms);
  EXPECT_EQ(second.written(), "-ERR max number of clients reached\r\n");
  EXPECT_TRUE(second.closed());
  first.reset();
  stage.pass(1ms);
  const ScriptedSocket& third = stage.connect("PING\n");
  stage.pass(1ms);
  EXPECT_EQ(third.written(), "+PONG\r\n");
}

TEST(Shutdown, FinishesTheRepliesThatAreOwed) {
  Stage stage;
  ScriptedSocket& slow = stage.connect(repeat("PING\n", 1000) + "ECHO half");
  const ScriptedSocket& idle = stage.connect("PING\n");
  slow.set_room(10);
  stage.pass(1ms);
  stage.server.stop();
  stage.pass(1s);
  EXPECT_TRUE(stage.listener.closed());
  EXPECT_TRUE(idle.closed());
  EXPECT_EQ(stage.in_time, std::nullopt);
  slow.set_room(ScriptedSocket::kEndless);
  stage.pass(100ms);
  EXPECT_EQ(slow.written(), repeat("+PONG\r\n", 1000));
  EXPECT_EQ(stage.in_time, true);
}

TEST(Shutdown, GivesUpAfterTheGrace) {
  Stage stage({.grace = 2s});
  stage.connect("SUBSCRIBE c\n").set_room(0);
  stage.pass(1ms);
  stage.server.stop();
  stage.pass(1999ms);
  EXPECT_EQ(stage.in_time, std::nullopt);
  stage.pass(2ms);
  EXPECT_EQ(stage.in_time, false);
  EXPECT_EQ(stage.network.open_now(), 0);
}

/// The server can't run between the command and the end, so one event brings both.
Async<> ping_and_end(TcpStream stream) {
  BufReader reader(stream);
  for (const bool last : {false, true}) {
    TcpSender ping(stream, "PING\n");
    co_await ping;
    if (last) stream.shutdown_write();
    const auto reply = co_await reader.read_line(80);
    EXPECT_EQ(reply.value(), "+PONG");
  }
  const auto end = co_await reader.read_line(80);
  EXPECT_EQ(end.value(), std::nullopt);
}

TEST(ShortReads, NoticeAnEndThatCameWithTheLastCommand) {
  ShortReads short_reads;
  Server server(Limits{});
  Executor executor(std::make_shared<Reactor>());
  TcpListener listener = TcpListener::bind(0).value();
  TcpStream stream = executor.block_on(TcpStream::connect(listener.port())).value();
  executor.spawn(server.run(std::move(listener)));
  executor.block_on(ping_and_end(std::move(stream)));
}

/// A client that blocks its thread.
class Client {
 public:
  explicit Client(std::uint16_t port) {
    EXPECT_EQ(SocketCalls().connect(socket_.get(), loopback(port)), 0);
  }

  void send(std::string_view bytes) const {
    EXPECT_EQ(SocketCalls().send(socket_.get(), bytes), std::ssize(bytes));
  }

  /// The next line, without its end.
  std::string line() {
    while (!input_.contains('\n')) {
      std::array<char, 512> piece;
      const ssize_t count = SocketCalls().recv(socket_.get(), piece);
      if (count <= 0) throw std::runtime_error("the server has closed the connection");
      input_.append(piece.data(), count);
    }
    std::string first = input_.substr(0, input_.find('\r'));
    input_.erase(0, first.size() + 2);
    return first;
  }

  std::string ask(const std::string& command) {
    send(command + "\n");
    return line();
  }

  /// The text of the next message, or nothing at any other reply.
  std::optional<std::string> message() {
    if (line() != "*3") return std::nullopt;
    line();
    const bool is_message = line() == "message";
    for (int i = 0; i < 3; ++i) line();
    return is_message ? std::optional(line()) : std::nullopt;
  }

  void subscribe() {
    send("SUBSCRIBE c\n");
    EXPECT_EQ(message(), std::nullopt);
  }

 private:
  Descriptor socket_{::socket(AF_INET, SOCK_STREAM, 0), "socket"};
  std::string input_;
};

/// The server on three workers, put together as step 7's program does it.
struct Threaded {
  explicit Threaded(const Limits& limits = {}) : server(limits, mutex) {
    TcpListener listener = TcpListener::bind(0).value();
    port = listener.port();
    thread = std::jthread(
        [this, serving = server.run(std::move(listener), as_tasks_of(runtime))]() mutable {
          in_time = Executor(std::make_shared<Reactor>()).block_on(std::move(serving));
        });
  }
  ~Threaded() { server.stop(); }

  /// Calls `fn` on `count` threads at once, each with a client and a number.
  void with_clients(int count, const std::function<void(Client&, int)>& fn) const {
    std::latch connected(count);
    std::vector<std::jthread> threads;
    for (int number = 0; number < count; ++number) {
      threads.emplace_back([&, number] {
        Client client(port);
        connected.arrive_and_wait();
        fn(client, number);
      });
    }
  }

  BatchMutex mutex;
  Server server;
  Runtime runtime{3};
  std::uint16_t port = 0;
  bool in_time = false;
  std::jthread thread;
};

TEST(Threads, IncrGivesEachNumberOnce) {
  constexpr int kClients = 6, kRounds = 40, kBatch = 50;
  const Threaded stage;
  std::vector<std::atomic<int>> given(kClients * kRounds * kBatch);
  stage.with_clients(kClients, [&](Client& client, int /*number*/) {
    for (int round = 0; round < kRounds; ++round) {
      client.send(repeat("INCR n\n", kBatch));
      for (int i = 0; i < kBatch; ++i) ++given.at(std::stoi(client.line().substr(1)) - 1);
    }
  });
  EXPECT_EQ(std::count(given.begin(), given.end(), 1), std::ssize(given));
}

// The keys are set from first to last, so while the last is there, all are.
TEST(Threads, NobodySeesHalfADel) {
  constexpr int kKeys = 200;
  std::string keys, set_all;
  for (int key = 1; key <= kKeys; ++key) {
    keys += " " + std::to_string(key);
    set_all += "SET " + std::to_string(key) + " v\n";
  }
  // With the last key counted this often, the sum tells whether it was there.
  const std::string count = "EXISTS" + keys + repeat(" " + std::to_string(kKeys), kKeys);
  const Threaded stage;
  std::atomic<bool> done = false;
  stage.with_clients(3, [&](Client& client, int number) {
    if (number > 0) {
      do {
        const int sum = std::stoi(client.ask(count).substr(1));
        ASSERT_TRUE(sum < kKeys || sum == 2 * kKeys) << sum;
      } while (!done);
      return;
    }
    for (int round = 0; round < 40; ++round) {
      client.send(set_all);
      for (int key = 0; key < kKeys; ++key) client.line();
      EXPECT_EQ(client.ask("DEL" + keys), ":" + std::to_string(kKeys));
    }
    done = true;
  });
}

TEST(Threads, SubscribersHearAllInOneOrder) {
  constexpr int kEach = 3, kMessages = 200;
  const Threaded stage;
  std::latch subscribed(kEach);
  std::vector<std::vector<std::string>> heard(kEach);
  stage.with_clients(2 * kEach, [&](Client& client, int number) {
    if (number < kEach) {
      client.subscribe();
      subscribed.count_down();
      for (int i = 0; i < kEach * kMessages; ++i) heard[number].push_back(client.message().value());
      return;
    }
    subscribed.wait();
    for (int i = 0; i < kMessages; ++i) {
      EXPECT_EQ(client.ask("PUBLISH c " + std::to_string(number * kMessages + i)), ":3");
    }
  });
  EXPECT_EQ(std::ranges::count(heard, heard[0]), kEach);
  std::map<int, int> next;  // For each publisher.
  for (const std::string& text : heard[0]) {
    ASSERT_EQ(std::stoi(text) % kMessages, next[std::stoi(text) / kMessages]++);
  }
}

TEST(Threads, SubscribersMayLeaveAtAnyMoment) {
  const Threaded stage;
  std::atomic<int> leavers = 2;
  stage.with_clients(4, [&](Client& publisher, int number) {
    if (number < 2) {
      while (leavers > 0) EXPECT_TRUE(publisher.ask("PUBLISH c m").starts_with(':'));
      return;
    }
    for (int round = 0; round < 30; ++round) {
      Client client(stage.port);
      client.subscribe();
      EXPECT_EQ(client.message(), "m");
      if (round % 2 == 0) continue;  // It just closes.
      client.send("UNSUBSCRIBE\n");
      while (client.message()) {
      }
      EXPECT_EQ(client.ask("PING"), "+PONG") << "A message followed the reply to UNSUBSCRIBE";
    }
    --leavers;
  });
}

TEST(Threads, TheSweeperSharesTheStore) {
  Threaded stage;
  const auto size = [&] {
    const std::lock_guard lock(stage.mutex);
    return stage.server.store().size();
  };
  Client client(stage.port);
  EXPECT_EQ(client.ask("SET stays v"), "+OK");
  EXPECT_EQ(client.ask("SET goes v PX 1"), "+OK");
  while (size() > 1) ASSERT_EQ(client.ask("EXISTS stays"), ":1");
}

TEST(Threads, ADeafSubscriberIsDroppedAndADeafClientGoesWithTheRuntime) {
  const std::string large(60'000, 'v');
  std::optional<Threaded> stage(std::in_place, Limits{.queued_bytes = 200'000, .grace = 1ms});
  Client subscriber(stage->port), deaf(stage->port);
  subscriber.subscribe();
  stage->with_clients(2, [&](Client& publisher, int /*number*/) {
    for (int i = 0; publisher.ask("PUBLISH c " + large) == ":1"; ++i) ASSERT_LT(i, 1000);
  });
  EXPECT_EQ(deaf.ask("SET k " + large), "+OK");
  EXPECT_EQ(deaf.ask(repeat("GET k\n", 1000)), "$60000");
  stage->server.stop();
  stage->thread.join();
  EXPECT_FALSE(stage->in_time);
  stage.reset();  // The server's semaphore aborts if a task still has a seat.
}

TEST(BatchMutex, PutsAWakeOffUntilItIsFree) {
  BatchMutex mutex;
  int wakes = 0;
  const Waker waker = BatchMutex::patient(waker_fn([&] {
    const std::lock_guard lock(mutex);
    ++wakes;
  }));
  mutex.lock();
  waker.wake_by_ref();
  EXPECT_EQ(wakes, 0);
  mutex.unlock();
  EXPECT_EQ(wakes, 1);
  waker.wake_by_ref();
  EXPECT_EQ(wakes, 2);
}

}  // namespace
}  // namespace rt::kv
