// Timers with no executor: the test moves the clock and fires them.
#ifndef TESTS_STEP04_MANUAL_TIMERS_H_
#define TESTS_STEP04_MANUAL_TIMERS_H_

#include <memory>
#include <optional>
#include <string>

#include "step04_executor/current.h"
#include "step04_executor/timers.h"
#include "tests/kit/function.h"
#include "tests/kit/verdict.h"
#include "tests/kit/virtual_clock.h"

namespace rt::step04 {

/// Its timers are the current ones for as long as it lives.
struct ManualTimers {
  void pass(Duration time) {
    clock.advance(time);
    kit::step("the timers that are due are fired");
    timers->fire_due();
  }

  void expect_timer_in(Duration expected, const kit::Mistake& mistake) const {
    const std::optional<Duration> next = timers->time_to_next();
    kit::expect(next == expected, mistake,
                "the next timer should be due in " + kit::to_text(expected) + ", but " +
                    (next ? "is due in " + kit::to_text(*next) + "." : "there is none."));
  }

  void expect_no_timer(const std::string& why) const {
    kit::expect(!timers->time_to_next(),
                {"a timer left behind",
                 "A forgotten timer keeps its task's memory, and then wakes it for nothing.",
                 "step04_executor/2-time.md#timers"},
                "A timer is still set, although " + why + ".");
  }

  /// Time passes in the middle of a poll too: `after_read` runs whenever the timers have asked.
  struct WatchedClock final : Clock {
    explicit WatchedClock(const Clock& inner) : inner(inner) {}
    Instant now() const override {
      const Instant time = inner.now();
      if (after_read) after_read();
      return time;
    }

    const Clock& inner;
    kit::Function<void()> after_read;
  };

  /// Moves the clock, firing nothing, just after it has been read `reads` more times.
  void jump_after(int reads, Duration time) {
    watched.after_read = [this, reads, time]() mutable {
      if (--reads == 0) clock.advance(time);
    };
  }

  kit::VirtualClock clock;
  WatchedClock watched{clock};
  std::shared_ptr<Timers> timers = std::make_shared<Timers>(watched);
  std::optional<Current<Timers>> current{std::in_place, *timers};
};

}  // namespace rt::step04

#endif  // TESTS_STEP04_MANUAL_TIMERS_H_
