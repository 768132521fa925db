#include "step02_future/completion.h"

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "step02_future/future.h"
#include "step02_future/noop_waker.h"
#include "tests/kit/check.h"
#include "tests/kit/explore.h"
#include "tests/kit/lock_watch.h"
#include "tests/kit/probe.h"
#include "tests/kit/test_waker.h"
#include "tests/kit/tracked.h"

namespace rt::completion_test {

using kit::explore;
using kit::together;

constexpr kit::Mistake kWakerUnguarded{
    "the stored waker used without the lock",
    "Once you unlock, the future may drop its waker. Take the waker out while you hold the lock."};

/// Both ends of a completion with a move-only value.
struct Ends {
  void complete(int value) {
    kit::step("the check calls complete(" + std::to_string(value) + ")");
    completer->complete(tracker.make(value));
  }

  /// Completes with 1, or destroys the completer unused.
  void finish(bool with_value) {
    if (with_value) return complete(1);
    kit::step("the completer is destroyed unused");
    completer.reset();
  }

  /// Polls with a waker of the test's choice, where the probe would bring a fresh one.
  Poll<std::optional<kit::Tracked>> poll_with(const Waker& waker) {
    Context cx(waker);
    return probe.get().poll(cx);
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
  std::shared_ptr<CompletionState<kit::Tracked>> state =
      std::make_shared<CompletionState<kit::Tracked>>();
  std::optional<Completer<kit::Tracked>> completer{std::in_place, state};
  kit::Probe<Completion<kit::Tracked>> probe{"the future", Completion<kit::Tracked>(state)};
};

TEST(Completion, IsReadyIfCompletedFirst) {
  const kit::Suspect suspect(kit::kWrongResult, "Before the first poll there is no waker to wake.");
  Ends ends;
  ends.complete(1);
  ends.complete(2);
  ends.completer.reset();
  ends.expect_ready("1");

  Ends abandoned;
  abandoned.finish(false);
  abandoned.expect_ready("nothing");
}

TEST(Completion, WakesWhenCompleted) {
  kit::Tracker tracker;
  auto [completer, future] = completion<kit::Tracked>();
  kit::Probe probe("the future", std::move(future));
  probe.expect_pending("the completer has done nothing yet");
  kit::step("the check calls complete(1)");
  completer.complete(tracker.make(1));
  probe.expect_woken("complete() has been called");
  Ends::expect_output(probe.expect_ready("the completer has finished"), "1");
}

TEST(Completion, WakesTheLatestWaker) {
  Ends ends;
  ends.expect_waiting();
  ends.expect_waiting();
  ends.complete(1);
  ends.probe.expect_woken("complete() has been called");
  ends.expect_ready("1");
}

TEST(Completion, WakesAWakerThatItHasSeenBefore) {
  for (const std::string_view order : {"AA", "AAB", "ABA", "ABB"}) {
    const kit::TestWaker a("waker A");
    const kit::TestWaker b("waker B");
    Ends ends;
    for (const char letter : order) {
      const kit::TestWaker& task = letter == 'A' ? a : b;
      kit::step("the check polls the future with " + task.name());
      kit::expect(ends.poll_with(Waker::from_raw(task.raw())).is_pending(), kit::kReadyTooSoon,
                  "The future is Ready, although the completer has done nothing yet.");
    }
    const kit::TestWaker& latest = order.back() == 'A' ? a : b;
    const int wakes = latest.wakes();
    ends.complete(1);
    kit::expect(latest.wakes() > wakes, kit::kLostWake,
                "The latest poll brought " + latest.name() + ", and complete() did not wake it.");
  }
}

TEST(Completion, EndsWithNothingIfTheCompleterGoes) {
  Ends ends;
  ends.expect_waiting();
  ends.finish(false);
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

TEST(Completion, CanBePolledAndDestroyedFromInsideItsWake) {
  for (const bool with_value : {true, false}) {
    Ends ends;
    ends.expect_waiting();
    bool polled = false;
    ends.probe.last_waker().on_next(kit::Call::kWake, [&] {
      const kit::Suspect suspect(kit::kWakeUnderLock, "The waker polls the future at once.");
      ends.expect_ready(with_value ? "1" : "nothing");
      ends.probe.destroy();
      polled = true;
    });
    ends.finish(with_value);
    kit::expect(polled, kit::kLostWake, "finish() did not wake the waker.");
  }
}

TEST(Completion, WakesNoOlderWakerUnderTheLock) {
  Ends ends;
  for (int polls = 0; polls < 40; ++polls) {
    ends.expect_waiting();
    ends.probe.last_waker().on_next(kit::Call::kWake, [&] {
      kit::expect(std::unique_lock(ends.state->mutex, std::try_to_lock).owns_lock(),
                  kit::kWakeUnderLock, "A waker was woken with the state's mutex held.");
    });
  }
  ends.complete(1);
  ends.probe.expect_woken("complete() has been called");
}

TEST(Completion, WaitsThroughALongRun) {
  Ends ends;
  kit::step("the check polls the future 70,000 times");
  for (int polls = 0; polls < 70'000; ++polls) {
    kit::expect(ends.poll_with(noop_waker()).is_pending(), kit::kReadyTooSoon,
                "The future is Ready, although the completer has done nothing yet.");
  }
  ends.expect_waiting();
  ends.complete(1);
  ends.probe.expect_woken("complete() has been called");
  ends.expect_ready("1");
}

TEST(Completion, ClonesAndDropsWakersUnlocked) {
  Ends ends;
  kit::LockWatch first{&ends.state->mutex};
  kit::LockWatch second{&ends.state->mutex};
  for (kit::LockWatch* task : {&first, &first, &second})
    std::ignore = ends.poll_with(task->waker());
  ends.probe.destroy();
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

TEST(Completion, TakesTheWakerOutUnderTheLock) {
  const kit::Suspect suspect(kWakerUnguarded, "The future was destroyed during finish().");
  for (const bool counted : {false, true}) {
    for (const bool with_value : {true, false}) {
      explore([counted, with_value] {
        Ends ends;
        std::ignore = counted ? ends.probe.poll() : ends.poll_with(noop_waker());
        ends.state.reset();  // Whichever end goes last frees it.
        together({{"the completer", [&] { ends.finish(with_value); }},
                  {"the future's owner", [&] { ends.probe.destroy(); }}});
        kit::expect_equal(ends.tracker.alive(), 0, "the number of values that outlive both ends");
      });
    }
  }
}

TEST(Completion, LosesNoWakeWhenPollAndCompleteMeet) {
  for (const int polls : {1, 2}) {
    for (const bool with_value : {true, false}) {
      explore([polls, with_value] {
        Ends ends;
        const char* const expected = with_value ? "1" : "nothing";
        bool ready = false;
        const auto poll = [&] {
          for (int done = 0; done < polls && !ready; ++done) {
            auto result = ends.probe.poll();
            ready = result.is_ready();
            if (ready) Ends::expect_output(result.take(), expected);
          }
        };
        together({{"the poller", poll}, {"the completer", [&] { ends.finish(with_value); }}});
        if (ready) return;
        ends.probe.expect_woken("finish() ran while poll() was under way");
        ends.expect_ready(expected);
      });
    }
  }
}

// A test waker's accounts have a lock, which could hide a race. These wakers order nothing.
TEST(Completion, GuardsWhatTheEndsShare) {
  for (const bool with_value : {true, false}) {
    explore([with_value] {
      Ends ends;
      const auto poll = [&] {
        if (ends.poll_with(noop_waker()).is_pending()) std::ignore = ends.poll_with(noop_waker());
      };
      together({{"the poller", poll}, {"the completer", [&] { ends.finish(with_value); }}});
    });
  }
}

TEST(Completion, LeavesItsWakerAgainOnceItIsAssigned) {
  const kit::TestWaker task("the task");
  const Waker waker = Waker::from_raw(task.raw());
  Ends ends;
  std::ignore = ends.poll_with(waker);
  kit::step("the future is assigned a new one, and polled with the same waker");
  auto fresh = completion<kit::Tracked>();
  const auto assign = [](auto& to, auto& from) {
    constexpr bool kCan = requires { to = std::move(from); };
    if constexpr (kCan) to = std::move(from);
    return kCan;
  };
  if (!assign(ends.probe.get(), fresh.second)) return;  // A released file has no assignment.
  std::ignore = ends.poll_with(waker);
  const int before = task.wakes();
  fresh.first.complete(ends.tracker.make(1));
  kit::expect(task.wakes() > before, kit::kLostWake,
              "The new state never got the waker. Leave it at every Pending.");
}

}  // namespace rt::completion_test
