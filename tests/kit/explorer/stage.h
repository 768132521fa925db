// The threads and objects of one run, and the rules for who may go next. It switches no threads.
#ifndef TESTS_KIT_EXPLORER_STAGE_H_
#define TESTS_KIT_EXPLORER_STAGE_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "tests/kit/explorer/scheduler.h"
#include "tests/kit/explorer/search.h"

namespace rt::kit::explorer {

struct Actor {
  std::optional<Step> next;  // Empty while it runs, and once it has ended.
  std::optional<Step> after_notify;
  Turn turn = Turn::kGoesOn;  // How it came by its last step.
  bool ended = false;
  std::uint64_t history = 0;  // A hash of its steps, and of the steps of others that they saw.
  Past past{};
};

class Stage {
 public:
  explicit Stage(const Schedule& schedule);

  /// Chooses the thread to go on after `current`, and takes its step. Nothing if none can.
  std::optional<std::size_t> advance(std::size_t current);

  /// Chooses one of the threads that sleep on `object`, and ends its sleep.
  std::optional<std::size_t> wake_one(std::size_t waker, const void* object, bool any_will_do);

  std::size_t add_thread(std::size_t parent);

  /// All that `earlier` has done is now in the past of `later`.
  void order(std::size_t earlier, std::size_t later);

  bool can_run(std::size_t thread) const;
  Holders& holders_of(const void* lock) { return objects_[number_of(lock)].holders; }
  void forget_objects(const void* start, std::size_t size);

  std::vector<Actor> actors;
  Run run;
  Time now = std::chrono::hours(24);
  std::size_t progress = 0;  // Steps that changed something.
  bool one_order = false;    // While set, the first move is the only one.

 private:
  struct Object {
    const void* address;
    std::uint64_t last_write = 0;
    Holders holders{};
  };
  struct Move {
    std::size_t thread;
    Turn turn;
    int cost;
  };

  std::vector<Move> moves_after(std::size_t current) const;
  std::optional<Move> last_resort() const;
  bool may_time_out(std::size_t thread) const;
  Move choose(const std::vector<Move>& moves, std::uint64_t question, bool preempting);
  void take(const Move& move);
  int number_of(const void* address);

  const Schedule& schedule_;
  std::deque<Object> objects_;
  std::size_t detours_taken_ = 0;
  std::size_t steps_in_a_row_ = 0;
  bool timed_out_early_ = false;
};

}  // namespace rt::kit::explorer

#endif  // TESTS_KIT_EXPLORER_STAGE_H_
