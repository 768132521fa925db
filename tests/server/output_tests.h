// What the server does when nobody reads what it prints.
#ifndef TESTS_SERVER_OUTPUT_TESTS_H_
#define TESTS_SERVER_OUTPUT_TESTS_H_

#include <fcntl.h>
#include <gtest/gtest.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdint>
#include <string>

#include "step05_server/descriptor.h"
#include "step05_server/line_writer.h"
#include "tests/server/peer.h"
#include "tests/server/program.h"
#include "tests/server/protocol_tests.h"

namespace rt::server_test {

/// As small as a pipe can be, and read only when the test says so.
struct Pipe {
  explicit Pipe(int flags = 0) {
    std::array<int, 2> ends{-1, -1};
    EXPECT_EQ(pipe2(ends.data(), O_CLOEXEC | flags), 0);
    reader = Descriptor(ends[0], "pipe2");
    writer = Descriptor(ends[1], "pipe2");
    fcntl(writer.get(), F_SETPIPE_SZ, 1);
  }

  /// Reads until `text` holds `wanted`, or the pipe ends, or a minute passes in silence.
  void read_until(const std::string& wanted) {
    std::array<char, 4096> buffer{};
    pollfd readable{reader.get(), POLLIN, 0};
    while (!text.contains(wanted) && poll(&readable, 1, 60'000) > 0) {
      const ssize_t count = read(reader.get(), buffer.data(), buffer.size());
      if (count <= 0) return;
      text.append(buffer.data(), count);
    }
  }

  Descriptor reader;
  Descriptor writer;
  std::string text;
};

inline std::uint16_t announced_port(Pipe& pipe) {
  pipe.read_until("\n");
  return static_cast<std::uint16_t>(number_after(pipe.text, "Server listening on port "));
}

TEST_P(Protocol, WithItsOutputUnreadItServesCountsAndStops) {
  constexpr int kRequests = 300;
  Pipe pipe;
  Program server("server", flags({"--port=0", "--delay-ms=0"}), {}, {.out = pipe.writer.get()});
  pipe.writer = {};
  const std::uint16_t port = announced_port(pipe);
  const std::string bytes = request(std::string(900, 'x'));
  for (int i = 0; i < kRequests; ++i) ASSERT_EQ(ask(port, bytes), kHello) << i;
  server.signal(SIGTERM);
  ASSERT_EQ(server.wait(), 0);

  ASSERT_TRUE(server.prints(" lines of output in all"));
  pipe.read_until("Stopped after");
  EXPECT_TRUE(pipe.text.ends_with('\n'));
  // The first, the last and two a request. A worker may also say "sleeping" after each.
  const int lines = occurrences(pipe.text, "\n") + number_after(server.output(), "Dropped ");
  EXPECT_GE(lines, 2 + 2 * kRequests);
  EXPECT_LE(lines, 2 + 2 * kRequests + (GetParam() == std::string("threads") ? 0 : 3 + kRequests));
}

TEST(Output, WithItsWarningsUnreadTooItServesAndStops) {
  Pipe pipe;
  Program server("server", {"--port=0", "--delay-ms=0"}, {},
                 {.out = pipe.writer.get(), .err = pipe.writer.get()});
  const std::uint16_t port = announced_port(pipe);
  for (int i = 0; i < 600; ++i) ASSERT_EQ(ask(port), kHello) << i;
  server.signal(SIGINT);
  EXPECT_EQ(server.wait(), 0);
}

TEST(Output, ItOutlivesItsReader) {
  Pipe pipe;
  Program server("server", {"--port=0", "--delay-ms=0", "--quiet"}, {}, {.out = pipe.writer.get()});
  const std::uint16_t port = announced_port(pipe);
  pipe.reader = {};
  EXPECT_EQ(ask(port), kHello);
  server.signal(SIGTERM);
  EXPECT_EQ(server.wait(), 0);
  EXPECT_TRUE(server.prints("Dropped 1 line of output in all"));
}

TEST(Output, AFullQueueDropsLinesAndSaysWhere) {
  constexpr int kFitting = 16;
  const std::string line(LineWriter::kQueueBytes / kFitting - 1, 'x');
  for (const int flags : {0, O_NONBLOCK}) {
    Pipe pipe(flags);
    LineWriter out(pipe.writer.get());
    for (int i = 0; i < kFitting + 5; ++i) out.print(line);
    out.start("first");
    std::string expected = "first\n";
    for (int i = 0; i < kFitting; ++i) expected += line + '\n';
    pipe.read_until(expected);
    out.print("next");
    pipe.read_until("next\n");
    EXPECT_EQ(out.finish("last"), 5);
    pipe.read_until("last\n");
    ASSERT_TRUE(pipe.text.starts_with(expected));
    EXPECT_EQ(pipe.text.substr(expected.size()), "Dropped 5 lines here\nnext\nlast\n");
  }
}

}  // namespace rt::server_test

#endif  // TESTS_SERVER_OUTPUT_TESTS_H_
