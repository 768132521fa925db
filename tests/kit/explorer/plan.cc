#include "tests/kit/explorer/plan.h"

#include <algorithm>
#include <sstream>

namespace rt::kit::explorer {

std::string to_text(const Ticket& ticket) {
  std::string text = ticket.test + ":" + std::to_string(ticket.scenario);
  text += ticket.with_atomics ? ":tsan" : ":asan";
  for (const Detour& detour : ticket.schedule) {
    text += &detour == ticket.schedule.data() ? ":" : ",";
    text += std::to_string(detour.fork) + "." + std::to_string(detour.option);
  }
  return text;
}

std::optional<Ticket> parse_ticket(std::string_view text) {
  const std::size_t colon = text.find(':');
  if (colon == std::string_view::npos) return std::nullopt;
  std::string numbers(text.substr(colon));
  std::ranges::replace_if(numbers, [](char c) { return c == ':' || c == ',' || c == '.'; }, ' ');
  std::istringstream words(numbers);
  Ticket ticket;
  ticket.test = text.substr(0, colon);
  std::string program;
  words >> ticket.scenario >> program;
  ticket.with_atomics = program == "tsan";
  for (Detour detour{}; words >> detour.fork >> detour.option;) ticket.schedule.push_back(detour);
  if (to_text(ticket) != text) return std::nullopt;
  return ticket;
}

Plan& plan() {
  static Plan the_plan;
  return the_plan;
}

}  // namespace rt::kit::explorer
