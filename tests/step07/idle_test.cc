#include "step07_work_stealing/idle.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "tests/kit/check.h"
#include "tests/kit/explore.h"
#include "tests/kit/threads.h"
#include "tests/step07/no_lock.h"

namespace rt::step07::idle_test {

using stealing::Idle;

constexpr std::string_view kSection = "step07_work_stealing/1-sleeping.md#the-sleep-protocol";

constexpr kit::Mistake kLostWake{
    "a wake lost", "No work waits while a worker sleeps, unless another is searching.", kSection};
constexpr kit::Mistake kTooMany{
    "a worker roused for nothing",
    "One sleeper is roused, only for work, and only if nobody is searching or on the way to.",
    kSection};
constexpr kit::Mistake kNotAsleep{
    "a rouse for a worker that isn't asleep",
    "A worker stops being a sleeper when it is roused or its sleep ends, whichever is first.",
    kSection};
constexpr kit::Mistake kWrongPark{"a park too many or too few",
                                  "sleep parks once, unless there is work.", kSection};
constexpr kit::Mistake kUnderLock{
    "a park or a rouse with a lock held",
    "Other workers must be able to come and go meanwhile. Unlock first.", kSection};
constexpr kit::Mistake kNeedlessLock{
    "a lock where none is needed",
    "Every wake of a task calls call_one, so with nobody to rouse it takes no lock.", kSection};

std::string name(std::size_t worker) { return "worker " + std::to_string(worker); }

/// Makes one call at a time, and holds each to the contract.
class Crew {
 public:
  enum class State : std::uint8_t { kBusy, kSearching, kAsleep, kRoused };

  explicit Crew(std::size_t size) : states_(size), naps_(size) {
    kit::step("the check makes an Idle, with " + std::to_string(size) + " busy workers");
  }
  ~Crew() {
    for (std::size_t worker = 0; worker < naps_.size(); ++worker) {
      if (naps_[worker]) wake(worker);
    }
  }

  State state(std::size_t worker) const { return states_[worker]; }

  /// Gives the worker that was roused, if any.
  std::optional<std::size_t> call_one() {
    kit::step("the check calls call_one");
    idle_.call_one();
    return judge_rouses(true);
  }

  void start_search(std::size_t worker) {
    kit::step(name(worker) + " calls start_search");
    idle_.start_search();
    states_[worker] = State::kSearching;
  }

  std::optional<std::size_t> end_search(std::size_t worker, bool more) {
    kit::step(name(worker) + " calls end_search, with " + (more ? "more" : "no more") + " to do");
    idle_.end_search([more] { return more; });
    states_[worker] = State::kBusy;
    return judge_rouses(more);
  }

  /// Returns when the worker is parked, or is back from `sleep`.
  void sleep(std::size_t worker, bool work = false) {
    if (state(worker) == State::kBusy) start_search(worker);
    kit::step(name(worker) + " calls sleep, and there is " + (work ? "work" : "no work"));
    Nap& nap = *(naps_[worker] = std::make_unique<Nap>());
    nap.thread = std::thread([this, &nap, worker, work] {
      const auto park = [&] {
        kit::expect(!work, kWrongPark, "sleep parked, although has_work() is true.");
        kit::expect(++nap.parks == 1, kWrongPark, "sleep parked a second time.");
        nap.still.open();
        nap.over.wait();
      };
      idle_.sleep(worker, [work] { return work; }, park);
      kit::expect(work || nap.parks > 0, kWrongPark, "sleep didn't park, and there is no work.");
      nap.still.open();
    });
    nap.still.wait();
    states_[worker] = State::kAsleep;
    judge_rouses(false);
    if (work) wake(worker);
  }

  void wake(std::size_t worker) {
    kit::step(name(worker) + " comes back from sleep" +
              (state(worker) == State::kRoused ? "" : ", with no rouse"));
    naps_[worker]->over.open();
    naps_[worker]->thread.join();
    naps_[worker].reset();
    states_[worker] = State::kSearching;
    judge_rouses(false);
  }

 private:
  struct Nap {
    kit::Gate still;
    kit::Gate over;
    int parks = 0;
    std::thread thread;
  };

  bool any(State state) const { return std::ranges::count(states_, state) > 0; }

  std::optional<std::size_t> judge_rouses(bool called) {
    const bool searching = any(State::kSearching) || any(State::kRoused);
    const std::vector<std::size_t> roused = std::exchange(roused_, {});
    if (roused.empty()) {
      kit::expect(!called || searching || !any(State::kAsleep), kLostWake,
                  "Nobody was roused, although a worker sleeps and none is searching.");
      return std::nullopt;
    }
    const std::size_t worker = roused.front();
    const std::string but = "The Idle roused " + name(worker) + ", ";
    kit::expect(called, kTooMany, but + "although there is no work for it.");
    kit::expect(!searching, kTooMany, but + "although a worker is searching or has been roused.");
    kit::expect(roused.size() == 1, kTooMany, but + "and then another.");
    kit::expect(worker < states_.size() && state(worker) == State::kAsleep, kNotAsleep,
                but + "which is not asleep.");
    kit::step(name(worker) + " is roused");
    states_[worker] = State::kRoused;
    return worker;
  }

  std::vector<State> states_;
  std::vector<std::unique_ptr<Nap>> naps_;
  std::vector<std::size_t> roused_;
  Idle idle_{[this](std::size_t worker) { roused_.push_back(worker); }};
};

TEST(Idle, ParksAndRousesWithNoLockHeld) {
  const kit::Suspect suspect(kUnderLock, "Another worker tried to sleep, and couldn't get in.");
  for (const bool by_a_searcher : {false, true}) {
    std::function<void()> visit;
    Idle idle([&](std::size_t) {
      kit::step("rouse_ is called");
      std::exchange(visit, [] {})();
    });
    visit = [&] {
      kit::step("meanwhile worker 1 searches, sleeps, and wakes by itself");
      idle.start_search();
      idle.sleep(1, [] { return false; }, [] {});
      idle.end_search([] { return false; });
    };
    kit::step("worker 0 calls start_search and sleep");
    idle.start_search();
    const auto park = [&] {
      kit::step("worker 0 is parked");
      std::function<void()>{visit}();
      kit::step(by_a_searcher ? "worker 1 searches, and finds plenty" : "the check calls call_one");
      if (!by_a_searcher) return idle.call_one();
      idle.start_search();
      idle.end_search([] { return true; });
    };
    idle.sleep(0, [] { return false; }, park);
  }
}

TEST(Idle, RousesASleeperEachTime) {
  Crew crew(1);
  for (int round = 0; round < 3; ++round) {
    crew.call_one();
    crew.sleep(0);
    crew.call_one();
    crew.wake(0);
    crew.end_search(0, true);
  }
}

TEST(Idle, RousesNobodyWhileOneSearches) {
  Crew crew(3);
  crew.sleep(0);
  crew.sleep(1);
  crew.start_search(2);
  crew.call_one();
  crew.end_search(2, false);
  const std::size_t roused = crew.call_one().value();
  crew.call_one();
  crew.wake(roused);
  crew.call_one();
}

TEST(Idle, HasTheLastSearcherCallAnother) {
  Crew crew(4);
  crew.sleep(0);
  crew.sleep(1);
  crew.start_search(2);
  crew.start_search(3);
  crew.end_search(2, true);
  const std::size_t roused = crew.end_search(3, true).value();
  crew.wake(roused);
  crew.end_search(roused, true);
}

TEST(Idle, CountsAWorkerThatNobodyRoused) {
  for (const std::size_t early : {0, 1, 2}) {
    Crew crew(3);
    crew.sleep(early, true);
    for (const std::size_t worker : {0, 1, 2}) crew.sleep(worker);
    crew.wake(early);
    crew.call_one();
    std::optional<std::size_t> searcher = early;
    while ((searcher = crew.end_search(*searcher, true))) crew.wake(*searcher);
  }
}

TEST(Idle, RousesEachOfManyWorkersInTurn) {
  constexpr std::size_t kWorkers = 70;
  Crew crew(kWorkers);
  for (std::size_t worker = 0; worker < kWorkers; ++worker) crew.sleep(worker);
  for (auto next = crew.call_one(); next; next = crew.end_search(*next, true)) crew.wake(*next);
}

TEST(Idle, KeepsItsCountsThroughAnyCalls) {
  std::mt19937 random(7);
  for (int round = 0; round < 12; ++round) {
    Crew crew(3);
    for (int call = 0; call < 40; ++call) {
      const std::size_t worker = random() % 3;
      const Crew::State state = crew.state(worker);
      if (random() % 4 == 0) {
        crew.call_one();
      } else if (state == Crew::State::kBusy) {
        crew.start_search(worker);
      } else if (state != Crew::State::kSearching) {
        crew.wake(worker);
      } else if (random() % 3 == 0) {
        crew.end_search(worker, random() % 2 == 0);
      } else {
        crew.sleep(worker, random() % 4 == 0);
      }
    }
  }
}

TEST(Idle, TakesNoLockWithNobodyToRouse) {
  kit::explore([] {
    Idle idle([](std::size_t) {});
    const auto call = [&](const std::string& when) {
      kit::step(when);
      expect_no_lock(idle, kNeedlessLock, "call_one", [&] { idle.call_one(); });
    };
    const auto nap = [&](const std::function<void()>& meanwhile) {
      idle.start_search();
      idle.sleep(0, [] { return false; }, meanwhile);
      idle.end_search([] { return false; });
    };
    call("all workers are busy");
    nap([&] {
      idle.start_search();
      call("worker 0 sleeps, and worker 1 searches");
      idle.end_search([] { return false; });
    });
    call("worker 0 has woken by itself, and all are busy");
    nap([&] {
      idle.call_one();
      call("worker 0 has slept again, and has been roused");
    });
    call("all are busy again");
    idle.start_search();
    idle.sleep(0, [] { return true; }, [] {});
    idle.end_search([] { return false; });
    call("worker 0 has found work on its way to sleep, and all are busy");
  });
}

/// Workers on threads of their own. A park lasts until the scenario is over, roused or not.
class Race {
 public:
  ~Race() {
    kit::in_one_order([&] {
      over_.open();
      for (std::optional<kit::Thread>& thread : threads_) thread.reset();
    });
  }

  void start(std::size_t worker, std::function<void()> body) {
    threads_[worker].emplace(name(worker), std::move(body));
  }

  void put_to_sleep(std::size_t worker) {
    kit::in_one_order([&] {
      idle.start_search();
      start(worker, [this, worker] { sleep(worker); });
    });
  }

  void sleep(std::size_t worker, const std::function<void()>& once_parked = [] {}) {
    kit::step("calls sleep");
    bool seen = false;
    const auto park = [&] {
      kit::step("parks");
      kit::expect(!seen, kWrongPark, "sleep parked, although has_work() was true.");
      once_parked();
      over_.wait();
    };
    idle.sleep(worker, [&] { return seen = look("has_work()"); }, park);
  }

  /// A sleep whose park ends at once, as at a timeout.
  void doze(std::size_t worker) {
    kit::step("calls sleep");
    const auto park = [] { kit::step("parks, and wakes by itself"); };
    idle.sleep(worker, [&] { return look("has_work()"); }, park);
  }

  void end_search() {
    kit::step("calls end_search");
    idle.end_search([&] { return look("more_to_do()"); });
  }

  void queue_work() {
    work = true;
    kit::step("has queued work, and calls call_one");
    idle.call_one();
  }

  bool parked(std::size_t worker) const { return !threads_[worker]->done(); }

  void expect_one_rouse() const {
    kit::settle();
    kit::expect(rouses > 0, kLostWake,
                "There is work, a worker sleeps and none is searching, but nobody was roused.");
    kit::expect(rouses == 1, kTooMany, "A second rouse came before the first worker had woken.");
  }

  std::atomic<bool> work = false;
  std::atomic<int> rouses = 0;
  std::array<std::atomic<bool>, 3> roused{};
  Idle idle{[this](std::size_t worker) {
    kit::step("rouses " + name(worker));
    ++rouses;
    roused.at(worker) = true;
  }};

 private:
  bool look(const std::string& question) const {
    const bool answer = work;
    kit::step(question + (answer ? " is true" : " is false"));
    return answer;
  }

  kit::Gate over_;
  std::array<std::optional<kit::Thread>, 3> threads_;
};

TEST(Idle, LosesNoWorkThatComesAsAWorkerFallsAsleep) {
  kit::explore([] {
    Race race;
    race.idle.start_search();
    race.start(0, [&] { race.sleep(0); });
    kit::together({{"the caller", [&] { race.queue_work(); }}});
    if (race.parked(0)) race.expect_one_rouse();
  });
}

TEST(Idle, LosesNoWorkThatComesAsASearchEnds) {
  kit::explore([] {
    Race race;
    race.put_to_sleep(0);
    race.put_to_sleep(1);
    race.idle.start_search();
    kit::together(
        {{"worker 2", [&] { race.end_search(); }}, {"the caller", [&] { race.queue_work(); }}});
    race.expect_one_rouse();
  });
}

TEST(Idle, RousesOneForTwoCallers) {
  kit::explore([] {
    Race race;
    race.put_to_sleep(0);
    race.put_to_sleep(1);
    kit::together(
        {{"one caller", [&] { race.queue_work(); }}, {"the other", [&] { race.queue_work(); }}});
    race.expect_one_rouse();
  });
}

TEST(Idle, HasOneOfTwoSearchersCallAnother) {
  kit::explore([] {
    Race race;
    race.put_to_sleep(0);
    race.idle.start_search();
    race.idle.start_search();
    race.work = true;
    kit::together(
        {{"worker 1", [&] { race.end_search(); }}, {"worker 2", [&] { race.end_search(); }}});
    race.expect_one_rouse();
  });
}

TEST(Idle, LosesNoWorkBetweenTwoSearchers) {
  kit::explore([] {
    Race race;
    race.idle.start_search();
    race.idle.start_search();
    race.start(0, [&] { race.sleep(0); });
    kit::together(
        {{"worker 1", [&] { race.end_search(); }}, {"the caller", [&] { race.queue_work(); }}});
    if (race.parked(0)) race.expect_one_rouse();
  });
}

TEST(Idle, CountsOnceAWorkerThatIsCalledAsItWakes) {
  for (const bool with_work : {false, true}) {
    kit::explore([with_work] {
      Race race;
      race.idle.start_search();
      const auto call = [&] { with_work ? race.queue_work() : race.idle.call_one(); };
      kit::together({{"worker 0", [&] { race.doze(0); }}, {"the caller", call}});
      kit::in_one_order([&] {
        race.rouses = 0;
        race.work = false;
        race.put_to_sleep(1);
        race.idle.call_one();
        kit::expect(race.rouses == 0, kTooMany, "Worker 0 is searching, but isn't counted.");
        race.doze(0);  // Nothing of that call may be left for its next sleep.
        race.queue_work();
        kit::expect(race.rouses == 0, kTooMany, "After its next sleep, worker 0 isn't counted.");
        race.end_search();
        race.expect_one_rouse();
      });
    });
  }
}

// The first caller may have the lock, and have decided to rouse nobody.
TEST(Idle, LosesNoWorkToACallThatStandsDown) {
  const auto scenario = [] {
    Race race;
    race.put_to_sleep(0);
    const auto search_then_queue = [&] {
      race.idle.start_search();
      race.end_search();
      race.queue_work();
    };
    kit::together({{"the caller", [&] { race.idle.call_one(); }}, {"worker 1", search_then_queue}});
    race.expect_one_rouse();
  };
  kit::explore(scenario, {.preemptions = 3});
}

TEST(Idle, KnowsOfASleeperThatComesAsAnotherGoes) {
  for (const bool finds_work : {false, true}) {
    kit::explore([finds_work] {
      Race race;
      race.idle.start_search();
      race.idle.start_search();
      race.start(0, [&] {
        kit::step(finds_work ? "calls sleep, and will find work" : "calls sleep, for a short park");
        race.idle.sleep(0, [&] { return finds_work; }, [] {});
      });
      race.start(1, [&] { race.sleep(1); });
      kit::settle();
      kit::in_one_order([&] {
        race.idle.call_one();
        kit::expect(race.rouses == 0, kTooMany, "Worker 0 is searching, but isn't counted.");
        race.end_search();
        race.queue_work();
        race.expect_one_rouse();
        kit::expect(race.roused[1], kNotAsleep, "Worker 1 sleeps, but worker 0 was roused.");
      });
    });
  }
}

// The first caller may find that its sleeper has gone. That must not put off the second.
TEST(Idle, LosesNoWorkToACallThatFindsNobody) {
  kit::explore([] {
    kit::Gate timeout;
    kit::Gate first_is_busy;
    Race race;
    kit::in_one_order([&] {
      race.idle.start_search();
      race.start(0, [&] {
        race.idle.sleep(0, [] { return false; }, [&] { timeout.wait(); });
        race.end_search();
        first_is_busy.open();
      });
      race.start(1, [&] {
        first_is_busy.wait();
        race.idle.start_search();
        race.sleep(1, [&] { race.queue_work(); });
      });
    });
    kit::step("the park of worker 0 ends by itself");
    timeout.open();
    kit::together({{"the caller", [&] { race.idle.call_one(); }}});
    kit::expect(race.roused[1], kLostWake, "There is work, and worker 1 sleeps while 0 is busy.");
  });
}

}  // namespace rt::step07::idle_test
