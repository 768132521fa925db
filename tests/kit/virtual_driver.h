// A driver that never sleeps: it moves the clock to whatever happens next.
//
//   VirtualClock clock;
//   const auto driver = std::make_shared<VirtualDriver>(clock);
//   Executor executor(driver, clock);
//   driver->at(1s, [&] { script.complete(7); });
//   executor.block_on(timeout(2s, script.future()));  // 7, at once, with clock.elapsed() == 1s
#ifndef TESTS_KIT_VIRTUAL_DRIVER_H_
#define TESTS_KIT_VIRTUAL_DRIVER_H_

#include <algorithm>
#include <atomic>
#include <map>
#include <optional>
#include <string>
#include <thread>
#include <utility>

#include "step04_executor/driver.h"
#include "tests/kit/function.h"
#include "tests/kit/verdict.h"
#include "tests/kit/virtual_clock.h"

namespace rt::kit {

/// Fails the check with a lost wake at a park that nothing would end, and with spinning after
/// endless parks that don't sleep. While it exists, a hang is called a blocked executor.
///
/// Any thread may call `unpark`. The rest is for the executor's thread, its actions included.
/// Times are those of `VirtualClock::elapsed`, and actions due together run in the order given.
class VirtualDriver final : public Driver {
 public:
  using Action = Function<void()>;

  explicit VirtualDriver(VirtualClock& clock) : clock_(clock) {}

  /// Runs `action` inside the first park that reaches `time`, and ends that park, as a socket's
  /// event does.
  void at(Duration time, Action action) { events_.insert({time, {std::move(action), false}}); }

  /// Runs `action` on another thread, during the first park that reaches `time`. The park goes on
  /// unless that leads to an `unpark`.
  void from_outside_at(Duration time, Action action) {
    events_.insert({time, {std::move(action), true}});
  }

  void park(std::optional<Duration> timeout) override {
    step("the executor parks " + (timeout ? "for " + to_text(*timeout) : "with no timeout"));
    expect(++restless_parks_ < kMostRestlessParks, kSpinning,
           "The executor parks over and over, and never sleeps. Either it never asks to, or "
           "something always has it poll again.");
    const Duration start = clock_.elapsed();
    const Duration end = timeout ? start + std::max(*timeout, Duration::zero()) : Duration::max();
    if (unparked_.exchange(false)) {
      run_events_until(start);
    } else if (!run_events_until(end)) {
      expect(timeout.has_value(), kLostWake,
             "The executor sleeps with no timeout, and nothing is left that would unpark it.");
      move_to(end);
    }
    if (clock_.elapsed() == start) return;
    ++sleeps_;
    restless_parks_ = 0;
  }

  void unpark() override {
    step("the executor is unparked");
    unparked_ = true;
  }

  /// How many parks have let time pass.
  int sleeps() const { return sleeps_; }

 private:
  static constexpr int kMostRestlessParks = 5000;

  struct Event {
    Action action;
    bool from_outside;
  };

  void move_to(Duration time) {
    clock_.advance(std::max(time - clock_.elapsed(), Duration::zero()));
  }

  /// True if one of them ends the park.
  bool run_events_until(Duration end) {
    while (!events_.empty() && events_.begin()->first <= end) {
      const auto event = events_.extract(events_.begin());
      move_to(event.key());
      if (event.mapped().from_outside) {
        step("another thread acts");
        std::thread(event.mapped().action).join();
      } else {
        event.mapped().action();
      }
      if (unparked_.exchange(false) || !event.mapped().from_outside) return true;
    }
    return false;
  }

  VirtualClock& clock_;
  ExecutorUnderWay under_way_;
  std::multimap<Duration, Event> events_;
  std::atomic<bool> unparked_ = false;
  int restless_parks_ = 0;
  int sleeps_ = 0;
};

}  // namespace rt::kit

#endif  // TESTS_KIT_VIRTUAL_DRIVER_H_
