// A driver that knows which tasks are ready, and so what an executor's turn has to do.
#ifndef TESTS_STEP04_TURN_JUDGE_H_
#define TESTS_STEP04_TURN_JUDGE_H_

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "step04_executor/current.h"
#include "step04_executor/driver.h"
#include "step04_executor/timers.h"
#include "tests/kit/function.h"
#include "tests/kit/verdict.h"
#include "tests/kit/virtual_clock.h"
#include "tests/step04/mistakes.h"

namespace rt::step04 {

inline constexpr kit::Mistake kRunInSchedule{"a task run inside schedule()",
                                             "A wake only queues its task."};

/// Never sleeps. It is told of each task that is scheduled or polled, all on one thread.
class TurnJudge final : public Driver {
 public:
  /// `action` spawns or wakes `task`.
  void schedule(int task, const auto& action) {
    scheduled_.push_back(task);
    scheduling_ = true;
    action();
    scheduling_ = false;
  }

  void poll(int task) {
    kit::expect(!scheduling_, kRunInSchedule, "A task was polled before its wake had returned.");
    kit::expect(polled_ < may_run_, kTurnTooLong,
                "A task was scheduled during the polls, and polled with no park in between.");
    if (const int oldest = scheduled_[polled_++]; task != oldest) {
      kit::fail(kOutOfTurn, "Task " + std::to_string(task) + " was polled, but task " +
                                std::to_string(oldest) + " has waited longer.");
    }
  }

  void park(std::optional<Duration> timeout) override {
    if (polled_ < must_run_) {
      kit::fail(kTurnTooShort, "The executor parks again, and has yet to poll " +
                                   std::to_string(must_run_ - polled_) +
                                   " of the tasks that were ready when it last parked.");
    }
    must_run_ = scheduled_.size();
    const bool ready = polled_ < must_run_;
    const std::optional<Duration> due =
        ready ? Duration::zero() : Current<Timers>::find()->time_to_next();
    if (timeout != due) {
      kit::fail(kWrongPark, std::string(ready ? "A task is ready" : "No task is ready") +
                                ", and the executor parks " + to_text(timeout) +
                                ". It should park " + to_text(due) + ".");
    }
    if (in_park) in_park();
    may_run_ = scheduled_.size();
  }

  void unpark() override {}

  kit::Function<void()> in_park;

 private:
  static constexpr kit::Mistake kWrongPark{
      "a park of the wrong length",
      "Park for zero if a task is ready, and otherwise for just what time_to_next() gives."};
  static constexpr kit::Mistake kTurnTooShort{"a ready task left waiting",
                                              "A turn runs every task that is ready."};
  static constexpr kit::Mistake kTurnTooLong{
      "a turn that goes on too long",
      "Every turn begins with a park. A task that is scheduled during the polls waits for that."};

  static std::string to_text(std::optional<Duration> timeout) {
    return timeout ? "for " + kit::to_text(*timeout) : "with no timeout";
  }

  std::vector<int> scheduled_;  // Every task, each time. The three counts are places in it.
  std::size_t polled_ = 0;
  std::size_t must_run_ = 0;  // Scheduled before the latest park.
  std::size_t may_run_ = 0;   // Or during it.
  bool scheduling_ = false;
};

}  // namespace rt::step04

#endif  // TESTS_STEP04_TURN_JUDGE_H_
