#include "step06_coordination/semaphore.h"

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "step02_future/in_task.h"
#include "step02_future/noop_waker.h"
#include "tests/kit/check.h"
#include "tests/kit/explore.h"
#include "tests/step06/queued_task.h"
#include "tests/step06/spending.h"

namespace rt::step06::semaphore_test {

using Permit = Semaphore::Permit;
using Acquire = decltype(std::declval<Semaphore&>().acquire());
using Task = QueuedTask<Acquire>;

constexpr std::string_view kCountRule =
    "Each permit is in exactly one place: free, held, or promised to a waiter that still exists.";
constexpr kit::Mistake kLostPermit{"a permit lost", kCountRule};
constexpr kit::Mistake kExtraPermit{"a permit too many", kCountRule};

constexpr kit::Mistake kOvertaken{
    "a waiter overtaken",
    "A permit goes straight to the first in line. It is never free while anyone waits."};

/// A semaphore whose permits the check holds at first. In the end all must be free.
struct Scene {
  explicit Scene(std::size_t permits) : permits(permits), semaphore(permits), held(permits) {
    kit::step("the check makes a semaphore of " + std::to_string(permits) +
              " and takes every permit");
    for (std::optional<Permit>& permit : held) permit = semaphore.try_acquire();
  }
  ~Scene() {
    kit::step("the check destroys every future and permit that is left");
    tasks.clear();
    held.clear();
    expect_free(permits);
  }

  /// A task that has not been polled.
  Task& task(const char* name) { return tasks.emplace_back(name, semaphore.acquire()); }

  Task& waiter(const char* name) {
    Task& made = task(name);
    made.expect_waiting("no permit is free", kExtraPermit);
    return made;
  }

  void give_back(std::size_t which = 0) {
    kit::step("the check gives a permit back");
    held[which].reset();
  }

  void expect_free(std::size_t expected) const {
    const std::size_t free = semaphore.available();
    kit::expect_equal(free, expected, "available()", free < expected ? kLostPermit : kExtraPermit);
  }

  std::optional<Permit> try_acquire() {
    kit::step("a newcomer calls try_acquire");
    return semaphore.try_acquire();
  }

  std::size_t permits;
  Semaphore semaphore;
  std::deque<std::optional<Permit>> held;
  std::deque<Task> tasks;
};

void finish(Task& task) {
  kit::step("the task that has a permit gives it back");
  task.output.reset();
}

TEST(Semaphore, GivesAFreePermitAtOnce) {
  Scene scene(2);
  scene.give_back(0);
  scene.give_back(1);
  Task& a = scene.task("A");
  scene.expect_free(2);
  a.expect_done("two permits are free");
  scene.expect_free(1);
  scene.task("B").expect_done("a permit is free");
  scene.expect_free(0);
  finish(a);
  scene.expect_free(1);
}

TEST(Semaphore, HandsAPermitToTheWaiter) {
  Scene scene(1);
  Task& a = scene.waiter("A");
  scene.give_back();
  a.expect_woken("a permit has come back");
  kit::expect(!scene.try_acquire(), kOvertaken, "try_acquire took the permit that A waited for.");
  Task& b = scene.task("B");
  b.expect_waiting("A has waited longer for the only permit", kOvertaken);
  a.expect_done("a permit has come back");
  scene.expect_free(0);
  finish(a);
  b.expect_turn("the permit has come back again");
}

TEST(Semaphore, WakesTheLatestWaker) {
  for (const int polls : {2, 20}) {
    Scene scene(1);
    Task& a = scene.task("A");
    for (int poll = 0; poll < polls; ++poll) a.expect_waiting("no permit is free");
    scene.give_back();
    a.expect_turn("a permit has come back");
  }
}

TEST(Semaphore, WakesTwoTasksOnOneFuture) {
  Scene scene(1);
  Task& a = scene.waiter("A");
  const kit::TestWaker earlier = a.last_waker();
  a.expect_waiting("no permit is free");
  scene.give_back();
  kit::expect(earlier.wakes() > 0, kit::kLostWake,
              "Waker 1 was never woken. It may be another task's: Waiters keeps both.");
  a.expect_turn("a permit has come back");
}

TEST(Semaphore, ServesInTheOrderOfTheFirstPolls) {
  Scene scene(1);
  Task& c = scene.task("C");
  Task& a = scene.waiter("A");
  Task& b = scene.waiter("B");
  c.expect_waiting("no permit is free");
  a.expect_waiting("no permit is free");
  scene.give_back();
  if (!a.woken()) b.expect_asleep("A came first", kPlaceLost);
  for (Task* later : {&b, &c}) later->expect_asleep("the only permit is A's");
  b.expect_waiting("the only permit is A's", kOvertaken);
  a.expect_turn("it is first in line");
  finish(a);
  c.expect_asleep("the only permit is B's");
  b.expect_turn("it is first in line");
  finish(b);
  c.expect_turn("it is first in line");
}

TEST(Semaphore, KeepsPromisedAndFreePermitsApart) {
  Scene scene(3);
  Task& a = scene.waiter("A");
  Task& b = scene.waiter("B");
  for (const std::size_t which : {0, 1, 2}) scene.give_back(which);
  scene.expect_free(1);
  b.expect_turn("a permit has come back for each waiter");
  scene.expect_free(1);
  scene.task("C").expect_done("a permit is free, and A has one promised");
  a.expect_turn("a permit has come back for each waiter");
  scene.expect_free(0);
}

TEST(Semaphore, ForgetsAWaiterThatIsCancelled) {
  const kit::Suspect suspect(kLeftInLine, "the semaphore used the node of a destroyed future.");
  for (const std::size_t leaver : {0, 1, 2}) {
    Scene scene(1);
    for (const char* name : {"A", "B", "C"}) scene.waiter(name);
    Task& gone = scene.tasks[leaver];
    gone.cancel();
    scene.expect_free(0);
    for (Task& task : scene.tasks) {
      if (&task != &gone) task.expect_waiting("the check holds the only permit", kExtraPermit);
    }
    scene.give_back();
    for (Task& task : scene.tasks) {
      if (&task == &gone) continue;
      task.expect_turn("it is first in line");
      finish(task);
    }
  }
}

TEST(Semaphore, KeepsCountWhenTheOnlyWaiterIsCancelled) {
  for (const bool polled : {false, true}) {
    Scene scene(1);
    Task& a = polled ? scene.waiter("A") : scene.task("A");
    scene.give_back();
    a.cancel();
    scene.expect_free(1);
  }
}

TEST(Semaphore, PassesOnTheTurnOfACancelledWaiter) {
  Scene scene(1);
  Task& a = scene.waiter("A");
  Task& b = scene.waiter("B");
  Task& c = scene.waiter("C");
  scene.give_back();
  a.cancel();
  b.expect_woken("the permit that was meant for A is now B's");
  c.expect_asleep("the only permit is B's");
  b.cancel();
  kit::expect(!scene.try_acquire(), kOvertaken, "try_acquire took the permit that C waited for.");
  c.expect_turn("the permit that was meant for B is now C's");
}

TEST(Semaphore, KeepsCountWhenAPollThrows) {
  for (const bool queued : {false, true}) {
    Scene scene(1);
    Task& a = queued ? scene.waiter("A") : scene.task("A");
    a.poll_with_a_failing_clone();
    a.cancel();
    scene.expect_free(0);
  }
}

TEST(Semaphore, KeepsATurnThroughAYield) {
  Scene scene(1);
  Task& a = scene.waiter("A");
  Acquire b = scene.semaphore.acquire();
  const Waker waker = noop_waker();
  Context cx(waker);
  kit::expect(b.poll(cx).is_pending(), kExtraPermit, "B is Ready, although no permit is free.");
  a.cancel();
  scene.give_back();
  {
    const InTask in_task;
    spend_all_but(0);
    kit::step("it polls B");
    kit::expect(b.poll(cx).is_pending(), kit::kReadyTooSoon, "B did not yield.");
  }
  scene.expect_free(0);
  kit::expect(b.poll(cx).is_ready(), kit::kNotReady, "B lost its permit by yielding.");
}

TEST(Semaphore, TakesAnyNumberOfPermits) {
  Scene(0).waiter("A");
  for (const std::size_t permits : {1UL << 8, 1UL << 16, 1UL << 31, 1UL << 32, SIZE_MAX}) {
    kit::step("the check makes a semaphore of " + std::to_string(permits));
    Semaphore semaphore(permits);
    Task a("A", semaphore.acquire());
    a.expect_done("every permit is free");
    kit::expect_equal(semaphore.available(), permits - 1, "available()");
    finish(a);
    kit::expect_equal(semaphore.available(), permits, "available()");
  }
}

TEST(Semaphore, KeepsOrderInALongLine) {
  Scene scene(1);
  kit::step("1100 futures join the line, and each is polled until it has had the permit");
  const Waker waker = noop_waker();
  Context cx(waker);
  std::deque<Acquire> line;
  for (int joined = 0; joined < 1100; ++joined) {
    kit::expect(line.emplace_back(scene.semaphore.acquire()).poll(cx).is_pending(), kExtraPermit,
                "A future is Ready, although no permit is free.");
  }
  scene.give_back();
  for (; !line.empty(); line.pop_front()) {
    kit::expect(line.size() == 1 || line.back().poll(cx).is_pending(), kOvertaken,
                "The last in line got the permit.");
    kit::expect(line.front().poll(cx).is_ready(), kit::kNotReady,
                "The first in line is Pending, although the permit has come back.");
  }
}

TEST(Semaphore, WakesWithTheMutexUnlocked) {
  Scene scene(1);
  const kit::Suspect suspect(kit::kWakeUnderLock,
                             "the waker tried to use the semaphore, whose mutex was still locked.");
  Task& a = scene.waiter("A");
  Task& b = scene.waiter("B");
  Task& c = scene.waiter("C");
  a.last_waker().on_next(kit::Call::kWake, [&] { scene.expect_free(0); });
  b.last_waker().on_next(kit::Call::kWake, [&] {
    b.expect_done("it is being woken for its permit");
    finish(b);
  });
  scene.give_back();
  a.cancel();
  c.expect_turn("B took the permit during its wake, and gave it back");
}

TEST(Semaphore, ClonesAndDropsWakersUnlocked) {
  Scene scene(1);
  const auto use_it = [&] { scene.expect_free(0); };
  const kit::Suspect suspect(kWakerUnderLock,
                             "the waker tried to use the semaphore, whose mutex was locked.");
  for (const kit::Call call : {kit::Call::kClone, kit::Call::kDrop}) {
    Task& a = scene.task("A");
    a.next_waker().on_next(kit::Call::kClone, use_it);
    a.expect_waiting("no permit is free");
    a.last_waker().on_next(kit::Call::kDrop, use_it);
    a.poll_twice(call, use_it);
    a.cancel();
  }
}

TEST(Semaphore, MayBeDestroyedByTheTaskThatItWakes) {
  const kit::Suspect suspect(kUsedAfterWake, "the semaphore or a node was used after the wake.");
  for (const bool passed_on : {false, true}) {
    auto semaphore = std::make_unique<Semaphore>(1);
    std::optional<Permit> held = semaphore->try_acquire();
    Task a("A", semaphore->acquire());
    Task b("B", semaphore->acquire());
    if (passed_on) a.expect_waiting("no permit is free");
    b.expect_waiting("no permit is free");
    b.last_waker().on_next(kit::Call::kWake, [&] {
      b.expect_done("it is being woken for its permit");
      finish(b);
      kit::step("B destroys the semaphore");
      semaphore.reset();
    });
    kit::step("the check gives the permit back");
    held.reset();
    a.cancel();
    b.expect_turn("the permit has come back");
  }
}

TEST(Semaphore, LetsNoNewcomerInDuringAHandOver) {
  for (const bool passed_on : {false, true}) {
    kit::explore([&] {
      Scene scene(1);
      Task& a = passed_on ? scene.waiter("A") : scene.task("A");
      Task& b = scene.waiter("B");
      if (passed_on) scene.give_back();
      const auto push_in = [&] {
        kit::expect(!scene.try_acquire(), kOvertaken, "try_acquire took the permit that was B's.");
      };
      kit::together({{"the giver", [&] { passed_on ? a.cancel() : scene.give_back(); }},
                     {"the newcomer", push_in}});
      b.expect_turn("it is first in line");
    });
  }
}

TEST(Semaphore, HearsOfAPermitThatComesBackDuringAPoll) {
  for (const bool again : {false, true}) {
    kit::explore([&] {
      Scene scene(1);
      Task& a = again ? scene.waiter("A") : scene.task("A");
      kit::together({{"A", [&] { a.advance(); }}, {"the holder", [&] { scene.give_back(); }}});
      a.expect_turn("a permit came back during or after its poll");
      scene.expect_free(0);
    });
  }
}

TEST(Semaphore, TakesOneOfTwoPermitsThatComeBackDuringAPoll) {
  kit::explore([] {
    Scene scene(2);
    Task& a = scene.waiter("A");
    const auto give_both = [&] {
      scene.give_back(0);
      scene.give_back(1);
    };
    kit::together({{"A", [&] { a.advance(); }}, {"the holder", give_both}});
    a.expect_turn("two permits came back during or after its poll");
    scene.expect_free(1);
  });
}

TEST(Semaphore, GivesTheLastPermitToOneOfTwo) {
  kit::explore([] {
    Scene scene(1);
    scene.give_back();
    Task& a = scene.task("A");
    Task& b = scene.task("B");
    kit::together({{"A", [&] { a.advance(); }}, {"B", [&] { b.advance(); }}});
    kit::expect(!a.output || !b.output, kExtraPermit, "A and B both got the only permit.");
    kit::expect(a.output || b.output, kit::kNotReady, "A and B both wait, with a permit free.");
    Task& loser = a.output ? b : a;
    finish(a.output ? a : b);
    loser.expect_turn("the permit has come back");
  });
}

TEST(Semaphore, TakesTwoPermitsBackAtOnce) {
  for (const std::size_t waiters : {0, 1, 2}) {
    kit::explore([&] {
      Scene scene(2);
      while (scene.tasks.size() < waiters) scene.waiter(scene.tasks.empty() ? "A" : "B");
      kit::together({{"one holder", [&] { scene.give_back(0); }},
                     {"the other", [&] { scene.give_back(1); }}});
      scene.expect_free(2 - waiters);
      for (Task& task : scene.tasks) task.expect_turn("two permits have come back");
    });
  }
}

TEST(Semaphore, KeepsAPermitThatComesBackDuringACancel) {
  for (const bool alone : {true, false}) {
    kit::explore([&] {
      Scene scene(1);
      Task& a = scene.waiter("A");
      Task* b = alone ? nullptr : &scene.waiter("B");
      kit::together({{"A", [&] { a.cancel(); }}, {"the holder", [&] { scene.give_back(); }}});
      scene.expect_free(alone ? 1 : 0);
      if (!alone) b->expect_turn("A has gone, and the permit has come back");
    });
  }
}

TEST(Semaphore, LetsTwoWaitersLeaveTogether) {
  for (const std::size_t chosen : {0, 1, 2}) {
    kit::explore([&] {
      Scene scene(2);
      Task& a = scene.waiter("A");
      Task& b = scene.waiter("B");
      for (std::size_t which = 0; which < chosen; ++which) scene.give_back(which);
      kit::together({{"A", [&] { a.cancel(); }}, {"B", [&] { b.cancel(); }}});
      scene.expect_free(chosen);
    });
  }
}

TEST(Semaphore, ServesOneThatComesAsAnotherGoes) {
  kit::explore([] {
    Scene scene(1);
    Task& a = scene.waiter("A");
    Task& b = scene.task("B");
    kit::together({{"A", [&] { a.cancel(); }}, {"B", [&] { b.advance(); }}, {"the holder", [&] {
                                                                               scene.give_back();
                                                                             }}});
    b.expect_turn("A has gone, and the permit has come back");
    scene.expect_free(0);
  });
}

}  // namespace rt::step06::semaphore_test
