// A task that sleeps.
#ifndef TESTS_STEP04_NAP_H_
#define TESTS_STEP04_NAP_H_

#include <memory>
#include <string>
#include <utility>

#include "step04_executor/sleep.h"
#include "tests/kit/function.h"
#include "tests/kit/verdict.h"
#include "tests/kit/virtual_clock.h"
#include "tests/step04/polled.h"

namespace rt::step04 {

/// Sleeps for `duration`, and then calls `afterwards`.
inline Polled nap(Duration duration, kit::Function<void()> afterwards = [] {}) {
  const std::string name = "a task that sleeps for " + kit::to_text(duration);
  return Polled([name, sleep = std::make_shared<Sleep>(duration),
                 afterwards = std::move(afterwards)](Context& cx) -> Poll<int> {
    const bool over = sleep->poll(cx).is_ready();
    kit::step("  " + name + (over ? " is polled: Ready" : " is polled: Pending"));
    if (!over) return Pending{};
    afterwards();
    return Ready{0};
  });
}

}  // namespace rt::step04

#endif  // TESTS_STEP04_NAP_H_
