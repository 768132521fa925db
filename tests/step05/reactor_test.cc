#include "step05_server/reactor.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "step02_future/noop_waker.h"
#include "tests/kit/check.h"
#include "tests/kit/test_waker.h"
#include "tests/kit/threads.h"
#include "tests/step05/socket_pair.h"

namespace rt::reactor_test {

using kit::SocketPair;
using kit::TestWaker;

constexpr kit::Mistake kNeedlessWake{
    "a wake with no cause",
    "A waker is woken once, and only by an event of the kind it waits for."};
constexpr kit::Mistake kTimeoutIgnored{"a park that outlasts its timeout",
                                       "park sleeps for no longer than it is told to."};
constexpr kit::Mistake kFailureUnheard{
    "a failure that wakes nobody",
    "EPOLLERR and EPOLLHUP may come alone, and they concern the reader and the writer alike."};
constexpr kit::Mistake kNumberReused{
    "a new socket confused with an old one",
    "A closed descriptor's number goes to the next socket, which epoll has never heard of."};
constexpr kit::Mistake kStaleEvent{
    "an event for a socket that is gone",
    "A batch of events is a snapshot: a socket may be forgotten before its event is handled."};
constexpr kit::Mistake kLevelTriggered{
    "a ready socket reported again and again",
    "By default epoll reports a socket at every wait, for as long as it is ready. Watch it "
    "edge-triggered, with EPOLLET.",
    "step05_server/2-sockets.md#epoll"};
constexpr kit::Mistake kOneDirection{
    "a socket watched in only one direction",
    "`watch` replaces a descriptor's events. With a reader and a writer waiting, the latest call "
    "must name both EPOLLIN and EPOLLOUT."};
constexpr kit::Mistake kHalfAnEvent{
    "half of an event handled", "One event may concern both sides. Test for each, with no `else`."};
constexpr kit::Mistake kAsleepWithLock{
    "a sleep with a lock held", "Any thread may call forget at any time, so park sleeps unlocked."};

/// A reactor, called as an executor and its sockets would call it.
struct Bench {
  TestWaker wait(int fd, Interest interest, const std::string& name) const {
    const TestWaker waker(name, TestWaker::Log::kWakesOnly);
    kit::step(name + " waits to " + (interest == Interest::kRead ? "read" : "write") +
              " descriptor " + std::to_string(fd));
    reactor->wake_when_ready(fd, interest, Waker::from_raw(waker.raw()));
    return waker;
  }

  void forget(int fd) const {
    kit::step("the check calls forget(" + std::to_string(fd) + ")");
    reactor->forget(fd);
  }

  void look() const {
    kit::step("the check parks with a timeout of zero");
    try {
      reactor->park(Duration::zero());
    } catch (const std::out_of_range& error) {
      kit::fail(kStaleEvent, std::string("park looked up a descriptor that it doesn't know, and "
                                         "threw from ") +
                                 error.what());
    }
  }

  std::shared_ptr<Reactor> reactor = std::make_shared<Reactor>();
};

void make_readable(const SocketPair& pair) {
  kit::step("a byte arrives on descriptor " + std::to_string(pair.near));
  SocketPair::send(pair.far, "x");
}

void make_writable(const SocketPair& pair) {
  kit::step("the peer reads everything, so descriptor " + std::to_string(pair.near) + " has room");
  SocketPair::drain(pair.far);
}

void expect_woken(const TestWaker& waker, const std::string& why,
                  const kit::Mistake& mistake = kit::kLostWake) {
  kit::expect(waker.wakes() > 0, mistake,
              "Nothing woke " + waker.name() + ", although " + why + ".");
}

void expect_quiet(const TestWaker& waker, const std::string& why) {
  kit::expect(waker.wakes() == 0, kNeedlessWake,
              "The reactor woke " + waker.name() + ", although " + why + ".");
}

/// Closes `old`, and gives its number to a new socket.
void reuse_number(SocketPair& old, SocketPair& fresh) {
  kit::step("descriptor " + std::to_string(old.near) +
            " is closed, and a new socket gets its number");
  ::dup2(fresh.near, old.near);
  SocketPair::close(fresh.near);
  fresh.near = std::exchange(old.near, -1);
}

TEST(Reactor, KeepsToItsTimeout) {
  const Bench bench;
  const kit::Suspect suspect(kTimeoutIgnored, "No event comes, and park was given a timeout.");
  bench.look();
  kit::step("the check parks for 1 ms");
  bench.reactor->park(std::chrono::milliseconds(1));
}

TEST(Reactor, WakesAReaderEachTimeItWaits) {
  const Bench bench;
  const SocketPair pair;
  for (const char* name : {"waker A", "waker B", "waker C"}) {
    const TestWaker waker = bench.wait(pair.near, Interest::kRead, name);
    bench.look();
    expect_quiet(waker, "there is nothing to read");
    make_readable(pair);
    bench.look();
    expect_woken(waker, "its socket has a byte to read");
    make_readable(pair);
    bench.look();
    kit::expect(waker.wakes() == 1, kNeedlessWake,
                waker.name() + " waited once, and was woken again by the next byte.");
    kit::expect(waker.shares() == 0, kit::kWakerLeaked,
                "The reactor still holds " + waker.name() + ", although it has woken it.");
    SocketPair::drain(pair.near);
  }
}

TEST(Reactor, WakesTheLatestWaker) {
  for (const Interest interest : {Interest::kRead, Interest::kWrite}) {
    const Bench bench;
    const SocketPair pair;
    SocketPair::fill(pair.near);
    const TestWaker older = bench.wait(pair.near, interest, "waker A");
    const TestWaker latest = bench.wait(pair.near, interest, "waker B");
    (interest == Interest::kRead ? make_readable : make_writable)(pair);
    bench.look();
    kit::expect(older.wakes() == 0, kit::kOldWaker, "Waker A was woken, but B had replaced it.");
    expect_woken(latest, "its socket is ready");
  }
}

TEST(Reactor, KeepsASocketsReaderAndWriterApart) {
  for (const bool reader_first : {true, false}) {
    for (const bool readable_first : {true, false}) {
      const Bench bench;
      const SocketPair pair;
      SocketPair::fill(pair.near);
      std::optional<TestWaker> reader;
      if (reader_first) reader = bench.wait(pair.near, Interest::kRead, "the reader");
      const TestWaker writer = bench.wait(pair.near, Interest::kWrite, "the writer");
      if (!reader_first) reader = bench.wait(pair.near, Interest::kRead, "the reader");
      for (const bool readable : {readable_first, !readable_first}) {
        (readable ? make_readable : make_writable)(pair);
        bench.look();
        expect_woken(readable ? *reader : writer, "the socket is ready for it", kOneDirection);
        if (readable != readable_first) break;
        expect_quiet(readable ? writer : *reader, "only the other direction is ready");
      }
    }
  }
}

TEST(Reactor, WakesBothSidesFromOneEvent) {
  const Bench bench;
  const SocketPair pair;
  SocketPair::fill(pair.near);
  const TestWaker reader = bench.wait(pair.near, Interest::kRead, "the reader");
  const TestWaker writer = bench.wait(pair.near, Interest::kWrite, "the writer");
  make_readable(pair);
  make_writable(pair);
  bench.look();
  expect_woken(reader, "one event had both EPOLLIN and EPOLLOUT", kHalfAnEvent);
  expect_woken(writer, "one event had both EPOLLIN and EPOLLOUT", kHalfAnEvent);
}

TEST(Reactor, WakesOnlyTheSocketsThatAreReady) {
  const Bench bench;
  const std::array<SocketPair, 6> pairs;
  std::vector<TestWaker> wakers;
  for (const SocketPair& pair : pairs) {
    wakers.push_back(bench.wait(pair.near, Interest::kRead, "waker " + std::to_string(pair.near)));
  }
  for (const int i : {0, 2, 4}) make_readable(pairs.at(i));
  bench.look();
  for (const int i : {0, 2, 4}) {
    expect_woken(wakers.at(i), "its socket has a byte to read");
    expect_quiet(wakers.at(i + 1), "only other sockets are ready");
  }
}

// Of a pipe, Linux reports EPOLLHUP alone when the writing end closes, and EPOLLERR alone when the
// reading end does.
TEST(Reactor, WakesBothSidesAtAFailure) {
  for (const bool hang_up : {true, false}) {
    const Bench bench;
    std::array<int, 2> ends{};
    ASSERT_EQ(::pipe2(ends.data(), O_NONBLOCK), 0);
    SocketPair::fill(ends[1]);
    if (hang_up) SocketPair::drain(ends[0]);
    const int near = ends.at(hang_up ? 0 : 1);
    const TestWaker reader = bench.wait(near, Interest::kRead, "the reader");
    const TestWaker writer = bench.wait(near, Interest::kWrite, "the writer");
    kit::step("the peer closes");
    ::close(ends.at(hang_up ? 1 : 0));
    bench.look();
    const std::string why = hang_up ? "epoll reported EPOLLHUP" : "epoll reported EPOLLERR";
    expect_woken(reader, why, kFailureUnheard);
    expect_woken(writer, why, kFailureUnheard);
    bench.forget(near);
    ::close(near);
  }
}

TEST(Reactor, ForgetsASocket) {
  const Bench bench;
  const SocketPair pair;
  const kit::Suspect suspect(kStaleEvent, "The reactor knows nothing of this descriptor now.");
  bench.forget(pair.near);
  SocketPair::fill(pair.near);
  const TestWaker reader = bench.wait(pair.near, Interest::kRead, "the reader");
  const TestWaker writer = bench.wait(pair.near, Interest::kWrite, "the writer");
  bench.forget(pair.near);
  kit::expect(reader.shares() + writer.shares() == 0, kit::kWakerLeaked,
              "The reactor still holds a waker of a descriptor that it was told to forget.");
  make_readable(pair);
  make_writable(pair);
  bench.look();
  expect_quiet(reader, "its socket was forgotten");
  expect_quiet(writer, "its socket was forgotten");
}

TEST(Reactor, WatchesANewSocketWithAnOldNumber) {
  const Bench bench;
  SocketPair old;
  SocketPair fresh;
  bench.wait(old.near, Interest::kRead, "the old socket's reader");
  bench.forget(old.near);
  reuse_number(old, fresh);
  const TestWaker reader = bench.wait(fresh.near, Interest::kRead, "the new socket's reader");
  make_readable(fresh);
  bench.look();
  expect_woken(reader, "its socket has a byte to read", kNumberReused);
}

TEST(Reactor, CanBeCalledFromInsideAWake) {
  const Bench bench;
  const SocketPair pair;
  const TestWaker first = bench.wait(pair.near, Interest::kRead, "waker A");
  std::optional<TestWaker> second;
  first.on_next(kit::Call::kWake, [&] {
    const kit::Suspect suspect(kit::kWakeUnderLock, "The waker reads, and waits again at once.");
    SocketPair::drain(pair.near);
    second = bench.wait(pair.near, Interest::kRead, "waker B");
  });
  make_readable(pair);
  bench.look();
  expect_woken(first, "its socket has a byte to read");
  second->on_next(kit::Call::kWake, [&] { bench.forget(pair.near); });
  const kit::Suspect suspect(kStaleEvent, "Waker B closes the socket from inside its wake.");
  make_readable(pair);
  bench.look();
  expect_woken(*second, "it began to wait during waker A's wake, and a byte has arrived since");
}

// The call back comes from another thread, so a reactor that holds its lock only makes it wait.
TEST(Reactor, ClonesAndDropsWakersUnlocked) {
  const Bench bench;
  const SocketPair pair;
  const SocketPair other;
  bool locked = false;
  std::optional<kit::Thread> closer;
  const auto call_back = [&] {
    closer.emplace("forget()", [&] { bench.reactor->forget(other.near); });
    if (!closer->done()) locked = true;
  };
  const TestWaker first("waker A", TestWaker::Log::kWakesOnly);
  const Waker waker = Waker::from_raw(first.raw());
  first.on_next(kit::Call::kClone, call_back);
  bench.reactor->wake_when_ready(pair.near, Interest::kRead, waker);
  closer.reset();
  first.on_next(kit::Call::kDrop, call_back);
  const TestWaker second = bench.wait(pair.near, Interest::kRead, "waker B");
  closer.reset();
  first.on_next(kit::Call::kDrop, [] {});
  second.on_next(kit::Call::kDrop, call_back);
  bench.forget(pair.near);
  closer.reset();
  if (locked) {
    kit::remark(
        "Clone and drop wakers outside the lock: a last drop may destroy a socket, whose call to "
        "forget would deadlock.");
  }
}

TEST(Reactor, SleepsUntilAnEventOrAnUnpark) {
  for (const auto timeout : {std::optional<Duration>(), {std::chrono::hours(1)}}) {
    const Bench bench;
    {
      const kit::Thread parker("park()", [&] { bench.reactor->park(timeout); });
      parker.expect_blocked(kit::kSpinning, "park returned, although no socket is watched.");
      kit::step("the check calls unpark()");
      bench.reactor->unpark();
      parker.expect_done(kit::kLostWake, "park sleeps on after unpark.");
    }
    const SocketPair pair;
    const SocketPair other;
    const TestWaker reader = bench.wait(pair.near, Interest::kRead, "the reader");
    bench.wait(other.near, Interest::kRead, "another reader");
    bench.look();  // A reactor that watches both directions from the start hears "writable" once.
    {
      const kit::Thread parker("park()", [&] { bench.reactor->park(timeout); });
      parker.expect_blocked(kLevelTriggered,
                            "park returned, although nothing new had happened. The sockets have "
                            "room to write, as they had before.");
      const kit::Thread forgetter("forget()", [&] { bench.forget(other.near); });
      forgetter.expect_done(kAsleepWithLock, "forget can't get in while another thread is parked.");
      make_readable(pair);
      parker.expect_done(kit::kLostWake, "park sleeps on, although a socket is ready.");
      expect_woken(reader, "its socket has a byte to read");
    }
    SocketPair::drain(pair.near);
    const kit::Thread parker("park()", [&] { bench.reactor->park(timeout); });
    kit::settle();
    kit::step("the check calls unpark()");
    bench.reactor->unpark();
    parker.expect_done(kit::kLostWake, "park sleeps on after unpark.");
  }
}

TEST(Reactor, SleepsThoughASocketThatNobodyWaitsForIsReady) {
  const Bench bench;
  SocketPair pair;
  SocketPair::fill(pair.near);
  bench.wait(pair.near, Interest::kRead, "the reader");
  bench.wait(pair.near, Interest::kWrite, "the writer");
  kit::step("the peer closes, and the woken tasks are busy with something else");
  SocketPair::close(pair.far);
  std::atomic<bool> enough = false;
  const kit::Thread executor("the executor", [&] {
    for (int parks = 0; parks < 100 && !enough; ++parks) bench.reactor->park(std::nullopt);
  });
  executor.expect_blocked(kLevelTriggered,
                          "park returned at once 100 times in a row: epoll keeps reporting a ready "
                          "socket that nobody waits for any more.");
  enough = true;
  bench.reactor->unpark();
}

// The hook runs after epoll has given its batch, and before the reactor hears the first event.
TEST(Reactor, SurvivesACloseInTheMiddleOfABatch) {
  for (const bool reopen : {false, true}) {
    const Bench bench;
    SocketPair old;
    SocketPair fresh;
    const SocketPair bystander;
    const TestWaker gone = bench.wait(old.near, Interest::kRead, "the old socket's reader");
    const TestWaker other = bench.wait(bystander.near, Interest::kRead, "another reader");
    std::optional<TestWaker> reader;
    const auto wait = [&] { reader = bench.wait(fresh.near, Interest::kRead, "the new reader"); };
    const kit::OnTrace hook([&](const trace::Event& event) {
      if (event.kind != trace::Kind::kSocketReady || old.near < 0) return;
      kit::step("epoll has returned both events");
      bench.forget(old.near);
      reuse_number(old, fresh);
      if (reopen) wait();
    });
    make_readable(old);
    make_readable(bystander);
    const kit::Suspect suspect(kStaleEvent, "A socket was closed after epoll had reported it.");
    bench.look();
    expect_quiet(gone, "its socket was forgotten");
    expect_woken(other, "its event was in the same batch");
    if (!reader || reader->wakes() > 0) wait();  // The old event may wake it: that does no harm.
    make_readable(fresh);
    bench.look();
    expect_woken(*reader, "its socket has a byte to read", kNumberReused);
  }
}

// settle() orders the threads in a way that TSan can't see, so it sees any access without the lock.
TEST(Reactor, GuardsWhatForgetTouches) {
  for (const bool parks : {true, false}) {
    const Bench bench;
    const SocketPair pair;
    bench.reactor->wake_when_ready(pair.near, Interest::kRead, noop_waker());
    if (parks) make_readable(pair);
    const kit::Thread other("forget()", [&] { bench.reactor->forget(pair.near); });
    kit::settle();
    if (parks) bench.reactor->park(Duration::zero());
    if (!parks) bench.reactor->wake_when_ready(pair.near, Interest::kRead, noop_waker());
  }
}

}  // namespace rt::reactor_test
