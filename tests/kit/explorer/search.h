// Decides which schedules to try, from what the earlier ones did. It knows nothing of real threads.
#ifndef TESTS_KIT_EXPLORER_SEARCH_H_
#define TESTS_KIT_EXPLORER_SEARCH_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

namespace rt::kit::explorer {

inline constexpr std::size_t kMostThreads = 8;
inline constexpr int kNoObject = -1;

/// Where a run can go several ways, it takes the first option, unless its schedule says otherwise.
struct Detour {
  std::size_t fork;
  std::size_t option;
};
using Schedule = std::vector<Detour>;

/// For each thread, the index below which its steps are in the past whatever the schedule: a thread
/// starts after its spawn, and ends before its join.
using Past = std::array<std::size_t, kMostThreads>;

/// What a run did.
struct Run {
  struct Step {
    std::size_t thread;
    std::array<int, 2> objects;
    bool writes;
    Past past;
  };

  struct Option {
    int cost;           // 1 for a preemption.
    std::uint64_t key;  // Equal for options that go the same way from the same state.
  };

  struct Fork {
    std::vector<Option> options;
    std::size_t taken;
    std::optional<std::size_t> puts_off;  // The step before which the other options preempt.
  };

  std::vector<Step> steps;
  std::vector<Fork> forks;
  std::size_t objects = 0;
};

/// Iterative context bounding, as in Musuvathi and Qadeer's CHESS, with two ways to save work. It
/// doesn't preempt before a step on something that no other thread goes on to touch, since after
/// that step is as good. And it doesn't go the same way twice from the same state.
class Search {
 public:
  Search(int preemptions, bool skip_equivalent);

  /// The cheapest schedule yet to be tried, and of those the one with the fewest detours.
  std::optional<Schedule> next();

  /// Takes in the run of the schedule that `next` gave.
  void learn(const Run& run);

 private:
  struct Lead {
    Schedule schedule;
    std::uint64_t key;
  };
  struct Costs {
    int planned;
    int taken;
  };

  Costs& costs_of(std::uint64_t key);

  int bound_;
  bool skip_equivalent_;
  std::map<std::pair<int, std::size_t>, std::deque<Lead>> leads_;  // By cost and detours.
  std::unordered_map<std::uint64_t, Costs> costs_;                 // The least so far, by key.
};

constexpr std::uint64_t mix(std::uint64_t hash, std::uint64_t value) {
  hash = (hash ^ (hash >> 29)) * 0xbf58476d1ce4e5b9 + value + 1;
  hash = (hash ^ (hash >> 32)) * 0x94d049bb133111eb;
  return hash ^ (hash >> 31);
}

}  // namespace rt::kit::explorer

#endif  // TESTS_KIT_EXPLORER_SEARCH_H_
