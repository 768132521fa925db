// Sockets that several workers use, in turn and at once.
#ifndef TESTS_STEP07_GIVEN_SOCKETS_H_
#define TESTS_STEP07_GIVEN_SOCKETS_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "step05_server/listener.h"
#include "step05_server/sender.h"
#include "step06_coordination/buf_reader.h"
#include "step06_coordination/buf_writer.h"
#include "step06_coordination/no_delay.h"
#include "step06_coordination/waker_fn.h"
#include "tests/kit/explore.h"
#include "tests/step07/given_support.h"

namespace rt::step07::given_test {
// NOLINTBEGIN(misc-definitions-in-headers)

inline Async<> echo_lines(TcpListener& listener) {
  IoResult<Connection> connection = co_await listener.accept();
  TcpStream& stream = connection.value().stream;
  EXPECT_TRUE(set_no_delay(stream).has_value());
  BufReader reader(stream);
  BufWriter writer(stream);
  while (true) {
    const auto line = co_await reader.read_line(80);
    if (!line.value()) break;
    writer.write(**line + "!\n");
    const IoResult<Unit> sent = co_await writer.flush();
    EXPECT_TRUE(sent.has_value());
  }
}

inline Async<> send_lines(std::uint16_t port) {
  IoResult<TcpStream> stream = co_await TcpStream::connect(port);
  BufReader reader(stream.value());
  for (int i = 0; i < 30; ++i) {
    TcpSender send(*stream, std::to_string(i) + "\n");
    const IoResult<Unit> sent = co_await send;
    EXPECT_TRUE(sent.has_value());
    const auto line = co_await reader.read_line(80);
    EXPECT_EQ(line.value(), std::to_string(i) + "!");
  }
}

TEST(GivenRuntime, ServesSocketsOfTasksThatRoam) {
  TcpListener listener = TcpListener::bind(0).value();
  roam(echo_lines(listener), send_lines(listener.port()));
}

inline Async<> read_all(TcpStream& stream, std::size_t bytes) {
  Polled read = reading(stream);
  while (bytes > 0) {
    const int count = co_await read;
    bytes -= count;
  }
}

TEST(GivenRuntime, LetsOneTaskReadAStreamWhileAnotherWritesIt) {
  constexpr std::size_t kBytes = std::size_t{2} << 20;  // Far more than the kernel will hold.
  SocketPair pair;
  std::array streams{near_end(pair), TcpStream(Socket(std::exchange(pair.far, -1)))};
  Runtime runtime(4);
  Handles handles;
  for (TcpStream& stream : streams) {
    handles.push_back(runtime.spawn(erased(read_all(stream, kBytes))));
    handles.push_back(runtime.spawn(erased(TcpSender(stream, std::string(kBytes, 'x')))));
  }
  wait_for_all(handles);
  for (TcpStream& stream : streams) EXPECT_EQ(SocketPair::drain(stream.fd()), "");
}

TEST(GivenRuntime, LetsSeveralTasksAcceptOnOneListener) {
  TcpListener listener = TcpListener::bind(0).value();
  std::atomic<int> accepted = 0;
  const Polled accept([&](Context& cx) -> Poll<int> {
    auto poll = listener.poll_accept(cx);
    if (poll.is_pending()) return Pending{};
    if (poll.take().has_value()) ++accepted;
    return Ready{0};
  });
  Runtime runtime(4);
  for (int round = 0; round < 10; ++round) {
    Handles handles;
    for (int i = 0; i < 4; ++i) handles.push_back(runtime.spawn(accept));
    for (int i = 0; i < 4; ++i) {
      handles.push_back(runtime.spawn(erased(TcpStream::connect(listener.port()))));
    }
    wait_for_all(handles);
  }
  EXPECT_EQ(accepted, 40);
}

/// A task with no executor: the test polls it, on any thread.
struct Waiter {
  /// True if the read has to wait.
  bool read(Driver& driver, TcpStream& stream) const {
    const Current<Driver> current(driver);
    Context cx(waker);
    return reading(stream).poll(cx).is_pending();
  }

  std::atomic<bool> woken = false;
  Waker waker = waker_fn([this] { woken = true; });
};

TEST(GivenRuntime, SocketKeepsBothOfTwoThreadsThatAreTheFirstToWait) {
  kit::explore([] {
    SocketPair pair;
    const auto reactor = std::make_shared<stealing::SharedReactor>();
    std::array<Waiter, 2> waiters;
    TcpStream stream = near_end(pair);
    kit::together({{"worker 1", [&] { EXPECT_TRUE(waiters[0].read(*reactor, stream)); }},
                   {"worker 2", [&] { EXPECT_TRUE(waiters[1].read(*reactor, stream)); }}});
    SocketPair::send(pair.far, "x");
    reactor->park(Duration::zero());
    EXPECT_TRUE(waiters[0].woken && waiters[1].woken);
  });
}

TEST(GivenRuntime, SocketLosesNoEdgeToAWaiterThatHasGivenUp) {
  kit::explore([] {
    SocketPair pair;
    const auto reactor = std::make_shared<stealing::SharedReactor>();
    Waiter gone;
    Waiter next;
    TcpStream stream = near_end(pair);
    EXPECT_TRUE(gone.read(*reactor, stream));
    bool waits = false;
    const auto watch = [&] {
      SocketPair::send(pair.far, "x");
      reactor->park(Duration::zero());
    };
    kit::together(
        {{"the reader", [&] { waits = next.read(*reactor, stream); }}, {"the watcher", watch}});
    kit::expect(!waits || next.woken, kit::kLostWake, "A byte has come, and its reader sleeps.");
  });
}

// NOLINTEND(misc-definitions-in-headers)

}  // namespace rt::step07::given_test

#endif  // TESTS_STEP07_GIVEN_SOCKETS_H_
