// Where a task is queued, and when its turn comes.
#ifndef TESTS_STEP07_GIVEN_QUEUES_H_
#define TESTS_STEP07_GIVEN_QUEUES_H_

#include <array>
#include <cstdint>
#include <latch>
#include <optional>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "tests/step07/given_support.h"

namespace rt::step07::given_test {
// NOLINTBEGIN(misc-definitions-in-headers)

TEST(GivenRuntime, NeedsAWorkerAndABlockingThread) {
  EXPECT_THROW(Runtime(0), std::invalid_argument);
  EXPECT_THROW(Runtime(-1), std::invalid_argument);
  EXPECT_THROW(Runtime(1, Tuning{.blocking_threads = 0}), std::invalid_argument);
}

TEST(GivenRuntime, HasATaskOnEveryWorkerAtOnce) {
  for (const bool from_a_task : {false, true}) {
    std::latch all_there(4);
    Runtime runtime(4);
    expect_deep_sleep();
    Handles handles;
    const auto spawn_all = [&] {
      for (int i = 0; i < 4; ++i) {
        handles.push_back(runtime.spawn(once([&] { all_there.arrive_and_wait(); })));
      }
    };
    if (from_a_task) {
      runtime.spawn(once(spawn_all)).wait();
    } else {
      spawn_all();
    }
    wait_for_all(handles);
    EXPECT_EQ(runtime.polls(), from_a_task ? 5U : 4U);
  }
}

TEST(GivenRuntime, QueuesEachKindOfWakeWhereItsRungSays) {
  using Places = std::array<int, 3>;  // The slot, the worker's queue and the shared queue.
  for (const Tuning& rung : kRungs) {
    Traffic traffic;
    std::optional<Waker> waker;
    Runtime runtime(1, rung);
    const auto places = [&] {
      kit::settle();
      const Traffic::Counts counts = traffic.take();
      return Places{counts.slot, counts.queue, counts.shared};
    };
    runtime.spawn(waiting(waker, [] {}));
    EXPECT_EQ(places(), (Places{0, 0, 1}));
    runtime.spawn(once([] {})).wait();  // Unlike `settle`, this lets TSan see that `waker` is set.
    places();
    waker->wake_by_ref();
    EXPECT_EQ(places(), (Places{0, 0, 1}));

    // From here on, the task that acts has come through the shared queue itself.
    const Places behind = rung.own_queues ? Places{0, 1, 1} : Places{0, 0, 2};
    runtime.spawn(once([] { spawn(once([] {})); }));
    EXPECT_EQ(places(), behind);
    runtime.spawn(busy([yields = 1]() mutable { return yields-- > 0; }));
    EXPECT_EQ(places(), behind);
    runtime.spawn(once([&] { waker->wake_by_ref(); }));
    EXPECT_EQ(places(), (rung.slot_cap > 0 ? Places{1, 0, 1} : behind));
  }
}

TEST(GivenRuntime, MovesHalfOfAFullQueueToTheSharedOne) {
  Traffic traffic;
  std::vector<int> runs(1000);
  Handles handles;
  Runtime runtime(1);
  const auto spawn_all = [&] {
    traffic.take();
    for (int& count : runs) {
      handles.push_back(spawn(once([&count] { ++count; })));
      const bool overflows = handles.size() > 256 && handles.size() % 128 == 1;
      EXPECT_EQ(traffic.take().shared, overflows ? 128 : 0);
    }
  };
  runtime.spawn(once(spawn_all)).wait();
  wait_for_all(handles);
  EXPECT_EQ(runs, std::vector(1000, 1));
}

/// One worker queues 8 tasks and is then stuck. Gives how many were stolen just before each ran.
inline std::vector<int> thefts(const Tuning& tuning) {
  Traffic traffic;
  kit::Gate thief;
  kit::Gate victim;
  std::vector<int> stolen;
  Handles handles;
  Runtime runtime(2, tuning);
  runtime.spawn(once([&] { thief.wait(); }));
  kit::settle();
  JoinHandle<int> parent = runtime.spawn(once([&] {
    const auto note = [&] { stolen.push_back(traffic.take().stolen); };
    for (int i = 0; i < 8; ++i) handles.push_back(spawn(once(note)));
    victim.wait();
  }));
  for (kit::Gate* gate : {&thief, &victim}) {
    kit::settle();
    gate->open();
  }
  parent.wait();
  wait_for_all(handles);
  return stolen;
}

TEST(GivenRuntime, StealsHalfAtATimeIfItMay) {
  EXPECT_EQ(thefts(Tuning{}), (std::vector{4, 0, 0, 0, 2, 0, 1, 1}));
  EXPECT_EQ(thefts(Tuning{.stealing = false}), std::vector(8, 0));
}

TEST(GivenRuntime, RunsTheTaskWokenLastFirst) {
  std::string order;
  std::array<std::optional<Waker>, 2> wakers;
  kit::Gate done;
  Runtime runtime(1);
  runtime.spawn(waiting(wakers[0], [&] {
    order += 'A';
    done.open();
  }));
  runtime.spawn(waiting(wakers[1], [&] { order += 'B'; }));
  runtime.spawn(once([&] {
    spawn(once([&] { order += 'C'; }));
    for (const auto& waker : wakers) waker->wake_by_ref();
  }));
  done.wait();
  EXPECT_EQ(order, "BCA");
}

TEST(GivenRuntime, GivesTheQueueATurnAtTheSlotsCap) {
  for (const int cap : {0, 1, 3}) {
    std::array<std::optional<Waker>, 2> wakers;
    int hits = 0;
    std::vector<int> between_turns;
    kit::Gate done;
    const auto bystander = [&] {
      between_turns.push_back(std::exchange(hits, 0));
      if (between_turns.size() < 4) return true;
      done.open();
      return false;
    };
    Runtime runtime(1, Tuning{.slot_cap = cap});
    for (const int side : {0, 1}) {
      runtime.spawn(waiting(wakers.at(side), [&, side] {
        ++hits;
        wakers.at(1 - side)->wake_by_ref();
      }));
    }
    runtime.spawn(once([&] {
      spawn(busy(bystander));
      wakers[0]->wake_by_ref();
    }));
    done.wait();
    // After the first round, one of the pair comes from the queue too.
    EXPECT_EQ(between_turns, (std::vector{cap, cap + 1, cap + 1, cap + 1}));
  }
}

TEST(GivenRuntime, CountsPollsFromTheSlotTowardsALookAtTheWorld) {
  std::array<std::optional<Waker>, 2> wakers;
  std::uint64_t hits = 0;
  std::uint64_t waited = 0;
  kit::Gate done;
  Runtime runtime(1);
  const auto from_outside = [&] {
    runtime.spawn(once([&] {
      waited = hits;
      done.open();
    }));
  };
  for (const int side : {0, 1}) {
    runtime.spawn(waiting(wakers.at(side), [&, side] {
      if (hits++ == 0) std::thread(from_outside).join();
      wakers.at(1 - side)->wake_by_ref();
    }));
  }
  runtime.spawn(once([&] { wakers[0]->wake_by_ref(); }));
  done.wait();
  EXPECT_LE(waited, stealing::Scheduler::kLongestStretch + Tuning{}.slot_cap);
}

TEST(GivenRuntime, StarvesNoTaskThatYieldsOnAnyRung) {
  // A number that is in step with the worker's looks at the shared queue, and one that overflows.
  for (const int tasks : {static_cast<int>(stealing::Scheduler::kAttendEvery) + 1, 260}) {
    for (const Tuning& rung : kRungs) {
      std::latch served(tasks);
      Runtime runtime(1, rung);
      runtime.spawn(once([&] {
        for (int i = 0; i < tasks; ++i) {
          spawn(busy([&, polls = 0]() mutable {
            if (++polls == 3) served.count_down();
            return true;
          }));
        }
      }));
      served.wait();
    }
  }
}

TEST(GivenRuntime, PollsEachTaskOfABurstOnOneThreadAtATimeOnAnyRung) {
  for (const Tuning& rung : kRungs) {
    std::vector<int> polls(600);  // Plain, so that TSan sees two polls that aren't in order.
    Handles handles;
    Runtime runtime(3, rung);
    const auto spawn_all = [&] {
      for (int& count : polls) handles.push_back(spawn(busy([&count] { return ++count < 5; })));
    };
    runtime.spawn(once(spawn_all)).wait();
    wait_for_all(handles);
    EXPECT_EQ(polls, std::vector(600, 5));
    EXPECT_EQ(runtime.polls(), 3001U);
    expect_deep_sleep();
  }
}

// NOLINTEND(misc-definitions-in-headers)

}  // namespace rt::step07::given_test

#endif  // TESTS_STEP07_GIVEN_QUEUES_H_
