#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "tests/kit/check.h"
#include "tests/kit/explore.h"
#include "tests/kit/test_waker.h"
#include "tests/kit/threads.h"
#include "tests/step05/reactor_adapter.h"
#include "tests/step05/socket_pair.h"

namespace rt::reactor_test {

using namespace std::chrono_literals;
using kit::explore;
using kit::SocketPair;
using kit::TestWaker;
using kit::together;

constexpr kit::Mistake kNeedlessWake{
    "a wake with no cause",
    "A waker is woken once, and only by an event of the kind it waits for."};
constexpr kit::Mistake kWrongTimeout{"a park with the wrong timeout",
                                     "park passes its timeout to `epoll_.wait` as it is."};
constexpr kit::Mistake kSecondWait{
    "a park that waits twice",
    "park waits once. A second wait swallows an unpark, or keeps the woken tasks waiting."};
constexpr kit::Mistake kFailureUnheard{
    "a failure that wakes nobody",
    "EPOLLERR and EPOLLHUP may come alone, and they concern the reader and the writer alike."};
constexpr kit::Mistake kNumberReused{
    "a new socket confused with an old one",
    "A closed descriptor's number goes to the next socket, which epoll has never heard of."};
constexpr kit::Mistake kStaleEvent{
    "an event for a socket that is gone",
    "A batch of events is a snapshot: a socket may be forgotten before its event is handled."};
constexpr kit::Mistake kEntryGone{"an entry used without the lock",
                                  "Whenever the lock is free, a call may erase or move an entry. "
                                  "Take all that you need from it under "
                                  "one lock, and keep no reference to it."};
constexpr kit::Mistake kLevelTriggered{
    "a ready socket reported again and again",
    "By default epoll reports a socket at every wait, for as long as it is ready. Watch it "
    "edge-triggered, with EPOLLET.",
    "step05_server/2-sockets.md#epoll"};
constexpr kit::Mistake kOneDirection{
    "a socket watched in only one direction",
    "`watch` replaces a descriptor's events. With a reader and a writer waiting, the latest call "
    "must name both EPOLLIN and EPOLLOUT."};
constexpr kit::Mistake kWatchReplaced{"a direction that is no longer watched",
                                      "`watch` replaces a descriptor's events. What an earlier "
                                      "call named, a later one may have ended."};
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
    kit::step("calls forget(" + std::to_string(fd) + ")");
    reactor->forget(fd);
  }

  void look() const {
    kit::step("parks with a timeout of zero");
    try {
      reactor->park(Duration::zero());
    } catch (const std::out_of_range& error) {
      kit::fail(kStaleEvent, std::string("park looked up a descriptor that it doesn't know, and "
                                         "threw from ") +
                                 error.what());
    } catch (const std::system_error& error) {
      kit::fail(kStaleEvent, std::string("park watched a closed descriptor: ") + error.what());
    }
  }

  void unpark() const {
    kit::step("calls unpark()");
    reactor->unpark();
  }

  std::shared_ptr<IoDriver> reactor = answer::make_reactor();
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
  const kit::Suspect suspect(kWrongTimeout, "No event comes, and park was given a timeout.");
  bench.look();
  kit::step("parks for 0.9 ms");
  const auto start = std::chrono::steady_clock::now();
  bench.reactor->park(900us);
  kit::expect(std::chrono::steady_clock::now() - start >= 900us, kWrongTimeout,
              "park returned early, so an executor would spin until its timer is due.");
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

TEST(Reactor, LetsTheTaskOfOneDirectionTakeOverTheOther) {
  for (const bool read : {true, false}) {
    const Bench bench;
    const SocketPair pair;
    SocketPair::fill(pair.near);
    const Interest taken = read ? Interest::kRead : Interest::kWrite;
    const TestWaker older = bench.wait(pair.near, taken, "waker A");
    const TestWaker both =
        bench.wait(pair.near, read ? Interest::kWrite : Interest::kRead, "waker B");
    kit::step("waker B waits in A's direction too");
    bench.reactor->wake_when_ready(pair.near, taken, Waker::from_raw(both.raw()));
    (read ? make_readable : make_writable)(pair);
    bench.look();
    kit::expect(older.wakes() == 0, kit::kOldWaker, "Waker A was woken, but B had replaced it.");
    expect_woken(both, "its socket is ready");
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

TEST(Reactor, WakesReadsAndWritesThatFollowEachOtherInAnyOrder) {
  constexpr unsigned kWaits = 4;
  for (unsigned order = 0; order < 1U << kWaits; ++order) {
    const Bench bench;
    const SocketPair pair;
    for (unsigned turn = 0; turn < kWaits; ++turn) {
      const bool read = (order >> turn) % 2 == 0;
      SocketPair::drain(pair.near);
      SocketPair::fill(pair.near);
      const TestWaker waker = bench.wait(pair.near, read ? Interest::kRead : Interest::kWrite,
                                         read ? "a reader" : "a writer");
      (read ? make_readable : make_writable)(pair);
      bench.look();
      expect_woken(waker, "the socket is ready for it", kWatchReplaced);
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

// As in a task that reads and writes, all the waits bring the same waker.
TEST(Reactor, KeepsUpBothDirectionsThroughALongRun) {
  const Bench bench;
  const SocketPair pair;
  const int least = 1;
  ::setsockopt(pair.near, SOL_SOCKET, SO_SNDBUF, &least, sizeof least);
  const TestWaker task("the task", TestWaker::Log::kWakesOnly);
  const Waker waker = Waker::from_raw(task.raw());
  const auto wait = [&](bool read) {
    kit::step(read ? "the task waits to read" : "the task waits to write");
    if (read) SocketPair::drain(pair.near);
    if (!read) SocketPair::fill(pair.near);
    bench.reactor->wake_when_ready(pair.near, read ? Interest::kRead : Interest::kWrite, waker);
  };
  for (int round = 0; round < 600; ++round) {
    const bool read = round % 5 < 2;
    if (round == 0 || round == 590) {  // It may move to another executor, and come back.
      bench.forget(pair.near);
      wait(read);
      wait(!read);
    }
    (read ? make_readable : make_writable)(pair);
    bench.look();
    kit::expect(task.wakes() > round, kit::kLostWake, "Nothing woke the task this time.");
    kit::expect(task.wakes() == round + 1, kNeedlessWake, "One event woke the task twice.");
    wait(read);
  }
}

TEST(Reactor, WakesOnlyTheSocketsThatAreReady) {
  const Bench bench;
  const SocketPair idle;
  const SocketPair ready;
  const TestWaker quiet = bench.wait(idle.near, Interest::kRead, "an idle socket's reader");
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
  // More than one batch, and the last with a number that differs from the idle one's in a high bit.
  std::vector<int> copies(300);
  for (int& fd : copies) fd = ::dup(ready.near);
  const rlim_t high = std::bit_floor(std::min<rlim_t>(limit.rlim_max - idle.near - 1, 65'536));
  copies.push_back(::fcntl(ready.near, F_DUPFD, idle.near + static_cast<int>(high)));
  std::vector<TestWaker> wakers;
  wakers.reserve(copies.size());
  for (const int fd : copies) {
    wakers.push_back(bench.wait(fd, Interest::kRead, "waker " + std::to_string(fd)));
  }
  kit::step("a byte arrives on each but the first");
  SocketPair::send(ready.far, "x");
  for (int batch = 0; batch < 3; ++batch) bench.look();
  expect_quiet(quiet, "only other sockets are ready");
  for (const TestWaker& waker : wakers) expect_woken(waker, "its socket has a byte to read");
  for (const int fd : copies) {
    bench.reactor->forget(fd);
    ::close(fd);
  }
}

TEST(Reactor, SharesNothingWithAnotherReactor) {
  const Bench bench;
  const SocketPair pair;
  const TestWaker reader = bench.wait(pair.near, Interest::kRead, "the reader");
  Bench().forget(pair.near);
  make_readable(pair);
  bench.look();
  expect_woken(reader, "only another reactor was told to forget its socket");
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

TEST(Reactor, WakesBothSidesAtAFailureThatComesWithOtherEvents) {
  const Bench bench;
  const SocketPair pair;
  SocketPair::fill(pair.near);
  const TestWaker reader = bench.wait(pair.near, Interest::kRead, "the reader");
  const TestWaker writer = bench.wait(pair.near, Interest::kWrite, "the writer");
  kit::step("the peer shuts down both ways, and reads nothing");
  ::shutdown(pair.far, SHUT_RDWR);
  bench.look();
  expect_woken(reader, "epoll reported EPOLLIN and EPOLLHUP", kFailureUnheard);
  expect_woken(writer, "epoll reported EPOLLIN and EPOLLHUP", kFailureUnheard);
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

TEST(Reactor, KeepsWaitsThatBeginInsideAWake) {
  for (const Interest interest : {Interest::kRead, Interest::kWrite}) {
    const bool read = interest == Interest::kRead;
    const Bench bench;
    const SocketPair pair;
    const SocketPair other;
    const int high = ::fcntl(other.near, F_DUPFD, 500);  // A table of descriptors has to grow.
    SocketPair::fill(pair.near);
    const TestWaker first = bench.wait(pair.near, Interest::kRead, "the reader");
    const TestWaker second = bench.wait(pair.near, Interest::kWrite, "the writer");
    std::optional<TestWaker> next;
    const auto wait_again = [&] {
      if (next) return;
      bench.wait(high, Interest::kRead, "another reader");
      if (read) SocketPair::drain(pair.near);
      if (!read) SocketPair::fill(pair.near);
      next = bench.wait(pair.near, interest, "the next waker");
    };
    first.on_next(kit::Call::kWake, wait_again);
    second.on_next(kit::Call::kWake, wait_again);
    make_readable(pair);
    make_writable(pair);
    const kit::Suspect suspect(kEntryGone, "The first wake began two new waits.");
    bench.look();
    (read ? make_readable : make_writable)(pair);
    bench.look();
    expect_woken(next.value(), "it began to wait during a wake, and its socket is ready");
    bench.forget(high);
    ::close(high);
  }
}

TEST(Reactor, SurvivesAForgetBetweenTheTwoWakesOfOneEvent) {
  const Bench bench;
  SocketPair pair;
  SocketPair::fill(pair.near);
  const TestWaker reader = bench.wait(pair.near, Interest::kRead, "the reader");
  const TestWaker writer = bench.wait(pair.near, Interest::kWrite, "the writer");
  const auto close = [&] {
    if (pair.near >= 0) bench.forget(pair.near);
    SocketPair::close(pair.near);
  };
  reader.on_next(kit::Call::kWake, close);
  writer.on_next(kit::Call::kWake, close);
  make_readable(pair);
  make_writable(pair);
  const kit::Suspect suspect(kEntryGone, "The first wake closed the socket.");
  bench.look();
}

// The call back comes from another thread, so a reactor that holds its lock only makes it wait.
TEST(Reactor, RunsNoWakersCodeUnderItsLock) {
  const auto scenario = [] {
    const Bench bench;
    const SocketPair pair;
    const SocketPair other;
    std::array<std::optional<kit::Thread>, 7> closers;
    std::size_t calls = 0;
    const auto is_locked = [&] {
      const auto forget = [&] { bench.reactor->forget(other.near); };
      return !closers.at(calls++).emplace("forget()", forget).done();
    };
    const auto advise = [&] {
      if (!is_locked()) return;
      kit::remark(
          "Clone and drop wakers outside the lock: a last drop may destroy a socket, whose call to "
          "forget would deadlock.");
    };
    const auto insist = [&] {
      kit::expect(!is_locked(), kit::kWakeUnderLock, "forget can't get in during a wake.");
    };
    const auto wait = [&](Interest interest, const char* name) {
      const TestWaker waker = bench.wait(pair.near, interest, name);
      waker.on_next(kit::Call::kDrop, advise);
      waker.on_next(kit::Call::kWake, insist);
    };
    const TestWaker first("waker A", TestWaker::Log::kWakesOnly);
    first.on_next(kit::Call::kClone, advise);
    bench.reactor->wake_when_ready(pair.near, Interest::kRead, Waker::from_raw(first.raw()));
    first.on_next(kit::Call::kDrop, advise);
    wait(Interest::kRead, "waker B");
    wait(Interest::kWrite, "waker C");
    make_readable(pair);
    bench.look();
    SocketPair::drain(pair.near);
    wait(Interest::kRead, "waker D");
    bench.forget(pair.near);
  };
  explore([&] { kit::in_one_order(scenario); });
}

TEST(Reactor, KeepsANewSocketThatAWakeGaveTheOldNumber) {
  const Bench bench;
  SocketPair old;
  SocketPair fresh;
  std::optional<TestWaker> reader;
  bench.wait(old.near, Interest::kRead, "the old socket's reader").on_next(kit::Call::kWake, [&] {
    bench.forget(old.near);
    reuse_number(old, fresh);
    reader = bench.wait(fresh.near, Interest::kRead, "the new socket's reader");
  });
  kit::step("the old socket's peer closes");
  SocketPair::close(old.far);
  bench.look();
  kit::expect(reader.has_value(), kFailureUnheard, "Nothing woke the old socket's reader.");
  make_readable(fresh);
  bench.look();
  expect_woken(*reader, "its socket has a byte to read", kNumberReused);
}

TEST(Reactor, SleepsUntilAnEventOrAnUnpark) {
  for (const std::optional<Duration> timeout : {std::optional<Duration>(), {1h + 250ms}}) {
    const auto scenario = [timeout] {
      const Bench bench;
      const auto park = [&] { bench.reactor->park(timeout); };
      const auto expect_asleep = [&](const kit::Thread& parker, const kit::Mistake& mistake) {
        kit::expect(!parker.done(), mistake, "park returned, although nothing new had happened.");
        kit::expect(kit::sleeps_with_a_timeout(timeout) == timeout.has_value(), kWrongTimeout,
                    "park doesn't sleep for the time that it was given.");
      };
      {
        const kit::Thread parker("park()", park);
        expect_asleep(parker, kit::kSpinning);
        bench.unpark();
        parker.expect_done(kit::kLostWake, "park sleeps on after unpark.");
      }
      const SocketPair pair;
      const SocketPair other;
      const TestWaker reader = bench.wait(pair.near, Interest::kRead, "the reader");
      bench.wait(other.near, Interest::kRead, "another reader");
      bench.look();  // A reactor that watches both directions from the start hears "writable" once.
      const kit::Thread parker("park()", park);
      expect_asleep(parker, kLevelTriggered);
      const kit::Thread forgetter("forget()", [&] { bench.forget(other.near); });
      forgetter.expect_done(kAsleepWithLock, "forget can't get in while another thread is parked.");
      make_readable(pair);
      kit::settle();
      expect_woken(reader, "its socket has a byte to read");
      parker.expect_done(kSecondWait, "park sleeps on, although it has woken the reader.");
    };
    explore([&] { kit::in_one_order(scenario); });
  }
}

TEST(Reactor, SleepsThoughASocketThatNobodyWaitsForIsReady) {
  const auto scenario = [] {
    const Bench bench;
    SocketPair pair;
    SocketPair::fill(pair.near);
    bench.wait(pair.near, Interest::kRead, "the reader");
    bench.wait(pair.near, Interest::kWrite, "the writer");
    kit::step("the peer closes, and the woken tasks are busy with something else");
    SocketPair::close(pair.far);
    std::atomic<bool> enough = false;
    const kit::Thread executor("the executor", [&] {
      for (int parks = 0; parks < 5 && !enough; ++parks) bench.reactor->park(std::nullopt);
    });
    executor.expect_blocked(kLevelTriggered,
                            "park returned at once five times in a row: epoll keeps reporting a "
                            "ready socket that nobody waits for any more.");
    enough = true;
    bench.unpark();
  };
  explore([&] { kit::in_one_order(scenario); });
}

TEST(Reactor, LosesNoUnpark) {
  explore([] {
    const Bench bench;
    const SocketPair pair;
    const kit::Suspect suspect(kSecondWait, "An unpark came, and yet a park sleeps on.");
    const TestWaker reader = bench.wait(pair.near, Interest::kRead, "the reader");
    together({{"the executor", [&] { bench.reactor->park(std::nullopt); }},
              {"another thread", [&] { bench.unpark(); }}});
    bench.look();
    reader.on_next(kit::Call::kWake, [&] { bench.unpark(); });
    make_readable(pair);
    bench.look();
    kit::step("parks with no timeout");
    bench.reactor->park(std::nullopt);
  });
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

TEST(Reactor, ASocketMayCloseAtAnyPointOfAPark) {
  for (const bool both : {false, true}) {
    explore([both] {
      const Bench bench;
      SocketPair old;
      SocketPair fresh;
      const SocketPair bystander;
      const int number = old.near;
      SocketPair::fill(old.near);
      const TestWaker reader = bench.wait(old.near, Interest::kRead, "the reader");
      const TestWaker writer = bench.wait(old.near, Interest::kWrite, "the writer");
      const TestWaker other = bench.wait(bystander.near, Interest::kRead, "another reader");
      make_readable(old);
      if (both) make_writable(old);
      make_readable(bystander);
      const auto close = [&] {
        bench.forget(number);
        SocketPair::close(old.near);
        kit::step("has closed the socket");
      };
      const kit::Suspect suspect(kEntryGone, "One thread called forget while another parked.");
      together({{"the executor", [&] { bench.look(); }}, {"the closer", close}});
      kit::expect(reader.shares() + writer.shares() == 0, kit::kWakerLeaked,
                  "The reactor still holds a waker of a descriptor that it was told to forget.");
      expect_woken(other, "its event was in the same batch");
      old.near = number;
      reuse_number(old, fresh);
      const TestWaker next = bench.wait(number, Interest::kWrite, "the new socket's writer");
      bench.look();
      expect_woken(next, "its socket has room", kNumberReused);
    });
  }
}

TEST(Reactor, SocketsMayBeForgottenAtAnyPointOfAWait) {
  explore([] {
    const Bench bench;
    const SocketPair pair;
    const SocketPair other;
    bench.wait(pair.near, Interest::kRead, "waker A");
    const TestWaker gone = bench.wait(other.near, Interest::kRead, "another reader");
    const SocketPair third;
    std::optional<TestWaker> kept;
    const auto wait = [&] {
      bench.wait(pair.near, Interest::kRead, "waker B");
      kept = bench.wait(third.near, Interest::kRead, "a third reader");
    };
    const kit::Suspect suspect(kEntryGone, "Two threads called forget while a task began to wait.");
    together({{"the executor", wait},
              {"one thread", [&] { bench.forget(pair.near); }},
              {"another thread", [&] { bench.forget(other.near); }}});
    kit::expect(gone.shares() == 0, kit::kWakerLeaked,
                "The reactor still holds a waker of a descriptor that it was told to forget.");
    const TestWaker latest = bench.wait(pair.near, Interest::kRead, "waker C");
    make_readable(pair);
    make_readable(third);
    bench.look();
    expect_woken(latest, "its socket has a byte to read");
    expect_woken(*kept, "only other sockets were forgotten");
  });
}

}  // namespace rt::reactor_test
