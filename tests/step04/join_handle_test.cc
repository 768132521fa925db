#include "step04_executor/join_handle.h"

#include <exception>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>

#include "step04_executor/executor.h"
#include "tests/kit/check.h"
#include "tests/kit/probe.h"
#include "tests/kit/race.h"
#include "tests/kit/script.h"
#include "tests/kit/threads.h"
#include "tests/kit/tracked.h"

namespace rt::step04::join_handle_test {

using Handle = JoinHandle<kit::Tracked>;

/// A task and its handle, with the check in the executor's place.
struct Scene {
  Scene() : Scene(kit::Script<kit::Tracked>("the task's future")) {}
  explicit Scene(const kit::Script<kit::Tracked>& script)
      : script(script), ends(make_joinable(script.future(), "a name")) {}

  Handle& handle() { return ends.second; }

  void poll_task() {
    kit::step("the check polls the task");
    ends.first->poll();
  }

  void finish(int value) {
    script.complete(tracker.make(value));
    poll_task();
  }

  kit::Tracker tracker;
  kit::Script<kit::Tracked> script;
  std::pair<TaskRef, Handle> ends;
};

template <class Exception>
bool throws(const std::function<void()>& call) {
  try {
    call();
  } catch (const Exception&) {
    return true;
  } catch (const std::exception& other) {
    kit::step(std::string("another exception comes out: ") + other.what());
  }
  return false;
}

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
  kit::expect(scene.script.polls() == 0,
              {"a task polled by its handle", "Only the executor polls a task."},
              "The task's future was polled, although no executor has it yet.");
  scene.poll_task();
  probe.expect_pending("its task is Pending");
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
  scene.script.throw_next(std::make_exception_ptr(std::range_error("boom")));
  scene.poll_task();
  probe.expect_woken("its task has thrown");
  const kit::Suspect suspect(kExceptionLost, "The outcome holds an exception, and no value.");
  kit::expect(throws<std::range_error>([&] { std::ignore = probe.run(); }), kExceptionLost,
              "The task threw a std::range_error, but the handle's poll did not.");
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

TEST(JoinHandle, LetsTheTaskOutliveIt) {
  Scene scene;
  kit::Probe probe("the handle", std::move(scene.handle()));
  probe.expect_pending("its task has not run");
  probe.destroy();
  scene.script.expect_alive("only its handle was destroyed");
  scene.finish(7);
  scene.script.expect_destroyed("it has finished");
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
  Scene scene;
  int output = 0;
  const kit::Thread waiter("the thread in wait()", [&] { output = scene.handle().wait().value(); });
  waiter.expect_blocked(kit::kReadyTooSoon, "wait() returned before the task had finished.");
  scene.finish(7);
  waiter.expect_done(kit::kLostWake, "The task has finished, but wait() sleeps on.");
  kit::expect_equal(output, 7, "what wait() returns");
}

TEST(JoinHandle, WaitHearsATaskThatFinishesAtAnyMoment) {
  for (kit::Race race; race.next();) {
    Scene scene;
    race.run({"wait()", [&] { scene.handle().wait(); }},
             {"the task's last poll", [&] { scene.finish(7); }});
  }
}

TEST(JoinHandle, WaitRefusesOnAnExecutorsThread) {
  constexpr kit::Mistake kWaitInTask{
      "wait() allowed inside a task",
      "It would block the thread that has to run the other task, so it throws std::logic_error."};
  Scene finished;
  finished.finish(7);
  Executor executor;
  const auto timers = std::make_shared<Timers>(real_clock());
  // As between two polls, where block_on would not refuse for it.
  const Current<Spawner> running(executor);
  const Current<Timers> current_timers(*timers);
  kit::step("on an executor's thread, wait() is called on the handle of a finished task");
  kit::expect(throws<std::logic_error>([&] { finished.handle().wait(); }), kWaitInTask,
              "wait() did not throw, though this thread has a Current<Spawner>. Whether it would "
              "block is a matter of luck.");
}

TEST(JoinHandle, PrintsAnExceptionThatNobodyTook) {
  Scene scene;
  scene.script.throw_next(std::make_exception_ptr(std::range_error("boom")));
  scene.poll_task();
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
