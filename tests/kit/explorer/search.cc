#include "tests/kit/explorer/search.h"

#include <algorithm>

namespace rt::kit::explorer {
namespace {

/// For each step: does another thread later touch the same object, in a way that could have come
/// first, with at least one of the two writing?
std::vector<bool> contested_steps(const Run& run) {
  struct NextUse {
    const Past* any = nullptr;
    const Past* write = nullptr;
  };
  std::vector<std::array<NextUse, kMostThreads>> next_uses(run.objects);
  std::vector<bool> contested(run.steps.size());
  for (std::size_t index = run.steps.size(); index-- > 0;) {
    const Run::Step& step = run.steps[index];
    for (const int object : step.objects) {
      if (object == kNoObject) continue;
      for (std::size_t thread = 0; thread < kMostThreads; ++thread) {
        NextUse& next = next_uses[object][thread];
        if (thread == step.thread) {
          next = {&step.past, step.writes ? &step.past : next.write};
        } else if (const Past* past = step.writes ? next.any : next.write) {
          if ((*past)[step.thread] <= index) contested[index] = true;
        }
      }
    }
  }
  return contested;
}

}  // namespace

Search::Search(int preemptions, bool skip_equivalent)
    : bound_(preemptions), skip_equivalent_(skip_equivalent) {
  leads_[{0, 0}].push_back({});
}

Search::Costs& Search::costs_of(std::uint64_t key) {
  return costs_.try_emplace(key, Costs{bound_ + 1, bound_ + 1}).first->second;
}

std::optional<Schedule> Search::next() {
  while (!leads_.empty()) {
    const auto cheapest = leads_.begin();
    const int cost = cheapest->first.first;
    Lead lead = std::move(cheapest->second.front());
    cheapest->second.pop_front();
    if (cheapest->second.empty()) leads_.erase(cheapest);
    if (costs_of(lead.key).taken > cost) return std::move(lead.schedule);
  }
  return std::nullopt;
}

void Search::learn(const Run& run) {
  const std::vector<bool> contested = contested_steps(run);
  Schedule so_far;
  int spent = 0;
  std::uint64_t path = 0;
  for (std::size_t index = 0; index < run.forks.size(); ++index) {
    const Run::Fork& fork = run.forks[index];
    const bool matters = !skip_equivalent_ || !fork.puts_off || contested[*fork.puts_off];
    for (std::size_t option = 0; option < fork.options.size(); ++option) {
      const int cost = spent + fork.options[option].cost;
      if (cost > bound_ || (option != fork.taken && !matters)) continue;
      const std::uint64_t key = skip_equivalent_ ? fork.options[option].key : mix(path, option);
      Costs& known = costs_of(key);
      if (option == fork.taken) {
        known.taken = std::min(known.taken, cost);
      } else if (cost < known.planned) {
        Schedule schedule = so_far;
        schedule.push_back({index, option});
        leads_[{cost, schedule.size()}].push_back({std::move(schedule), key});
      }
      known.planned = std::min(known.planned, cost);
    }
    if (fork.taken != 0) so_far.push_back({index, fork.taken});
    spent += fork.options[fork.taken].cost;
    path = mix(path, fork.taken);
  }
}

}  // namespace rt::kit::explorer
