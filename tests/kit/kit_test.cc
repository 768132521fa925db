// Each test makes one mistake on purpose, in a process of its own, and reads the report.

#include <gtest/gtest.h>
#include <poll.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

#include "step01_threads/parker.h"
#include "step02_future/add_one.h"
#include "step02_future/future.h"
#include "step02_future/poll_fn.h"
#include "tests/kit/bytes.h"
#include "tests/kit/check.h"
#include "tests/kit/probe.h"
#include "tests/kit/reports.h"
#include "tests/kit/script.h"
#include "tests/kit/test_waker.h"
#include "tests/kit/threads.h"
#include "tests/kit/tracked.h"
#include "tests/kit/virtual_clock.h"
#include "tests/kit/virtual_driver.h"
#include "tests/kit/watchdog.h"
#include "trace/hook.h"

namespace rt::kit {
namespace {

/// A probe of a future whose poll does `action` and returns Pending.
auto probe_of(std::function<void(Context&)> action) {
  return Probe("the future", poll_fn([action = std::move(action)](Context& cx) -> Poll<int> {
                 action(cx);
                 return Pending{};
               }));
}

void spin() {
  const std::atomic<bool> never = false;
  while (!never) {
  }
}

TEST(Report, TellsTheWholeStory) {
  describe({"step09/x", "x.h", "two/README.md#x"});
  const Outcome outcome = outcome_of([] {
    std::puts("a learner's print");
    step("once");
    step("twice");
    step("twice");
    fail({"a blunder", "Don't.", "one/README.md#rules"}, "the detail");
  });
  describe({});
  EXPECT_EQ(outcome.text,
            "a learner's print\n\nTest: \n\n"
            "What led there:\n   1. once\n   2. twice (2 times)\n\n"
            "FAILED step09/x: a blunder\n  The detail\nRule:   Don't.\n"
            "Reread: one/README.md#rules\nReread: two/README.md#x\nEdit:   x.h\n");
}

TEST(Report, KeepsBothEndsOfALongLog) {
  const auto body = [] {
    for (int i = 1; i <= 5000; ++i) step("event " + std::to_string(i));
    expect_equal(1, 2, "the output");
  };
  expect_report(body, {"1. event 1\n", "...\n  4987. event 4987\n", "5000. event 5000\n",
                       "The output is 1, but should be 2."});
}

TEST(Report, CoversGoogleTestFailures) {
  expect_report([] { EXPECT_EQ(1 + 1, 3); }, {"a wrong result", "kit_test.cc:"});
}

TEST(Report, LeavesNotStartedAlone) {
  const Outcome outcome = outcome_of([] {
    std::puts("x.h:3: not started");
    std::_Exit(1);
  });
  EXPECT_FALSE(outcome.passed);
  EXPECT_EQ(outcome.text, "x.h:3: not started\n");
}

TEST(Report, TranslatesASanitizer) {
  const auto body = [] {
    std::puts(
        "==1==ERROR: AddressSanitizer: heap-use-after-free on address 0x1 at pc 0x2\n"
        "READ of size 4\n"
        "    #0 0x1 in std::atomic<int>::load() /usr/include/c++/12/atomic:1\n"
        "    #1 0x2 in rt::drop(void*) ./step02_future/exercises/x.h:7\n\n"
        "freed by thread T0 here:\n"
        "    #0 rt::wake(void*) step02_future/exercises/x.h:9 (check+0x12)\n"
        "SUMMARY: AddressSanitizer\nShadow bytes");
    std::_Exit(1);
  };
  expect_report(body, {"READ of size 4\n    step02_future/exercises/x.h:7\n"
                       "  freed by thread T0 here:\n    step02_future/exercises/x.h:9\nFor",
                       "FAILED: memory used after it was freed"});
}

TEST(Probe, AcceptsAFutureThatKeepsTheContract) {
  const Script<int> inner("the inner future");
  Probe probe("the sum", AddOneFuture(inner.future()));
  inner.yield(2);
  probe.expect_pending("it waits");
  EXPECT_EQ(inner.polls(), 3);
  probe.expect_not_woken("nothing has happened");
  inner.complete(1);
  probe.expect_woken("it has finished");
  EXPECT_EQ(probe.expect_ready("it has finished"), 2);
  probe.expect_wakers_released("it has finished");
  probe.destroy();
  inner.expect_destroyed("its owner is gone");
}

TEST(Probe, NamesPendingWithNoWake) {
  expect_report([] { probe_of([](Context&) {}).expect_pending("it waits"); },
                {"Pending with no wake arranged", "polls the future with waker 1",
                 "returns Pending", "step02_future/1-futures.md#the-contract"});
}

TEST(Probe, NamesAnOldWakerKept) {
  const auto body = [] {
    std::optional<Waker> first;
    auto probe = probe_of([&](Context& cx) {
      if (!first) first = cx.waker();
    });
    probe.expect_pending("it waits");
    probe.expect_pending("it waits");
  };
  expect_report(body, {"an old waker woken", "relies on waker 1"});
}

TEST(Probe, TellsAnOldWakerWokenFromALostWake) {
  const auto poll_twice = [](bool wake_first) {
    std::vector<Waker> kept;
    auto probe = probe_of([&](Context& cx) { kept.push_back(cx.waker()); });
    probe.expect_pending("it waits");
    probe.expect_pending("it waits");
    if (wake_first) kept[0].wake_by_ref();
    probe.expect_woken("the event came");
  };
  expect_report([&] { poll_twice(true); }, {"an old waker woken", "went to waker 1"});
  expect_report([&] { poll_twice(false); }, {"a wake lost", "although the event came"});
}

TEST(Probe, NamesSpinning) {
  expect_report([] { probe_of([](Context& cx) { cx.waker().wake_by_ref(); }).expect_pending(""); },
                {"FAILED: waiting by spinning"});
}

TEST(Probe, NamesABlockedExecutor) {
  expect_report([] { probe_of([](Context&) { Gate().wait(); }).expect_pending(""); },
                {"a blocked executor", "polls the future with waker 1"});
}

TEST(Probe, NamesTheWrongAnswerToAPoll) {
  const Script<int> script("the script");
  expect_report([&] { Probe("it", script.future()).expect_ready("all is done"); },
                {"Pending with nothing left to wait for", "although all is done"});
  script.complete(1);
  expect_report([&] { Probe("it", script.future()).expect_pending("nothing is"); },
                {"Ready too soon", "although nothing is"});
}

TEST(Script, NamesEachMistreatment) {
  const Script<int> script("the script");
  const auto in_a_poll = [&](const std::function<void(ScriptedFuture<int>&, Context&)>& misuse) {
    return [&script, misuse] {
      probe_of([&](Context& cx) {
        ScriptedFuture<int> future = script.future();
        std::ignore = future.poll(cx);
        misuse(future, cx);
      }).expect_pending("");
    };
  };
  expect_report(in_a_poll([](auto&, Context&) {}), {"a future thrown away"});
  expect_report(in_a_poll([&](auto&, Context&) { script.future(); }), {"a future made twice"});
  expect_report(in_a_poll([](auto& future, Context&) { auto moved = std::move(future); }),
                {"a future moved after its first poll", "4-box-and-pin.md#pin"});
  const auto poll_for_ever = [](auto& future, Context& cx) {
    while (true) std::ignore = future.poll(cx);
  };
  expect_report(in_a_poll(poll_for_ever), {"FAILED: waiting by spinning", "(10000 times)"});
  script.complete(1);
  expect_report(in_a_poll(poll_for_ever), {"a poll after Ready"});
}

TEST(Script, InjectsAWakeIntoAPoll) {
  const Script<int> script("the script");
  script.during_next_poll([&] { script.complete(5); });
  Probe probe("it", script.future());
  EXPECT_TRUE(probe.poll().is_pending());
  EXPECT_TRUE(probe.woken());
  EXPECT_EQ(probe.poll().take(), 5);
}

TEST(Script, PlaysAStreamOfMoveOnlyItemsAndThenThrows) {
  Tracker tracker;
  const StreamScript<Tracked> items("the stream");
  Probe probe("it", items.stream());
  probe.expect_pending("it is empty");
  items.push(tracker.make(1));
  items.throw_next(std::make_exception_ptr(std::range_error("boom")));
  EXPECT_EQ(tracker.alive(), 1);
  EXPECT_EQ(probe.expect_ready("it has an item").value().value(), 1);
  EXPECT_EQ(tracker.alive(), 0);
  EXPECT_GT(tracker.moves(), 0);
  EXPECT_THROW(std::ignore = probe.poll(), std::range_error);
}

TEST(TestWaker, NamesALeakAndADoubleFree) {
  const TestWaker waker("waker A");
  const auto leak = [&] {
    waker.raw();
    expect_no_waker_leaked();
  };
  const auto free_twice = [&] {
    const RawWaker raw = waker.raw();
    raw.vtable->wake(raw.data);
    raw.vtable->drop(raw.data);
  };
  expect_report(leak, {"a waker leaked", "waker A"});
  expect_report(free_twice, {"a waker freed twice", "waker A is woken", "waker A is dropped"});
}

TEST(TestWaker, RunsAnActionOnceInsideACall) {
  const TestWaker account("waker A");
  const Waker waker = Waker::from_raw(account.raw());
  std::vector<int> shares_seen;
  account.on_next(Call::kClone, [&] { shares_seen.push_back(account.shares()); });
  Waker(waker).wake();
  Waker(waker).wake_by_ref();
  EXPECT_EQ(shares_seen, std::vector{2});
  EXPECT_EQ(account.wakes(), 2);
  EXPECT_EQ(account.shares(), 1);
}

TEST(Bytes, TellsRepeatsFromDrops) {
  const std::string all = distinct_bytes(100);
  const auto got = [&](const std::string& bytes) {
    return [&all, bytes] { expect_bytes(bytes, all, "the reply"); };
  };
  EXPECT_TRUE(outcome_of(got(all)).passed);
  expect_report(got(all.substr(0, 40) + all), {"bytes repeated", "first 40", "again at byte 0"});
  expect_report(got(all.substr(0, 40) + all.substr(45)), {"bytes dropped", "ahead to byte 45"});
  expect_report(got(all.substr(0, 40)), {"bytes dropped", "never came"});
  expect_report(got("\x01" + all.substr(1)), {"wrong bytes", "Then came: 01"});
}

TEST(Threads, TellSleepFromSpinningAndNapping) {
  const auto expect_blocked = [](const std::function<void()>& body) {
    return [body] { Thread("the waiter", body).expect_blocked(kReadyTooSoon, "It returned."); };
  };
  expect_report(expect_blocked([] {}), {"Ready too soon", "the waiter has finished"});
  expect_report(expect_blocked(spin), {"waiting by spinning", "keeps a core busy"});
  expect_report(expect_blocked([] { std::this_thread::sleep_for(std::chrono::hours(1)); }),
                {"waiting by spinning", "by the clock"});
  expect_report(expect_blocked([] { Parker().park_for(std::chrono::hours(1)); }),
                {"waiting by spinning", "with a timeout"});
}

TEST(Threads, SettleSeesEveryWake) {
  const auto body = [] {
    for (int round = 0; round < 50; ++round) {
      Gate gate;
      const Thread waiter("the waiter", [&] { gate.wait(); });
      waiter.expect_blocked(kReadyTooSoon, "The gate is shut.");
      gate.open();
      waiter.expect_done(kLostWake, "The gate is open.");
    }
  };
  const Outcome outcome = outcome_of(body);
  EXPECT_TRUE(outcome.passed) << outcome.text;
}

TEST(Threads, OnTraceActsJustBeforeAPark) {
  Parker parker;
  const OnTrace hook([&](const trace::Event& event) {
    if (event.kind == trace::Kind::kPark) parker.unpark();
  });
  EXPECT_TRUE(parker.park_for(std::chrono::seconds(0)));
}

TEST(VirtualDriver, JumpsToWhateverComesFirst) {
  using std::chrono::seconds;
  VirtualClock clock;
  VirtualDriver driver(clock);
  int events = 0;
  driver.at(seconds(3), [&] { ++events; });
  driver.from_outside_at(seconds(4), [&] { ++events; });
  driver.from_outside_at(seconds(5), [&] { driver.unpark(); });

  driver.park(seconds(1));
  EXPECT_EQ(clock.now(), VirtualClock::kStart + seconds(1));
  driver.unpark();
  driver.park(std::nullopt);
  EXPECT_EQ(clock.elapsed(), seconds(1));
  EXPECT_EQ(events, 0);
  driver.park(seconds(60));
  EXPECT_EQ(clock.elapsed(), seconds(3));
  driver.park(std::nullopt);
  EXPECT_EQ(clock.elapsed(), seconds(5));
  EXPECT_EQ(events, 2);
  EXPECT_EQ(driver.sleeps(), 3);
}

TEST(VirtualDriver, NamesWhatWouldHang) {
  VirtualClock clock;
  expect_report([&] { VirtualDriver(clock).park(std::nullopt); }, {"FAILED: a wake lost"});
  const auto restless = [&] {
    for (VirtualDriver driver(clock);;) driver.park(Duration::zero());
  };
  expect_report(restless, {"FAILED: waiting by spinning"});
  const auto stuck = [&] {
    const VirtualDriver driver(clock);
    Gate().wait();
  };
  expect_report(stuck, {"FAILED: a blocked executor"});
}

TEST(Watchdog, EndsEveryRunaway) {
  expect_report([] { Gate().wait(); }, {"FAILED: a deadlock"});
  expect_report(spin, {"an endless loop"}, {.cpu_seconds = 0.2});
  expect_report([] { ::poll(nullptr, 0, -1); }, {"a wait that never ends"}, {.idle_seconds = 0.2});
  const auto print = [] {
    while (true) std::puts("again and again");
  };
  expect_report(print, {"endless printing", "lines left out"}, {.output_bytes = 10'000});
  const auto allocate = [] {
    std::vector<std::string> hoard;
    while (true) hoard.emplace_back(100'000, 'x');
  };
  expect_report(allocate, {"endless allocation"}, {.memory_mebibytes = 20});
}

TEST(Watchdog, ExplainsEveryOtherEnd) {
  expect_report([] { std::_Exit(0); }, {"an early exit"});
  expect_report([] { std::abort(); }, {"a crash"});
  expect_report([] { const std::thread unjoined([] { Gate().wait(); }); },
                {"a thread never joined"});
  expect_report([] { throw std::range_error("boom"); }, {"nobody caught", "boom"});
}

TEST(Watchdog, NamesTheSuspect) {
  const auto body = [] {
    const Suspect suspect(kLostWake, "The bell rang.");
    {
      const Suspect cleared(kSpinning, "");
    }
    Gate().wait();
  };
  expect_report(body, {"FAILED: a wake lost", "The bell rang.", "It showed as a deadlock"});
}

TEST(Watchdog, DoesNotTakeARaceForALostWake) {
  const auto body = [] {
    const Suspect suspect(kLostWake, "The bell rang.");
    std::puts("WARNING: ThreadSanitizer: data race (pid=1)");
    std::_Exit(1);
  };
  expect_report(body, {"FAILED: shared state used without its lock"});
}

TEST(Watchdog, NamesAMutexLockedTwice) {
  const auto lock_twice = [] {
    std::mutex mutex;
    const std::lock_guard outer(mutex);
    const std::lock_guard inner(mutex);
  };
  const char* const headline = "FAILED: a thread that locks a mutex that it already holds";
  expect_report(lock_twice, {headline});
  expect_report([&] { Thread("it", lock_twice).expect_done(kLostWake, "It sleeps."); }, {headline});
}

TEST(Watchdog, LetsARecursiveMutexBeLockedTwice) {
  const Outcome outcome = outcome_of([] {
    std::recursive_mutex mutex;
    const std::lock_guard outer(mutex);
    const std::lock_guard inner(mutex);
  });
  EXPECT_TRUE(outcome.passed) << outcome.text;
}

TEST(Watchdog, TakesATimedWaitForNoDeadlock) {
  const Outcome outcome = outcome_of([] { Parker().park_for(std::chrono::milliseconds(600)); });
  EXPECT_TRUE(outcome.passed) << outcome.text;
}

}  // namespace
}  // namespace rt::kit
