#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "step02_future/noop_waker.h"
#include "step05_server/codec.h"
#include "tests/kit/check.h"
#include "tests/kit/coroutine_traps.h"
#include "tests/kit/threads.h"
#include "tests/step05/client_adapter.h"
#include "tests/step05/virtual_world.h"

namespace rt::client_test {

using namespace std::chrono_literals;
using answer::no_reply_in_time;
using answer::request_number;
using kit::ScriptedSocket;

constexpr kit::Mistake kHiddenFailure{
    "a failure hidden",
    "Every request is recorded once: with the greeting, or with the first thing that went wrong."};
constexpr kit::Mistake kWrongRequests{
    "wrong requests", "Each request number is sent once, on a connection of its own."};
constexpr kit::Mistake kNumberTakenTwice{"a request number taken twice",
                                         "Other tasks run at every `co_await`. Take a number and "
                                         "count it in one step, before you wait."};
constexpr kit::Mistake kOneByOne{
    "requests that wait for each other",
    "As many requests are under way as `at_once` allows. Spawn every task before awaiting any."};
constexpr kit::Mistake kWrongDeadline{
    "a deadline in the wrong place",
    "Each request has one timeout of its own, from its connect to the end of its reply."};

/// A real port whose backlog is full, so that a connect which goes around the scripted network
/// reaches no other program, and has to wait.
class BusyPort {
 public:
  BusyPort() {
    auto* const generic = reinterpret_cast<sockaddr*>(&address_);
    socklen_t size = sizeof address_;
    pollfd queued{listener_.fd(), POLLIN, 0};
    EXPECT_TRUE(::bind(listener_.fd(), generic, size) == 0 && ::listen(listener_.fd(), 0) == 0 &&
                ::getsockname(listener_.fd(), generic, &size) == 0 &&
                ::connect(filler_.fd(), generic, size) == 0 && ::poll(&queued, 1, -1) == 1)
        << "The check could not open a port on 127.0.0.1.";
  }

  std::uint16_t number() const { return ntohs(address_.sin_port); }

 private:
  sockaddr_in address_ = loopback(0);
  Socket listener_{::socket(AF_INET, SOCK_STREAM, 0)};
  Socket filler_{::socket(AF_INET, SOCK_STREAM, 0)};
};

TEST(Client, ConnectsWithoutBlocking) {
  const BusyPort port;
  kit::step("the server is too busy to finish a handshake, and the check polls send_data once");
  const kit::Thread executor("the executor's thread", [&] {
    kit::ScriptedNetwork network;
    network.on_connect([](ScriptedSocket& socket, std::uint16_t) { socket.stall_connect(); });
    const Waker waker = noop_waker();
    Context cx(waker);
    auto request = answer::send_data(port.number(), request_number(0));
    kit::expect(request.poll(cx).is_pending(), kit::kReadyTooSoon,
                "send_data has ended, although its connect is still in progress.");
    kit::expect(!network.sockets().empty(), kit::kWrongResult,
                "send_data did not connect with TcpStream::connect.");
  });
  executor.expect_done(kit::kBlockedExecutor,
                       "The poll sleeps until the server takes the connection. Meanwhile no other "
                       "request moves, and no timeout can fire.");
}

std::string in_words(const answer::Reply& result) {
  return result ? *result : "failed: " + result.error().cause;
}

/// Runs the client against a scripted server.
struct Trial : private BusyPort, kit::VirtualWorld {
  explicit Trial(std::int64_t requests) {
    config.port = number();
    config.requests = requests;
    config.at_once = 4000;
    config.timeout = 1500ms;
    config.on_result = [this](const IoResult<std::string>& result) {
      results.push_back(result);
      kit::step("the client records \"" + in_words(result) + "\"");
    };
    network.on_connect([this](ScriptedSocket& socket, std::uint16_t port) {
      kit::expect_equal(port, config.port, "the port that the client connects to");
      if (std::ssize(network.sockets()) > config.requests) {
        expect_no_request_twice();
        kit::fail(kWrongRequests, "The client opens more connections than it has requests.");
      }
      socket.limit_writes(16);
      server(socket, network.sockets().size() - 1);
    });
  }

  /// Sends `text` in two pieces and closes, after `delay`.
  void reply(ScriptedSocket& socket, Duration delay, std::string_view text = kGreeting) {
    at(now() + delay, [&socket, text] {
      socket.arrive(text.substr(0, text.size() / 2));
      socket.arrive(text.substr(text.size() / 2));
      socket.end_input();
    });
  }

  Tally run() {
    expect_an_end(kWrongDeadline, "An hour on, the client is still waiting.");
    Tally tally;
    try {
      tally = executor.block_on(answer::run_client(config));
    } catch (const std::bad_function_call&) {
      kit::fail(kHiddenFailure, "`on_result` may be empty, so leave it to `record` to call it.");
    } catch (const std::exception& error) {
      kit::fail(kHiddenFailure,
                std::string("run_client threw, and its tally is lost: ") + error.what());
    }
    kit::expect_equal(tally.succeeded + tally.failed, config.requests,
                      "the number of requests in the tally", kHiddenFailure);
    kit::expect_equal(std::ssize(results), config.on_result ? config.requests : 0,
                      "the number of calls of on_result", kHiddenFailure);
    kit::expect(network.open_now() == 0, kit::kNotDestroyed, "A connection is still open.");
    return tally;
  }

  void expect_no_request_twice() {
    std::set<std::string> sent;
    for (const ScriptedSocket& socket : network.sockets()) {
      const IoResult<Data> request = deserialize(socket.written());
      if (!request || sent.insert(socket.written()).second) continue;
      kit::fail(kNumberTakenTwice,
                "Two connections carried " + describe(*request) +
                    ". If a request is counted only after its co_await, another task takes the "
                    "same number meanwhile.");
    }
  }

  void expect_each_request_sent() {
    expect_no_request_twice();
    std::set<std::string> sent;
    for (const ScriptedSocket& socket : network.sockets()) sent.insert(socket.written());
    for (std::int64_t i = 0; i < config.requests; ++i) {
      kit::expect(sent.contains(serialize(request_number(i))), kWrongRequests,
                  "No connection carried exactly request number " + std::to_string(i) + ".");
    }
  }

  void expect_failure(const std::unexpected<Error>& error,
                      const kit::Mistake& mistake = kHiddenFailure) {
    run();
    kit::expect_equal(in_words(results.front()), in_words(error), "the result", mistake);
    kit::expect_equal(results.front().error().number, error.error().number, "the error's number",
                      mistake);
  }

  answer::Orders config;
  /// Scripts each connection, by default to be greeted after a second.
  std::function<void(ScriptedSocket&, std::size_t index)> server =
      [this](ScriptedSocket& socket, std::size_t /*index*/) { reply(socket, 1s); };
  std::vector<answer::Reply> results;
};

TEST(Client, SendsOneRequestAndGetsTheGreeting) {
  Trial trial(1);
  trial.server = [&](ScriptedSocket& socket, std::size_t /*index*/) {
    socket.stall_connect();
    trial.at(100ms, [&socket] {
      socket.finish_connect();
      socket.set_room(5);
    });
    trial.at(200ms, [&socket] { socket.set_room(ScriptedSocket::kEndless); });
    trial.reply(socket, 1s);
  };
  trial.run();
  trial.expect_each_request_sent();
  kit::expect_equal(in_words(trial.results.front()), std::string(kGreeting), "the result");
}

TEST(Client, SendsNothingIfAskedForNothing) { Trial(0).run(); }

TEST(Client, ReportsThatItHasNoDescriptor) {
  Trial trial(1);
  trial.network.limit_descriptors(0);
  trial.expect_failure(system_failure("socket", EMFILE));
}

TEST(Client, ReportsARefusedConnection) {
  Trial trial(1);
  trial.server = [](ScriptedSocket& socket, std::size_t) { socket.finish_connect(ECONNREFUSED); };
  kit::expect(trial.run().refused, kHiddenFailure,
              "The connect's Error, with its errno, did not reach the tally.");
}

TEST(Client, ReportsAFailedSendThoughTheServerHasSpoken) {
  Trial trial(1);
  trial.server = [](ScriptedSocket& socket, std::size_t /*index*/) {
    socket.arrive("Error: too long");
    socket.end_input();
    socket.on_write([&socket] { socket.fail_next(ScriptedSocket::Side::kWrite, EPIPE); });
  };
  trial.expect_failure(system_failure("send", EPIPE));
}

TEST(Client, ReportsAFailedSend) {
  Trial trial(1);
  trial.server = [](ScriptedSocket& socket, std::size_t /*index*/) {
    socket.on_write([&socket] { socket.reset(); });
  };
  trial.expect_failure(system_failure("send", ECONNRESET));
}

TEST(Client, ReportsAFailedRead) {
  for (const std::string_view so_far : {std::string_view(), kGreeting}) {
    Trial trial(1);
    trial.server = [&](ScriptedSocket& socket, std::size_t /*index*/) {
      trial.at(500ms, [&] { socket.arrive(so_far); });
      trial.at(1s, [&socket] { socket.reset(); });
    };
    trial.expect_failure(system_failure("recv", ECONNRESET));
  }
}

TEST(Client, ReportsAnyReplyButTheGreeting) {
  const std::string greeting(kGreeting);
  for (const std::string& text : std::vector<std::string>{
           "", "Error: Invalid UTF-8", "Hello, cl", "Hello, client?", greeting + "\n",
           greeting + '\0', greeting + greeting, std::string(70'000, 'x')}) {
    Trial trial(1);
    trial.server = [&](ScriptedSocket& socket, std::size_t) { trial.reply(socket, 1s, text); };
    trial.expect_failure(text.empty() ? empty_reply() : answer::not_a_greeting(text));
  }
}

TEST(Client, GivesUpWhereverTheServerStalls) {
  for (const int stage : {0, 1, 2, 3}) {
    Trial trial(1);
    trial.server = [&](ScriptedSocket& socket, std::size_t /*index*/) {
      socket.stall_connect();
      socket.set_room(0);
      if (stage > 0) trial.at(400ms, [&socket] { socket.finish_connect(); });
      if (stage > 1) trial.at(800ms, [&socket] { socket.set_room(ScriptedSocket::kEndless); });
      if (stage > 2) trial.at(1200ms, [&socket] { socket.arrive(kGreeting); });
    };
    trial.expect_failure(no_reply_in_time());
    kit::expect_time(trial.now(), trial.config.timeout, "The client gave up", kWrongDeadline);
  }
}

TEST(Client, KeepsToAnyTimeout) {
  for (const Duration limit : {Duration(2500ns), Duration(50min), Duration::max()}) {
    Trial trial(1);
    trial.config.timeout = limit;
    trial.server = [&](ScriptedSocket& socket, std::size_t /*index*/) {
      trial.reply(socket, std::min<Duration>(limit - 1ns, 55min));
    };
    kit::expect(trial.run().succeeded == 1, kWrongDeadline,
                "The reply came within the timeout of " + kit::to_text(limit) + ", yet it failed.");
  }
}

TEST(Client, SendsEveryRequestAtOnce) {
  Trial trial(50);
  const Tally tally = trial.run();
  trial.expect_each_request_sent();
  kit::expect_time(trial.now(), 1s, "Each reply takes a second, and the run ended", kOneByOne);
  kit::expect_equal(tally.succeeded, 50, "the number of successes");
}

TEST(Client, HasOverAThousandUnderWayTogether) {
  Trial trial(1100);
  trial.config.on_result = nullptr;
  trial.server = [](ScriptedSocket& socket, std::size_t /*index*/) { socket.stall_connect(); };
  trial.run();
  kit::expect_equal(trial.network.most_open(), 1100, "the most connections open together",
                    kOneByOne);
}

TEST(Client, NumbersARequestAfterBillionsOfOthers) {
  constexpr std::int64_t kStarted = 0x1'8001'0105;
  Trial trial(kStarted + 1);
  std::ignore = trial.executor.block_on(timeout(1ms, answer::send_in_turn(trial.config, kStarted)));
  // Only the numbers that a narrow type gives: an answer may keep its count elsewhere.
  for (const std::int64_t cut : {0x8001'0105LL - (1LL << 32), 0x8001'0105LL, 0x105LL, 0x5LL}) {
    for (const ScriptedSocket& socket : trial.network.sockets()) {
      kit::expect(socket.written() != serialize(request_number(cut)), kWrongRequests,
                  "Request number " + std::to_string(kStarted) + " was sent as number " +
                      std::to_string(cut) + ". A number is a std::int64_t.");
    }
  }
}

TEST(Client, GoesInWavesWhenOnlyAFewFit) {
  Trial trial(10);
  trial.config.at_once = 4;
  const Tally tally = trial.run();
  trial.expect_each_request_sent();
  kit::expect_equal(trial.network.most_open(), 4, "the most connections open together", kOneByOne);
  kit::expect_equal(tally.succeeded, 10, "the number of successes", kWrongDeadline);
  kit::expect_time(trial.now(), 3s, "Three waves take a second each, and the run ended", kOneByOne);
}

TEST(Client, RunsAsManyTasksAsItIsGiven) {
  const kit::Suspect suspect(kOneByOne, "`tasks` is at least 1, and at most the requests.");
  for (const std::int64_t at_once : {std::int64_t{0}, std::int64_t{1} << 32}) {
    kit::step("there are 3 requests, and `at_once` is " + std::to_string(at_once));
    Trial trial(3);
    trial.config.at_once = at_once;
    trial.run();
    kit::expect_time(trial.now(), at_once == 0 ? 3s : 1s, "The run ended", kOneByOne);
  }
}

TEST(Client, DoesNotQueueBehindASlowRequest) {
  Trial trial(6);
  trial.config.at_once = 2;
  trial.server = [&](ScriptedSocket& socket, std::size_t index) {
    trial.reply(socket, index == 0 ? 1000ms : 100ms);
  };
  trial.run();
  kit::expect_time(trial.now(), 1s,
                   "Five quick requests fit beside the slow one, but the run ended", kOneByOne);
}

TEST(Client, WaitsForWhicheverRequestIsSlowest) {
  constexpr Duration kSlow = 1s + 1ns;
  for (const std::size_t slow : {0, 1, 2}) {
    Trial trial(3);
    trial.server = [&](ScriptedSocket& socket, std::size_t index) {
      trial.reply(socket, index == slow ? kSlow : 100ms);
    };
    trial.run();
    kit::expect_time(trial.now(), kSlow, "The run ended",
                     {"a tally given late", "Await each task's handle, and nothing else."});
  }
}

TEST(Client, GoesOnAfterAFailure) {
  Trial trial(6);
  trial.config.at_once = 2;
  trial.server = [&](ScriptedSocket& socket, std::size_t index) {
    if (index == 0 || index == 3) trial.reply(socket, 100ms, "Error: too busy");
    if (index > 3) trial.reply(socket, 100ms);
  };
  const Tally tally = trial.run();
  trial.expect_each_request_sent();
  kit::expect_equal(tally.failed, 4, "the number of failures", kHiddenFailure);
}

TEST(Client, GoesOnAfterAnyNumberOfFailuresOfAnyKind) {
  for (const int error : {EMFILE, ECONNREFUSED, ECONNRESET, 0}) {
    Trial trial(error == ECONNREFUSED ? 300 : 4);
    trial.config.at_once = 1;
    if (error == EMFILE) trial.network.limit_descriptors(0);
    trial.server = [error](ScriptedSocket& socket, std::size_t /*index*/) {
      if (error == ECONNREFUSED) socket.finish_connect(error);
      if (error == ECONNRESET) socket.on_write([&socket] { socket.reset(); });
    };
    kit::expect_equal(trial.run().failed, trial.config.requests, "the number of failures",
                      kHiddenFailure);
    if (error == EMFILE) continue;
    kit::expect_equal(std::ssize(trial.network.sockets()), trial.config.requests,
                      "the number of connections tried", kWrongRequests);
    kit::expect_equal(trial.network.most_open(), 1, "the most connections open together",
                      {"a connection that outlives its request",
                       "A request's future owns its stream. Destroy it before the next starts."});
  }
}

TEST(Client, KeepsAllItsTasksThroughFailures) {
  for (const int error : {ECONNREFUSED, ECONNRESET, 0}) {
    Trial trial(24);
    trial.config.at_once = 2;
    trial.server = [&](ScriptedSocket& socket, std::size_t /*index*/) {
      if (error == ECONNREFUSED) socket.stall_connect();
      trial.at(trial.now() + 1s, [&] {
        if (error == ECONNREFUSED) socket.finish_connect(error);
        if (error == ECONNRESET) socket.reset();
      });
    };
    trial.run();
    kit::expect_time(trial.now(), 12 * (error == 0 ? trial.config.timeout : Duration(1s)),
                     "Twelve pairs of requests fail, one pair after another, and the run ended",
                     kOneByOne);
  }
}

}  // namespace rt::client_test
