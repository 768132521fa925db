#include "step04_executor/timer_queue.h"

#include <chrono>
#include <cstdint>
#include <optional>
#include <random>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "step02_future/noop_waker.h"
#include "tests/kit/check.h"
#include "tests/kit/test_waker.h"

namespace rt::step04::timer_queue_test {

constexpr kit::Mistake kWrongDeadline{"a wrong next deadline",
                                      "next_deadline() is the earliest of the timers still set."};
constexpr kit::Mistake kWrongTimers{
    "the wrong timers taken",
    "take_due() takes out every timer due at or before `now`, in key order, and no other."};
constexpr kit::Mistake kConfused{"two timers taken for one",
                                 "Timers may share a deadline. Only the whole key names a timer."};

Instant at(int ms) { return Instant(std::chrono::milliseconds(ms)); }

std::string text(Instant time) {
  return std::to_string(time.time_since_epoch() / std::chrono::milliseconds(1)) + " ms";
}
std::string text(TimerKey key) {
  return "{" + text(key.deadline) + ", id " + std::to_string(key.id) + "}";
}
std::string text(const std::vector<TimerKey>& keys) {
  std::string list;
  for (const TimerKey key : keys) list += (list.empty() ? "" : ", ") + text(key);
  return list.empty() ? "nothing" : list;
}

/// A queue beside the keys that it should hold. Every call is checked against those.
class Scene {
 public:
  void set(TimerKey key, const Waker& waker = noop_waker()) {
    kit::step("set " + text(key));
    queue_.set(key, waker);
    keys_.insert(key);
  }

  void remove(TimerKey key, const kit::Mistake& mistake = kit::kWrongResult) {
    kit::step("remove " + text(key));
    kit::expect_equal(queue_.remove(key), keys_.erase(key) == 1, "what remove() returns", mistake);
  }

  void check_next_deadline() const {
    const std::optional<Instant> next = queue_.next_deadline();
    kit::expect_equal(next ? text(*next) : "nothing",
                      keys_.empty() ? "nothing" : text(keys_.begin()->deadline),
                      "the next deadline", kWrongDeadline);
  }

  std::vector<DueTimer> take_due(Instant now, const kit::Mistake& mistake = kWrongTimers) {
    kit::step("take_due at " + text(now));
    std::vector<DueTimer> due = queue_.take_due(now);
    std::vector<TimerKey> taken;
    for (const DueTimer& timer : due) taken.push_back(timer.key);
    const auto end = keys_.upper_bound({now, INT64_MAX});
    kit::expect_equal(text(taken), text({keys_.begin(), end}), "what take_due() gives", mistake);
    keys_.erase(keys_.begin(), end);
    return due;
  }

 private:
  TimerQueue queue_;
  std::set<TimerKey> keys_;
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
  for (const int id : {1, 2, 3}) scene.set({at(100), id});
  scene.remove({at(100), 4}, kConfused);
  scene.remove({at(100), 2}, kConfused);
  scene.take_due(at(100), kConfused);
}

TEST(TimerQueue, KeepsTheLatestWakerAndWakesNobody) {
  const kit::TestWaker first("waker A");
  const kit::TestWaker latest("waker B");
  Scene scene;
  scene.set({at(100), 1}, Waker::from_raw(first.raw()));
  scene.set({at(100), 1}, Waker::from_raw(latest.raw()));
  kit::expect(latest.shares() > 0, kit::kOldWaker,
              "The timer was set again with waker B, but the queue did not keep that.");
  kit::expect(first.shares() == 0, kit::kWakerLeaked, "Waker A was replaced, but is still held.");
  std::vector<DueTimer> due = scene.take_due(at(100));
  kit::expect(first.wakes() + latest.wakes() == 0,
              {"a wake by the queue", "Its caller holds a lock, and wakes after unlocking."},
              "The queue woke a waker, which it should only hand over.");
  std::move(due[0].waker).wake();
  kit::expect(latest.wakes() == 1, kit::kOldWaker, "take_due() did not give waker B.");
  kit::expect(latest.shares() == 0, kit::kWakerLeaked, "The queue kept a copy of waker B.");
}

TEST(TimerQueue, ForgetsARemovedTimerAtOnce) {
  const kit::TestWaker waker("the waker");
  Scene scene;
  scene.set({at(100), 1});
  scene.set({at(200), 2}, Waker::from_raw(waker.raw()));
  scene.set({at(300), 3});
  scene.remove({at(200), 2});
  kit::expect(waker.shares() == 0, kit::kWakerLeaked, "A removed timer's waker is still held.");
  scene.remove({at(200), 2});
  scene.remove({at(100), 1});
  scene.check_next_deadline();
  scene.take_due(at(300));
  scene.remove({at(300), 3});
}

/// A template, so that it compiles for a queue that has only `remove`.
void expect_wakers_only_moved(auto& queue) {
  if constexpr (requires { queue.take(TimerKey()); }) {
    constexpr kit::Mistake kNotMoved{
        "a waker cloned or dropped by the queue",
        "Its caller holds a lock, under which no waker's code may run. Use std::move."};
    const kit::TestWaker waker("the waker");
    for (const int id : {1, 2, 3}) queue.set({at(100), id}, Waker::from_raw(waker.raw()));
    std::optional<Waker> taken = queue.take({at(100), 2});
    const std::vector<DueTimer> due = queue.take_due(at(100));
    kit::expect(waker.calls(kit::Call::kClone) + waker.calls(kit::Call::kDrop) == 0, kNotMoved,
                "set(), take() or take_due() did more than move the waker.");
    std::move(taken.value()).wake();
    kit::expect(waker.wakes() == 1, kit::kWrongResult, "take() did not give the timer's waker.");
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
    scene.check_next_deadline();
  }
}

}  // namespace rt::step04::timer_queue_test
