#include "step02_future/completion.h"

#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "step02_future/future.h"
#include "step02_future/noop_waker.h"
#include "tests/kit/check.h"
#include "tests/kit/lock_watch.h"
#include "tests/kit/probe.h"
#include "tests/kit/race.h"
#include "tests/kit/threads.h"
#include "tests/kit/tracked.h"

namespace rt::completion_test {

constexpr kit::Mistake kWakerUnguarded{
    "the stored waker used without the lock",
    "Once you unlock, the future may drop its waker. Take the waker out while you hold the lock."};

/// Both ends of a completion with a move-only value.
struct Ends {
  Ends() : Ends(completion<kit::Tracked>()) {}
  explicit Ends(std::pair<Completer<kit::Tracked>, Completion<kit::Tracked>> ends)
      : completer(std::move(ends.first)), probe("the future", std::move(ends.second)) {}

  void complete(int value) {
    kit::step("the check calls complete(" + std::to_string(value) + ")");
    completer->complete(tracker.make(value));
  }

  void expect_waiting() {
    probe.expect_pending("the completer has done nothing yet");
    probe.expect_not_woken("the completer has done nothing yet");
  }

  static void expect_output(const std::optional<kit::Tracked>& output, const char* expected) {
    kit::expect_equal(output ? std::to_string(output->value()) : "nothing", expected, "the output");
  }

  void expect_ready(const char* expected) {
    expect_output(probe.expect_ready("the completer has finished"), expected);
  }

  kit::Tracker tracker;
  std::optional<Completer<kit::Tracked>> completer;
  kit::Probe<Completion<kit::Tracked>> probe;
};

TEST(Completion, IsReadyIfCompletedFirst) {
  Ends ends;
  const kit::Suspect suspect(kit::kWrongResult, "Before the first poll there is no waker to wake.");
  ends.complete(1);
  ends.complete(2);
  ends.completer.reset();
  ends.expect_ready("1");
}

TEST(Completion, WakesWhenCompleted) {
  Ends ends;
  ends.expect_waiting();
  ends.complete(1);
  ends.probe.expect_woken("complete() has been called");
  ends.expect_ready("1");
}

TEST(Completion, WakesTheLatestWaker) {
  Ends ends;
  ends.expect_waiting();
  ends.expect_waiting();
  ends.complete(1);
  ends.probe.expect_woken("complete() has been called");
  ends.expect_ready("1");
}

TEST(Completion, EndsWithNothingIfTheCompleterGoes) {
  Ends ends;
  ends.expect_waiting();
  kit::step("the completer is destroyed unused");
  ends.completer.reset();
  ends.probe.expect_woken("its completer is gone");
  ends.expect_ready("nothing");
}

TEST(Completion, LetsTheWakerGoWhenCancelled) {
  Ends ends;
  ends.expect_waiting();
  ends.probe.destroy();
  ends.probe.expect_wakers_released("the future has been destroyed");
  ends.complete(1);
}

TEST(Completion, CanBePolledFromInsideItsWake) {
  Ends ends;
  ends.expect_waiting();
  bool polled = false;
  ends.probe.last_waker().on_next(kit::Call::kWake, [&] {
    const kit::Suspect suspect(kit::kWakeUnderLock, "The waker polls the future at once.");
    ends.expect_ready("1");
    polled = true;
  });
  ends.complete(1);
  kit::expect(polled, kit::kLostWake, "complete() did not wake the waker.");
}

TEST(Completion, ClonesAndDropsWakersUnlocked) {
  const auto state = std::make_shared<CompletionState<kit::Tracked>>();
  kit::LockWatch first{&state->mutex};
  kit::LockWatch second{&state->mutex};
  Completion<kit::Tracked> future(state);
  for (kit::LockWatch* task : {&first, &first, &second}) {
    const Waker waker = task->waker();
    Context cx(waker);
    std::ignore = future.poll(cx);
  }
}

TEST(Completion, WakesTwoTasksThatWait) {
  Ends ends;
  ends.expect_waiting();
  const kit::TestWaker first = ends.probe.last_waker();
  ends.expect_waiting();
  ends.complete(1);
  if (first.wakes() == 0) {
    kit::remark("A second task that waits displaces the first, which hangs: Waiters keeps both.");
  }
}

TEST(Completion, LosesNoWakeWhenPollAndCompleteMeet) {
  for (const bool poll_first : {true, false}) {
    for (kit::Race race; race.next();) {
      Ends ends;
      bool ready = false;
      const kit::Race::Runner poll{"poll()", [&] {
                                     auto result = ends.probe.poll();
                                     ready = result.is_ready();
                                     if (ready) Ends::expect_output(result.take(), "1");
                                   }};
      const kit::Race::Runner complete{"complete()", [&] { ends.complete(1); }};
      race.run(poll_first ? poll : complete, poll_first ? complete : poll);
      if (ready) continue;
      ends.probe.expect_woken("complete() ran while poll() was under way");
      ends.expect_ready("1");
    }
  }
}

// settle() orders the threads in a way that TSan can't see, so it sees any access without the lock.
TEST(Completion, GuardsWhatTheEndsShare) {
  for (const bool poll_first : {true, false}) {
    Ends ends;
    const Waker waker = noop_waker();
    Context cx(waker);
    const auto act = [&](bool polls) {
      if (polls) std::ignore = ends.probe.get().poll(cx);
      if (!polls) ends.completer.reset();
    };
    const kit::Thread other("the other thread", [&] { act(poll_first); });
    kit::settle();
    act(!poll_first);
  }
}

TEST(Completion, TakesTheWakerOutUnderTheLock) {
  Ends ends;
  const Waker waker = noop_waker();
  Context cx(waker);
  kit::step("the check polls the future");
  std::ignore = ends.probe.get().poll(cx);
  kit::step("another thread finishes it");
  const kit::Thread other("the other thread", [&] { ends.completer.reset(); });
  kit::settle();
  const kit::Suspect suspect(kWakerUnguarded, "The future was destroyed just after finish().");
  ends.probe.destroy();
}

}  // namespace rt::completion_test
