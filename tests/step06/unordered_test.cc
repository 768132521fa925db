#include "step06_coordination/unordered.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <memory>
#include <optional>
#include <random>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "step02_future/in_task.h"
#include "step02_future/poll_fn.h"
#include "step06_coordination/budget.h"
#include "tests/kit/check.h"
#include "tests/kit/explore.h"
#include "tests/kit/function.h"
#include "tests/kit/long_run.h"
#include "tests/kit/probe.h"

namespace rt::step06::unordered_test {

constexpr kit::Mistake kNotWoken{"a child polled without a wake",
                                 "A wake costs a poll of its own child, and of no other."};

constexpr kit::Mistake kPolledTwice{
    "a child queued twice", "However many wakes come before a child's poll, it is polled once."};

constexpr kit::Mistake kForgotten{"a woken child forgotten",
                                  "A child is due from its wake until its next poll begins."};

constexpr kit::Mistake kOutOfOrder{"children polled out of order",
                                   "The child that has been due for longest goes first."};

constexpr kit::Mistake kUnderLock{
    "other code run with the mutex held",
    "A waker or a child may wake a child of this set, which takes the mutex. Unlock first."};

constexpr kit::Mistake kOutlivesTheSet{
    "a waker that needs its set",
    "A waker may be woken after its child and its set have gone, so it owns what it uses."};

/// Move-only, and with no atomics that would add to the schedules.
struct Item {
  explicit Item(int number) : number(std::make_unique<int>(number)) {}
  std::unique_ptr<int> number;
};

using Numbers = std::vector<int>;

std::string name(int child) { return "child " + std::to_string(child); }

/// The check's end of one child, whose output is its number.
struct Job {
  Job(int number, Numbers& polled, Numbers& destroyed)
      : number(number), polled(polled), destroyed(destroyed) {}

  Poll<Item> poll(Context& cx) {
    polled.push_back(number);
    if (!waker || !waker->will_wake(cx.waker())) waker = cx.waker();
    const bool ready = done.load(std::memory_order_relaxed);
    kit::step("  " + name(number) + " is polled: " + (ready ? "Ready" : "Pending"));
    if (on_poll) on_poll(cx);
    if (!ready) return Pending{};
    return Ready{Item(number)};
  }

  void wake() const {
    kit::step(name(number) + " is woken");
    kit::expect(waker.has_value(), kForgotten, name(number) + " was pushed, and never polled.");
    Waker(*waker).wake();
  }

  void finish() {
    kit::step(name(number) + " gets its value");
    done.store(true, std::memory_order_relaxed);
    if (waker) wake();
  }

  struct Leave {
    void operator()(Job* job) const { job->destroyed.push_back(job->number); }
  };

  int number;
  Numbers& polled;
  Numbers& destroyed;
  std::atomic<bool> done = false;
  std::optional<Waker> waker;             // It outlives the child.
  kit::Function<void(Context&)> on_poll;  // Runs once the child has looked at `done`.
};

/// A set that is Pending, whose children are numbered from 1 and have had their first poll.
struct Scene {
  auto poll_next() {
    return [this](Context& cx) { return set->poll_next(cx); };
  }

  explicit Scene(int children) {
    Numbers all;
    while (std::ssize(all) < children) all.push_back(push().number);
    if (children > 0) expect_polls(all);
  }

  Job& job(int number) { return jobs.at(number - 1); }

  Job& push() {
    Job& job = jobs.emplace_back(static_cast<int>(jobs.size()) + 1, polled, destroyed);
    kit::step(name(job.number) + " is pushed");
    std::unique_ptr<Job, Job::Leave> held(&job);
    set->push(poll_fn([held = std::move(held)](Context& cx) { return held->poll(cx); }));
    return job;
  }

  void expect_pending() { task.expect_pending(poll_next(), "no child has finished"); }

  /// Compares the children polled since the last call with those that were `due`.
  void expect_polled(const Numbers& due) {
    const Numbers seen = std::exchange(polled, {});
    if (seen == due) return;
    for (const int child : seen) {
      const auto wakes = std::ranges::count(due, child);
      kit::expect(wakes > 0, kNotWoken, name(child) + " was polled, and nothing had woken it.");
      kit::expect(std::ranges::count(seen, child) <= wakes, kPolledTwice,
                  name(child) + " was polled again, with no wake since its last poll.");
    }
    for (const int child : due) {
      kit::expect(std::ranges::count(seen, child) == std::ranges::count(due, child), kForgotten,
                  name(child) + " was woken, and the set went to sleep without polling it.");
    }
    kit::expect_equal(seen, due, "the order of the polls", kOutOfOrder);
  }

  void expect_polls(const Numbers& due) {
    expect_pending();
    expect_polled(due);
  }

  static int number_of(std::optional<Item> item) {
    kit::expect(item.has_value(), kit::kWrongResult, "the set gave its end, and has children.");
    kit::expect(item->number != nullptr, kit::kUsedAfterMove, "the output had been moved away.");
    return *item->number;
  }

  int take() {
    auto poll = task.run(poll_next());
    kit::expect(poll.is_ready(), kForgotten,
                "the set is Pending, although a child has its value and has been woken.");
    polled.clear();
    return number_of(poll.take());
  }

  void expect_output(int child) { kit::expect_equal(take(), child, "the output", kOutOfOrder); }

  void expect_end() {
    kit::expect(!task.expect_ready(poll_next(), "it has no children"), kit::kWrongResult,
                "the set gave an output, where it should give its end.");
  }

  void destroy() {
    kit::step("the check destroys the set");
    set.reset();
  }

  Numbers polled;
  Numbers destroyed;
  std::deque<Job> jobs;
  kit::Poller task{"the set"};
  std::unique_ptr<Unordered<Item>> set = std::make_unique<Unordered<Item>>();
};

TEST(Unordered, GivesOutputsAsTheyCome) {
  Scene scene(3);
  for (const int child : {2, 3, 1}) {
    scene.expect_pending();
    scene.job(child).finish();
    scene.task.expect_woken("a child has been woken");
    scene.expect_output(child);
    kit::expect(std::exchange(scene.destroyed, {}) == Numbers{child}, kit::kNotDestroyed,
                "A child that finishes is to be destroyed in that poll, and no other.");
  }
  scene.expect_end();
  scene.push().finish();
  scene.expect_output(4);
  scene.expect_end();
}

TEST(Unordered, PollsOnlyWhatWasWoken) {
  Scene scene(3);
  Scene other(3);
  for (const int child : {2, 2, 1, 3, 2}) {
    scene.expect_polls({});
    scene.job(child).wake();
    scene.task.expect_woken("a child has been woken");
    other.expect_polls({});
    scene.expect_polls({child});
  }
}

TEST(Unordered, PollsInTheOrderOfTheWakesAndOnceEach) {
  Scene scene(4);
  for (const int child : {3, 1, 4}) scene.job(child).wake();
  scene.expect_polls({3, 1, 4});
  for (const int child : {2, 4, 2, 1, 1, 2}) scene.job(child).wake();
  scene.expect_polls({2, 4, 1});
}

TEST(Unordered, KeepsTheOthersDueAfterAnOutput) {
  Scene scene(5);
  for (const int child : {3, 1}) scene.job(child).finish();
  for (const int child : {5, 4}) scene.job(child).wake();
  scene.expect_output(3);
  for (const int child : {2, 4}) scene.job(child).wake();
  scene.expect_output(1);
  scene.expect_polls({5, 4, 2});
}

TEST(Unordered, KeepsTheOthersDueAfterAnException) {
  Scene scene(3);
  scene.job(2).on_poll = [](Context&) {
    kit::step("  child 2 throws");
    throw std::range_error("boom");
  };
  for (const int child : {1, 2, 3}) scene.job(child).wake();
  try {
    std::ignore = scene.task.run(scene.poll_next());
    kit::fail({"an exception swallowed", "What a child throws passes through."},
              "A child threw, and the set returned as if it hadn't.");
  } catch (const std::range_error&) {
    kit::expect_equal(scene.destroyed, Numbers{2}, "the list of children destroyed");
  }
  scene.expect_polls({1, 2, 3});
}

TEST(Unordered, HearsOfAWakeDuringAChildsPoll) {
  const kit::Suspect suspect(kUnderLock, "A child woke a child during its poll.");
  for (const int woken : {1, 2}) {
    Scene scene(2);
    bool first = true;
    scene.job(1).on_poll = [&](Context&) {
      if (std::exchange(first, false)) scene.job(woken).wake();
    };
    scene.job(1).wake();
    scene.expect_polls({1, woken});
  }
}

TEST(Unordered, KeepsTheOrderWhoeverWakesWhom) {
  std::minstd_rand random(7);
  for (int round = 0; round < 60; ++round) {
    Scene scene(3);
    Numbers due;
    const auto wake_some = [&] {
      for (auto wakes = random() % 4; wakes > 0 && scene.polled.size() < 5; --wakes) {
        const int child = static_cast<int>(random() % 3) + 1;
        if (std::ranges::count(due, child) == 0) due.push_back(child);
        scene.job(child).wake();
      }
    };
    for (Job& job : scene.jobs) {
      job.on_poll = [&, child = job.number](Context&) {
        kit::expect(std::ranges::count(due, child) > 0, kPolledTwice,
                    name(child) + " was polled again, with no wake since its last poll.");
        kit::expect_equal(child, due.front(), "the child polled", kOutOfOrder);
        std::erase(due, child);
        wake_some();
      };
    }
    wake_some();
    scene.expect_pending();
    kit::expect(due.empty(), kForgotten, "The set went to sleep, and a child is still due.");
  }
}

TEST(Unordered, ReturnsThoughChildrenKeepWaking) {
  for (const int children : {1, 2}) {
    Scene scene(children);
    for (Job& job : scene.jobs) {
      job.on_poll = [&scene, next = job.number % children + 1](Context&) {
        kit::expect(scene.polled.size() < 2000,
                    {"a poll that never ends",
                     "A child that yields is to let other tasks run, so the set has to return."},
                    "Each poll of a child wakes a child, and the set goes on polling them.");
        scene.job(next).wake();
      };
    }
    scene.job(1).wake();
    for (int poll = 0; poll < 3; ++poll) {
      scene.polled.clear();
      kit::expect(scene.task.poll(scene.poll_next()).is_pending(), kit::kReadyTooSoon,
                  "the set is Ready, although no child has finished.");
      scene.task.expect_woken("a child is still due");
    }
    scene.push().finish();
    scene.expect_output(children + 1);
  }
}

TEST(Unordered, TakesNewChildrenAtAnyTime) {
  Scene scene(1);
  scene.push();
  scene.task.expect_woken("a child has been pushed");
  scene.expect_polls({2});
  scene.job(1).on_poll = [&](Context&) { scene.push(); };
  scene.job(1).wake();
  scene.expect_polls({1, 3});
}

TEST(Unordered, WakesTwoTasks) {
  Scene scene(2);
  kit::Poller second("a second task on the set");
  for (const int child : {1, 2}) {
    for (int poll = 0; poll < 10; ++poll) scene.expect_pending();
    second.expect_pending(scene.poll_next(), "no child has finished");
    scene.job(child).finish();
    second.expect_woken("a child has been woken");
    scene.task.expect_woken("a child has been woken, and two tasks wait");
    scene.expect_output(child);
  }
}

TEST(Unordered, LetsAWakerPollAtOnceAndWaitAgain) {
  const kit::Suspect suspect(kUnderLock, "the task's waker polled the set as it was woken.");
  Scene scene(2);
  scene.task.last_waker().on_next(kit::Call::kWake, [&] {
    scene.expect_output(1);
    scene.expect_pending();
  });
  scene.job(1).finish();
  scene.job(2).finish();
  scene.task.expect_woken("it polled during a wake, and another child has been woken since");
  scene.expect_output(2);
}

TEST(Unordered, ClonesDropsAndWakesItsOwnWakerUnlocked) {
  const kit::Suspect suspect(kUnderLock, "the task's waker woke a child as it was used.");
  Scene scene(2);
  const kit::TestWaker waker = scene.task.next_waker();
  waker.on_next(kit::Call::kClone, [&] { scene.job(1).finish(); });
  waker.on_next(kit::Call::kWake, [&] { scene.job(2).wake(); });
  scene.task.last_waker().on_next(kit::Call::kDrop, [&] { scene.job(2).wake(); });
  scene.expect_output(1);
  scene.destroy();
}

TEST(Unordered, IgnoresAWakeThatComesTooLate) {
  const kit::Suspect suspect(kOutlivesTheSet, "A child's waker was woken late.");
  Scene scene(3);
  scene.job(1).finish();
  scene.expect_output(1);
  for (const int child : {1, 2}) scene.job(child).wake();
  scene.expect_polls({2});

  kit::step("the check clears the set");
  scene.set->clear();
  kit::expect_equal(scene.destroyed, Numbers{1, 3, 2}, "the order of destruction");
  scene.task.expect_woken("it has been cleared");
  scene.expect_end();
  scene.job(2).wake();
  scene.push();
  scene.expect_polls({4});

  scene.destroy();
  scene.task.expect_wakers_released("the set has been destroyed");
  for (const int child : {4, 4, 3}) scene.job(child).wake();
}

TEST(Unordered, LetsNoChildSpendTheBudgetOfAnother) {
  Scene scene(2);
  bool worked = false;
  scene.job(1).on_poll = [](Context& cx) {
    kit::step("  child 1 spends the task's whole budget, and yields");
    while (cooperate().poll(cx).is_ready()) {
    }
  };
  scene.job(2).on_poll = [&](Context& cx) { worked = worked || !Budget::must_yield(cx); };
  for (const int child : {1, 2}) scene.job(child).wake();
  for (int turn = 0; turn < 4 && !worked; ++turn) {
    const InTask in_task;
    std::ignore = scene.task.poll(scene.poll_next());
    scene.task.expect_woken("a child is still due");
  }
  kit::expect(worked,
              {"a child starved",
               "When Budget::must_yield(cx) is true, the next child keeps its place in line."},
              "In four turns of the task, child 2 was never polled with any budget left.");
}

TEST(Unordered, KeepsCountOfManyChildren) {
  constexpr int kMany = 1100;
  kit::LongRun run("the set");
  Scene scene(0);
  while (scene.push().number < kMany) {
  }
  scene.job(kMany).finish();
  kit::expect_equal(Scene::number_of(run.finish(*scene.set)), kMany, "the output");
  for (int child = kMany - 1; child > 0; --child) scene.job(child).finish();
  for (int child = kMany - 1; child > 0; --child) {
    kit::expect_equal(Scene::number_of(run.finish(*scene.set)), child, "the output", kOutOfOrder);
  }
  kit::expect_equal(std::ssize(scene.polled), 2 * kMany - 1, "the number of polls of children");
}

/// A set of two children, and what threads can do to it at once.
struct Threads {
  void poll() {
    auto poll = scene.task.run(scene.poll_next());
    waits = poll.is_pending();
    if (!waits) outputs.push_back(Scene::number_of(poll.take()));
  }

  void finish(int child) {
    kit::step("gives " + name(child) + " its value, and wakes it");
    scene.job(child).done.store(true, std::memory_order_relaxed);
    wakers.at(child - 1).wake_by_ref();
  }

  void expect_outputs(const Numbers& all) {
    kit::expect(
        !waits || scene.task.woken(), kit::kLostWake,
        "the set returned Pending, and a child is due, but nothing woke that poll's waker.");
    while (outputs.size() < all.size()) outputs.push_back(scene.take());
    std::ranges::sort(outputs);
    kit::expect_equal(outputs, all, "the list of outputs");
  }

  Scene scene{2};
  std::vector<Waker> wakers{*scene.job(1).waker, *scene.job(2).waker};
  Numbers outputs;
  bool waits = false;
};

TEST(Unordered, HearsOfAWakeFromAnotherThread) {
  for (const int due : {0, 1, 2}) {
    kit::explore([due] {
      Threads threads;
      if (due != 0) threads.scene.job(due).wake();
      kit::together({{"the polling thread", [&] { threads.poll(); }},
                     {"the waking thread", [&] { threads.finish(1); }}});
      threads.expect_outputs({1});
    });
  }
}

TEST(Unordered, WakesOneTaskWhileAnotherPolls) {
  kit::explore([] {
    Threads threads;
    kit::Poller first("a task that was there first");
    first.expect_pending(threads.scene.poll_next(), "no child has finished");
    kit::together({{"the polling thread", [&] { threads.poll(); }},
                   {"the waking thread", [&] { threads.finish(1); }}});
    first.expect_woken("a child has been woken");
  });
}

TEST(Unordered, QueuesAChildOnceForTwoThreads) {
  kit::explore([] {
    Threads threads;
    const auto wake = [&] { threads.wakers[0].wake_by_ref(); };
    kit::together({{"one waking thread", wake}, {"another", wake}});
    threads.scene.task.expect_woken("a child has been woken");
    threads.scene.expect_polls({1});
  });
}

TEST(Unordered, HearsOfWakesFromTwoOtherThreads) {
  kit::explore([] {
    Threads threads;
    kit::together({{"the polling thread", [&] { threads.poll(); }},
                   {"the first waking thread", [&] { threads.finish(1); }},
                   {"the second", [&] { threads.finish(2); }}});
    threads.expect_outputs({1, 2});
  });
}

TEST(Unordered, MayGoDuringAWake) {
  const kit::Suspect suspect(kOutlivesTheSet, "A child was woken as the set was destroyed.");
  kit::explore([] {
    Scene scene(1);
    Waker last = *std::exchange(scene.job(1).waker, std::nullopt);
    kit::together({{"the owning thread", [&] { scene.destroy(); }},
                   {"the waking thread", [&] { std::move(last).wake(); }}});
  });
}

}  // namespace rt::step06::unordered_test
