// Runs a small scenario in every order that its threads could take. docs/explorer.md has the rules.
//
//   explore([] {
//     Parker parker;
//     together({{"the sleeper", [&] { parker.park(); }}, {"the ringer", [&] { parker.unpark();
//     }}});
//   });
#ifndef TESTS_KIT_EXPLORE_H_
#define TESTS_KIT_EXPLORE_H_

#include <initializer_list>

#include "tests/kit/function.h"

namespace rt::kit {

struct Bounds {
  int preemptions = 2;
  int schedules = 10'000;
  bool skip_equivalent = true;  // Off only to test that skipping loses nothing.
};

/// Runs `scenario` once for each schedule, those with the fewest preemptions first, and returns how
/// many there were. A failure, a deadlock or a leak in any of them ends the check.
///
/// The scenario makes all that it uses, checks its own outcome, and leaves no thread behind. A
/// replay runs one schedule of one scenario, so nothing may depend on how often it has run.
int explore(const Function<void()>& scenario, Bounds bounds = {});

struct Part {
  const char* thread;  // The heading of its column: "the receiver".
  Function<void()> body;
};

/// Runs each part on a thread of its own, and returns when all have ended.
void together(std::initializer_list<Part> parts);

/// Runs `part` of a scenario, and what other threads do until they sleep, in one order only. For
/// the setting up and the clearing away, whose orders would multiply those that matter.
void in_one_order(const Function<void()>& part);

/// Under the explorer, other threads may run here. For the middle of a task or a callback, where
/// the scenario wants them to although nothing is locked.
void let_others_in();

}  // namespace rt::kit

#endif  // TESTS_KIT_EXPLORE_H_
