// The headers of step 5 that are no exercise. tests/server runs the whole programs.
#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "step02_future/noop_waker.h"
#include "step04_executor/executor.h"
#include "step04_executor/timeout.h"
#include "step05_server/descriptors.h"
#include "step05_server/discard.h"
#include "step05_server/epoll.h"
#include "step05_server/handler.h"
#include "step05_server/listener.h"
#include "step05_server/polling_worker.h"
#include "step05_server/quote.h"
#include "step05_server/reactor.h"
#include "step05_server/receiver.h"
#include "step05_server/refusal.h"
#include "step05_server/stop_reading.h"
#include "step05_server/tally.h"
#include "tests/kit/check.h"
#include "tests/kit/probe.h"
#include "tests/kit/scripted_network.h"
#include "tests/kit/threads.h"
#include "tests/step05/one_socket.h"
#include "tests/step05/socket_pair.h"
#include "tests/step05/virtual_world.h"

namespace rt::given_test {

using namespace std::chrono_literals;
using kit::SocketPair;

TcpStream near_end(SocketPair& pair) { return TcpStream(Socket(std::exchange(pair.near, -1))); }

/// Polls a read with `driver` as this thread's driver.
Poll<IoResult<std::size_t>> read_on(Driver& driver, TcpStream& stream, const kit::TestWaker& with) {
  const Current<Driver> current(driver);
  const Waker waker = Waker::from_raw(with.raw());
  Context cx(waker);
  std::array<char, 16> buffer{};
  return stream.poll_read(cx, buffer);
}

TEST(GivenQuote, EscapesWhatCouldForgeALine) {
  EXPECT_EQ(quote(""), R"("")");
  EXPECT_EQ(quote("h\u00e9 \u4f60\u597d"), "\"h\u00e9 \u4f60\u597d\"");
  EXPECT_EQ(quote("a\"b\\c\n\r\t"), R"("a\"b\\c\n\r\t")");
  EXPECT_EQ(quote(std::string("\0\x1b\x7f", 3)), R"("\u{0}\u{1b}\u{7f}")");
  EXPECT_EQ(quote("\u0085\u2028"), R"("\u{85}\u{2028}")");
  EXPECT_EQ(quote("\xff\xe4\xbd"), R"("\xff\xe4\xbd")");
}

TEST(GivenQuote, CutsALongTextBetweenCharacters) {
  const std::string start(199, 'x');
  EXPECT_EQ(quote(start + "y"), '"' + start + "y\"");
  EXPECT_EQ(quote(start + "\u4f60z"), '"' + start + "\u4f60\"... (203 bytes)");
}

TEST(GivenWords, DescribeRequestsAddressesAndErrors) {
  EXPECT_EQ(describe(Data{1, 2, "a\n"}), R"(Data { field1: 1, field2: 2, field3: "a\n" })");
  EXPECT_EQ(describe(loopback(7878)), "127.0.0.1:7878");
  EXPECT_EQ(system_failure("connect", ECONNREFUSED).error(),
            (Error{"connect: Connection refused", ECONNREFUSED}));
}

TEST(GivenRefusal, BlamesAShutdownOnlyForARequestCutShort) {
  std::stop_source stopping;
  const ServerConfig config{.stop = stopping.get_token()};
  EXPECT_EQ(refusal(cut_short().error().cause, config), "Error: the request was cut short");
  stopping.request_stop();
  EXPECT_EQ(refusal(cut_short().error().cause, config), "Error: the server is shutting down");
  EXPECT_EQ(refusal("Invalid UTF-8", config), "Error: Invalid UTF-8");
  EXPECT_EQ(refusal("in any words", Input::kEnded, config), "Error: the server is shutting down");
  EXPECT_EQ(refusal("in any words", Input::kOpen, config), "Error: in any words");
  EXPECT_EQ(refusal("in any words", Input::kEnded, {}), "Error: in any words");
}

TEST(GivenTally, GroupsFailuresByCause) {
  Tally tally;
  tally.add("hello");
  tally.add(failure("late"));
  tally.add(failure("late"));
  EXPECT_FALSE(tally.refused);
  tally.add(system_failure("connect", ECONNREFUSED));
  EXPECT_TRUE(tally.refused);
  EXPECT_EQ(tally.succeeded, 1);
  EXPECT_EQ(tally.failed, 3);
  EXPECT_EQ(tally.causes.at("late"), 2);
}

TEST(GivenDescriptors, RaisesTheLimitAndCountsWhatIsFree) {
  const std::int64_t limit = raise_descriptor_limit();
  rlimit now{};
  ::getrlimit(RLIMIT_NOFILE, &now);
  EXPECT_EQ(now.rlim_cur, now.rlim_max);
  EXPECT_EQ(spare_descriptors(limit, 5), 5);
  const std::int64_t before = spare_descriptors(256, 256);
  const SocketPair pair;
  EXPECT_EQ(spare_descriptors(256, 256), before - 2);
}

TEST(GivenEpoll, ReportsAnEdgeOnceAndALevelEachTime) {
  Epoll epoll;
  const SocketPair pair;
  const auto events = [&] {
    int count = 0;
    epoll.wait(Duration::zero(),
               [&](int fd, std::uint32_t) { count += fd == pair.near ? 1 : 100; });
    return count;
  };
  SocketPair::send(pair.far, "x");
  epoll.watch(pair.near, EPOLLIN | EPOLLET);
  epoll.interrupt();
  EXPECT_EQ(events(), 1);
  EXPECT_EQ(events(), 0);
  epoll.watch(pair.near, EPOLLIN);
  EXPECT_EQ(events(), 1);
  EXPECT_EQ(events(), 1);
}

TEST(GivenEpoll, EachInterruptEndsOneWait) {
  Epoll epoll;
  const auto wait = [&] { epoll.wait(std::nullopt, [](int, std::uint32_t) {}); };
  epoll.interrupt();
  wait();
  const kit::Thread waiter("the second wait", wait);
  waiter.expect_blocked(kit::kSpinning, "One interrupt ended two waits.");
  epoll.interrupt();
  waiter.expect_done(kit::kLostWake, "The second interrupt did not end the wait.");
}

TEST(GivenEpoll, RoundsItsTimeoutUp) {
  Epoll epoll;
  const Instant start = real_clock().now();
  epoll.wait(1500us, [](int, std::uint32_t) {});
  EXPECT_GE(real_clock().now() - start, 1500us);
}

TEST(GivenSocket, NeedsAReactorOnlyToWait) {
  SocketPair pair;
  TcpStream stream = near_end(pair);
  ParkerDriver no_reactor;
  const kit::TestWaker waker("the waker");
  SocketPair::send(pair.far, "abc");
  EXPECT_EQ(read_on(no_reactor, stream, waker).take().value(), 3U);
  EXPECT_THROW(static_cast<void>(read_on(no_reactor, stream, waker)), std::logic_error);
}

TEST(GivenSocket, LeavesNoWakerBehindWhenItMovesOnOrCloses) {
  SocketPair pair;
  std::optional<TcpStream> stream = near_end(pair);
  const auto first = std::make_shared<Reactor>();
  const auto second = std::make_shared<Reactor>();
  const kit::TestWaker a("waker A");
  const kit::TestWaker b("waker B");
  EXPECT_TRUE(read_on(*first, *stream, a).is_pending());
  EXPECT_TRUE(read_on(*second, *stream, b).is_pending());
  EXPECT_EQ(a.shares(), 0);
  EXPECT_EQ(a.wakes(), 1);  // Its task may still be waiting.
  EXPECT_EQ(b.shares(), 1);
  stream.reset();
  EXPECT_EQ(b.shares(), 0);
}

TEST(GivenSocket, WakesEveryWaiterOnceAndOnlyWhenItIsReady) {
  SocketPair pair;
  const auto reactor = std::make_shared<Reactor>();
  TcpStream stream = near_end(pair);
  const std::array wakers{kit::TestWaker("waker A"), kit::TestWaker("waker B")};
  for (int round = 0; round < 2; ++round) {
    for (const int i : {0, 1, 0, 1}) {
      EXPECT_TRUE(read_on(*reactor, stream, wakers.at(i)).is_pending());
    }
    for (const auto& waker : wakers) EXPECT_EQ(waker.wakes(), round);
    SocketPair::send(pair.far, "x");
    reactor->park(Duration::zero());
    for (const auto& waker : wakers) EXPECT_EQ(waker.wakes(), round + 1);
    for (const auto& waker : wakers) EXPECT_EQ(waker.shares(), 0);
    EXPECT_TRUE(read_on(*reactor, stream, wakers[0]).is_ready());
  }
}

TEST(GivenListener, ServesTwoTasksThoughAThirdGivesUp) {
  TcpListener listener = TcpListener::bind(0).value();
  Executor executor(std::make_shared<Reactor>());
  auto first = executor.spawn(listener.accept());
  auto second = executor.spawn(listener.accept());
  EXPECT_FALSE(executor.block_on(timeout(1ms, listener.accept())).has_value());
  for (int i = 0; i < 2; ++i) {
    EXPECT_TRUE(executor.block_on(TcpStream::connect(listener.port())).has_value());
  }
  executor.run();
  EXPECT_TRUE(first.wait().has_value());
  EXPECT_TRUE(second.wait().has_value());
}

TEST(GivenWaiting, KeepsFewWakersOfTasksThatHaveLeft) {
  TcpListener listener = TcpListener::bind(0).value();
  Sleep lent = sleep(1h);
  std::vector<kit::TestWaker> tasks;
  Executor(std::make_shared<Reactor>()).block_on(poll_fn([&](Context&) -> Poll<Unit> {
    for (int task = 0; task < 300; ++task) {
      tasks.emplace_back("a task", kit::TestWaker::Log::kWakesOnly);
      const Waker waker = Waker::from_raw(tasks.back().raw());
      Context cx(waker);
      EXPECT_TRUE(listener.poll_accept(cx).is_pending() && lent.poll(cx).is_pending());
    }
    return Ready{Unit{}};
  }));
  EXPECT_LT(std::ranges::count_if(tasks, &kit::TestWaker::shares), 50);
}

TEST(GivenBusyDriver, AsksForAnotherPollAtOnce) {
  SocketPair pair;
  TcpStream stream = near_end(pair);
  const kit::TestWaker waker("the waker");
  EXPECT_TRUE(read_on(*std::make_shared<BusyDriver>(), stream, waker).is_pending());
  EXPECT_EQ(waker.wakes(), 1);
}

TEST(GivenStopReading, EndsAWaitingReadButOnlyWhileItLives) {
  for (const bool lives : {true, false}) {
    SocketPair pair;
    TcpStream stream = near_end(pair);
    const auto reactor = std::make_shared<Reactor>();
    const kit::TestWaker waker("the waker");
    std::stop_source stopping;
    std::optional<StopReading> on_stop(std::in_place, stream, stopping.get_token());
    EXPECT_TRUE(read_on(*reactor, stream, waker).is_pending());
    if (!lives) on_stop.reset();
    stopping.request_stop();
    reactor->park(Duration::zero());
    EXPECT_EQ(waker.wakes(), lives ? 1 : 0);
    EXPECT_EQ(read_on(*reactor, stream, waker).is_ready(), lives);
  }
}

TEST(GivenDiscard, ReadsUntilTheEndOrAnError) {
  for (const bool resets : {false, true}) {
    kit::ScriptedNetwork network;
    kit::ScriptedSocket& socket = network.open("the socket");
    TcpStream stream{Socket(socket.fd())};
    kit::Probe probe("discard_input", discard_input(stream));
    socket.arrive(std::string(3 * kReadBytes, 'x'));
    probe.expect_pending("the peer may send more");
    EXPECT_EQ(socket.unread(), 0U);
    resets ? socket.reset() : socket.end_input();
    probe.expect_woken("the peer has gone");
    probe.expect_ready("the peer has gone");
  }
}

TEST(GivenListener, SkipsAConnectionThatDiedButReportsItsOwnTrouble) {
  kit::ScriptedNetwork network;
  kit::ScriptedSocket& socket = network.open("the listener");
  TcpListener listener(Socket(socket.fd()), 0);
  kit::Poller acceptor("the acceptor");
  const auto accept = [&](Context& cx) { return listener.poll_accept(cx); };
  socket.queue(network.open("a client"));
  socket.fail_next(kit::ScriptedSocket::Side::kRead, EMFILE);
  socket.fail_next(kit::ScriptedSocket::Side::kRead, ECONNABORTED);
  socket.fail_next(kit::ScriptedSocket::Side::kRead, EOPNOTSUPP);
  EXPECT_EQ(acceptor.expect_ready(accept, "accept has failed").error().number, EMFILE);
  EXPECT_TRUE(acceptor.expect_ready(accept, "a client is waiting").has_value());
  EXPECT_EQ(listener.try_accept().error().number, EAGAIN);
}

TEST(GivenListener, RefusesATakenPort) {
  const TcpListener first = TcpListener::bind(0).value();
  EXPECT_EQ(TcpListener::bind(first.port()).error().number, EADDRINUSE);
}

/// Polls until Ready, and sleeps in the reactor in between.
template <class F>
OutputOf<F> drive(Reactor& reactor, F future) {
  const Current<Driver> current(reactor);
  const Waker waker = noop_waker();
  Context cx(waker);
  while (true) {
    if (auto poll = future.poll(cx); poll.is_ready()) return poll.take();
    reactor.park(std::nullopt);
  }
}

TEST(GivenListener, AcceptsAWholeBurstAndKnowsAPeerThatHasReset) {
  const auto reactor = std::make_shared<Reactor>();
  TcpListener listener = TcpListener::bind(0).value();
  std::vector<TcpStream> clients;
  for (int i = 0; i < 20; ++i) {
    clients.push_back(drive(*reactor, TcpStream::connect(listener.port())).value());
  }
  const linger reset{.l_onoff = 1, .l_linger = 0};
  ::setsockopt(clients.back().fd(), SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
  clients.pop_back();
  for (int i = 0; i < 20; ++i) {
    const Connection connection = drive(*reactor, listener.accept()).value();
    EXPECT_TRUE(describe(connection.peer).starts_with("127.0.0.1:"));
    EXPECT_NE(::fcntl(connection.stream.fd(), F_GETFL) & O_NONBLOCK, 0);
  }
}

/// What `action` throws, which must be a logic_error.
std::string complaint(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::logic_error& error) {
    return error.what();
  }
  return "nothing was thrown";
}

TEST(GivenTcpStream, AnEmptyReadOrWriteEndsAtOnceAndLosesNothing) {
  SocketPair pair;
  TcpStream stream = near_end(pair);
  const Waker waker = noop_waker();
  Context cx(waker);
  SocketPair::fill(stream.fd());
  EXPECT_EQ(stream.poll_write(cx, "").take(), 0U);
  EXPECT_EQ(stream.poll_read(cx, {}).take(), 0U);
  SocketPair::send(pair.far, "x");
  EXPECT_EQ(stream.poll_read(cx, {}).take(), 0U);
  EXPECT_EQ(stream.input(), Input::kOpen);
  std::array<char, 4> buffer{};
  EXPECT_EQ(stream.poll_read(cx, buffer).take(), 1U);
  ::shutdown(pair.far, SHUT_WR);
  EXPECT_EQ(stream.poll_read(cx, buffer).take(), 0U);
  EXPECT_EQ(stream.input(), Input::kEnded);
}

TEST(GivenTcpStream, AssignmentClosesTheOldConnectionAndKeepsTheNew) {
  step05::OneSocket old;
  kit::ScriptedSocket& fresh = old.network.open("the new socket");
  kit::Probe receiver("the receiver", TcpReceiver(old.stream));
  receiver.expect_pending("nothing has arrived");
  old.stream = TcpStream(Socket(fresh.fd()));
  receiver.expect_woken("its stream has another connection");
  EXPECT_TRUE(old.socket.closed());
  TcpStream& same = old.stream;
  old.stream = std::move(same);
  receiver.expect_pending("nothing has arrived");
  fresh.arrive("new");
  fresh.end_input();
  receiver.expect_woken("the reply has arrived");
  EXPECT_EQ(receiver.expect_ready("the reply has arrived"), "new");

  TcpListener listener = TcpListener(Socket(old.network.open("a listener").fd()), 1);
  listener = TcpListener(Socket(old.network.open("another").fd()), 2);
  EXPECT_EQ(listener.port(), 2);
  EXPECT_EQ(old.network.open_now(), 2);
}

TEST(GivenSocket, NamesAUseAfterAMove) {
  step05::OneSocket link;
  const auto listener = std::make_unique<TcpListener>(Socket(link.network.open("it").fd()), 0);
  const TcpStream new_stream = std::move(link.stream);
  const TcpListener new_listener = std::move(*listener);
  const Waker waker = noop_waker();
  Context cx(waker);
  for (const std::string& said : {
           complaint([&] { static_cast<void>(link.stream.poll_read(cx, {})); }),
           complaint([&] { static_cast<void>(link.stream.poll_write(cx, "x")); }),
           complaint([&] { link.stream.shutdown_write(); }),
           complaint([&] { static_cast<void>(listener->poll_accept(cx)); }),
           complaint([&] { std::ignore = listener->try_accept(); }),
       }) {
    EXPECT_EQ(said, "a TcpStream or TcpListener was used after it was moved from");
  }
}

TEST(GivenPollGuard, EveryFutureNamesAPollAfterItsEndOrAMove) {
  step05::OneSocket link;
  const Waker waker = noop_waker();
  Context cx(waker);
  const auto expect_named = [&](const std::string& name, auto made) {
    const auto old = std::make_unique<decltype(made)>(std::move(made));
    auto future = std::move(*old);
    EXPECT_EQ(complaint([&] { static_cast<void>(old->poll(cx)); }),
              name + " was polled after it had been moved from");
    EXPECT_TRUE(future.poll(cx).is_ready());
    EXPECT_EQ(complaint([&] { static_cast<void>(future.poll(cx)); }),
              name + " was polled after it had finished: it was awaited twice, or by two tasks");
  };
  expect_named("a TcpSender", TcpSender(link.stream, "hello"));
  link.socket.arrive(serialize({}));
  expect_named("a RequestReader", RequestReader(link.stream, 1));
  link.socket.end_input();
  expect_named("a TcpReceiver", TcpReceiver(link.stream));
  expect_named("discard_input()", discard_input(link.stream));
  kit::ScriptedSocket& listening = link.network.open("the listener");
  TcpListener listener(Socket(listening.fd()), 0);
  listening.queue(link.network.open("a client"));
  expect_named("accept()", listener.accept());
}

TEST(GivenGreet, CostsAQuietClientOneReadAndNoWait) {
  step05::OneSocket link;
  const ServerConfig config;
  kit::Probe probe("greet", greet(link.stream, config));
  EXPECT_TRUE(probe.poll().is_ready());
  EXPECT_EQ(link.socket.written(), kGreeting);
  EXPECT_TRUE(link.socket.write_shut());
  EXPECT_EQ(link.socket.calls(kit::ScriptedSocket::Side::kRead), 1);
}

TEST(GivenGreet, WaitsForAClientThatSentMoreUntilTheTimeoutOrAShutdown) {
  for (const Duration stops : {1s, 60s}) {
    kit::VirtualWorld world;
    kit::ScriptedSocket& socket = world.network.open("the socket");
    TcpStream stream{Socket(socket.fd())};
    std::stop_source stopping;
    const ServerConfig config{.stop = stopping.get_token()};
    socket.arrive("more");
    world.at(stops, [&] { stopping.request_stop(); });
    world.executor.block_on(greet(stream, config));
    EXPECT_EQ(world.now(), std::min(stops, config.timeout));
    EXPECT_EQ(socket.unread(), 0U);
  }
}

// On real TCP, with the byte sent just before each system call that the server makes.
TEST(GivenGreet, OutlastsAByteMoreAtAnyMoment) {
  struct Meddler : SocketCalls {
    void meddle() {
      if (calls_left-- == 0) SocketPair::send(client, "x");
    }
    ssize_t send_more(int fd, std::string_view bytes) override {
      meddle();
      return real.send_more(fd, bytes);
    }
    int shutdown(int fd, int how) override { return meddle(), real.shutdown(fd, how); }
    ssize_t recv(int fd, std::span<char> into) override { return meddle(), real.recv(fd, into); }
    int close(int fd) override { return meddle(), real.close(fd); }

    SocketCalls& real = socket_calls();
    int client = -1;
    int calls_left = 0;
  };
  const ServerConfig config{.timeout = 0s};
  Executor executor(std::make_shared<Reactor>());
  TcpListener listener = TcpListener::bind(0).value();
  for (int moment = 0; moment < 4; ++moment) {
    TcpStream client = executor.block_on(TcpStream::connect(listener.port())).value();
    {
      std::optional<TcpStream> server = executor.block_on(listener.accept()).value().stream;
      Meddler meddler;
      meddler.client = client.fd();
      meddler.calls_left = moment;
      const Current<SocketCalls> current(meddler);
      executor.block_on(greet(*server, config));
      server.reset();
      EXPECT_LT(meddler.calls_left, 0);
    }
    EXPECT_EQ(executor.block_on(TcpReceiver(client)), kGreeting) << "before call " << moment;
  }
}

TEST(GivenTcpStream, ReportsARefusedConnection) {
  // Bound, so that the port is ours, and not listening.
  const Socket bound(socket_calls().socket());
  sockaddr_in address = loopback(0);
  socklen_t size = sizeof address;
  ASSERT_EQ(::bind(bound.fd(), reinterpret_cast<sockaddr*>(&address), size), 0);
  ASSERT_EQ(::getsockname(bound.fd(), reinterpret_cast<sockaddr*>(&address), &size), 0);
  const auto reactor = std::make_shared<Reactor>();
  EXPECT_EQ(drive(*reactor, TcpStream::connect(ntohs(address.sin_port))).error().number,
            ECONNREFUSED);
}

}  // namespace rt::given_test
