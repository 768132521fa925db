#include "step06_coordination/notify.h"

#include <array>
#include <cstddef>
#include <deque>
#include <memory>
#include <random>
#include <string>
#include <string_view>
#include <utility>

#include "step02_future/noop_waker.h"
#include "tests/kit/check.h"
#include "tests/kit/explore.h"
#include "tests/step06/queued_task.h"

namespace rt::step06::notify_test {

using Notified = decltype(std::declval<Notify&>().notified());
using Task = QueuedTask<Notified>;

constexpr kit::Mistake kLostOne{
    "a notification lost",
    "A notify_one reaches a waiter that takes it, or is kept for a future that needs it."};

constexpr kit::Mistake kExtraOne{
    "a notification too many",
    "A notify_one is for one future, and at most one is kept. A notify_all leaves none."};

constexpr kit::Mistake kMissedAll{"a notify_all missed",
                                  "notify_all reaches every future that exists, polled or not."};

struct Scene {
  Scene() { kit::step("the check makes a new Notify"); }

  /// A task that has not been polled.
  Task& task(const std::string& name) {
    kit::step("the check makes the future of " + name);
    return tasks.emplace_back(name, notify.notified());
  }

  Task& waiter(const std::string& name) {
    Task& made = task(name);
    made.expect_waiting("there is no notification for it", kExtraOne);
    return made;
  }

  void notify_one() {
    kit::step("the check calls notify_one");
    notify.notify_one();
  }
  void notify_all() {
    kit::step("the check calls notify_all");
    notify.notify_all();
  }

  void expect_none_kept() { waiter("a newcomer").cancel(); }
  void expect_one_kept(std::string_view why) {
    task("a newcomer").expect_done(why, kLostOne);
    waiter("a second newcomer").cancel();
  }

  Notify notify;
  std::deque<Task> tasks;
};

TEST(Notify, TellsAWaiter) {
  Scene scene;
  for (const char* name : {"A", "B"}) {
    Task& task = scene.waiter(name);
    scene.notify_one();
    task.expect_woken("notify_one has been called");
    scene.expect_none_kept();
    task.expect_done("notify_one has chosen it");
  }
}

TEST(Notify, WakesTheLatestWaker) {
  for (const bool all : {false, true}) {
    Scene scene;
    Task& a = scene.task("A");
    for (int poll = 0; poll < (all ? 20 : 2); ++poll) a.expect_waiting("nobody has notified");
    all ? scene.notify_all() : scene.notify_one();
    a.expect_turn("it has been notified");
  }
}

TEST(Notify, WakesTwoTasksOnOneFuture) {
  Scene scene;
  Task& a = scene.waiter("A");
  const kit::TestWaker earlier = a.last_waker();
  a.expect_waiting("nobody has notified");
  scene.notify_one();
  kit::expect(earlier.wakes() > 0, kit::kLostWake,
              "Waker 1 was never woken. It may be another task's: Waiters keeps both.");
}

TEST(Notify, ChoosesInTheOrderOfTheFirstPolls) {
  Scene scene;
  Task& c = scene.task("C");
  Task& a = scene.waiter("A");
  Task& b = scene.waiter("B");
  c.expect_waiting("nobody has notified");
  a.expect_waiting("nobody has notified");
  scene.notify_one();
  if (!a.woken()) b.expect_asleep("A came first", kPlaceLost);
  b.expect_asleep("the only notification is A's");
  b.expect_waiting("the only notification is A's", kExtraOne);
  scene.notify_one();
  c.expect_asleep("the two notifications are A's and B's");
  b.expect_turn("the second notify_one has chosen it");
  a.expect_turn("the first notify_one has chosen it");
  c.expect_waiting("the two notifications were A's and B's", kExtraOne);
}

TEST(Notify, KeepsOneNotification) {
  Scene scene;
  for (const int calls : {1, 2, 3}) {
    for (int call = 0; call < calls; ++call) scene.notify_one();
    scene.task("A").cancel();
    scene.expect_one_kept("notify_one was called with nobody in line");
  }
  Task& b = scene.task("B");
  scene.notify_one();
  b.expect_done("notify_one was called with nobody in line", kLostOne);
}

TEST(Notify, TellsAllThatExist) {
  Scene scene;
  for (int round = 0; round < 2; ++round) {
    Task& a = scene.waiter("A");
    Task& b = scene.waiter("B");
    Task& c = scene.task("C");
    scene.notify_all();
    Task& d = scene.waiter("D");
    for (Task* task : {&b, &a}) task->expect_turn("notify_all has been called");
    c.expect_done("it was made before the notify_all", kMissedAll);
    d.expect_waiting("it was made after the notify_all", kExtraOne);
    scene.notify_one();
    d.expect_turn("notify_one has chosen it");
  }
}

TEST(Notify, TellsAllWithNobodyInLine) {
  for (const int calls : {1, 2, 256, 65'536}) {
    Scene scene;
    Task& a = scene.task("A");
    kit::step("the check calls notify_all " + std::to_string(calls) + " time(s)");
    for (int call = 0; call < calls; ++call) scene.notify.notify_all();
    a.expect_done("it was made before the notify_all", kMissedAll);
    scene.expect_none_kept();
  }
}

TEST(Notify, TellsALongLine) {
  Notify notify;
  kit::step("1100 futures join the line, and the check calls notify_all");
  const kit::TestWaker account("their waker", kit::TestWaker::Log::kWakesOnly);
  const Waker last = Waker::from_raw(account.raw());
  const Waker others = noop_waker();
  std::deque<Notified> line;
  for (int left = 1100; left > 0; --left) {
    Context cx(left == 1 ? last : others);
    kit::expect(line.emplace_back(notify.notified()).poll(cx).is_pending(), kExtraOne,
                "A future is Ready, although nobody has notified.");
  }
  notify.notify_all();
  kit::expect(account.wakes() > 0, kit::kLostWake, "notify_all did not wake the last in line.");
  Context cx(others);
  for (Notified& future : line) {
    kit::expect(future.poll(cx).is_ready(), kMissedAll, "A future is still Pending.");
  }
}

TEST(Notify, LeavesTheKeptOneForAFutureThatNeedsIt) {
  Scene scene;
  Task& a = scene.waiter("A");
  scene.notify_one();
  scene.notify_one();
  a.expect_turn("notify_one has chosen it");
  scene.expect_one_kept("A needed only the first of two notify_ones");

  Task& b = scene.waiter("B");
  scene.notify_all();
  scene.notify_one();
  b.expect_turn("notify_all has been called");
  scene.expect_one_kept("B had heard a notify_all before the notify_one");

  Task& c = scene.task("C");
  scene.notify_one();
  scene.notify_all();
  c.expect_done("it was made before the notify_all", kMissedAll);
  scene.expect_one_kept("a notify_one was kept, and the notify_all was enough for C");
}

TEST(Notify, ForgetsAWaiterThatIsCancelled) {
  const kit::Suspect suspect(kLeftInLine, "the Notify used the node of a destroyed future.");
  for (const std::size_t leaver : {0, 1, 2}) {
    Scene scene;
    for (const char* name : {"A", "B", "C"}) scene.waiter(name);
    Task& gone = scene.tasks[leaver];
    gone.cancel();
    for (Task& task : scene.tasks) {
      if (&task == &gone) continue;
      task.expect_waiting("there is no notification for it", kExtraOne);
      scene.notify_one();
      task.expect_turn("it is first in line");
    }
    scene.expect_none_kept();
  }
}

TEST(Notify, PassesOnTheNotificationOfACancelledWaiter) {
  Scene scene;
  Task& a = scene.waiter("A");
  scene.notify_one();
  a.cancel();
  scene.expect_one_kept("A was chosen, and was cancelled before it heard");

  Task& b = scene.waiter("B");
  Task& c = scene.waiter("C");
  Task& d = scene.waiter("D");
  scene.notify_one();
  b.cancel();
  c.expect_woken("the notification that was meant for B is now C's");
  d.expect_asleep("the only notification is C's");
  c.cancel();
  d.expect_turn("the notification that was meant for C is now D's");
  scene.expect_none_kept();
}

TEST(Notify, PassesOnNoNotifyAll) {
  Scene scene;
  Task& a = scene.waiter("A");
  Task& b = scene.waiter("B");
  scene.notify_one();
  scene.notify_all();
  b.cancel();
  scene.expect_none_kept();
  a.cancel();
  scene.expect_one_kept("a notify_one had chosen A, which was cancelled before it heard");
}

/// Makes one call at a time, and holds each to the contract.
class Ledger {
 public:
  void notify_one() {
    scene_.notify_one();
    choose();
  }

  void notify_all() {
    scene_.notify_all();
    line_.clear();
    for (Entry& entry : entries_) entry.told = true;
  }

  /// Makes that future if there is none, and otherwise polls or cancels it.
  void use(std::size_t which, bool cancel) {
    Entry& entry = entries_.at(which);
    if (entry.task == nullptr) {
      entry = {.task = &scene_.task(std::string(1, static_cast<char>('A' + which)))};
    } else if (cancel) {
      std::exchange(entry.task, nullptr)->cancel();
      std::erase(line_, &entry);
      if (entry.chosen) choose();
    } else if (entry.chosen || entry.told || std::exchange(kept_, false)) {
      if (entry.waited) entry.task->expect_woken("it has been notified");
      std::exchange(entry.task, nullptr)->expect_done("there is a notification for it", kLostOne);
    } else {
      entry.task->expect_waiting("there is no notification for it", kExtraOne);
      if (!std::exchange(entry.waited, true)) line_.push_back(&entry);
    }
  }

 private:
  struct Entry {
    Task* task = nullptr;
    bool waited = false;
    bool chosen = false;
    bool told = false;
  };

  void choose() {
    kept_ = line_.empty();
    if (kept_) return;
    line_.front()->chosen = true;
    line_.pop_front();
  }

  Scene scene_;
  std::array<Entry, 3> entries_;
  std::deque<Entry*> line_;
  bool kept_ = false;
};

TEST(Notify, KeepsItsAccountsThroughAnyCalls) {
  std::minstd_rand random(7);
  for (int round = 0; round < 100; ++round) {
    Ledger ledger;
    for (int call = 0; call < 40; ++call) {
      const auto choice = random() % 16;
      if (choice < 2) ledger.notify_one();
      if (choice == 2) ledger.notify_all();
      if (choice > 2) ledger.use(random() % 3, choice < 6);
    }
  }
}

TEST(Notify, InventsNothingWhenAPollThrows) {
  for (const bool queued : {false, true}) {
    Scene scene;
    Task& a = queued ? scene.waiter("A") : scene.task("A");
    a.poll_with_a_failing_clone();
    a.cancel();
    scene.expect_none_kept();
  }
}

TEST(Notify, WakesWithTheMutexUnlocked) {
  Scene scene;
  const kit::Suspect suspect(kit::kWakeUnderLock,
                             "the waker tried to use the Notify, whose mutex was still locked.");
  Task& a = scene.waiter("A");
  Task& b = scene.waiter("B");
  a.last_waker().on_next(kit::Call::kWake, [&] { scene.expect_none_kept(); });
  b.last_waker().on_next(kit::Call::kWake, [&] { b.expect_done("it is being woken"); });
  scene.notify_one();
  a.cancel();
  b.expect_turn("the notification that was meant for A is now B's");

  Task& c = scene.waiter("C");
  Task& d = scene.waiter("D");
  Task& e = scene.waiter("E");
  c.last_waker().on_next(kit::Call::kWake, [&] {
    c.expect_done("it is being woken");
    d.cancel();
    scene.waiter("F");
  });
  scene.notify_all();
  e.expect_turn("notify_all has been called");
  Task& f = scene.tasks.back();
  f.expect_waiting("it was made after the notify_all had reached C", kExtraOne);
  scene.notify_one();
  f.expect_turn("notify_one has chosen it");
}

TEST(Notify, ClonesAndDropsWakersUnlocked) {
  Scene scene;
  const auto use_it = [&] { const Notified unused = scene.notify.notified(); };
  const kit::Suspect suspect(kWakerUnderLock,
                             "the waker tried to use the Notify, whose mutex was locked.");
  for (const kit::Call call : {kit::Call::kClone, kit::Call::kDrop}) {
    Task& a = scene.task("A");
    a.next_waker().on_next(kit::Call::kClone, use_it);
    a.expect_waiting("nobody has notified");
    a.last_waker().on_next(kit::Call::kDrop, use_it);
    a.poll_twice(call, use_it);
    a.cancel();
  }
}

TEST(Notify, MayBeDestroyedByTheTaskThatItWakes) {
  const kit::Suspect suspect(kUsedAfterWake, "the Notify or a node was used after the wake.");
  for (const bool all : {false, true}) {
    auto notify = std::make_unique<Notify>();
    Task a("A", notify->notified());
    a.expect_waiting("nobody has notified");
    a.last_waker().on_next(kit::Call::kWake, [&] {
      a.expect_done("it is being woken");
      kit::step("A destroys the Notify");
      notify.reset();
    });
    kit::step(all ? "the check calls notify_all" : "the check calls notify_one");
    all ? notify->notify_all() : notify->notify_one();
    a.expect_turn("it has been notified");
  }
}

TEST(Notify, HearsOfANotificationDuringAPoll) {
  for (const bool all : {false, true}) {
    for (const bool again : {false, true}) {
      kit::explore([&] {
        Scene scene;
        Task& a = again ? scene.waiter("A") : scene.task("A");
        kit::together({{"A", [&] { a.advance(); }},
                       {"the notifier", [&] { all ? scene.notify_all() : scene.notify_one(); }}});
        a.expect_turn("it was notified during or after its poll");
        scene.expect_none_kept();
      });
    }
  }
}

TEST(Notify, LeavesTheKeptOneWhenToldDuringAPoll) {
  for (const bool all : {false, true}) {
    kit::explore([&] {
      Scene scene;
      Task& a = scene.waiter("A");
      const auto tell_twice = [&] {
        all ? scene.notify_all() : scene.notify_one();
        scene.notify_one();
      };
      kit::together({{"A", [&] { a.advance(); }}, {"the notifier", tell_twice}});
      a.expect_turn("it was notified during or after its poll");
      scene.expect_one_kept("A needed only the first of two notifications");
    });
  }
}

TEST(Notify, GivesTheKeptOneToOneOfTwo) {
  kit::explore([] {
    Scene scene;
    scene.notify_one();
    Task& a = scene.task("A");
    Task& b = scene.task("B");
    kit::together({{"A", [&] { a.advance(); }}, {"B", [&] { b.advance(); }}});
    kit::expect(!a.output || !b.output, kExtraOne, "A and B both took the one that was kept.");
    kit::expect(a.output || b.output, kLostOne, "A and B both wait, although one was kept.");
  });
}

TEST(Notify, TakesTwoNotificationsAtOnce) {
  for (const bool alone : {true, false}) {
    kit::explore([&] {
      Scene scene;
      scene.waiter("A");
      if (!alone) scene.waiter("B");
      kit::together({{"one notifier", [&] { scene.notify_one(); }},
                     {"the other", [&] { scene.notify_one(); }}});
      for (Task& task : scene.tasks) task.expect_turn("notify_one has been called twice");
      alone ? scene.expect_one_kept("A needed only one of two") : scene.expect_none_kept();
    });
  }
}

TEST(Notify, TellsOneAndAllAtOnce) {
  kit::explore([] {
    Scene scene;
    Task& a = scene.waiter("A");
    Task* b = nullptr;
    const auto come_and_tell = [&] {
      b = &scene.task("B");
      b->advance();
      scene.notify_one();
    };
    kit::together({{"B", come_and_tell}, {"the notifier", [&] { scene.notify_all(); }}});
    a.expect_turn("notify_all has been called");
    b->expect_turn("it was made before the notify_all, or was alone in line at the notify_one");
  });
}

TEST(Notify, KeepsANotificationThatComesDuringACancel) {
  for (const bool all : {false, true}) {
    kit::explore([&] {
      Scene scene;
      Task& a = scene.waiter("A");
      kit::together({{"A", [&] { a.cancel(); }},
                     {"the notifier", [&] { all ? scene.notify_all() : scene.notify_one(); }}});
      all ? scene.expect_none_kept() : scene.expect_one_kept("A never heard the notify_one");
    });
  }
}

TEST(Notify, LetsTwoWaitersLeaveTogether) {
  kit::explore([] {
    Scene scene;
    Task& a = scene.waiter("A");
    Task& b = scene.waiter("B");
    scene.notify_one();
    kit::together({{"A", [&] { a.cancel(); }}, {"B", [&] { b.cancel(); }}});
    scene.expect_one_kept("neither A nor B heard the notify_one");
  });
}

TEST(Notify, PassesOnTwoNotificationsAtOnce) {
  kit::explore([] {
    Scene scene;
    for (const char* name : {"A", "B", "C", "D"}) scene.waiter(name);
    scene.notify_one();
    scene.notify_one();
    kit::together(
        {{"A", [&] { scene.tasks[0].cancel(); }}, {"B", [&] { scene.tasks[1].cancel(); }}});
    for (const std::size_t next : {2, 3}) {
      scene.tasks[next].expect_turn("A and B were each chosen, and were cancelled");
    }
    scene.expect_none_kept();
  });
}

TEST(Notify, TellsOneThatComesAsAnotherGoes) {
  kit::explore([] {
    Scene scene;
    Task& a = scene.waiter("A");
    Task& b = scene.task("B");
    kit::together({{"A", [&] { a.cancel(); }}, {"B", [&] { b.advance(); }}, {"the notifier", [&] {
                                                                               scene.notify_one();
                                                                             }}});
    b.expect_turn("A has gone, and notify_one has been called");
    scene.expect_none_kept();
  });
}

}  // namespace rt::step06::notify_test
