#include "step06_coordination/interval.h"

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "step02_future/in_task.h"
#include "step02_future/noop_waker.h"
#include "tests/kit/check.h"
#include "tests/kit/probe.h"
#include "tests/kit/virtual_clock.h"
#include "tests/step06/spending.h"

namespace rt::step06::interval_test {

using namespace std::chrono_literals;
using Tick = kit::Probe<Async<std::uint64_t>>;

constexpr kit::Mistake kNotGiven{
    "a tick that is due, but not given",
    "A tick is due from the moment that timers->now() reaches due_. Then nothing is awaited."};
constexpr kit::Mistake kWrongTimer{
    "a timer at the wrong time",
    "Sleep for what is left until due_, by timers->now(). The real clock is another clock."};
constexpr kit::Mistake kDrift{
    "an interval that drifts",
    "The next tick is counted from when this one was due, not from when it was taken."};
constexpr kit::Mistake kWrongCount{
    "a wrong number of skipped ticks",
    "It is how many whole periods late the tick is, in the poll that finishes it."};
constexpr kit::Mistake kGivenTwice{
    "a tick given twice", "One tick() takes all that are due, so the next is in the future."};
constexpr kit::Mistake kLostByCancelling{
    "a tick lost by cancelling",
    "A future may be destroyed at any co_await, so it changes nothing before its last."};

/// An interval, and timers that the test fires. Times count from the first poll.
class Ticking final : private Clock {
 public:
  explicit Ticking(Duration period = 100ms) : interval(period) {
    kit::step("an interval of " + kit::to_text(period) + " is made");
  }

  Duration elapsed() const { return clock_.elapsed(); }
  std::optional<Duration> time_to_timer() const { return timers_->time_to_next(); }

  void move_to(Duration time) {
    clock_.advance(time - elapsed());
    timers_->fire_due();
  }

  /// Moves the clock just after it has been read `reads` more times.
  void jump_after(int reads, Duration jump) {
    reads_left_ = reads;
    jump_ = jump;
  }

  void expect_waits(Tick& tick, Duration due, const kit::Mistake& if_ready,
                    const kit::Mistake& if_elsewhere) const {
    const std::string truth = "The next tick is due at " + kit::to_text(due) + ", but ";
    kit::expect(tick.run().is_pending(), if_ready,
                truth + "tick() is Ready at " + kit::to_text(elapsed()) + ".");
    const std::optional<Duration> left = time_to_timer();
    kit::expect(left.has_value(), kit::kNoWakeArranged, truth + "no timer is set.");
    if (due - elapsed() > 24h && left == 24h) return;  // Timers look no further.
    kit::expect(left == due - elapsed(), if_elsewhere,
                truth + "the timer is set for " + kit::to_text(elapsed() + *left) + ".");
  }

  /// Polls a tick that waits until `due`, and is taken at `time`.
  void take(Duration due, Duration time, std::uint64_t skipped,
            const kit::Mistake& if_elsewhere = kWrongTimer) {
    Tick tick("tick()", interval.tick());
    expect_waits(tick, due, kGivenTwice, if_elsewhere);
    move_to(time);
    tick.expect_woken("its tick is due");
    expect_gives(tick, skipped);
  }

  void expect_gives(Tick& tick, std::uint64_t skipped,
                    const kit::Mistake& if_pending = kNotGiven) const {
    auto poll = tick.run();
    kit::expect(poll.is_ready(), if_pending,
                "tick() is Pending at " + kit::to_text(elapsed()) + ", although a tick is due.");
    kit::expect_equal(poll.take(), skipped, "the number skipped", kWrongCount);
  }

  void expect_next_at(Duration due, const kit::Mistake& if_elsewhere) {
    Tick tick("the next tick()", interval.tick());
    expect_waits(tick, due, kGivenTwice, if_elsewhere);
  }

  Interval interval;

 private:
  Instant now() const override {
    const Instant time = clock_.now();
    if (reads_left_ > 0 && --reads_left_ == 0) clock_.advance(jump_);
    return time;
  }

  mutable kit::VirtualClock clock_;
  mutable int reads_left_ = 0;
  Duration jump_{};
  std::shared_ptr<Timers> timers_ = std::make_shared<Timers>(static_cast<const Clock&>(*this));
  Current<Timers> current_{*timers_};
};

TEST(Interval, WaitsForItsFirstTick) {
  Ticking ticking;
  Tick tick("tick()", ticking.interval.tick());
  for (const Duration time : {0ns, 0ns, 100ms - 1ns}) {
    ticking.move_to(time);
    ticking.expect_waits(tick, 100ms, kit::kReadyTooSoon, kWrongTimer);
  }
  ticking.move_to(100ms);
  tick.expect_woken("its tick is due");
  ticking.expect_gives(tick, 0);
  ticking.expect_next_at(200ms, kWrongTimer);
}

TEST(Interval, WaitsOnlyForWhatTheWorkHasLeft) {
  Ticking ticking;
  ticking.take(100ms, 100ms, 0);
  ticking.move_to(130ms);
  ticking.take(200ms, 200ms, 0);
  ticking.move_to(300ms - 1ns);
  ticking.take(300ms, 300ms, 0);
}

TEST(Interval, KeepsItsTimesAfterALateWake) {
  Ticking ticking;
  ticking.take(100ms, 130ms, 0);
  ticking.take(200ms, 300ms - 1ns, 0, kDrift);
  ticking.expect_next_at(300ms, kDrift);
}

TEST(Interval, SkipsWhatLongWorkHasMissed) {
  for (const Duration time : {200ms + 0ns, 300ms - 1ns, 300ms + 0ns, 450ms + 0ns}) {
    Ticking ticking;
    ticking.take(100ms, 100ms, 0);
    ticking.move_to(time);
    Tick tick("tick()", ticking.interval.tick());
    ticking.expect_gives(tick, time / 100ms - 2);
    ticking.expect_next_at((time / 100ms + 1) * 100ms, kDrift);
  }
}

TEST(Interval, SkipsWhatALateWakeHasMissed) {
  Ticking ticking;
  ticking.take(100ms, 350ms, 2);
  ticking.take(400ms, 500ms, 1, kDrift);
  ticking.take(600ms, 600ms, 0, kDrift);
}

TEST(Interval, LosesNothingWhenATickIsCancelled) {
  for (const Duration time : {0ms, 60ms, 100ms, 350ms}) {
    Ticking ticking;
    Tick cancelled("the first tick()", ticking.interval.tick());
    cancelled.expect_pending("no tick is due");
    ticking.move_to(time);
    cancelled.destroy();
    kit::expect(!ticking.time_to_timer(), {"a timer left behind", "A Sleep removes its own."},
                "A timer is still set, although no tick() is waiting.");
    if (time < 100ms) {
      ticking.take(100ms, 100ms, 0, kLostByCancelling);
    } else {
      Tick tick("the second tick()", ticking.interval.tick());
      ticking.expect_gives(tick, time / 100ms - 1, kLostByCancelling);
    }
  }
}

TEST(Interval, LosesNothingWhenItIsCancelledAtAYield) {
  for (const int left : {0, 1, 2}) {
    Ticking ticking;
    ticking.take(100ms, 100ms, 0);
    ticking.move_to(350ms);
    {
      const InTask turn;
      spend_all_but(left);
      kit::step("it polls tick() once");
      const Waker waker = noop_waker();
      Context cx(waker);
      if (ticking.interval.tick().poll(cx).is_ready()) continue;
    }
    Tick tick("the next tick()", ticking.interval.tick());
    ticking.expect_gives(tick, 1, kLostByCancelling);
  }
}

TEST(Interval, CountsTheTicksThatComeDuringAYield) {
  Ticking ticking;
  Tick tick("tick()", ticking.interval.tick());
  tick.expect_pending("no tick is due");
  ticking.move_to(100ms);
  {
    const InTask turn;
    spend_all_but(0);
    if (auto poll = tick.poll(); poll.is_ready()) {  // It need not yield here.
      return kit::expect_equal(poll.take(), std::uint64_t{0}, "the number skipped", kWrongCount);
    }
  }
  ticking.move_to(350ms);
  ticking.expect_gives(tick, 2);
}

TEST(Interval, GivesEachTickToOneTask) {
  constexpr kit::Mistake kShared{
      "one tick for two tasks",
      "Another task may take the tick while this one sleeps: look again."};
  Ticking ticking;
  Tick a("task A's tick()", ticking.interval.tick());
  Tick b("task B's tick()", ticking.interval.tick());
  Tick c("task C's tick()", ticking.interval.tick());
  for (Tick* tick : {&a, &b, &c}) tick->expect_pending("no tick is due");
  ticking.move_to(110ms);
  ticking.expect_gives(a, 0);
  for (Tick* tick : {&b, &c}) {
    tick->expect_woken("the tick that it waited for has come");
    ticking.expect_waits(*tick, 200ms, kShared, kWrongTimer);
  }
  ticking.move_to(200ms);
  b.expect_woken("the second tick is due");
  ticking.expect_gives(b, 0);
  ticking.expect_waits(c, 300ms, kShared, kWrongTimer);

  kit::step("a newcomer takes the third tick, and C is polled only after the fifth");
  ticking.move_to(300ms);
  Tick d("task D's tick()", ticking.interval.tick());
  ticking.expect_gives(d, 0);
  ticking.move_to(550ms);
  c.expect_woken("a tick is due");
  ticking.expect_gives(c, 1);
  ticking.expect_next_at(600ms, kDrift);
}

TEST(Interval, CountsEveryTickThoughTheClockMovesDuringAPoll) {
  constexpr kit::Mistake kMiscounted{
      "ticks miscounted as the clock moves",
      "The count and the next deadline must come from one reading of the clock."};
  for (const Duration start : {190ms, 250ms}) {
    for (int reads = 1; reads <= 8; ++reads) {
      Ticking ticking;
      ticking.take(100ms, 100ms, 0);
      ticking.move_to(start);
      ticking.jump_after(reads, 230ms);
      Tick tick("tick()", ticking.interval.tick());
      auto poll = tick.run();
      if (poll.is_pending()) {
        ticking.move_to(ticking.elapsed() + 10ms);
        tick.expect_woken("its tick is due");
      }
      std::uint64_t counted = 2 + (poll.is_ready() ? poll.take() : tick.expect_ready("it is due"));
      ticking.jump_after(0, 0ms);
      ticking.move_to(800ms);
      Tick last("the last tick()", ticking.interval.tick());
      counted += 1 + last.expect_ready("a tick is due");
      kit::expect_equal(counted, 8U, "the number of ticks given or skipped by 800 ms", kMiscounted);
      ticking.expect_next_at(900ms, kDrift);
    }
  }
}

TEST(Interval, IsStillOnTimeAfterHundredsOfTicks) {
  constexpr Duration kPeriod = 333'333'333ns;
  Ticking ticking(kPeriod);
  Duration due = kPeriod;
  for (int round = 0; round < 300; ++round) {
    const int skipped = round % 3;
    ticking.take(due, due + skipped * kPeriod + round * 1'000'001ns, skipped, kDrift);
    due += (skipped + 1) * kPeriod;
  }
}

TEST(Interval, SkipsAnyNumberAtOnce) {
  const kit::Suspect suspect({"missed ticks counted one by one", "One division counts them all."},
                             "An interval of a few nanoseconds was polled years late.");
  constexpr std::int64_t kSkipped = (1LL << 55) + 1;  // Too many for an int, or for a double.
  for (const Duration period : {1ns, 3ns}) {
    Ticking ticking(period);
    ticking.take(period, (kSkipped + 2) * period - 1ns, kSkipped);
    ticking.expect_next_at((kSkipped + 2) * period, kDrift);
  }
}

TEST(Interval, NeverGivesATickBeyondTheEndOfTime) {
  constexpr kit::Mistake kOverflow{"a deadline that overflows", "Let after() add the last period."};
  const kit::Suspect suspect(kOverflow, "The next tick is too far off for an Instant to hold.");
  for (const int skipped : {0, 1}) {
    const Duration period = std::chrono::years(200) / (skipped + 1);
    Ticking ticking(period);
    ticking.take(period, std::chrono::years(200), skipped);
    Tick tick("the next tick()", ticking.interval.tick());
    kit::expect(tick.run().is_pending(), kOverflow, "tick() is Ready a century too soon.");
  }
}

}  // namespace rt::step06::interval_test
