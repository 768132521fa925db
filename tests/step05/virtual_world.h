// An executor whose clock and sockets are both scripted.
#ifndef TESTS_STEP05_VIRTUAL_WORLD_H_
#define TESTS_STEP05_VIRTUAL_WORLD_H_

#include <chrono>
#include <memory>
#include <string>
#include <utility>

#include "step04_executor/executor.h"
#include "tests/kit/function.h"
#include "tests/kit/scripted_network.h"
#include "tests/kit/virtual_driver.h"

namespace rt::kit {

struct VirtualWorld {
  Duration now() const { return clock.elapsed(); }
  void at(Duration time, kit::Function<void()> action) const {
    driver->at(time, std::move(action));
  }

  /// Fails if the executor is still running after an hour.
  void expect_an_end(const Mistake& mistake, const std::string& detail) const {
    at(std::chrono::hours(1), [mistake, detail] { fail(mistake, detail); });
  }

  ScriptedNetwork network;
  VirtualClock clock;
  std::shared_ptr<VirtualDriver> driver = std::make_shared<VirtualDriver>(clock);
  Executor executor{network.driver(driver), clock};
};

/// `what` is a clause: "The greeting was sent".
inline void expect_time(Duration actual, Duration expected, const std::string& what,
                        const Mistake& mistake) {
  expect(actual == expected, mistake,
         what + " at " + to_text(actual) + " on the executor's clock. That should have been at " +
             to_text(expected) + ".");
}

}  // namespace rt::kit

#endif  // TESTS_STEP05_VIRTUAL_WORLD_H_
