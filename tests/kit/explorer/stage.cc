#include "tests/kit/explorer/stage.h"

#include <algorithm>
#include <chrono>
#include <utility>

namespace rt::kit::explorer {
namespace {

/// A wait of this length or more stands for "for ever", so that a lost wake can't hide behind it.
constexpr std::chrono::seconds kLongWait(59);

/// After so many steps a thread may be waiting for another in a busy loop, and gives way.
constexpr std::size_t kLongestTurn = 500;

}  // namespace

Stage::Stage(const Schedule& schedule) : schedule_(schedule) {
  actors.reserve(kMostThreads);
  actors.emplace_back();
}

bool Stage::can_run(std::size_t thread) const {
  const std::optional<Step>& next = actors[thread].next;
  if (!next || next->act == Act::kSleep || next->act == Act::kNap || next->act == Act::kSettle) {
    return false;
  }
  return !next->ready || next->ready();
}

bool Stage::may_time_out(std::size_t thread) const {
  const std::optional<Step>& next = actors[thread].next;
  return next && next->deadline && (next->act == Act::kNap || *next->deadline < now + kLongWait);
}

/// When no thread can run: naps and spins go on, then a settle ends, and only then does time pass.
/// A wait whose time is up already is no sleep, and goes on like a nap.
std::optional<Stage::Move> Stage::last_resort() const {
  std::optional<Move> best;
  std::pair<int, Time> best_rank;
  for (std::size_t thread = 0; thread < actors.size(); ++thread) {
    const std::optional<Step>& next = actors[thread].next;
    if (!next) continue;
    const bool timed = may_time_out(thread);
    if (!timed && next->act != Act::kSpin && next->act != Act::kSettle) continue;
    const bool due = next->act == Act::kNap || (timed && *next->deadline <= now);
    const int tier = due ? 0 : next->act == Act::kSpin ? 1 : next->act == Act::kSettle ? 2 : 3;
    const std::pair rank(tier, next->deadline.value_or(Time()));
    if (best && rank >= best_rank) continue;
    best = Move{thread, timed ? Turn::kTimesOut : Turn::kGoesOn, 0};
    best_rank = rank;
  }
  return best;
}

std::vector<Stage::Move> Stage::moves_after(std::size_t current) const {
  const bool goes_on = can_run(current) && steps_in_a_row_ < kLongestTurn;
  const int preemption = goes_on ? 1 : 0;
  std::vector<Move> moves;
  std::vector<Move> surprises;
  if (goes_on) moves.push_back({current, Turn::kGoesOn, 0});
  for (std::size_t ahead = 1; ahead <= actors.size(); ++ahead) {
    const std::size_t thread = (current + ahead) % actors.size();
    if (!actors[thread].next || (thread == current && goes_on)) continue;
    if (can_run(thread)) {
      if (thread != current || moves.empty()) moves.push_back({thread, Turn::kGoesOn, preemption});
      continue;
    }
    if (may_time_out(thread)) {
      surprises.push_back({thread, Turn::kTimesOut, timed_out_early_ ? 1 : preemption});
    }
    if (actors[thread].next->may_end_for_no_reason) {
      surprises.push_back({thread, Turn::kForNoReason, 1});
    }
  }
  if (moves.empty()) {
    const std::optional<Move> only = last_resort();
    if (!only) return {};
    moves.push_back(*only);
  }
  for (const Move& move : surprises) {
    if (move.thread != moves[0].thread || move.turn != moves[0].turn) moves.push_back(move);
  }
  return moves;
}

Stage::Move Stage::choose(const std::vector<Move>& moves, std::uint64_t question, bool preempting) {
  if (moves.size() == 1 || one_order) return moves[0];
  std::uint64_t state = question;
  for (const Actor& actor : actors) state = mix(state, actor.history);
  Run::Fork fork{};
  for (const Move& move : moves) {
    fork.options.push_back(
        {move.cost, mix(mix(state, move.thread), std::to_underlying(move.turn))});
  }
  if (detours_taken_ < schedule_.size() && schedule_[detours_taken_].fork == run.forks.size()) {
    // After an edit, or where state outlives a run, that option may be gone. Any other is as real.
    fork.taken = schedule_[detours_taken_++].option % moves.size();
  }
  if (preempting && fork.taken == 0) fork.puts_off = run.steps.size();
  if (fork.taken != 0 && moves[fork.taken].turn == Turn::kTimesOut) timed_out_early_ = true;
  return moves[run.forks.emplace_back(std::move(fork)).taken];
}

std::optional<std::size_t> Stage::advance(std::size_t current) {
  const std::vector<Move> moves = moves_after(current);
  if (moves.empty()) return std::nullopt;
  const Move move = choose(moves, 0, moves[0].thread == current && can_run(current));
  steps_in_a_row_ = move.thread == current ? steps_in_a_row_ + 1 : 0;
  take(move);
  return move.thread;
}

void Stage::take(const Move& move) {
  Actor& actor = actors[move.thread];
  const Step step = *std::exchange(actor.next, std::nullopt);
  actor.turn = move.turn;
  if (move.turn == Turn::kTimesOut) now = std::max(now, *step.deadline);
  if (step.act == Act::kSettle) {
    for (std::size_t other = 0; other < actors.size(); ++other) order(other, move.thread);
  }
  if (step.act != Act::kSpin) ++progress;

  const Run::Step& taken =
      run.steps.emplace_back(Run::Step{move.thread,
                                       {number_of(step.object), number_of(step.also)},
                                       step.act != Act::kRead,
                                       actor.past});
  actor.past[move.thread] = run.steps.size();
  if (step.act == Act::kStart) return;  // To start and get no further is the same as not to start.
  actor.history = mix(actor.history, std::to_underlying(move.turn));
  for (const int object : taken.objects) {
    if (object == kNoObject) continue;
    actor.history = mix(actor.history, objects_[object].last_write);
    if (taken.writes) objects_[object].last_write = actor.history;
  }
}

std::optional<std::size_t> Stage::wake_one(std::size_t waker, const void* object,
                                           bool any_will_do) {
  std::vector<Move> sleepers;
  for (std::size_t thread = 0; thread < actors.size(); ++thread) {
    const std::optional<Step>& next = actors[thread].next;
    if (!next || next->act != Act::kSleep || next->object != object) continue;
    if (sleepers.empty() || !any_will_do) sleepers.push_back({thread, Turn::kGoesOn, 0});
  }
  if (sleepers.empty()) return std::nullopt;
  const std::size_t chosen = choose(sleepers, mix(1, waker), false).thread;
  Actor& sleeper = actors[chosen];
  sleeper.next = std::exchange(sleeper.after_notify, std::nullopt);
  sleeper.history = mix(sleeper.history, actors[waker].history);
  return chosen;
}

std::size_t Stage::add_thread(std::size_t parent) {
  const std::size_t child = actors.size();
  actors[parent].history = mix(actors[parent].history, child);
  actors.emplace_back().next = Step{Act::kStart};
  order(parent, child);
  return child;
}

void Stage::order(std::size_t earlier, std::size_t later) {
  std::ranges::transform(actors[earlier].past, actors[later].past, actors[later].past.begin(),
                         std::ranges::max);
  actors[later].history = mix(actors[later].history, actors[earlier].history);
}

int Stage::number_of(const void* address) {
  if (address == nullptr) return kNoObject;
  const auto found = std::ranges::find(objects_, address, &Object::address);
  if (found != objects_.end()) return static_cast<int>(found - objects_.begin());
  objects_.push_back({address});
  return static_cast<int>(run.objects++);
}

void Stage::forget_objects(const void* start, std::size_t size) {
  for (Object& object : objects_) {
    const auto offset =
        reinterpret_cast<std::uintptr_t>(object.address) - reinterpret_cast<std::uintptr_t>(start);
    if (offset < size) object.address = nullptr;
  }
}

}  // namespace rt::kit::explorer
