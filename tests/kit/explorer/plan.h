// What this run of a check is to do with its scenarios, and how a schedule is named in a flag.
#ifndef TESTS_KIT_EXPLORER_PLAN_H_
#define TESTS_KIT_EXPLORER_PLAN_H_

#include <optional>
#include <string>
#include <string_view>

#include "tests/kit/explorer/search.h"

namespace rt::kit::explorer {

/// One schedule of one scenario.
struct Ticket {
  std::string test;
  int scenario = 0;           // Within the test, from 1.
  bool with_atomics = false;  // Forks are counted differently in the program that sees them.
  Schedule schedule;
};

/// As in "Parker.LosesNoUnpark:1:tsan:3.1,9.2".
std::string to_text(const Ticket& ticket);
std::optional<Ticket> parse_ticket(std::string_view text);

struct Plan {
  bool plain = false;  // Each scenario runs once, on threads that the kernel schedules.
  std::optional<Ticket> replay;
  std::string trace_file;  // Where a failing schedule is saved for the player.
};

Plan& plan();

}  // namespace rt::kit::explorer

#endif  // TESTS_KIT_EXPLORER_PLAN_H_
