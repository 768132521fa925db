// What the server costs when clients or the machine misbehave.
#ifndef TESTS_SERVER_SURVIVAL_TESTS_H_
#define TESTS_SERVER_SURVIVAL_TESTS_H_

#include <gtest/gtest.h>

#include <algorithm>
#include <csignal>
#include <cstdint>
#include <string>
#include <vector>

#include "step05_server/descriptors.h"
#include "tests/server/peer.h"
#include "tests/server/program.h"

namespace rt::server_test {

TEST(Survival, MemoryFollowsTheBytesReceived) {
  const RunningServer server({"--workers=1"});
  EXPECT_EQ(ask(server.port()), kHello);
  const std::int64_t before = server.data_kib();
  std::vector<Peer> boasters;
  for (int i = 0; i < 64; ++i) {  // Together they claim 1 GiB.
    boasters.emplace_back(Peer::connect_to(server.port())).send(header(16 << 20) + "x");
  }
  EXPECT_EQ(ask(server.port()), kHello);
  EXPECT_LT(server.data_kib() - before, 64 << 10);
}

TEST(Survival, WaitingUsesNoCpu) {
  const RunningServer server;
  EXPECT_EQ(ask(server.port()), kHello);
  EXPECT_TRUE(server.prints("One is sleeping", 2));
  EXPECT_LT(server.cpu_share(), 0.02);

  const Peer silent = Peer::connect_to(server.port());
  EXPECT_EQ(ask(server.port()), kHello);
  EXPECT_LT(server.cpu_share(), 0.02);
}

// A table that grew during a burst would stall the acceptor, and the backlog could overflow.
TEST(Survival, HasRoomForItsDescriptorsBeforeTheFirstClient) {
  const RunningServer server({"--quiet"}, rlimit{1000, 1000});
  EXPECT_GE(server.descriptor_slots(), 1000);
}

TEST(Survival, OutOfDescriptorsItWaitsQuietlyAndResumes) {
  const RunningServer server({"--quiet"}, rlimit{40, 40});
  const Peer early = Peer::connect_to(server.port());
  std::vector<Peer> crowd;
  for (int i = 0; i < 60; ++i) crowd.emplace_back(Peer::connect_to(server.port()));
  const Peer late = Peer::connect_to(server.port());
  late.send(request());
  ASSERT_TRUE(server.prints("Connection failed: accept: Too many open files"));

  EXPECT_LT(server.cpu_share(), 0.1);
  early.send(request());
  EXPECT_EQ(early.read_all(), kHello);
  crowd.clear();
  EXPECT_EQ(late.read_all(), kHello);
  EXPECT_LT(occurrences(server.output(), "Connection failed"), 10);
}

TEST(Survival, OutOfDescriptorsItStillAnswersTheBacklogBeforeItStops) {
  RunningServer server({"--quiet"}, rlimit{40, 40});
  std::vector<Peer> silent;
  for (int i = 0; i < 40; ++i) silent.emplace_back(Peer::connect_to(server.port()));
  std::vector<Peer> waiting;
  for (int i = 0; i < 60; ++i)
    waiting.emplace_back(Peer::connect_to(server.port())).send(request());
  ASSERT_TRUE(server.prints("Too many open files"));

  server.signal(SIGTERM);
  EXPECT_EQ(server.wait(), 0);
  for (const Peer& peer : waiting) EXPECT_EQ(peer.read_all(), kHello);
}

TEST(Survival, ASecondSignalEndsASlowShutdown) {
  for (const int first : {SIGINT, SIGTERM}) {
    for (const int second : {SIGINT, SIGTERM}) {
      const auto before = std::signal(SIGINT, SIG_IGN);  // As a background job inherits it.
      Program server("server", {"--port=0", "--delay-ms=3600000", "--timeout-ms=3600000"});
      std::signal(SIGINT, before);
      ASSERT_TRUE(server.prints("Server listening on port "));
      const auto port = static_cast<std::uint16_t>(number_after(server.output(), "port "));
      const Peer silent = Peer::connect_to(port);
      const Peer patient = Peer::connect_to(port);
      patient.send(request());
      ASSERT_TRUE(server.prints("Received message"));

      server.signal(first);
      EXPECT_EQ(silent.read_all(), "Error: the server is shutting down");
      server.signal(second);
      EXPECT_EQ(server.wait(), 128 + second);
    }
  }
}

// Left alone, each of these threads would sleep for an hour.
TEST(Survival, AStopWakesThousandsOfSleepingThreads) {
  const int each = static_cast<int>(std::min<std::int64_t>(1000, raise_descriptor_limit() / 3));
  RunningServer server({"--mode=threads", "--delay-ms=3600000"});
  std::vector<Peer> silent;
  std::vector<Peer> delayed;
  for (int i = 0; i < each; ++i) {
    silent.emplace_back(Peer::connect_to(server.port()));
    delayed.emplace_back(Peer::connect_to(server.port())).send(request());
  }
  ASSERT_TRUE(server.prints("Received message", each));

  server.signal(SIGTERM);
  ASSERT_EQ(server.wait(), 0);
  for (const Peer& peer : silent) ASSERT_EQ(peer.read_all(), "Error: the server is shutting down");
  for (const Peer& peer : delayed) ASSERT_EQ(peer.read_all(), kHello);
}

TEST(Survival, TooManyWorkersForTheDescriptorLimitIsAClearError) {
  Program server("server", {"--port=0", "--workers=256"}, rlimit{64, 64});
  EXPECT_EQ(server.wait(), 1);
  EXPECT_EQ(server.output(),
            "server: the descriptor limit of 64 (see `ulimit -Hn`) is too low for --workers 256\n");
}

TEST(Survival, ATakenPortOrABadFlagIsAClearError) {
  const RunningServer first;
  Program second("server", {"--port", std::to_string(first.port())});
  EXPECT_EQ(second.wait(), 1);
  EXPECT_TRUE(second.prints(std::to_string(first.port()) + ": Address already in use"));

  for (const std::string name : {"server", "client"}) {
    for (const std::string flag : {"--port=65536", "--timeout-ms=soon", "--loud"}) {
      Program program(name, {flag});
      EXPECT_EQ(program.wait(), 2);
      EXPECT_TRUE(program.prints(flag.substr(0, flag.find('='))));
    }
    Program help(name, {"--help"});
    EXPECT_EQ(help.wait(), 0);
    EXPECT_TRUE(help.prints("--timeout-ms"));
  }
}

}  // namespace rt::server_test

#endif  // TESTS_SERVER_SURVIVAL_TESTS_H_
