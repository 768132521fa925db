// What a client may count on, in each of the three modes.
#ifndef TESTS_SERVER_PROTOCOL_TESTS_H_
#define TESTS_SERVER_PROTOCOL_TESTS_H_

#include <gtest/gtest.h>

#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "step05_server/server.h"
#include "tests/server/peer.h"
#include "tests/server/program.h"

namespace rt::server_test {

class Protocol : public testing::TestWithParam<const char*> {
 protected:
  static std::vector<std::string> flags(std::vector<std::string> more = {}) {
    more.push_back(std::string("--mode=") + GetParam());
    return more;
  }
};

INSTANTIATE_TEST_SUITE_P(Modes, Protocol, testing::Values("reactor", "polling", "threads"),
                         [](const auto& mode) { return mode.param; });

TEST_P(Protocol, GreetsAndDealsRoundRobin) {
  const RunningServer server(flags());
  for (const std::string worker : {"One", "Two", "Three", "One"}) {
    const Peer peer = Peer::connect_to(server.port());
    peer.send(request("你好"));
    EXPECT_EQ(peer.read_all(), kHello);
    EXPECT_TRUE(
        server.prints(worker + " Received connection: 127.0.0.1:" + std::to_string(peer.port())));
  }
  EXPECT_TRUE(
      server.prints("Received message: Data { field1: 7, field2: 9, field3: \"你好\" }", 4));
}

TEST_P(Protocol, TakesARequestSplitAtAnyByte) {
  const RunningServer server(flags({"--workers=1"}));
  const std::string bytes = request("é中😀");
  for (std::size_t cut = 0; cut < bytes.size(); ++cut) {
    const Peer peer = Peer::connect_to(server.port());
    peer.send(bytes.substr(0, cut));
    // The one worker has read the first piece by the time it answers a later client.
    EXPECT_EQ(ask(server.port()), kHello);
    EXPECT_FALSE(peer.readable_within(0)) << cut;
    peer.send(bytes.substr(cut));
    EXPECT_EQ(peer.read_all(), kHello) << cut;
  }
}

TEST_P(Protocol, TakesTheLargestTextAndAnEmptyOne) {
  const RunningServer server(flags());
  const std::string largest = request(std::string(16 << 20, 'x'));
  const Peer peer = Peer::connect_to(server.port());
  peer.send(largest.substr(0, 8 << 20));
  EXPECT_EQ(ask(server.port(), request("")), kHello);
  peer.send(largest.substr(8 << 20));
  EXPECT_EQ(peer.read_all(), kHello);
  EXPECT_TRUE(server.prints("xxx\"... (16777216 bytes) }"));
}

TEST_P(Protocol, RefusesBadRequestsWithoutTheDelay) {
  const RunningServer server(flags({"--max-bytes=4", "--delay-ms=3600000"}));
  EXPECT_EQ(ask(server.port(), header(5)), "Error: a text of 5 bytes is over the limit of 4");
  EXPECT_EQ(ask(server.port(), request("\xC0\xAF")), "Error: Invalid UTF-8");
  for (std::size_t cut = 0; cut < request().size(); ++cut) {
    const Peer peer = Peer::connect_to(server.port());
    peer.send(request().substr(0, cut));
    peer.half_close();
    EXPECT_EQ(peer.read_all(), "Error: the request was cut short") << cut;
  }
  EXPECT_TRUE(server.prints("Failed to decode message: Invalid UTF-8"));
}

TEST_P(Protocol, TheRefusalReachesAClientThatIsStillSending) {
  const RunningServer server(flags());
  const Peer lingering = Peer::connect_to(server.port());
  lingering.send(header(0xFFFFFFFF));
  EXPECT_EQ(ask(server.port(), request(std::string((16 << 20) + 1, 'x'))),
            "Error: a text of 16777217 bytes is over the limit of 16777216");
  EXPECT_EQ(ask(server.port()), kHello);
  EXPECT_EQ(lingering.read_all(),
            "Error: a text of 4294967295 bytes is over the limit of 16777216");
}

TEST_P(Protocol, TheGreetingReachesAClientThatSentMore) {
  const RunningServer server(flags({"--delay-ms=100"}));
  const Peer peer = Peer::connect_to(server.port());
  peer.send(request());
  ASSERT_TRUE(server.prints("Received message"));
  peer.send("x");  // Too late for the read that took the request.
  EXPECT_EQ(peer.read_all(), kHello);

  EXPECT_EQ(ask(server.port(), request() + "x"), kHello);
  // More than the kernel buffers, so the client is still sending when it is greeted.
  EXPECT_EQ(ask(server.port(), request() + std::string(16 << 20, 'x')), kHello);
}

TEST_P(Protocol, ItSaysListeningFirstAndOnlyIfItCanServe) {
  int served = 0;
  int refused = 0;
  for (rlim_t limit = 4; served < 2 && limit < 64; ++limit) {
    Program server("server", flags({"--port=0", "--delay-ms=0"}), rlimit{limit, limit});
    ASSERT_TRUE(server.prints("\n"));
    if (server.output().starts_with("Server listening")) {
      EXPECT_EQ(ask(number_after(server.output(), "port ")), kHello) << limit;
      ++served;
    } else if (server.wait() != 127) {  // With 127 it couldn't even be loaded.
      EXPECT_NE(server.wait(), 0);
      EXPECT_TRUE(server.prints("server: the descriptor limit of " + std::to_string(limit)));
      EXPECT_FALSE(server.output().contains("listening"));
      ++refused;
    }
  }
  EXPECT_EQ(served, 2);
  EXPECT_GT(refused, 0);
}

TEST_P(Protocol, DropsSilentAndDrippingClients) {
  const RunningServer server(flags({"--timeout-ms=1000"}));
  const Peer silent = Peer::connect_to(server.port());
  const Peer dripping = Peer::connect_to(server.port());
  dripping.send(header(1 << 20));
  EXPECT_EQ(ask(server.port()), kHello);
  ASSERT_TRUE(eventually([&] { return dripping.readable_within(20) || !dripping.send("x"); }));
  const std::string verdict = "Error: timed out waiting for the request";
  EXPECT_EQ(dripping.read(verdict.size()), verdict);
  EXPECT_EQ(silent.read_all(), verdict);
}

TEST_P(Protocol, TheTimeoutDoesNotCountTheDelay) {
  const RunningServer server(flags({"--timeout-ms=1000", "--delay-ms=1100"}));
  EXPECT_EQ(ask(server.port()), kHello);
}

TEST_P(Protocol, LogsRequestTextAsText) {
  const RunningServer server(flags());
  EXPECT_EQ(ask(server.port(), request(std::string("a\n\"\x1b[2J%s\0", 10))), kHello);
  EXPECT_TRUE(server.prints(R"(field3: "a\n\"\u{1b}[2J%s\u{0}" })"));
}

TEST_P(Protocol, QuietPrintsNoLinePerConnection) {
  RunningServer server(flags({"--quiet"}));
  EXPECT_EQ(ask(server.port()), kHello);
  EXPECT_EQ(ask(server.port(), request("\xFF")), "Error: Invalid UTF-8");
  server.signal(SIGTERM);
  server.wait();
  EXPECT_EQ(occurrences(server.output(), "\n"), 2) << server.output();
  EXPECT_TRUE(server.prints("Stopped after 2 connections"));
}

TEST_P(Protocol, ASignalStopsItAfterTheRequestsThatHaveArrived) {
  for (const int signal : {SIGINT, SIGTERM}) {
    RunningServer server(flags({"--delay-ms=200"}));
    const Peer silent = Peer::connect_to(server.port());
    const Peer read = Peer::connect_to(server.port());
    read.send(request());
    ASSERT_TRUE(server.prints("Received message"));
    server.signal(SIGSTOP);  // So that the next ones are still in the backlog.
    std::vector<Peer> unread;
    for (int i = 0; i < 100; ++i)
      unread.emplace_back(Peer::connect_to(server.port())).send(request());
    server.signal(signal);
    server.signal(SIGCONT);

    EXPECT_EQ(server.wait(), 0);
    EXPECT_EQ(read.read_all(), kHello);
    for (const Peer& peer : unread) EXPECT_EQ(peer.read_all(), kHello);
    EXPECT_EQ(silent.read_all(), "Error: the server is shutting down");
  }
}

TEST_P(Protocol, ResetsAndLeaversCostNoWorkerAndNoDescriptor) {
  const RunningServer server(flags({"--delay-ms=5"}));
  for (int worker = 0; worker < 3; ++worker) EXPECT_EQ(ask(server.port()), kHello);
  const int descriptors = server.descriptors();
  for (const std::string& bytes : {request(), request("\xFF")}) {
    for (std::size_t cut = 0; cut <= bytes.size(); ++cut) {
      Peer resetting = Peer::connect_to(server.port());
      resetting.send(bytes.substr(0, cut));
      Peer::connect_to(server.port()).send(bytes.substr(0, cut));
      if (cut % 2 == 0) {
        EXPECT_EQ(ask(server.port()), kHello);
      }
      resetting.reset();
    }
  }
  server.signal(SIGSTOP);  // These are reset before they are even accepted.
  for (int i = 0; i < 6; ++i) Peer::connect_to(server.port()).reset();
  server.signal(SIGCONT);
  for (int worker = 0; worker < 3; ++worker) EXPECT_EQ(ask(server.port()), kHello);
  EXPECT_TRUE(eventually([&] { return server.descriptors() <= descriptors; }));
}

inline Async<> echo(TcpStream stream, const ServerConfig& config) {
  const StopReading on_stop(stream, config.stop);
  std::array<char, 64> buffer{};
  while (true) {
    auto read = poll_fn([&](Context& cx) { return stream.poll_read(cx, buffer); });
    const IoResult<std::size_t> count = co_await read;
    if (count.value_or(0) == 0) co_return;
    co_await sleep(config.delay);
    co_await TcpSender(stream, std::string(buffer.data(), *count));
  }
}

TEST_P(Protocol, AnotherHandlerServesAnotherProtocol) {
  TcpListener listener = TcpListener::bind(0).value();
  const std::uint16_t port = listener.port();
  Server server(std::move(listener), {.delay = std::chrono::milliseconds(1)}, echo,
                mode_named(GetParam()), 1);
  const std::array peers{Peer::connect_to(port), Peer::connect_to(port)};
  for (const std::string word : {"one", "two"}) {
    for (const Peer& peer : peers) {
      peer.send(word);
      EXPECT_EQ(peer.read(word.size()), word);
    }
  }
  EXPECT_EQ(server.stop().connections, 2);
  for (const Peer& peer : peers) EXPECT_EQ(peer.read_all(), "");
}

// No request makes the program's handler throw, so this server gets a log that does.
TEST_P(Protocol, AnExceptionCostsOnlyItsOwnConnection) {
  std::string warning;
  ServerConfig config{.delay = {}};
  config.log = [](const std::string& line) {
    if (line.find("poison") != std::string::npos) throw std::runtime_error("the disk is full");
  };
  config.warn = [&](const std::string& line) { warning = line; };
  TcpListener listener = TcpListener::bind(0).value();
  const std::uint16_t port = listener.port();
  Server server(std::move(listener), config, GetParam(), 1);

  const Peer healthy = Peer::connect_to(port);
  EXPECT_EQ(ask(port, request("poison")), "");
  healthy.send(request());
  EXPECT_EQ(healthy.read_all(), kHello);
  EXPECT_EQ(server.stop().connections, 2);
  EXPECT_EQ(warning, "One lost a connection to an exception: \"the disk is full\"");
}

TEST_P(Protocol, AHandlersExceptionIsPrintedByDefault) {
  const Handler failing = [](TcpStream, const ServerConfig&) -> Async<> {
    throw std::runtime_error("boom");
    co_return;
  };
  TcpListener listener = TcpListener::bind(0).value();
  const std::uint16_t port = listener.port();
  testing::internal::CaptureStderr();
  Server server(std::move(listener), ServerConfig{}, failing, mode_named(GetParam()), 1);
  const std::string reply = Peer::connect_to(port).read_all();
  server.stop();
  EXPECT_EQ(testing::internal::GetCapturedStderr(),
            "One lost a connection to an exception: \"boom\"\n");
  EXPECT_EQ(reply, "");
}

TEST_P(Protocol, AnExceptionWhileTakingAConnectionCostsOnlyThatOne) {
  std::atomic<int> connections = 0;
  std::string warning;
  ServerConfig config{.delay = {}};
  config.log = [&](const std::string& line) {
    if (line.find("Received connection") != std::string::npos && ++connections == 1) {
      throw std::runtime_error("the disk is full");
    }
  };
  config.warn = [&](const std::string& line) { warning = line; };
  TcpListener listener = TcpListener::bind(0).value();
  const std::uint16_t port = listener.port();
  Server server(std::move(listener), config, GetParam(), 1);

  EXPECT_EQ(Peer::connect_to(port).read_all(), "");
  EXPECT_EQ(ask(port), kHello);
  server.stop();
  EXPECT_TRUE(warning.ends_with("\"the disk is full\"")) << warning;
}

}  // namespace rt::server_test

#endif  // TESTS_SERVER_PROTOCOL_TESTS_H_
