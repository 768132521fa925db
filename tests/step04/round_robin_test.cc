#include "step04_executor/round_robin.h"

#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include "tests/kit/check.h"
#include "tests/kit/function.h"
#include "tests/kit/script.h"
#include "tests/step04/mistakes.h"
#include "tests/step04/polled.h"

namespace rt::step04::round_robin_test {

constexpr kit::Mistake kPollsMiscounted{"a wrong number of polls",
                                        "One call of poll() gives one task one poll."};
constexpr kit::Mistake kNotAbandoned{
    "a task never abandoned",
    "A task and its stored waker keep each other alive. Only abandon() breaks the cycle.",
    "step04_executor/4-giving-up.md#who-owns-whom"};

/// Adds `name` to `order` at each poll, and is Ready at poll number `polls`. It never wakes.
Polled mute(char name, int polls, std::string& order) {
  return Polled([name, polls, &order, count = 0](Context&) mutable -> Poll<int> {
    order += name;
    const bool done = ++count == polls;
    kit::step(std::string("  task ") + name + " is polled: " + (done ? "Ready" : "Pending"));
    if (done) return Ready{count};
    return Pending{};
  });
}

void poll(RoundRobinExecutor& executor) {
  kit::step("the check calls poll()");
  executor.poll();
}

TEST(RoundRobin, ReachesTheFutureOfItsTask) {
  constexpr kit::Mistake kNeverPolled{
      "a task that never got its poll()",
      "Move the TaskRef out of the queue, and call poll() on it, not run()."};
  std::optional<kit::Suspect> suspect;
  RoundRobinExecutor executor;
  executor.spawn(once([&] { suspect.reset(); }));
  suspect.emplace(kNeverPolled,
                  "The executor failed before it reached the future. Did it call task->run() in "
                  "place of task->poll(), or use a TaskRef that was moved from or popped?");
  poll(executor);
  suspect.reset();
}

TEST(RoundRobin, KeepsATaskUntilItHasFinished) {
  std::string order;
  RoundRobinExecutor executor;
  auto outcome = executor.spawn(mute('A', 2, order));
  poll(executor);
  kit::expect_equal(order, "A", "the order of polls", kPollsMiscounted);
  kit::expect(!executor.empty(), {"a task thrown away", "A Pending task goes back in the queue."},
              "Task A is Pending, but the queue is empty.");
  poll(executor);
  kit::expect(executor.empty(), {"a finished task kept", kit::kPollAfterReady.rule},
              "Task A should have finished, but it is still in the queue.");
  kit::expect_equal(unwrap(outcome.recv().value()), 2, "the output");
}

TEST(RoundRobin, PollsNothingWhenItIsEmpty) {
  RoundRobinExecutor executor;
  const kit::Suspect suspect({"a task taken from an empty queue"},
                             "With no task, poll() and run() return at once.");
  poll(executor);
  executor.run();
  kit::expect_equal(executor.polls(), 0U, "the count in polls()");
}

TEST(RoundRobin, TakesTheTasksInTurn) {
  std::string order;
  RoundRobinExecutor executor;
  executor.spawn(mute('A', 3, order));
  executor.spawn(mute('B', 1, order));
  executor.spawn(mute('C', 2, order));
  const std::string turns = "ABCACA";
  for (std::size_t calls = 1; calls <= turns.size(); ++calls) {
    poll(executor);
    kit::expect_equal(order, turns.substr(0, calls), "the order of polls",
                      order.size() == calls ? kOutOfTurn : kPollsMiscounted);
    kit::expect_equal(executor.polls(), calls, "the count in polls()");
  }
}

TEST(RoundRobin, PutsAPendingTaskBehindThoseThatItSpawned) {
  for (const bool alone : {false, true}) {
    std::string order;
    RoundRobinExecutor executor;
    executor.spawn(busy([&] {
      order += 'A';
      if (order != "A") return false;
      executor.spawn(mute('C', 1, order));
      return true;
    }));
    if (!alone) executor.spawn(mute('B', 1, order));
    kit::step("at its first poll, task A spawns task C, wakes itself and is Pending");
    for (int i = 0; i < 4; ++i) poll(executor);
    kit::expect_equal(order, alone ? "ACA" : "ABCA", "the order of polls", kOutOfTurn);
  }
}

TEST(RoundRobin, RunsUntilTheLastTaskHasFinished) {
  std::string order;
  RoundRobinExecutor executor;
  executor.spawn(mute('A', 4, order));
  executor.spawn(mute('B', 4, order));
  kit::step("the check calls run()");
  executor.run();
  kit::expect_equal(order, "ABABABAB", "the order of polls",
                    order.size() < 8 ? kLeftEarly : kOutOfTurn);
  executor.spawn(mute('C', 2, order));
  kit::step("the check spawns another task, and calls run() again");
  executor.run();
  kit::expect_equal(order, "ABABABABCC", "the order of polls", kLeftEarly);
  kit::expect_equal(executor.polls(), 10U, "the count in polls()");
}

TEST(RoundRobin, GivesEveryPollItsTimers) {
  int with_timers = 0;
  RoundRobinExecutor executor;
  for (int task = 0; task < 2; ++task) {
    executor.spawn(once([&] { with_timers += Current<Timers>::find() != nullptr ? 1 : 0; }));
  }
  poll(executor);
  kit::step("the check calls run()");
  executor.run();
  kit::expect(with_timers == 2,
              {"a poll without timers", "poll() makes the timers current, so let run() call it."},
              "A task found no current timers, so a sleep in it would throw.");
}

TEST(RoundRobin, StaysFairAndPatientInALongRun) {
  kit::allow_longer(2);
  for (const int tasks : {1, 4200}) {
    const int rounds = tasks == 1 ? 66'000 : 3;
    int polls = 0;
    RoundRobinExecutor executor;
    for (int task = 0; task < tasks; ++task) {
      executor.spawn(Polled([&, task](Context& /*cx*/) -> Poll<int> {
        kit::expect(polls % tasks == task, kOutOfTurn, "Late in the run, a task jumped the queue.");
        if (polls++ / tasks + 1 < rounds) return Pending{};
        return Ready{0};
      }));
    }
    kit::step("the check calls run() on " + std::to_string(tasks) + " task(s) that need " +
              std::to_string(rounds) + " polls each");
    executor.run();
    kit::expect_equal(polls, tasks * rounds, "the number of polls", kLeftEarly);
    kit::expect_equal(executor.polls(), static_cast<std::size_t>(polls), "the count in polls()");
  }
}

TEST(RoundRobin, RunsTasksThatAreSpawnedDuringAPoll) {
  constexpr int kChildren = 4200;  // Enough to make the queue reallocate.
  int finished = 0;
  RoundRobinExecutor executor;
  executor.spawn(once([&] {
    kit::step("a task spawns " + std::to_string(kChildren) + " others during its poll");
    for (int i = 0; i < kChildren; ++i) executor.spawn(once([&] { ++finished; }));
  }));
  const kit::Suspect suspect(
      {"a position in the queue kept across a poll", "A task may spawn, which changes the queue."},
      "Take the task out of the queue before you poll it.");
  executor.run();
  kit::expect_equal(finished, kChildren, "the number of those that finished", kLeftEarly);
}

TEST(RoundRobin, RunsAChainOfTasksThatEachSpawnTheNext) {
  int left = 4200;
  RoundRobinExecutor executor;
  const kit::Function<void()> link = [&] {
    if (--left > 0) executor.spawn(once(link));
  };
  executor.spawn(once(link));
  kit::step("the check calls run()");
  executor.run();
  kit::expect_equal(left, 0, "the number of tasks that never ran", kLeftEarly);
}

TEST(RoundRobin, GoesOnAfterATaskHasThrown) {
  std::string order;
  RoundRobinExecutor executor;
  auto broken = executor.spawn(once([] { throw std::range_error("boom"); }));
  executor.spawn(mute('A', 2, order));
  executor.run();
  kit::expect_equal(order, "AA", "the order of polls", kLeftEarly);
  EXPECT_THROW(unwrap(broken.recv().value()), std::range_error);
}

TEST(RoundRobin, CancelsWhatIsLeftWhenItIsDestroyed) {
  constexpr kit::Mistake kPolledAtTheEnd{"a destructor that runs tasks",
                                         "It cancels tasks, and polls none."};
  const kit::Script<int> polled("the future that stores its waker");
  const kit::Script<int> unpolled("the future that was never polled");
  std::optional<RoundRobinExecutor> executor(std::in_place);
  auto first = executor->spawn(scripted(polled));
  poll(*executor);
  auto second = executor->spawn(scripted(unpolled));
  {
    const kit::Suspect suspect(kPolledAtTheEnd, "The executor's destructor did not finish.");
    kit::step("the check destroys the executor");
    executor.reset();
  }
  kit::expect(polled.polls() + unpolled.polls() == 1, kPolledAtTheEnd, "It polled a task.");
  kit::expect(!polled.alive() && !unpolled.alive(), kNotAbandoned,
              "The executor is gone, but the future of one of its tasks still exists.");
  for (auto* receiver : {&first, &second}) {
    const std::optional<Outcome<int>> outcome = receiver->recv();
    kit::expect(outcome.has_value(), kNotAbandoned, "Whoever waits for a task hears nothing.");
    EXPECT_THROW(unwrap(*outcome), Cancelled);
  }
}

/// Spawns a task that never finishes, and calls `cancelled` when that is abandoned.
void spawn_endless(RoundRobinExecutor& executor, kit::Function<void()> cancelled) {
  executor.spawn_detached(busy([] { return true; }),
                          [cancelled = std::move(cancelled)](const Outcome<int>&) { cancelled(); });
}

TEST(RoundRobin, CancelsAnyNumberOfTasks) {
  constexpr int kTasks = 4200;
  int cancelled = 0;
  {
    RoundRobinExecutor executor;
    for (int task = 0; task < kTasks; ++task) spawn_endless(executor, [&] { ++cancelled; });
    kit::step("the check destroys an executor that has " + std::to_string(kTasks) + " tasks");
  }
  kit::expect_equal(cancelled, kTasks, "the number of tasks abandoned", kNotAbandoned);
}

TEST(RoundRobin, CancelsWhatACancelledTaskSpawns) {
  constexpr int kGenerations = 20;
  int cancelled = 0;
  kit::Function<void()> spawn_heir;
  {
    RoundRobinExecutor executor;
    spawn_heir = [&] {
      if (++cancelled < kGenerations) spawn_endless(executor, spawn_heir);
    };
    spawn_endless(executor, spawn_heir);
    kit::step(
        "the check destroys an executor whose tasks each spawn another as they are abandoned");
  }
  if (cancelled < kGenerations) {
    kit::remark(
        "A future's destructor may spawn. In ~RoundRobinExecutor, take tasks out one at a time "
        "until the queue is empty.");
  }
}

}  // namespace rt::step04::round_robin_test
