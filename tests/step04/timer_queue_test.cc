#include "step04_executor/timer_queue.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "step02_future/noop_waker.h"
#include "tests/kit/check.h"
#include "tests/kit/test_waker.h"
#include "tests/kit/virtual_clock.h"

#ifdef RT_COUNT_WORK
#include "tests/kit/function.h"
#include "tests/kit/work.h"
#endif

namespace rt::step04::timer_queue_test {

constexpr kit::Mistake kWrongDeadline{"a wrong next deadline",
                                      "next_deadline() is the earliest of the timers still set."};
constexpr kit::Mistake kWrongTimers{
    "the wrong timers taken",
    "take_due() takes out every timer due at or before `now`, in key order, and no other."};
constexpr kit::Mistake kConfused{"two timers taken for one",
                                 "Timers may share a deadline. Only the whole key names a timer."};

constexpr kit::Mistake kWoken{"a wake by the queue",
                              "Its caller holds a lock, and wakes after unlocking."};

Instant at(int ms) { return Instant(std::chrono::milliseconds(ms)); }

std::string text(Instant time) { return kit::to_text(time.time_since_epoch()); }
std::string text(TimerKey key) {
  return "{" + text(key.deadline) + ", id " + std::to_string(key.id) + "}";
}
std::string text(const std::vector<TimerKey>& keys) {
  std::string list;
  for (const TimerKey key : keys) list += (list.empty() ? "" : ", ") + text(key);
  return list.empty() ? "nothing" : list;
}

/// A queue beside the timers that it should hold. Every call is checked against those.
class Scene {
 public:
  /// Every call brings a new waker.
  void set(TimerKey key) {
    const std::string name = "waker " + std::to_string(++wakers_);
    const kit::TestWaker waker(name, kit::TestWaker::Log::kWakesOnly);
    kit::step("set " + text(key) + " with " + name);
    queue_->set(key, Waker::from_raw(waker.raw()));
    kit::expect(waker.wakes() == 0, kWoken, "set() woke " + name + ".");
    const auto [timer, added] = timers_.emplace(key, waker);
    kit::expect(waker.shares() > 0, added ? kConfused : kit::kOldWaker,
                "The queue did not keep " + name + ".");
    if (!added) expect_dropped(std::exchange(timer->second, waker), "it was replaced");
  }

  void remove(TimerKey key, const kit::Mistake& mistake = kit::kWrongResult) {
    kit::step("remove " + text(key));
    const auto timer = timers_.extract(key);
    kit::expect_equal(queue_->remove(key), !timer.empty(), "whether the timer was there", mistake);
    if (timer) expect_dropped(timer.mapped(), "its timer was removed");
  }

  void check_next_deadline() const {
    const std::optional<Instant> next = queue_->next_deadline();
    kit::expect_equal(next ? text(*next) : "nothing",
                      timers_.empty() ? "nothing" : text(timers_.begin()->first.deadline),
                      "the next deadline", kWrongDeadline);
  }

  void take_due(Instant now, const kit::Mistake& mistake = kWrongTimers) {
    kit::step("take_due at " + text(now));
    std::vector<DueTimer> due = queue_->take_due(now);
    std::vector<TimerKey> taken;
    std::vector<TimerKey> expected;
    for (const DueTimer& timer : due) taken.push_back(timer.key);
    for (const auto& [key, waker] : timers_) {
      if (key.deadline <= now) expected.push_back(key);
    }
    kit::expect_equal(text(taken), text(expected), "what take_due() gives", mistake);
    for (DueTimer& timer : due) {
      const kit::TestWaker waker = timers_.extract(timer.key).mapped();
      kit::expect(timer.waker.will_wake(Waker::from_raw(waker.raw())),
                  {"a timer with the wrong waker", "Each has the waker of its latest set()."},
                  "take_due() gave " + text(timer.key) + " without " + waker.name() + ".");
      timer.waker = noop_waker();
      expect_dropped(waker, "its timer was taken");
    }
  }

  void destroy() {
    kit::step("the queue is destroyed");
    queue_.reset();
    for (const auto& [key, waker] : timers_) expect_dropped(waker, "the queue is gone");
  }

 private:
  static void expect_dropped(const kit::TestWaker& waker, const std::string& why) {
    kit::expect(waker.wakes() == 0, kWoken, "The queue woke " + waker.name() + ".");
    kit::expect(waker.shares() == 0, kit::kWakerLeaked,
                "The queue still holds " + waker.name() + ", although " + why + ".");
  }

  std::unique_ptr<TimerQueue> queue_ = std::make_unique<TimerQueue>();
  std::map<TimerKey, kit::TestWaker> timers_;
  int wakers_ = 0;
};

TEST(TimerQueue, StartsEmpty) {
  const kit::Suspect suspect({"a look at the first timer of an empty queue"},
                             "With no timers there is no deadline, and nothing is due.");
  Scene scene;
  scene.check_next_deadline();
  scene.take_due(at(100));
  scene.remove({at(100), 1});
}

TEST(TimerQueue, GivesTimersUpInTheOrderOfTheirDeadlines) {
  Scene scene;
  scene.set({at(300), 1});
  scene.set({at(100), 2});
  scene.set({at(400), 3});
  scene.set({at(200), 4});
  for (const int now : {99, 100, 100, 350, 500}) {
    scene.check_next_deadline();
    scene.take_due(at(now));
  }
  scene.check_next_deadline();
}

TEST(TimerQueue, TellsEqualDeadlinesApart) {
  Scene scene;
  for (const int id : {3, 2, 1}) scene.set({at(100), id});
  scene.remove({at(100), 4}, kConfused);
  scene.remove({at(100), 2}, kConfused);
  scene.take_due(at(100), kConfused);
}

TEST(TimerQueue, KeepsTheLatestWaker) {
  Scene scene;
  for (int time = 0; time < 3; ++time) scene.set({at(100), 1});
  scene.take_due(at(100));
}

TEST(TimerQueue, ForgetsARemovedTimerAtOnce) {
  Scene scene;
  for (const int id : {1, 2, 3}) scene.set({at(100 * id), id});
  scene.remove({at(200), 2});
  scene.remove({at(200), 2});
  scene.remove({at(100), 1});
  scene.check_next_deadline();
  scene.take_due(at(300));
  scene.remove({at(300), 3});
}

TEST(TimerQueue, UsesEveryBitOfAKey) {
  constexpr kit::Mistake kNarrowed{
      "a key cut short", "Deadlines and ids have 64 bits each, and any value is a real one."};
  const kit::Suspect suspect(kNarrowed, "The keys were very large, or very far apart.");
  constexpr std::int64_t kEdges[] = {0, 1, 1LL << 31, 1LL << 32, INT64_MAX - 1, INT64_MAX};
  Scene scene;
  for (const std::int64_t id : kEdges) {
    for (const std::int64_t ns : kEdges) scene.set({Instant(Duration(ns)), id});
  }
  for (const std::int64_t ns : kEdges) {
    const Instant deadline{Duration(ns)};
    scene.remove({deadline, (1LL << 32) + 1}, kNarrowed);
    scene.remove({deadline, 1}, kNarrowed);
    scene.check_next_deadline();
    scene.take_due(deadline, kNarrowed);
  }
}

// Outside the template, where it would crash g++ 16.
constexpr kit::Mistake kNotMoved{
    "a waker cloned or dropped by the queue",
    "Its caller holds a lock, under which no waker's code may run. Use std::move."};

/// A template, so that it compiles for a queue that has only `remove`.
void expect_wakers_only_moved(auto& queue) {
  if constexpr (requires { queue.take(TimerKey()); }) {
    const kit::TestWaker waker("the waker");
    for (const int id : {1, 2, 3}) queue.set({at(100), id}, Waker::from_raw(waker.raw()));
    const std::optional<Waker> taken = queue.take({at(100), 2});
    const std::vector<DueTimer> due = queue.take_due(at(100));
    kit::expect(waker.calls(kit::Call::kClone) + waker.calls(kit::Call::kDrop) == 0, kNotMoved,
                "set(), take() or take_due() did more than move the waker.");
    for (int time = 0; time < 2; ++time) queue.set({at(100), 4}, Waker::from_raw(waker.raw()));
    kit::expect(waker.calls(kit::Call::kClone) == 0, kNotMoved,
                "set() cloned the waker with which it replaced another.");
    kit::expect(taken && taken->will_wake(Waker::from_raw(waker.raw())), kit::kWrongResult,
                "take() did not give the timer's waker.");
  } else {
    kit::remark(
        "Add `std::optional<Waker> take(TimerKey)`, and move the waker into set(), so that Timers "
        "can clone and drop wakers outside its lock.");
  }
}

TEST(TimerQueue, OnlyMovesWakers) {
  TimerQueue queue;
  expect_wakers_only_moved(queue);
}

TEST(TimerQueue, SurvivesAnyMixOfCalls) {
  std::mt19937 random(4);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  Scene scene;
  for (int call = 0; call < 500; ++call) {
    const TimerKey key{at(below(8)), below(4)};
    const int choice = below(10);
    if (choice < 6) {
      scene.set(key);
    } else if (choice < 9) {
      scene.remove(key);
    } else {
      scene.take_due(key.deadline);
    }
    if (below(3) > 0) scene.check_next_deadline();  // Not always: it may tidy up for the others.
  }
  scene.set({at(100), 1});
  scene.destroy();
}

#ifdef RT_COUNT_WORK

/// Goes through every kind of call on a queue of `size` timers, `size` times each, so that a
/// structure which tidies up now and then pays no more than its average.
class Workload {
 public:
  /// Stops counting once a kind of call has cost more than `limit` on average.
  Workload(int size, std::uint64_t limit) : size_(size), limit_(limit) {}

  void with_distinct_deadlines() {
    // In turn the latest so far, the earliest so far, and one in between.
    const auto key = [&](int i) {
      const int places[] = {2 * size_ + i, size_ - i, size_ + 1 + i * 997 % size_};
      return TimerKey{at(places[i % 3]), i + 1};
    };
    const TimerKey first{at(0), 0};
    set_and_remove(key);
    repeat("next_deadline()", [&](int) { std::ignore = queue_.next_deadline(); });
    repeat("take_due() with nothing due", [&](int) { expect_due(first.deadline, 0); });
    repeat("removing the earliest timer and finding the next", [&](int) {
      set(first);
      queue_.remove(first);
      std::ignore = queue_.next_deadline();
    });
    repeat("take_due() with one timer due", [&](int) {
      set(first);
      expect_due(first.deadline, 1);
    });
    repeat("take_due(), for each timer that it gives,",
           [&](int i) { expect_due(at(3 * size_), i == 0 ? size_ : 0); });
  }

  void with_one_deadline() {
    set_and_remove([&](int i) { return TimerKey{at(100), i * 997 % size_}; });
  }

  /// The average cost of the dearest kind of call.
  std::uint64_t dearest() const { return dearest_; }

  /// The kind of call that went over the limit, or nothing.
  const std::string& too_dear() const { return too_dear_; }

 private:
  void set(TimerKey key) { queue_.set(key, noop_waker()); }

  void set_and_remove(const kit::Function<TimerKey(int)>& key) {
    repeat("set() of a new timer", [&](int i) { set(key(i)); });
    repeat("set() of a timer that is there", [&](int i) { set(key(i)); });
    repeat("removing a timer that isn't there",
           [&](int i) { queue_.remove({key(i).deadline, size_ + 1}); });
    repeat("removing a timer and setting it again", [&](int i) {
      kit::expect(queue_.remove(key(i)), {"a timer lost", "A queue holds any number of timers."},
                  "A timer that had been set was not there.");
      set(key(i));
    });
  }

  void expect_due(Instant now, int count) {
    const std::vector<DueTimer> due = queue_.take_due(now);
    kit::expect_equal(static_cast<int>(due.size()), count, "the number taken", kWrongTimers);
    for (int i = 1; i < count; ++i) {
      kit::expect(due[i - 1].key < due[i].key, kWrongTimers, "They are out of order.");
    }
  }

  void repeat(const std::string& what, const kit::Function<void(int)>& call) {
    if (!too_dear_.empty()) return;
    kit::step(what + " among " + std::to_string(size_) + " timers");
    const std::uint64_t start = kit::work_done();
    for (int i = 0; i < size_ && too_dear_.empty(); ++i) {
      call(i);
      dearest_ = std::max(dearest_, (kit::work_done() - start) / size_);
      if (dearest_ > limit_) too_dear_ = what;
    }
  }

  int size_;
  std::uint64_t limit_;
  std::uint64_t dearest_ = 0;
  std::string too_dear_;
  TimerQueue queue_;
};

/// The kind of call, if any, whose cost grows much faster than a logarithm. From 32 timers to 4200,
/// log n grows 2.4 times and n 130 times, so 5 is far from both.
std::string too_dear(void (Workload::*run)(), int size) {
  Workload few(32, UINT64_MAX);
  (few.*run)();
  Workload many(size, 5 * few.dearest());
  (many.*run)();
  return many.too_dear();
}

constexpr kit::Mistake kGoesThroughAll{
    "a call that goes through all the timers",
    "A server has thousands, so no call may search, shift, sort or copy them all."};

/// Finds a search that is made only now and then, which a small queue hides. Of a few stretches
/// the cheapest counts, since any structure may have to tidy up in one.
void expect_cheap_calls(TimerQueue& huge, int size) {
  constexpr int kCalls = 128;
  Workload few(32, UINT64_MAX);
  few.with_distinct_deadlines();
  std::uint64_t cheapest = UINT64_MAX;
  for (int stretch = 0; stretch < 3; ++stretch) {
    const std::uint64_t start = kit::work_done();
    for (int call = 0; call < kCalls; ++call) {
      const int id = 1 + (stretch * kCalls + call) * 997 % size;
      huge.remove({at(id), id});
      huge.set({at(id), id}, noop_waker());
      std::ignore = huge.next_deadline();
      std::ignore = huge.take_due(at(0));
    }
    cheapest = std::min(cheapest, (kit::work_done() - start) / kCalls);
  }
  // Two of the four calls may be logarithmic, and log n has grown 3.2 times.
  kit::expect(cheapest < 8 * few.dearest(), kGoesThroughAll,
              "Among " + std::to_string(size) +
                  " timers, one call of each kind does over 8 times the work that any call does "
                  "among 32, on average.");
}

TEST(TimerQueue, NeverGoesThroughAllItsTimers) {
  kit::allow_longer(5);
  const std::string call = too_dear(&Workload::with_distinct_deadlines, 4200);
  kit::expect(call.empty(), kGoesThroughAll,
              "Among 4200 timers, " + call +
                  " does over 5 times the work that any call does among 32. In a tree or a heap "
                  "it would be about twice.");
  if (!too_dear(&Workload::with_one_deadline, 1100).empty()) {
    kit::remark("Timers that share a deadline are searched one by one. Order them by id too.");
  }
}

#endif  // RT_COUNT_WORK

// Last, since a queue that goes through all its timers would never get to the end.
TEST(TimerQueue, HoldsMoreTimersThanSixteenBitsCount) {
  constexpr int kTimers = 65'537;
  kit::allow_longer(5);
  TimerQueue queue;
  kit::step("set " + std::to_string(kTimers) + " timers, and take them all");
  for (int id = 1; id <= kTimers; ++id) {
    queue.set({at(id), id}, noop_waker());
    if (id % 256 != 0) continue;
    kit::expect(queue.next_deadline() == at(1), kWrongDeadline,
                "It is wrong among " + std::to_string(id) + " timers.");
  }
#ifdef RT_COUNT_WORK
  expect_cheap_calls(queue, kTimers);
#endif
  const std::vector<DueTimer> due = queue.take_due(at(kTimers));
  kit::expect_equal(static_cast<int>(due.size()), kTimers, "the number taken", kWrongTimers);
}

}  // namespace rt::step04::timer_queue_test
