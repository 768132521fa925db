#include "step01_threads/parker.h"

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <thread>

#include "tests/kit/check.h"
#include "tests/kit/explore.h"
#include "tests/kit/explorer/scheduler.h"
#include "tests/kit/threads.h"

namespace rt::parker_test {

using namespace std::chrono_literals;
using kit::explore;
using kit::together;

constexpr kit::Mistake kNoToken{
    "a park that ends with no token",
    "There is at most one token. Only unpark puts it there, and each park takes it."};
constexpr kit::Mistake kGaveUpEarly{
    "a park_for that gives up early",
    "Only the token or the end of the timeout ends park_for, and a wait can end for no reason."};
constexpr kit::Mistake kOversleeps{"a park_for that oversleeps", "It gives up after `timeout`."};
constexpr kit::Mistake kUsedAfterUnlock{
    "a parker used after its token could be taken",
    "Whoever takes the token may destroy the parker at once, so notify before you unlock."};

void unpark(Parker& parker) {
  kit::step("calls unpark()");
  parker.unpark();
}

void park(Parker& parker) {
  kit::step("calls park()");
  parker.park();
  kit::step("park() returns");
}

bool park_for(Parker& parker, std::chrono::nanoseconds timeout) {
  kit::step("calls park_for()");
  const bool took = parker.park_for(timeout);
  kit::step(took ? "park_for() returns true" : "park_for() returns false");
  return took;
}

/// A park must sleep now, and end at the next unpark.
void expect_no_token(Parker& parker, std::string_view detail) {
  const kit::Thread sleeper("a sleeper", [&] { park(parker); });
  sleeper.expect_blocked(kNoToken, detail);
  unpark(parker);
  sleeper.expect_done(kit::kLostWake, "unpark() did not wake the thread that sleeps in park().");
}

TEST(Parker, KeepsAnUnparkThatComesFirst) {
  explore([] {
    Parker parker;
    {
      const kit::Suspect suspect({"an unpark that waits", "unpark leaves the token and returns."},
                                 "Nobody is in park() yet.");
      unpark(parker);
    }
    const kit::Suspect suspect(kit::kLostWake, "unpark() came before park(), and was forgotten.");
    park(parker);
  });
}

TEST(Parker, LosesNoUnparkWhileFallingAsleep) {
  explore([] {
    Parker parker;
    together({{"the sleeper", [&] { park(parker); }}, {"the ringer", [&] { unpark(parker); }}});
  });
}

TEST(Parker, SleepsUntilEachUnpark) {
  explore([] {
    Parker parker;
    expect_no_token(parker, "park() returned, though nobody has called unpark().");
    expect_no_token(parker, "The second park() returned with no second unpark().");
  });
}

TEST(Parker, TakesATokenThatIsThere) {
  explore([] {
    Parker parker;
    unpark(parker);
    park(parker);
    expect_no_token(parker, "One unpark() let two park() calls through.");
  });
}

TEST(Parker, CountsManyUnparksAsOne) {
  explore([] {
    Parker parker;
    unpark(parker);
    unpark(parker);
    const kit::Suspect suspect(kit::kLostWake, "Two unparks left no token.");
    park(parker);
    expect_no_token(parker, "Two unparks in a row let two park() calls through, not one.");
  });
}

TEST(Parker, SharesNothingWithAnotherParker) {
  explore([] {
    Parker parker;
    Parker other;
    const kit::Thread neighbour("a neighbour", [&] { other.park(); });
    expect_no_token(parker, "park() returned, though nobody has called unpark().");
    neighbour.expect_blocked(kNoToken, "park() took another parker's token.");
    other.unpark();
  });
}

TEST(Parker, ParkForGivesUpAfterItsTime) {
  for (const std::chrono::microseconds timeout : {0us, 300us, 20'500us}) {
    explore([timeout] {
      Parker parker;
      const auto start = std::chrono::steady_clock::now();
      kit::expect_equal(park_for(parker, timeout), false, "park_for() with no unpark", kNoToken);
      kit::expect(std::chrono::steady_clock::now() - start >= timeout, kGaveUpEarly,
                  "park_for() gave up before its time had passed.");
      expect_no_token(parker, "A park_for() that timed out left a token behind.");
    });
  }
}

// One that keeps waking up to look takes so many steps that the explorer calls it spinning.
TEST(Parker, ParkForSleepsThroughItsTimeAndNoLonger) {
  const auto scenario = [] {
    if (!kit::explorer::following()) return;  // On a real clock this takes minutes.
    Parker parker;
    for (int round = 0; round < 10; ++round) {
      const auto start = std::chrono::steady_clock::now();
      const std::chrono::milliseconds timeout = round == 0 ? 1ms : 50s;
      kit::expect_equal(park_for(parker, timeout), false, "park_for() with no unpark", kNoToken);
      const auto late = std::chrono::steady_clock::now() - start - timeout;
      kit::expect(late >= 0s, kGaveUpEarly, "park_for() gave up before its time had passed.");
      kit::expect(late < 100ms, kOversleeps,
                  "park_for() slept on, long after its time had passed.");
    }
  };
  explore(scenario, {.preemptions = 0});
}

TEST(Parker, ParkForKeepsItsDeadlineWhenAWaitEndsForNoReason) {
  const auto scenario = [] {
    if (!kit::explorer::following()) return;
    Parker parker;
    const auto sleep = [&] {
      const auto start = std::chrono::steady_clock::now();
      park_for(parker, 50s);
      kit::expect(std::chrono::steady_clock::now() - start < 51s, kOversleeps,
                  "park_for() woke for no reason, and began its whole timeout again.");
    };
    std::optional<kit::Thread> sleeper;
    kit::in_one_order([&] { sleeper.emplace("the sleeper", sleep); });
    std::this_thread::sleep_for(20s);
    kit::step("20 s of the 50 have passed");
    kit::settle();
  };
  explore(scenario, {.preemptions = 1});
}

TEST(Parker, ParkForTakesATokenThatIsThere) {
  for (const std::chrono::hours timeout : {1h, 0h}) {
    explore([timeout] {
      Parker parker;
      unpark(parker);
      const kit::Suspect suspect(kit::kLostWake,
                                 "unpark() came before park_for(), and was forgotten.");
      kit::expect_equal(park_for(parker, timeout), true, "what park_for() returns", kit::kLostWake);
      expect_no_token(parker, "park_for() returned true, but left the token behind.");
    });
  }
}

// An int of microseconds, or of milliseconds, would make 0 of the longer times.
TEST(Parker, ParkForEndsAtAnUnpark) {
  constexpr std::int64_t kWrap = 1LL << 32;
  using Time = std::chrono::nanoseconds;
  for (const Time timeout : {Time(1h), Time(kWrap * 1us), Time(kWrap * 1ms)}) {
    explore([timeout] {
      Parker parker;
      const auto sleep = [&] {
        kit::expect(park_for(parker, timeout), kGaveUpEarly,
                    "A park_for() of an hour or more returned false, and early.");
      };
      together({{"the sleeper", sleep}, {"the ringer", [&] { unpark(parker); }}});
      kit::expect(!park_for(parker, 0s), kNoToken, "park_for() left the token behind.");
    });
  }
}

TEST(Parker, ParkForTakesATokenWhileAnotherUnparkRuns) {
  explore([] {
    Parker parker;
    unpark(parker);
    const auto look = [&] {
      kit::expect(park_for(parker, 0s), kit::kLostWake,
                  "park_for() returned false, although the token was there.");
    };
    together({{"the sleeper", look}, {"the ringer", [&] { unpark(parker); }}});
  });
}

TEST(Parker, LosesNoUnparkAsParkForTimesOut) {
  for (const std::chrono::milliseconds timeout : {0ms, 1ms}) {
    explore([timeout] {
      Parker parker;
      bool took = false;
      together({{"the sleeper", [&] { took = park_for(parker, timeout); }},
                {"the ringer", [&] { unpark(parker); }}});
      const bool left = park_for(parker, 0s);
      kit::expect(took || left, kit::kLostWake,
                  "park_for() returned false, yet the token is gone.");
      kit::expect(!took || !left, kNoToken, "park_for() returned true, but left the token behind.");
      expect_no_token(parker, "One unpark() let two parks through.");
    });
  }
}

// Each ringer leaves news first. Whichever unpark ends a park, the sleeper misses neither.
TEST(Parker, LosesNeitherOfTwoUnparks) {
  explore([] {
    Parker parker;
    std::atomic<int> news = 0;
    const auto ring = [&] {
      ++news;
      unpark(parker);
    };
    const auto sleep = [&] {
      for (int parks = 0; news < 2; ++parks) {
        kit::expect(parks < 2, kNoToken, "Two unparks let three park() calls through.");
        park(parker);
      }
    };
    together({{"the sleeper", sleep}, {"one ringer", ring}, {"another ringer", ring}});
    park_for(parker, 0s);
    kit::expect(!park_for(parker, 0s), kNoToken, "Two unparks at once left two tokens.");
  });
}

// Only the parker orders these threads, so TSan sees any access that it leaves unguarded.
TEST(Parker, PassesOnWhatWasWrittenBeforeTheUnpark) {
  for (const bool timed : {false, true}) {
    explore([timed] {
      Parker parker;
      std::optional<int> message;
      const auto read = [&] {
        if (!timed || !park_for(parker, 1ms)) park(parker);
        kit::expect_equal(message.value_or(0), 42, "the message");
      };
      const auto write = [&] {
        message = 42;
        unpark(parker);
      };
      together({{"the reader", read}, {"the writer", write}});
    });
  }
}

TEST(Parker, MayBeDestroyedAsSoonAsItsTokenIsTaken) {
  for (const std::chrono::milliseconds timeout : {-1ms, 0ms, 1ms}) {  // The first means park().
    explore([timeout] {
      auto parker = std::make_unique<Parker>();
      const kit::Suspect suspect(
          kUsedAfterUnlock, "Nothing makes unpark() finish with the parker before park() returns.");
      const auto sleep = [&] {
        if (timeout < 0ms || !park_for(*parker, timeout)) park(*parker);
        kit::step("destroys the parker");
        parker.reset();
      };
      together({{"the sleeper", sleep}, {"the ringer", [&bell = *parker] { unpark(bell); }}});
    });
  }
}

TEST(Parker, KeepsItsTokenThroughALongRun) {
  Parker parker;
  for (const int unparks : {255, 256, 65'536}) {
    for (int call = 0; call < unparks; ++call) unpark(parker);
    kit::expect(park_for(parker, 0s), kit::kLostWake, "Many unparks left no token.");
    kit::expect(!park_for(parker, 0s), kNoToken, "Many unparks left more than one token.");
  }
  for (int round = 0; round < 70'000; ++round) {
    parker.unpark();
    parker.park();
  }
  kit::expect(!park_for(parker, 0s), kNoToken, "After 70,000 parks, one left its token behind.");
}

}  // namespace rt::parker_test
