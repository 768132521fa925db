#include "tests/kit/examiner.h"

#include <optional>
#include <string>
#include <utility>

#include "tests/kit/explorer/plan.h"
#include "tests/kit/explorer/transcript.h"

namespace rt::kit {

using explorer::plan;

Outcome examine(const std::function<int()>& tests, const Limits& limits) {
  const auto replay = [&](std::optional<explorer::Ticket> ticket) {
    plan().replay = std::move(ticket);
    explorer::start_recording();
    Outcome outcome = watch(tests, limits);
    explorer::stop_recording();
    plan().replay.reset();
    return outcome;
  };

  std::string note;
  if (plan().replay) {
    const Outcome asked_for = replay(plan().replay);
    if (!asked_for.ticket.empty() && asked_for.unfollowed.empty()) return asked_for;
    note = "Note: That schedule does not fail now, so the whole check runs.\n";
  }

  Outcome outcome = watch(tests, limits);
  if (!outcome.unfollowed.empty()) {
    note += "Note: The explorer can't follow " + outcome.unfollowed +
            ", so each scenario runs only once, in the kernel's order. See docs/explorer.md.\n";
    plan().plain = true;
    outcome = watch(tests, limits);
    plan().plain = false;
  } else if (!outcome.ticket.empty()) {
    const Outcome again = replay(explorer::parse_ticket(outcome.ticket));
    if (again.ticket == outcome.ticket) {
      outcome = again;
    } else {
      outcome.text +=
          "Note:   By itself that schedule passes, so something carries over from one run to the\n"
          "        next: a static or thread_local variable, perhaps.\n";
    }
  }
  outcome.text.insert(0, note);
  return outcome;
}

}  // namespace rt::kit
