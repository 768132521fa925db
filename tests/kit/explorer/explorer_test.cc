// The explorer on textbook cases. It is built with TSan, as the program that does a check's search
// is.

#include <gtest/gtest.h>
#include <semaphore.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <future>
#include <iterator>
#include <latch>
#include <mutex>
#include <random>
#include <semaphore>
#include <set>
#include <shared_mutex>
#include <string>
#include <thread>
#include <vector>

#include "tests/kit/check.h"
#include "tests/kit/explore.h"
#include "tests/kit/explorer/backstage.h"
#include "tests/kit/explorer/plan.h"
#include "tests/kit/reports.h"
#include "tests/kit/threads.h"

#ifndef __clang__
#pragma GCC diagnostic ignored "-Wtsan"  // The explorer stands in for fences.
#endif

namespace rt::kit {
namespace {

using namespace std::chrono_literals;
using Scenario = std::function<void()>;

void expect_found(const Scenario& scenario, std::initializer_list<const char*> phrases) {
  expect_report([&] { explore(scenario); }, phrases);
}

/// What a scenario's runs have come to, kept out of its schedules.
template <class T>
class Seen {
 public:
  void add(const T& outcome) {
    const explorer::Unseen unseen;
    all.insert(outcome);
  }
  std::set<T> all;
};

/// Each of `threads` threads stores to one atomic `stores` times. Every order counts.
int orders_of(int threads, int stores, int preemptions) {
  const auto scenario = [=] {
    std::atomic<int> shared = 0;
    const auto part = [&](int value) {
      return Part{"", [&, value] {
                    for (int store = 0; store < stores; ++store) shared = value * 10 + store;
                  }};
    };
    if (threads == 2) together({part(1), part(2)});
    if (threads == 3) together({part(1), part(2), part(3)});
  };
  return explore(scenario, {.preemptions = preemptions});
}

TEST(Counts, WithoutPreemptionTheyAreTheOrdersOfWholeThreads) {
  EXPECT_EQ(orders_of(2, 2, 0), 2);
  EXPECT_EQ(orders_of(3, 2, 0), 6);
}

TEST(Counts, EachPreemptionAllowsOneMoreChangeOfThread) {
  EXPECT_EQ(orders_of(2, 1, 2), 2);   // ab ba
  EXPECT_EQ(orders_of(2, 2, 1), 4);   // aabb bbaa abba baab
  EXPECT_EQ(orders_of(2, 2, 2), 6);   // Those, abab and baba: all that there are.
  EXPECT_EQ(orders_of(2, 3, 2), 14);  // Of 20, those in two, three or four runs: 2 + 4 + 8.
  EXPECT_EQ(orders_of(3, 1, 2), 6);
}

TEST(Counts, APartInOneOrderAddsNone) {
  const auto scenario = [] {
    std::atomic<int> shared = 0;
    const auto race = [&] { together({{"", [&] { shared = 1; }}, {"", [&] { shared = 2; }}}); };
    in_one_order(race);
    race();
    in_one_order(race);
  };
  EXPECT_EQ(explore(scenario), 2);
}

TEST(Timeouts, TheFirstCanBeRead) {
  explore([] {
    std::promise<void> done;
    const std::future<void> future = done.get_future();
    EXPECT_FALSE(sleeps_with_a_timeout());
    const Thread sleeper("", [&] { future.wait_for(1h); });
    EXPECT_TRUE(sleeps_with_a_timeout(1h));
    EXPECT_FALSE(sleeps_with_a_timeout(2h));
    done.set_value();
  });
}

TEST(Timeouts, OneOfZeroIsNoSleep) {
  explore([] {
    std::mutex mutex;
    std::condition_variable changed;
    const Thread looker("", [&] {
      std::unique_lock lock(mutex);
      changed.wait_for(lock, 0s);
    });
    EXPECT_TRUE(looker.done());
  });
}

TEST(Counts, TheLimitEndsTheSearch) {
  const Outcome outcome = outcome_of([] {
    describe({"step00/it", "it.h", ""});
    const auto scenario = [] {
      std::atomic<int> shared = 0;
      together({{"", [&] { shared = 1; }}, {"", [&] { shared = 2; }}, {"", [&] { shared = 3; }}});
    };
    EXPECT_EQ(explore(scenario, {.schedules = 4}), 4);
  });
  EXPECT_TRUE(outcome.passed && outcome.text.contains("limit of 4 schedules")) << outcome.text;
}

TEST(Skipping, LosesNoOutcomeOfRandomPrograms) {
  std::mt19937 random(7);
  for (int program = 0; program < 12; ++program) {
    std::array<std::vector<std::size_t>, 3> code;
    for (auto& thread : code) thread = {random() % 12U, random() % 12U};
    std::array<Seen<std::array<int, 5>>, 2> seen;
    for (const bool skip : {false, true}) {
      const auto scenario = [&] {
        std::array<std::atomic<int>, 2> cells{};
        std::mutex mutex;
        std::array<int, 5> outcome{};
        const auto run = [&](int thread) {
          for (const std::size_t instruction : code.at(thread)) {
            std::unique_lock lock(mutex, std::defer_lock);
            std::atomic<int>& cell = cells.at(instruction % 2);
            int& log = outcome.at(thread);
            if (instruction >= 10) lock.lock();
            if (instruction < 4) log = log * 10 + cell;
            if (instruction >= 4 && instruction < 8) cell = thread + 1;
            if (instruction >= 8) cell = cell + 1;
          }
        };
        together({{"", [&] { run(0); }}, {"", [&] { run(1); }}, {"", [&] { run(2); }}});
        outcome[3] = cells[0];
        outcome[4] = cells[1];
        seen.at(skip ? 1 : 0).add(outcome);
      };
      explore(scenario, {.preemptions = program < 2 ? 2 : 1, .skip_equivalent = skip});
    }
    EXPECT_EQ(seen[0].all, seen[1].all) << "in program " << program;
  }
}

void add_in_two_steps() {
  std::atomic<int> count = 0;
  const auto add = [&] { count = count + 1; };
  together({{"the first", add}, {"the second", add}});
  expect_equal(count.load(), 2, "the count");
}

TEST(Finds, AGapBetweenTwoAtomics) {
  expect_found(add_in_two_steps, {"the first", "| the second", "is preempted", "The count is 1"});
}

TEST(Finds, AFaultThatTakesTwoPreemptions) {
  const auto scenario = [] {
    std::atomic<int> stage = 0;
    const auto flicker = [&] {
      stage = 1;
      stage = 2;
    };
    const auto watch = [&] { expect(stage != 0 || stage != 1, kWrongResult, "Seen."); };
    together({{"", flicker}, {"", watch}});
  };
  EXPECT_GT(explore(scenario, {.preemptions = 1}), 0);
  expect_found(scenario, {"Seen."});
}

void ring(bool with_lock, bool in_a_loop) {
  std::mutex mutex;
  std::condition_variable changed;
  std::atomic<bool> rung = false;
  const auto sleeper = [&] {
    std::unique_lock lock(mutex);
    if (!rung) changed.wait(lock);
    while (in_a_loop && !rung) changed.wait(lock);
    expect(rung, kReadyTooSoon, "It woke early.");
  };
  const auto ringer = [&] {
    std::unique_lock lock(mutex, std::defer_lock);
    if (with_lock) lock.lock();
    rung = true;
    changed.notify_one();
  };
  together({{"the sleeper", sleeper}, {"the ringer", ringer}});
}

TEST(Finds, ALostWakeAndASpuriousOneBelieved) {
  EXPECT_GT(explore([] { ring(true, true); }), 2);
  expect_found([] { ring(false, true); }, {"FAILED: a wake lost", "sleeps"});
  expect_found([] { ring(true, false); }, {"It woke early", "wakes for no reason", "in a loop"});
}

template <class T>
void notify_too_soon() {
  std::atomic<T> flag{};
  const auto ringer = [&] {
    flag.notify_one();
    flag = T{1};
  };
  together({{"", [&] { flag.wait(T{}); }}, {"", ringer}});
}

// A thread sleeps on an int itself, and on a stand-in for any other type.
TEST(Finds, ANotifyBeforeItsStore) {
  expect_found(notify_too_soon<int>, {"FAILED: a wake lost"});
  expect_found(notify_too_soon<bool>, {"FAILED: a wake lost"});
}

TEST(Finds, ADeadlock) {
  const auto scenario = [] {
    std::mutex left;
    std::mutex right;
    const auto take = [](std::mutex& first, std::mutex& second) {
      const std::lock_guard outer(first);
      const std::lock_guard inner(second);
    };
    together({{"", [&] { take(left, right); }}, {"", [&] { take(right, left); }}});
  };
  expect_found(scenario, {"FAILED: a deadlock", "waits for a mutex"});
}

/// Two owners leave together, each by `is_last`.
void share(const std::function<bool(std::atomic<int>&)>& is_last) {
  std::atomic<int> owners = 2;
  void* const block = std::malloc(8);
  const auto leave = [&] {
    if (is_last(owners)) std::free(block);
  };
  together({{"", leave}, {"", leave}});
}

TEST(Finds, ALeakAndADoubleFree) {
  EXPECT_EQ(explore([] { share([](auto& owners) { return --owners == 0; }); }), 2);
  const auto look_then_leave = [](auto& owners) { return owners == 1 || --owners < 0; };
  const auto leave_then_look = [](auto& owners) { return --owners >= 0 && owners == 0; };
  expect_found([&] { share(look_then_leave); }, {"FAILED: memory leaked", "never freed"});
  expect_found([&] { share(leave_then_look); }, {"FAILED: memory freed twice", "frees it again"});
}

void publish(std::memory_order store, std::memory_order load, bool with_fences) {
  // A word of its own, or the uses of `sent` could make TSan forget the write.
  std::int64_t message = 0;
  std::atomic<bool> sent = false;
  const auto writer = [&] {
    message = 42;
    if (with_fences) std::atomic_thread_fence(std::memory_order_release);
    sent.store(true, store);
  };
  const auto reader = [&] {
    if (!sent.load(load)) return;
    if (with_fences) std::atomic_thread_fence(std::memory_order_acquire);
    expect(message == 42, kWrongResult, "");
  };
  together({{"", reader}, {"", writer}});
}

TEST(Finds, AMemoryOrderThatIsTooWeak) {
  using enum std::memory_order;
  EXPECT_EQ(explore([] { publish(release, acquire, false); }), 2);
  EXPECT_EQ(explore([] { publish(relaxed, relaxed, true); }), 2);
  expect_found([] { publish(relaxed, acquire, false); }, {"data race"});
  expect_found([] { publish(release, relaxed, false); }, {"data race"});
}

TEST(Finds, AThreadThatSpinsOrNaps) {
  for (const auto nap : {0ms, 1ms}) {
    const auto scenario = [nap] {
      const std::atomic<bool> never = false;
      const Thread waiter("the waiter", [&] {
        while (!never) std::this_thread::sleep_for(nap);
      });
      settle();
    };
    expect_found(scenario, {"FAILED: waiting by spinning"});
  }
}

TEST(Chooses, WhichWaiterANotifyWakes) {
  Seen<int> first_awake;
  explore(
      [&] {
        std::mutex mutex;
        std::condition_variable changed;
        const auto sleep = [&](int number) {
          std::unique_lock lock(mutex);
          changed.wait(lock);
          return number;
        };
        const Thread one("", [&] { sleep(1); });
        settle();
        const Thread two("", [&] { sleep(2); });
        settle();
        changed.notify_one();
        first_awake.add(one.done() ? 1 : 2);
        changed.notify_all();
      },
      {.preemptions = 0});
  EXPECT_EQ(first_awake.all, (std::set{1, 2}));
}

TEST(Chooses, WhetherATimeoutOrANotifyComesFirst) {
  Seen<std::pair<bool, bool>> timed_out_and_rung;
  explore([&] {
    std::mutex mutex;
    std::condition_variable changed;
    bool rung = false;
    const auto sleeper = [&] {
      std::unique_lock lock(mutex);
      const bool timed_out = !rung && changed.wait_for(lock, 30s) == std::cv_status::timeout;
      timed_out_and_rung.add({timed_out, rung});
    };
    const auto ringer = [&] {
      const std::lock_guard lock(mutex);
      rung = true;
      changed.notify_one();
    };
    together({{"", sleeper}, {"", ringer}});
  });
  EXPECT_EQ(timed_out_and_rung.all.size(), 4U);
}

/// `wait` returns only after `signal`, and sees what was written before it.
template <class Primitive>
void expect_followed(auto wait, auto signal, auto... arguments) {
  const auto scenario = [&] {
    Primitive primitive(arguments...);
    int message = 0;
    const auto waiter = [&] {
      wait(primitive);
      expect_equal(message, 42, "the message");
    };
    const auto signaller = [&] {
      message = 42;
      signal(primitive);
    };
    together({{"", waiter}, {"", signaller}});
  };
  const Outcome outcome = outcome_of([&] { EXPECT_GE(explore(scenario), 2); });
  EXPECT_TRUE(outcome.passed && outcome.text.empty()) << outcome.text;
}

TEST(Follows, TheWaitsOfTheStandardLibrary) {
  const auto set_and_notify = [](auto& flag) {
    flag = true;
    flag.notify_one();
  };
  expect_followed<std::atomic<bool>>([](auto& flag) { flag.wait(false); }, set_and_notify);
  expect_followed<std::atomic<int>>([](auto& flag) { flag.wait(0); }, set_and_notify);
  expect_followed<std::binary_semaphore>([](auto& permits) { permits.acquire(); },
                                         [](auto& permits) { permits.release(); }, 0);
  expect_followed<std::counting_semaphore<>>(
      [](auto& permits) { EXPECT_TRUE(permits.try_acquire_for(1h)); },
      [](auto& permits) { permits.release(); }, 0);
  expect_followed<std::latch>([](auto& latch) { latch.wait(); },
                              [](auto& latch) { latch.count_down(); }, 1);
  expect_followed<std::promise<void>>([](auto& promise) { promise.get_future().wait(); },
                                      [](auto& promise) { promise.set_value(); });
  const auto spin = [](auto& flag) {
    while (!flag) {
    }
  };
  expect_followed<std::atomic<bool>>(spin, [](auto& flag) { flag = true; });
}

class SpinLock {
 public:
  void lock() {
    while (held_.exchange(true, std::memory_order_acquire)) std::this_thread::yield();
  }
  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> held_ = false;
};

template <class Lock>
int count_under() {
  return explore([] {
    Lock mutex;
    int count = 0;
    const auto add = [&] {
      const std::lock_guard lock(mutex);
      const int before = count;
      let_others_in();
      count = before + 1;
    };
    together({{"", add}, {"", add}});
    expect_equal(count, 2, "the count");
  });
}

TEST(Follows, EveryKindOfLock) {
  EXPECT_GE(count_under<std::mutex>(), 2);
  EXPECT_GE(count_under<std::recursive_mutex>(), 2);
  EXPECT_GE(count_under<std::shared_mutex>(), 2);
  EXPECT_GE(count_under<SpinLock>(), 2);
}

TEST(Follows, AScenarioInWhichAThreadIsRefused) {
  const auto refused_first = [] {
    pthread_attr_t impossible;
    pthread_attr_init(&impossible);
    pthread_attr_setstacksize(&impossible, std::size_t{1} << 60);
    pthread_t id{};
    EXPECT_NE(pthread_create(&id, &impossible, [](void* none) { return none; }, nullptr), 0);
    add_in_two_steps();
  };
  const Outcome outcome = outcome_of([&] { explore(refused_first); });
  EXPECT_FALSE(outcome.passed || outcome.ticket.empty()) << outcome.text;
}

void expect_plain_run(const Scenario& scenario, const char* unfollowed) {
  const Outcome outcome = outcome_of([&] { explore(scenario); }, {.cpu_seconds = 0.5});
  EXPECT_TRUE(outcome.passed && outcome.text.contains(unfollowed)) << outcome.text;
}

TEST(FallsBack, AndNamesWhatItCannotFollow) {
  const auto on_a_posix_semaphore = [] {
    sem_t semaphore;
    sem_init(&semaphore, 0, 0);
    together({{"", [&] { sem_wait(&semaphore); }}, {"", [&] { sem_post(&semaphore); }}});
  };
  const auto on_a_pipe = [] {
    std::array<int, 2> ends{};
    ASSERT_EQ(pipe(ends.data()), 0);
    char byte = 0;
    together({{"", [&] { EXPECT_EQ(read(ends[0], &byte, 1), 1); }},
              {"", [&] { EXPECT_EQ(write(ends[1], "x", 1), 1); }}});
  };
  expect_plain_run(on_a_posix_semaphore, "can't follow sem_wait");
  expect_plain_run(on_a_pipe, "can't follow a wait in read");
}

TEST(Replay, RunsOneScheduleAndSavesItsPage) {
  const auto check = [] { explore(add_in_two_steps); };
  const Outcome found = outcome_of(check);
  const std::string page = testing::TempDir() + "/the schedule.html";
  explorer::plan().replay = explorer::parse_ticket(found.ticket);
  explorer::plan().trace_file = page;
  const Outcome replayed = outcome_of(check);
  explorer::plan() = {};
  EXPECT_EQ(replayed.text, found.text + "Saved:  " + page + "\n");
  std::ifstream saved(page);
  EXPECT_TRUE(std::string(std::istreambuf_iterator(saved), {}).contains("is preempted"));
  unlink(page.c_str());
}

TEST(Replay, OfAScheduleThatPassesIsNoVerdict) {
  explorer::plan().replay = explorer::parse_ticket(":1:tsan");
  expect_found(add_in_two_steps, {"does not fail now", "The count is 1"});
}

}  // namespace
}  // namespace rt::kit
