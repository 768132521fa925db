// The headers of step 6 that are no exercise, and the budget in all that pays it.

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstddef>
#include <exception>
#include <expected>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "step02_future/block_on.h"
#include "step02_future/in_task.h"
#include "step02_future/noop_waker.h"
#include "step02_future/ready.h"
#include "step03_combinators/race.h"
#include "step04_executor/executor.h"
#include "step04_executor/timeout.h"
#include "step04_executor/yield_now.h"
#include "step05_server/reactor.h"
#include "step06_coordination/async_mutex.h"
#include "step06_coordination/broadcast.h"
#include "step06_coordination/budget.h"
#include "step06_coordination/buf_reader.h"
#include "step06_coordination/buf_writer.h"
#include "step06_coordination/cancellation_token.h"
#include "step06_coordination/interval.h"
#include "step06_coordination/join_all.h"
#include "step06_coordination/mpsc.h"
#include "step06_coordination/no_delay.h"
#include "step06_coordination/select.h"
#include "step06_coordination/signals.h"
#include "step06_coordination/try_join.h"
#include "step06_coordination/waker_fn.h"
#include "tests/kit/check.h"
#include "tests/kit/explore.h"
#include "tests/kit/probe.h"
#include "tests/kit/script.h"
#include "tests/kit/scripted_network.h"
#include "tests/kit/tracked.h"
#include "tests/kit/virtual_driver.h"

namespace rt::step06::given_test {

using namespace std::chrono_literals;
using kit::Probe;
using kit::Tracked;

// waker_fn.h

TEST(WakerFn, CallsOneClosureAtEachWakeAndDestroysItLast) {
  kit::Tracker tracker;
  int wakes = 0;
  std::optional<Waker> first = waker_fn([&wakes, held = tracker.make(1)] { ++wakes; });
  Waker clone = *first;
  EXPECT_TRUE(clone.will_wake(*first));
  first->wake_by_ref();
  first.reset();
  EXPECT_EQ(wakes, 1);
  EXPECT_EQ(tracker.alive(), 1);
  std::move(clone).wake();
  EXPECT_EQ(wakes, 2);
  EXPECT_EQ(tracker.alive(), 0);
}

TEST(WakerFn, LetsItsLastOwnersLeaveTogether) {
  kit::explore([] {
    kit::Tracker tracker;
    std::atomic<int> wakes = 0;
    std::optional<Waker> a = waker_fn([&wakes, held = tracker.make(1)] {
      kit::let_others_in();
      wakes += held.value();
    });
    Waker b = *a;
    Waker c = *a;
    kit::together({{"the dropper", [&] { a.reset(); }},
                   {"one waker", [&] { std::move(b).wake(); }},
                   {"another waker", [&] { std::move(c).wake(); }}});
    EXPECT_EQ(wakes, 2);
    EXPECT_EQ(tracker.alive(), 0);
  });
}

// try_join.h

using Tried = Result<Tracked, int>;

struct TwoTries {
  kit::Tracker tracker;
  std::array<kit::Script<Tried>, 2> sides{kit::Script<Tried>("the first"),
                                          kit::Script<Tried>("the second")};
  Probe<Async<Result<std::pair<Tracked, Tracked>, int>>> both{
      "the try_join", try_join(sides[0].future(), sides[1].future())};

  void succeed_early(int side) {
    both.expect_pending("neither has finished");
    sides[side].complete(tracker.make(side));
    both.expect_woken("one has finished");
    both.expect_pending("the other is still waiting");
  }
};

TEST(TryJoin, KeepsTheValuesInPlaceWhicheverComesFirst) {
  for (const int early : {0, 1}) {
    TwoTries tries;
    tries.succeed_early(early);
    EXPECT_FALSE(tries.sides[early].alive());
    tries.sides[1 - early].complete(tries.tracker.make(1 - early));
    tries.both.expect_woken("both have finished");
    const auto values = tries.both.expect_ready("both have finished").value();
    EXPECT_EQ(values.first.value(), 0);
    EXPECT_EQ(values.second.value(), 1);
  }
}

TEST(TryJoin, CancelsTheOtherAtAnErrorOrAnException) {
  for (const int side : {0, 1}) {
    TwoTries failing;
    failing.sides[1 - side].may_be_cancelled();
    failing.both.expect_pending("neither has finished");
    failing.sides[side].complete(std::unexpected(7));
    EXPECT_EQ(failing.both.expect_ready("one has failed").error(), 7);
    EXPECT_FALSE(failing.sides[1 - side].alive());

    TwoTries throwing;
    throwing.sides[1 - side].may_be_cancelled();
    throwing.both.expect_pending("neither has finished");
    throwing.sides[side].throw_next(std::make_exception_ptr(std::range_error("boom")));
    EXPECT_THROW(std::ignore = throwing.both.poll(), std::range_error);
    EXPECT_FALSE(throwing.sides[1 - side].alive());
  }
}

TEST(TryJoin, DropsAnEarlyValueAtALateErrorOrACancellation) {
  for (const int early : {0, 1}) {
    TwoTries failing;
    failing.succeed_early(early);
    failing.sides[1 - early].complete(std::unexpected(7));
    EXPECT_EQ(failing.both.expect_ready("one has failed").error(), 7);
    EXPECT_EQ(failing.tracker.alive(), 0);

    TwoTries cancelled;
    cancelled.succeed_early(early);
    cancelled.both.destroy();
    EXPECT_EQ(cancelled.tracker.alive(), 0);
    EXPECT_FALSE(cancelled.sides[1 - early].alive());
  }
}

// join_all.h

struct ThreeJoined {
  std::vector<kit::ScriptedFuture<Tracked>> futures() const {
    std::vector<kit::ScriptedFuture<Tracked>> all;
    for (const kit::Script<Tracked>& script : scripts) all.push_back(script.future());
    return all;
  }

  void finish_the_last() {
    all.expect_pending("none has finished");
    scripts[2].complete(tracker.make(2));
    all.expect_woken("one has finished");
    all.expect_pending("two are still waiting");
  }

  kit::Tracker tracker;
  std::array<kit::Script<Tracked>, 3> scripts{kit::Script<Tracked>("future 0"),
                                              kit::Script<Tracked>("future 1"),
                                              kit::Script<Tracked>("future 2")};
  Probe<Async<std::vector<Tracked>>> all{"the join_all", join_all(futures())};
};

TEST(JoinAll, KeepsTheOrderAndPollsOnlyWhatWasWoken) {
  ThreeJoined joined;
  joined.finish_the_last();
  EXPECT_EQ(joined.scripts[0].polls(), 1);
  EXPECT_FALSE(joined.scripts[2].alive());
  for (const int index : {1, 0}) joined.scripts[index].complete(joined.tracker.make(index));
  const std::vector<Tracked> outputs = joined.all.expect_ready("all have finished");
  ASSERT_EQ(outputs.size(), 3U);
  for (const int index : {0, 1, 2}) EXPECT_EQ(outputs[index].value(), index);
}

TEST(JoinAll, IsReadyAtOnceWithNoFutures) {
  Probe none("the join_all", join_all(std::vector<kit::ScriptedFuture<Tracked>>()));
  EXPECT_TRUE(none.expect_ready("it has no futures").empty());
}

TEST(JoinAll, DropsEverythingAtAnExceptionOrACancellation) {
  for (const bool throws : {true, false}) {
    ThreeJoined joined;
    joined.finish_the_last();
    if (throws) {
      joined.scripts[1].may_be_cancelled();
      joined.scripts[0].throw_next(std::make_exception_ptr(std::range_error("boom")));
      EXPECT_THROW(std::ignore = joined.all.poll(), std::range_error);
    } else {
      joined.all.destroy();
    }
    EXPECT_FALSE(joined.scripts[1].alive());
    EXPECT_EQ(joined.tracker.alive(), 0);
  }
}

// async_mutex.h

TEST(AsyncMutex, IsTakenInOrderAndPassedOnByAWaiterThatLeaves) {
  AsyncMutex<int> mutex(1);
  auto held = mutex.try_lock();
  Probe first("the first lock", mutex.lock());
  Probe second("the second lock", mutex.lock());
  Probe third("the third lock", mutex.lock());
  for (auto* waiter : {&first, &second, &third}) waiter->expect_pending("the mutex is held");
  **held = 2;
  held.reset();
  EXPECT_FALSE(mutex.try_lock());
  first.expect_woken("the mutex is its own");
  first.destroy();
  second.expect_woken("the first has left");
  third.expect_pending("the second is ahead");
  EXPECT_EQ(*second.expect_ready("the first has left"), 2);
  third.expect_woken("the second has unlocked");
  EXPECT_EQ(*third.expect_ready("the second has unlocked"), 2);
  EXPECT_THROW(std::ignore = third.poll(), std::logic_error);
  EXPECT_TRUE(mutex.try_lock());
}

TEST(AsyncMutex, GoesWithAGuardThatIsMoved) {
  AsyncMutex<int> one(1);
  AsyncMutex<int> two(2);
  auto guard = one.try_lock();
  auto other = two.try_lock();
  *guard = std::move(*other);
  EXPECT_EQ(**guard, 2);
  EXPECT_TRUE(one.try_lock());
  EXPECT_THROW(std::ignore = **other, std::logic_error);
  other.reset();
  EXPECT_FALSE(two.try_lock());
}

void add_one(AsyncMutex<int>& mutex) {
  const auto guard = block_on(mutex.lock());
  const int before = *guard;
  kit::let_others_in();
  *guard = before + 1;
}

TEST(AsyncMutex, LetsOneThreadInAtATime) {
  kit::explore([] {
    AsyncMutex<int> mutex;
    kit::together({{"A", [&] { add_one(mutex); }}, {"B", [&] { add_one(mutex); }}});
    EXPECT_EQ(*mutex.try_lock().value(), 2);
  });
}

TEST(AsyncMutex, SurvivesAWaiterThatLeavesDuringAnUnlock) {
  kit::explore(
      [] {
        AsyncMutex<int> mutex;
        auto held = mutex.try_lock();
        Probe quitter("the first lock", mutex.lock());
        quitter.expect_pending("the mutex is held");
        kit::together({{"the holder", [&] { held.reset(); }},
                       {"the quitter", [&] { quitter.destroy(); }},
                       {"the stayer", [&] { add_one(mutex); }}});
        EXPECT_EQ(*mutex.try_lock().value(), 1);
      },
      {.preemptions = 1});
}

// cancellation_token.h

TEST(CancellationToken, TellsEveryWaiterOfEveryCopyAndStaysCancelled) {
  std::optional<CancellationToken> token(std::in_place);
  const CancellationToken copy = *token;
  Probe waiting("a wait", token->cancelled());
  Probe dropped("a wait that is dropped", token->cancelled());
  Probe unpolled("a wait that is polled late", token->cancelled());
  token.reset();
  waiting.expect_pending("nobody has cancelled");
  dropped.expect_pending("nobody has cancelled");
  dropped.destroy();
  CancellationToken().cancel();
  EXPECT_FALSE(copy.is_cancelled());

  copy.cancel();
  waiting.expect_woken("a copy was cancelled");
  copy.cancel();
  Probe later("a later wait", copy.cancelled());
  for (auto* wait : {&waiting, &unpolled, &later}) wait->expect_ready("a copy was cancelled");
  EXPECT_TRUE(copy.is_cancelled());
}

TEST(CancellationToken, MayBeDestroyedByTheTaskThatItWakes) {
  auto token = std::make_unique<CancellationToken>();
  Probe wait("the wait", token->cancelled());
  wait.expect_pending("nobody has cancelled");
  wait.last_waker().on_next(kit::Call::kWake, [&] {
    wait.destroy();
    token.reset();
  });
  token->cancel();
  EXPECT_EQ(token, nullptr);
}

TEST(CancellationToken, IsHeardHoweverTheThreadsAreTimed) {
  kit::explore([] {
    const CancellationToken token;
    int reason = 0;
    const auto wait = [&] {
      block_on(token.cancelled());
      EXPECT_EQ(reason, 7);
    };
    const auto cancel = [&] {
      reason = 7;
      token.cancel();
    };
    kit::together({{"the waiter", wait}, {"the canceller", cancel}});
  });
}

TEST(CancellationToken, SurvivesTwoCancelsAndAWaiterThatLeaves) {
  kit::explore(
      [] {
        const CancellationToken token;
        Probe quitter("a wait that is dropped", token.cancelled());
        Probe stayer("a wait", token.cancelled());
        for (auto* wait : {&quitter, &stayer}) wait->expect_pending("nobody has cancelled");
        kit::together({{"A", [&] { token.cancel(); }},
                       {"B", [&] { token.cancel(); }},
                       {"the quitter", [&] { quitter.destroy(); }}});
        stayer.expect_woken("the token was cancelled");
        stayer.expect_ready("the token was cancelled");
      },
      {.preemptions = 1});
}

// buf_writer.h and no_delay.h

struct Writing {
  kit::ScriptedNetwork network;
  kit::ScriptedSocket& socket = network.open("the socket");
  TcpStream stream{Socket(socket.fd())};
  BufWriter writer{stream};

  IoResult<Unit> flush() { return Probe("the flush", writer.flush()).expect_ready("it has room"); }
  void cancel_a_flush() { Probe("the flush", writer.flush()).expect_pending("it has no room"); }
};

TEST(BufWriter, SendsOnlyWhenFlushedAndInOneCall) {
  Writing writing;
  EXPECT_TRUE(writing.flush());
  const std::string binary("\0\r\n", 3);
  writing.writer.write("ab");
  writing.writer.write(binary);
  EXPECT_EQ(writing.writer.unsent(), 5U);
  EXPECT_TRUE(writing.flush());
  EXPECT_EQ(writing.socket.written(), "ab" + binary);
  EXPECT_EQ(writing.socket.calls(kit::ScriptedSocket::Side::kWrite), 1);
  EXPECT_EQ(writing.writer.unsent(), 0U);
}

TEST(BufWriter, GoesOnFromAFlushThatWasCancelledAtAnyByte) {
  for (std::size_t room = 0; room < 8; ++room) {
    Writing writing;
    writing.socket.limit_writes(3);
    writing.socket.set_room(room);
    writing.writer.write("01234567");
    writing.cancel_a_flush();
    EXPECT_EQ(writing.writer.unsent(), 8 - room);
    writing.writer.write("89");
    writing.socket.set_room(100);
    EXPECT_TRUE(writing.flush());
    EXPECT_EQ(writing.socket.written(), "0123456789");
  }
}

TEST(BufWriter, IsWokenByRoomAndByAReset) {
  Writing writing;
  writing.socket.set_room(0);
  writing.writer.write("abc");
  Probe flush("the flush", writing.writer.flush());
  flush.expect_pending("it has no room");
  writing.socket.set_room(1);
  flush.expect_woken("a byte has room");
  flush.expect_pending("two bytes have no room");
  writing.socket.reset();
  flush.expect_woken("the peer has gone");
  EXPECT_EQ(flush.expect_ready("the peer has gone").error().number, ECONNRESET);
  EXPECT_EQ(writing.writer.unsent(), 2U);
}

TEST(BufWriter, TakesItsBytesAlongWhenItMoves) {
  Writing writing;
  writing.socket.set_room(1);
  writing.writer.write("abcd");
  writing.cancel_a_flush();
  BufWriter moved = std::move(writing.writer);
  writing.socket.set_room(100);
  EXPECT_TRUE(writing.flush());
  EXPECT_TRUE(Probe("the flush", moved.flush()).expect_ready("it has room"));
  EXPECT_EQ(writing.socket.written(), "abcd");
}

TEST(NoDelay, SetsTheOptionOrSaysWhyNot) {
  const TcpStream stream{Socket(socket_calls().socket())};
  EXPECT_TRUE(set_no_delay(stream));
  int on = 0;
  socklen_t size = sizeof on;
  ::getsockopt(stream.fd(), IPPROTO_TCP, TCP_NODELAY, &on, &size);
  EXPECT_NE(on, 0);
  EXPECT_EQ(set_no_delay(TcpStream(Socket(-1))).error().number, EBADF);
}

// signals.h. What needs a process of its own is in tests/runtime/abort_test.cc.

bool is_blocked(int number) {
  sigset_t blocked;
  ::pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  return sigismember(&blocked, number) == 1;
}

TEST(Signals, WakeTheirTaskAndOutlastACancelledWait) {
  const auto reactor = std::make_shared<Reactor>();
  const Current<Driver> current(*reactor);
  Signals signals{SIGUSR1, SIGUSR2};
  Probe cancelled("the first wait", signals.next());
  cancelled.expect_pending("no signal has come");
  for (const int number : {SIGUSR1, SIGUSR2, SIGUSR1}) std::raise(number);
  reactor->park(0ms);
  cancelled.expect_woken("signals have come");
  cancelled.destroy();

  for (const int number : {SIGUSR1, SIGUSR2}) {
    Probe wait("a later wait", signals.next());
    EXPECT_EQ(wait.expect_ready("a signal is waiting"), number);
    EXPECT_THROW(std::ignore = wait.poll(), std::logic_error);
  }
  Probe("the last wait", signals.next()).expect_pending("two of a kind count as one");
}

TEST(Signals, NameTheirMisuseAndLeaveNothingBlocked) {
  for (const int number : {SIGKILL, SIGSTOP, 0, -1, 1000}) {
    EXPECT_THROW((Signals{SIGUSR1, number}), std::invalid_argument);
  }
  EXPECT_THROW(Signals{}, std::invalid_argument);
  {
    Signals signals{SIGUSR1};
    EXPECT_THROW(Signals{SIGUSR2}, std::logic_error);
    EXPECT_TRUE(is_blocked(SIGUSR1));
    Probe no_reactor("the wait", signals.next());
    EXPECT_THROW(std::ignore = no_reactor.poll(), std::logic_error);
  }
  EXPECT_FALSE(is_blocked(SIGUSR1));
  EXPECT_FALSE(is_blocked(SIGUSR2));
}

// interval.h, outside its exercise

TEST(IntervalMisuse, IsNamed) {
  EXPECT_THROW(Interval(0ms), std::invalid_argument);
  EXPECT_THROW(Interval(-1ms), std::invalid_argument);
  Interval interval(1ms);
  EXPECT_THROW(block_on(interval.tick()), std::logic_error);
}

// budget.h

/// How many pieces of work are allowed in a row, up to 1000.
int spend_all() {
  int pieces = 0;
  const Waker waker = noop_waker();
  Context cx(waker);
  while (pieces < 1000 && cooperate().poll(cx).is_ready()) ++pieces;
  return pieces;
}

TEST(Budget, IsWholeAtEachTurnAndEndlessOutsideATask) {
  for (int turn = 0; turn < 2; ++turn) {
    EXPECT_EQ(spend_all(), 1000);
    const InTask in_task;
    EXPECT_EQ(spend_all(), Budget::kPerTurn);
    EXPECT_EQ(spend_all(), 0);
  }
}

TEST(Budget, OnceSpentWakesTheTaskAndTakesNothing) {
  Semaphore semaphore(1);
  Probe acquire("the acquire", semaphore.acquire());
  const InTask in_task;
  spend_all();
  EXPECT_TRUE(acquire.poll().is_pending());
  EXPECT_TRUE(acquire.woken());
  EXPECT_EQ(semaphore.available(), 1U);
}

/// One of everything that pays the budget, on an executor in virtual time.
struct World {
  using Step = Async<> (*)(World&);

  World() {
    lines.arrive(std::string(kReadBytes, '\n'));
    for (kit::ScriptedSocket* socket : {&lines, &flood}) socket->flood();
  }

  kit::ScriptedNetwork network;
  kit::ScriptedSocket& lines = network.open("the socket of lines");
  kit::ScriptedSocket& flood = network.open("the flooded socket");
  TcpStream line_stream{Socket(lines.fd())};
  TcpStream flood_stream{Socket(flood.fd())};
  BufReader line_reader{line_stream};
  BufReader flood_reader{flood_stream};
  BufWriter writer{line_stream};
  std::pair<MpscSender<int>, MpscReceiver<int>> channel = mpsc<int>(10'000);
  BroadcastSender<int> news{1};
  BroadcastReceiver<int> listener = news.subscribe();
  Semaphore semaphore{1};
  AsyncMutex<int> mutex;
  Notify notify;
  Unordered<Unit> set;
  Interval interval{1ns};
  CancellationToken token;

  kit::VirtualClock clock;
  std::shared_ptr<kit::VirtualDriver> driver = std::make_shared<kit::VirtualDriver>(clock);
  Executor executor{network.driver(driver), clock};
  int rounds = 0;
};

// Each of these is Ready without a wait.
Async<> receive(World& world) {
  std::ignore = world.channel.first.try_send(1);
  co_await world.channel.second.recv();
}
Async<> send(World& world) { std::ignore = co_await world.channel.first.send(1); }
Async<> listen(World& world) {
  world.news.send(1);
  co_await world.listener.recv();
}
Async<> acquire(World& world) { co_await world.semaphore.acquire(); }
Async<> lock(World& world) { co_await world.mutex.lock(); }
Async<> be_notified(World& world) {
  world.notify.notify_one();
  co_await world.notify.notified();
}
Async<> finish_a_child(World& world) {
  world.set.push(ready(Unit{}));
  co_await next(world.set);
}
Async<> read_line(World& world) { std::ignore = co_await world.line_reader.read_line(9); }
Async<> read_exact(World& world) { std::ignore = co_await world.line_reader.read_exact(1); }
Async<> fill(World& world) { std::ignore = co_await world.flood_reader.fill(); }
Async<> flush(World& world) {
  world.writer.write("x");
  std::ignore = co_await world.writer.flush();
}
Async<> tick(World& world) { co_await world.interval.tick(); }

constexpr std::array<std::pair<const char*, World::Step>, 12> kAlwaysReady{{
    {"an mpsc receiver", receive},
    {"an mpsc sender", send},
    {"a broadcast", listen},
    {"a semaphore", acquire},
    {"a mutex", lock},
    {"a notify", be_notified},
    {"an Unordered", finish_a_child},
    {"buffered lines", read_line},
    {"buffered bytes", read_exact},
    {"a flooded socket", fill},
    {"a writer", flush},
    {"an interval that is always late", tick},
}};

/// Never waits. Each round takes a millisecond, and selects if there are two steps.
Async<> keep_busy(World& world, World::Step one, World::Step other = nullptr) {
  while (true) {
    kit::expect(++world.rounds < 5000, {"starvation"}, "Nothing has stopped the busy loop.");
    world.clock.advance(1ms);
    if (other == nullptr) {
      co_await one(world);
    } else {
      co_await select(one(world), other(world));
    }
  }
}

/// Notes the most rounds that have passed between two of its turns.
Async<> stand_by(const World& world, int& longest) {
  while (true) {
    const int before = world.rounds;
    co_await yield_now();
    longest = std::max(longest, world.rounds - before);
  }
}

void expect_no_starvation(World::Step one, World::Step other) {
  constexpr int kTurn = Budget::kPerTurn + 1;  // The round that yields has begun too.
  int longest = 0;
  World world;
  world.executor.block_on(tick(world));  // From here on the interval is always late.
  world.executor.spawn(stand_by(world, longest));
  EXPECT_FALSE(world.executor.block_on(timeout(150ms, keep_busy(world, one, other))));
  EXPECT_GT(longest, 0);
  EXPECT_LE(longest, kTurn);
  EXPECT_LE(world.rounds, 150 + 2 * kTurn);
}

TEST(Budget, KeepsWhatIsAlwaysReadyFromStarvingATimeoutOrATask) {
  for (const auto& [name, step] : kAlwaysReady) {
    kit::step(std::string("a loop on ") + name);
    expect_no_starvation(step, nullptr);
  }
}

TEST(Budget, DoesSoWhenASelectCouldTurnFromOneToAnother) {
  kit::allow_longer(3);
  for (const auto& [name, step] : kAlwaysReady) {
    kit::step(std::string("a loop that selects ") + name + " or something else");
    expect_no_starvation(step, step == fill ? receive : fill);
  }
  expect_no_starvation(receive, listen);
}

Async<> both_until_one_ends(Async<> one, Async<> other, bool in_a_set) {
  Unordered<Unit> set;
  if (in_a_set) {
    set.push(std::move(one));
    set.push(std::move(other));
    co_await next(set);
  } else {
    co_await select(std::move(one), std::move(other));
  }
}

TEST(Budget, ReachesTheNeighbourOfABusyLoopInASelectOrASet) {
  for (const bool in_a_set : {false, true}) {
    World world;
    world.executor.block_on(both_until_one_ends(keep_busy(world, acquire), send(world), in_a_set));
    EXPECT_EQ(block_on(world.channel.second.recv()), 1);
  }
}

TEST(Budget, HidesNoCancellationBehindABusyLoop) {
  World world;
  world.driver->at(200ms, [&] { world.token.cancel(); });
  world.executor.block_on(race(keep_busy(world, acquire), world.token.cancelled()));
  EXPECT_LE(world.rounds, 200 + 2 * Budget::kPerTurn);
}

Async<> wait_for_an_item(World& world) { co_await world.channel.second.recv(); }
Async<> wait_for_news(World& world) { co_await world.listener.recv(); }
Async<> wait_for_a_notification(World& world) { co_await world.notify.notified(); }
Async<> wait_for_the_token(World& world) { return world.token.cancelled(); }

TEST(Budget, IsNotSpentByWaiting) {
  World world;
  const auto permit = world.semaphore.try_acquire();
  std::vector<Async<>> waits;
  for (const World::Step wait :
       {wait_for_an_item, wait_for_news, wait_for_a_notification, wait_for_the_token, acquire}) {
    for (int count = 0; count < 2 * Budget::kPerTurn; ++count) waits.push_back(wait(world));
  }
  const InTask in_task;
  kit::Poller task("a task with many waits");
  const auto poll_all = [&](Context& cx) -> Poll<Unit> {
    for (Async<>& wait : waits) EXPECT_TRUE(wait.poll(cx).is_pending());
    return Pending{};
  };
  std::ignore = task.poll(poll_all);
  task.expect_not_woken("nothing has happened");
  EXPECT_EQ(spend_all(), Budget::kPerTurn);
}

TEST(Budget, LetsACrowdInOneTaskSleepAndThenFinish) {
  constexpr int kCrowd = 1000;
  World world;
  auto permit = world.semaphore.try_acquire();
  std::vector<Async<>> waits;
  while (waits.size() < kCrowd) {
    waits.push_back(acquire(world));
    waits.push_back(wait_for_the_token(world));
  }
  world.driver->at(1s, [&] {
    EXPECT_EQ(world.executor.polls(), 1U);
    permit.reset();
    world.token.cancel();
  });
  EXPECT_EQ(world.executor.block_on(join_all(std::move(waits))).size(), std::size_t{kCrowd});
  EXPECT_EQ(world.clock.elapsed(), 1s);
}

TEST(Budget, LetsACrowdOnOneReceiverFallAsleep) {
  for (const World::Step wait : {wait_for_an_item, wait_for_news, wait_for_a_notification}) {
    World world;
    std::vector<Async<>> waits;
    while (waits.size() <= Budget::kPerTurn) waits.push_back(wait(world));
    EXPECT_FALSE(world.executor.block_on(timeout(1s, join_all(std::move(waits)))));
    EXPECT_EQ(world.driver->sleeps(), 1);
  }
}

}  // namespace rt::step06::given_test
