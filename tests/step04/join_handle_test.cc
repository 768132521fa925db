#include "step04_executor/join_handle.h"

#include <exception>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "step04_executor/executor.h"
#include "tests/kit/check.h"
#include "tests/kit/explore.h"
#include "tests/kit/function.h"
#include "tests/kit/probe.h"
#include "tests/kit/script.h"
#include "tests/kit/threads.h"
#include "tests/kit/tracked.h"
#include "tests/step04/long_wait.h"

namespace rt::step04::join_handle_test {

using Handle = JoinHandle<kit::Tracked>;

/// A task and its handle, with the check in the executor's place.
struct Scene {
  Scene() : Scene(kit::Script<kit::Tracked>("the task's future")) {}
  explicit Scene(const kit::Script<kit::Tracked>& script)
      : script(script),
        ends(make_joinable(script.future(), std::string_view("a name, and more").substr(0, 6))) {}

  Handle& handle() { return ends.second; }

  void poll_task() {
    kit::step("the check polls the task");
    ends.first->poll();
  }

  void finish(int value) {
    script.complete(tracker.make(value));
    poll_task();
  }

  void end_by_throwing(const std::exception_ptr& exception) {
    script.throw_next(exception);
    poll_task();
  }

  int wait() {
    kit::step("calls wait()");
    return handle().wait().value();
  }

  kit::Tracker tracker;
  kit::Script<kit::Tracked> script;
  std::pair<TaskRef, Handle> ends;
};

template <class Exception>
bool throws(const kit::Function<void()>& call) {
  try {
    call();
  } catch (const Exception&) {
    return true;
  } catch (const std::exception& other) {
    kit::step(std::string("another exception comes out: ") + other.what());
  }
  return false;
}

constexpr kit::Mistake kPolledByHandle{"a task polled by its handle",
                                       "Only the executor polls a task."};
constexpr kit::Mistake kExceptionLost{"the task's exception lost",
                                      "A handle throws the very exception that ended its task."};

TEST(JoinHandle, IsPendingUntilTheTaskHasFinished) {
  constexpr kit::Mistake kCompleterGone{
      "a report that doesn't own its completer",
      "The report runs long after make_joinable has returned, so it captures by move."};
  Scene scene;
  kit::Probe probe("the handle", std::move(scene.handle()));
  {
    const kit::Suspect suspect(kCompleterGone, "The handle failed before its task had run.");
    try {
      probe.expect_pending("its task waits");
    } catch (const std::exception& error) {
      if (std::string(error.what()).starts_with("take()"))
        throw;  // Another mistake, and it says so.
      kit::fail(kCompleterGone, std::string("Before its task had run, the handle threw \"") +
                                    error.what() +
                                    "\". A completer that is destroyed ends its completion with "
                                    "nothing. Was it left behind in make_joinable?");
    }
  }
  kit::expect(scene.script.polls() == 0, kPolledByHandle,
              "The task's future was polled, although no executor has it yet.");
  scene.poll_task();
  probe.expect_pending("its task is Pending");
  scene.finish(7);
  probe.expect_woken("its task has finished");
  kit::expect_equal(probe.expect_ready("its task has finished").value(), 7, "the output");
}

TEST(JoinHandle, IsTheSameAfterThousandsOfPolls) {
  Scene scene;
  kit::Probe probe("the handle", std::move(scene.handle()));
  poll_many_times(probe.get(), /*keepers=*/1);
  probe.expect_pending("its task waits");
  scene.finish(7);
  probe.expect_woken("its task has finished");
  kit::expect_equal(probe.expect_ready("its task has finished").value(), 7, "the output");
}

TEST(JoinHandle, KeepsAnOutputThatComesBeforeItsFirstPoll) {
  Scene scene;
  scene.finish(7);
  kit::Probe probe("the handle", std::move(scene.handle()));
  kit::expect_equal(probe.expect_ready("its task has finished").value(), 7, "the output");
}

TEST(JoinHandle, ThrowsWhatTheTaskThrew) {
  Scene scene;
  kit::Probe probe("the handle", std::move(scene.handle()));
  probe.expect_pending("its task has not run");
  scene.end_by_throwing(std::make_exception_ptr(std::range_error("boom")));
  probe.expect_woken("its task has thrown");
  const kit::Suspect suspect(kExceptionLost, "The outcome holds an exception, and no value.");
  kit::expect(throws<std::range_error>([&] { std::ignore = probe.run(); }), kExceptionLost,
              "The task threw a std::range_error, but the handle's poll did not.");
}

TEST(JoinHandle, ThrowsAnExceptionOfAnyTypeFromPollAndFromWait) {
  struct Odd {};
  for (const bool waits : {false, true}) {
    Scene scene;
    scene.end_by_throwing(std::make_exception_ptr(Odd{}));
    kit::Probe probe("the handle", std::move(scene.handle()));
    kit::expect(throws<Odd>([&] { waits ? void(probe.get().wait()) : void(probe.run()); }),
                kExceptionLost,
                "The task threw something that is no std::exception, and the handle did not.");
  }
}

TEST(JoinHandle, MayBePolledByItsWaker) {
  Scene scene;
  kit::Probe probe("the handle", std::move(scene.handle()));
  probe.expect_pending("its task has not run");
  int output = 0;
  probe.last_waker().on_next(kit::Call::kWake,
                             [&] { output = probe.expect_ready("it is being woken").value(); });
  const kit::Suspect suspect(kit::kWakeUnderLock, "The waker could not poll the handle.");
  scene.finish(7);
  kit::expect_equal(output, 7, "the output");
}

TEST(JoinHandle, CanCancelItsTask) {
  const kit::Script<kit::Tracked> script("the task's future");
  Executor executor;
  const kit::Suspect suspect(
      {"a task that is not shared", "The handle and make_joinable's caller each get a TaskRef."},
      "One of the two is empty, perhaps because it was moved from.");
  Handle handle = executor.spawn(script.future());
  kit::step("the check cancels the task, and runs the executor");
  handle.cancel();
  executor.run();
  kit::expect(throws<Cancelled>([&] { handle.wait(); }), kExceptionLost,
              "The task was cancelled, but wait() did not throw Cancelled.");
}

TEST(JoinHandle, IsPendingUntilACancelledTaskIsDestroyed) {
  Scene scene;
  kit::Probe probe("the handle", std::move(scene.handle()));
  kit::step("the check cancels the task");
  probe.get().cancel();
  probe.expect_pending("its task has yet to have its turn");
  kit::step("the task's future is destroyed");
  scene.ends.first->abandon();
  probe.expect_woken("its task has ended");
  kit::expect(throws<Cancelled>([&] { std::ignore = probe.run(); }), kExceptionLost,
              "The task was cancelled, but the handle's poll did not throw Cancelled.");
}

TEST(JoinHandle, LetsTheTaskOutliveIt) {
  kit::Tracker tracker;
  const kit::Script<kit::Tracked> script("the task's future");
  Executor executor;
  kit::Probe probe("the handle", executor.spawn(script.future()));
  probe.expect_pending("its task has not run");
  probe.destroy();
  script.expect_alive("only its handle was destroyed");
  script.complete(tracker.make(7));
  kit::step("the check runs the executor");
  executor.run();
  kit::expect(script.polls() == 1,
              {"a task cancelled with its handle", "A task runs on when its handle is destroyed."},
              "The task was never polled.");
  kit::expect_equal(tracker.alive(), 0, "the number of outputs still alive", kit::kNotDestroyed);
}

TEST(JoinHandle, LeavesNoShareOfTheTaskInTheTask) {
  const kit::Script<kit::Tracked> script("the task's future");
  {
    const Scene unused(script);
  }
  script.expect_destroyed("its task and its handle are gone");
}

TEST(JoinHandle, PassesTheNameOn) {
  std::string name;
  const kit::OnTrace on_trace([&](const trace::Event& event) {
    if (event.kind == trace::Kind::kSpawn) name = event.text;
  });
  const Scene scene;
  kit::expect_equal(name, "a name", "the name that make_task got");
}

TEST(JoinHandle, WaitSleepsUntilTheTaskHasFinished) {
  kit::explore(
      [] {
        Scene first;
        Scene second;
        const kit::Thread waiter("the waiter", [&] {
          kit::expect_equal(first.wait(), 7, "what wait() returns");
          kit::expect_equal(second.wait(), 8, "what the second wait() returns");
        });
        for (const auto& [scene, output] : {std::pair(&first, 7), std::pair(&second, 8)}) {
          waiter.expect_blocked(kit::kReadyTooSoon,
                                "wait() returned before the task had finished.");
          kit::expect(scene->script.polls() == 0, kPolledByHandle,
                      "wait() polled the task's future.");
          scene->finish(output);
        }
        waiter.expect_done(kit::kLostWake, "The task has finished, but wait() sleeps on.");
      },
      {.preemptions = 1});
}

TEST(JoinHandle, WaitHearsATaskThatFinishesAtAnyMoment) {
  kit::explore([] {
    Scene scene;
    scene.script.complete(scene.tracker.make(7));
    const auto wait = [&] {
      Handle handle = std::move(scene.handle());
      kit::step("calls wait()");
      kit::expect_equal(handle.wait().value(), 7, "what wait() returns");
    };
    kit::together({{"the waiter", wait}, {"the executor", [&] { scene.poll_task(); }}});
  });
}

TEST(JoinHandle, PollHearsATaskThatFinishesAtAnyMoment) {
  kit::explore([] {
    Scene scene;
    scene.script.complete(scene.tracker.make(7));
    kit::Probe probe("the handle", std::move(scene.handle()));
    bool pending = false;
    kit::together({{"another task", [&] { pending = probe.run().is_pending(); }},
                   {"the executor", [&] { scene.poll_task(); }}});
    if (!pending) return;
    probe.expect_woken("its task has finished");
    kit::expect_equal(probe.expect_ready("its task has finished").value(), 7, "the output");
  });
}

TEST(JoinHandle, WaitsForTwoTasksOnTwoThreads) {
  kit::explore(
      [] {
        Scene first;
        Scene second;
        const kit::Thread one("one waiter",
                              [&] { kit::expect_equal(first.wait(), 7, "the output"); });
        kit::settle();
        const kit::Thread other("another waiter",
                                [&] { kit::expect_equal(second.wait(), 8, "the output"); });
        kit::settle();
        second.finish(8);
        other.expect_done(kit::kLostWake,
                          "Its task has finished, but the second wait() sleeps on.");
        one.expect_blocked(kit::kReadyTooSoon, "wait() returned when another task finished.");
        first.finish(7);
      },
      {.preemptions = 0});
}

TEST(JoinHandle, WaitRefusesOnAnExecutorsThread) {
  constexpr kit::Mistake kWaitInTask{
      "wait() allowed inside a task",
      "It would block the thread that has to run the other task, so it throws std::logic_error."};
  Executor executor;
  for (const bool finished : {true, false}) {
    Scene scene;
    if (finished) scene.finish(7);
    {
      // As between two polls, where block_on would not refuse for it.
      const Current<Spawner> running(executor);
      kit::step(finished ? "on an executor's thread, with the task finished"
                         : "on an executor's thread");
      const kit::Suspect suspect(kWaitInTask, "wait() blocked on an executor's thread.");
      kit::expect(throws<std::logic_error>([&] { scene.wait(); }), kWaitInTask,
                  "wait() did not throw, though this thread has a Current<Spawner>. Whether it "
                  "would block is a matter of luck.");
    }
    if (!finished) scene.finish(7);
    kit::step("the thread is a plain one again");
    kit::expect(
        !throws<std::logic_error>([&] { kit::expect_equal(scene.wait(), 7, "the output"); }),
        {"a result used up by a wait() that was refused", "Refuse before you poll."},
        "wait() threw on a plain thread, after one call had been refused.");
  }
}

TEST(JoinHandle, PrintsAnExceptionThatNobodyTook) {
  Scene scene;
  scene.end_by_throwing(std::make_exception_ptr(std::range_error("boom")));
  testing::internal::CaptureStderr();
  {
    const Handle dropped = std::move(scene.handle());
  }
  if (!testing::internal::GetCapturedStderr().contains("boom")) {
    kit::remark(
        "The exception of a task whose handle is dropped is lost in silence: the starter's "
        "outcome_completion() makes two ends that print it.");
  }
}

}  // namespace rt::step04::join_handle_test
