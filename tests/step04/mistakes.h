// The mistakes that several checks of this step name.
#ifndef TESTS_STEP04_MISTAKES_H_
#define TESTS_STEP04_MISTAKES_H_

#include "tests/kit/mistakes.h"

namespace rt::step04 {

inline constexpr kit::Mistake kOutOfTurn{
    "a task polled out of turn", "Tasks leave the queue in the order in which they joined it."};

inline constexpr kit::Mistake kLeftEarly{
    "run() returned with a task unfinished",
    "The program may end as soon as run() returns, so it waits for every task."};

inline constexpr kit::Mistake kStarvation{
    "starvation", "However busy the tasks are, timers and other events still get their turn.",
    "step04_executor/3-wakes.md#the-wake-driven-executor"};

inline constexpr kit::Mistake kLockHeld{
    "the queue's lock held around a wake",
    "Polls, timers and drivers all wake tasks, and a wake calls schedule(). Unlock first.",
    "step04_executor/3-wakes.md#the-wake-driven-executor"};

inline constexpr kit::Mistake kDeadlineMoved{
    "a deadline in the wrong place", "The deadline is fixed at the first poll, and stays there.",
    "step04_executor/2-time.md#timers"};

}  // namespace rt::step04

#endif  // TESTS_STEP04_MISTAKES_H_
