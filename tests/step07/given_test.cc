// The runtime as a whole. Its end is tested here, and each other subject in a header. They all use
// one suite, since `:given_test` runs only the suites that this file names.

#include <atomic>
#include <memory>
#include <optional>
#include <utility>

#include "step02_future/noop_waker.h"
#include "step06_coordination/notify.h"
#include "tests/kit/explore.h"
#include "tests/kit/tracked.h"
#include "tests/step07/given_blocking.h"
#include "tests/step07/given_coordination.h"
#include "tests/step07/given_crowd.h"
#include "tests/step07/given_memory.h"
#include "tests/step07/given_queues.h"
#include "tests/step07/given_sleeping.h"
#include "tests/step07/given_sockets.h"
#include "tests/step07/given_support.h"

namespace rt::step07::given_test {

/// `future`, with a value that `tracker` counts until the future is destroyed.
Polled tracked(kit::Tracker& tracker, Polled future) {
  return followed_by(std::move(future), [held = std::make_shared<kit::Tracked>(tracker, 1)] {});
}

TEST(GivenRuntime, CancelsEveryTaskAtItsEndWhereverItIs) {
  for (const Tuning& rung : kRungs) {
    kit::Tracker tracker;
    SocketPair pair;
    TcpStream stream = near_end(pair);
    std::optional<Waker> in_slot;
    std::optional<Waker> idle;
    kit::Gate queued;
    kit::Gate stopping;
    const auto too_late = [] { ADD_FAILURE() << "a task was polled after the end"; };
    Handles handles;
    std::optional<Runtime> runtime(std::in_place, 1, rung);
    const auto add = [&](Polled future) {
      handles.push_back(runtime->spawn(tracked(tracker, std::move(future))));
    };
    add(waiting(in_slot, too_late));
    add(waiting(idle, too_late));
    add(erased(sleep(1h)));
    add(reading(stream));
    kit::settle();
    JoinHandle<int> running = runtime->spawn(once([&] {
      for (int i = 0; i < 300; ++i) add(once(too_late));  // The worker's queue, and its overflow.
      in_slot->wake_by_ref();
      queued.open();
      stopping.wait();
    }));
    queued.wait();
    add(once(too_late));
    EXPECT_EQ(tracker.alive(), 305);
    {
      const kit::Thread owner("the owner", [&] { runtime.reset(); });
      owner.expect_blocked(kit::kWrongResult, "A poll is still under way.");
      stopping.open();
    }
    EXPECT_EQ(tracker.alive(), 0);
    EXPECT_EQ(running.wait(), 0);
    for (JoinHandle<int>& handle : handles) EXPECT_THROW(handle.wait(), Cancelled);
  }
}

TEST(GivenRuntime, EndsAtAnyMomentOfABusyLife) {
  for (int polls = 1; polls < 400; polls += 20) {
    kit::Tracker tracker;
    std::atomic<int> left = polls;
    kit::Gate enough;
    const auto breed = [&] {
      if (--left == 0) enough.open();
      spawn(tracked(tracker, once([] {})));
      return true;
    };
    {
      Runtime runtime(3);
      for (int i = 0; i < 4; ++i) runtime.spawn(tracked(tracker, busy(breed)));
      enough.wait();
    }
    EXPECT_EQ(tracker.alive(), 0);
  }
}

TEST(GivenRuntime, LetsAFutureSpawnAsItIsCancelled) {
  Handles late;
  std::shared_ptr<void> last_words(nullptr, [&](void*) {
    late.push_back(spawn(once([] {})));
    late.push_back(spawn_blocking(Job([] { return 0; })));
  });
  Runtime(1).spawn(followed_by(erased(sleep(1h)), [held = std::move(last_words)] {}));
  EXPECT_EQ(late.size(), 2U);
  for (JoinHandle<int>& handle : late) EXPECT_THROW(handle.wait(), Cancelled);
}

TEST(GivenRuntime, MayBeOutlivedByAllThatItsTasksUsed) {
  SocketPair pair;
  TcpStream stream = near_end(pair);
  Sleep lent = sleep(1h);
  std::shared_ptr<Timers> timers;
  std::optional<Waker> waker;
  kit::Gate polled;
  auto first = std::make_unique<Runtime>(2);
  JoinHandle<int> handle = first->spawn(Polled([&](Context& cx) -> Poll<int> {
    EXPECT_TRUE(reading(stream).poll(cx).is_pending() && lent.poll(cx).is_pending());
    timers = Timers::current();
    waker = cx.waker();
    polled.open();
    return Pending{};
  }));
  polled.wait();
  first.reset();
  waker->wake_by_ref();
  handle.cancel();
  EXPECT_THROW(handle.wait(), Cancelled);
  timers->set(timers->key_after(1ms), noop_waker());

  Runtime second(2);
  JoinHandle<int> read = second.spawn(reading(stream));
  kit::settle();
  SocketPair::send(pair.far, "abc");
  EXPECT_EQ(read.wait(), 3);
}

TEST(GivenRuntime, MayEndDuringAWakeFromOutside) {
  const auto scenario = [] {
    std::optional<Waker> waker;
    std::unique_ptr<Runtime> runtime;
    kit::in_one_order([&] {
      runtime = std::make_unique<Runtime>(1);
      runtime->spawn(waiting(waker, [] {}));
      runtime->spawn(once([] {})).wait();  // By now the first has left its waker.
    });
    kit::together({{"the owner", [&] { runtime.reset(); }},
                   {"the waker", [&] { std::move(*waker).wake(); }}});
  };
  kit::explore(scenario, {.preemptions = 1});
}

TEST(GivenRuntime, KeepsItsTasksWhenAnotherRuntimeWakesThem) {
  Notify ping;
  Notify pong;
  const CancellationToken token;
  int answers = 0;
  const auto at_home = [](Runtime& home, Async<> body) {
    return home.spawn(Polled([&home, future = erased(std::move(body))](Context& cx) mutable {
      EXPECT_EQ(Current<Runtime>::find(), &home);
      return future.poll(cx);
    }));
  };
  Runtime left(1);
  Runtime right(2);
  JoinHandle<int> answerer = at_home(left, answer(ping, pong, token, answers));
  at_home(right, ask(ping, pong, token)).wait();
  answerer.wait();
  EXPECT_EQ(answers, 20);
}

}  // namespace rt::step07::given_test
