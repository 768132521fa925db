#include "tests/kit/explorer/scheduler.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <string>
#include <utility>
#include <vector>

#include "tests/kit/explorer/backstage.h"
#include "tests/kit/explorer/heap.h"
#include "tests/kit/explorer/stage.h"
#include "tests/kit/explorer/transcript.h"
#include "tests/kit/journal.h"
#include "tests/kit/mistakes.h"
#include "tests/kit/sanitizer.h"
#include "tests/kit/verdict.h"

namespace rt::kit::explorer {
namespace {

constexpr std::size_t kMostSteps = 4000;

/// The real thread behind an actor.
struct Player {
  int baton = 0;  // A futex: 1 when it is this thread's turn.
  int kernel_id = 0;
  std::optional<pthread_t> id;  // Until it is joined.
  void* (*body)(void*) = nullptr;
  void* argument = nullptr;
};

/// The steps that the running thread has just taken to no effect.
struct Streak {
  static constexpr int kSpinning = 100;

  std::vector<std::pair<Act, const void*>> fruitless;
  std::optional<std::pair<Act, const void*>> latest;  // Until it is known to be fruitless.
  int repeats = 0;
};

std::optional<Stage> stage;
std::array<Player, kMostThreads> players;
Streak streak;
thread_local Player* self = nullptr;
thread_local int spins = 0;

std::size_t own_number() { return static_cast<std::size_t>(self - players.data()); }

void await_baton() {
  while (__atomic_exchange_n(&self->baton, 0, __ATOMIC_ACQUIRE) == 0) {
    RT_REAL(syscall)(SYS_futex, &self->baton, FUTEX_WAIT_PRIVATE, 0, nullptr);
  }
  journal().thread_with_the_turn = self->kernel_id;
}

void hand_baton_to(Player& next) {
  __atomic_store_n(&next.baton, 1, __ATOMIC_RELEASE);
  RT_REAL(syscall)(SYS_futex, &next.baton, FUTEX_WAKE_PRIVATE, 1);
}

[[noreturn]] void report_deadlock() {
  const bool over_a_lock = std::ranges::any_of(stage->actors, [](const Actor& actor) {
    return actor.next && actor.next->act == Act::kLock;
  });
  if (over_a_lock) {
    fail_by_symptom(kDeadlock, "A thread waits for a lock that will never be released.");
  }
  fail_by_symptom(kLostWake, "Every thread is asleep, and none is left to wake another.");
}

void tell_of_waiting(const Step& step) {
  switch (step.act) {
    case Act::kLock:
      return tell(Topic::kSleep, step.object, "waits for {}");
    case Act::kSleep:
      return tell(Topic::kSleep, step.object, step.deadline ? "sleeps, with a timeout" : "sleeps");
    case Act::kEpoll:
      return tell(Topic::kSleep, nullptr, "sleeps in epoll");
    case Act::kNap:
      return tell(Topic::kSleep, nullptr, "sleeps by the clock");
    case Act::kSpin:
      return tell(Topic::kSleep, nullptr, "spins");
    case Act::kJoin:
      return tell(Topic::kSleep, nullptr, "waits for a thread to end");
    default:
      return;
  }
}

/// Returns the thread that goes next.
std::size_t decide() {
  const std::size_t me = own_number();
  const bool could_go_on = stage->can_run(me);
  if (recording() && !could_go_on && stage->actors[me].next) {
    tell_of_waiting(*stage->actors[me].next);
  }
  if (stage->run.steps.size() >= kMostSteps) {
    fail_by_symptom(kSpinning, "A thread keeps running, or keeps waking up to look, without end.");
  }
  const std::optional<std::size_t> next = stage->advance(me);
  if (!next) report_deadlock();
  if (*next != me) {
    streak = {};
    if (could_go_on) tell(Topic::kTurn, nullptr, "is preempted");
  }
  bool others = false;
  for (std::size_t thread = 0; thread < stage->actors.size(); ++thread) {
    others = others || stage->can_run(thread);
  }
  journal().others_could_run = others;
  return *next;
}

Turn take_turn(Step step) {
  Actor& actor = stage->actors[own_number()];
  actor.next = std::move(step);
  if (const std::size_t next = decide(); next != own_number()) {
    hand_baton_to(players[next]);
    await_baton();
  }
  if (actor.turn == Turn::kTimesOut) tell(Topic::kTurn, nullptr, "wakes: its time is up");
  if (actor.turn == Turn::kForNoReason) tell(Topic::kSurprise, nullptr, "wakes for no reason");
  return actor.turn;
}

void spin() {
  ++spins;
  streak = {};
  const std::size_t before = stage->progress;
  take_turn({.act = Act::kSpin, .ready = [before] { return stage->progress > before; }});
}

/// Runs after the thread's thread_local objects are destroyed, which may still take steps.
void leave(void* /*unused*/) {
  const Unseen unseen;
  tell(Topic::kEnd, nullptr, "ends");
  stage->actors[own_number()].ended = true;
  Player& next = players[decide()];
  self = nullptr;
  hand_baton_to(next);
}

pthread_key_t leaving_key() {
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    pthread_key_create(&made, leave);
    return made;
  }();
  return key;
}

void* enter(void* player) {
  {
    const Unseen unseen;
    pthread_setspecific(leaving_key(), player);
    self = static_cast<Player*>(player);
    self->kernel_id = gettid();
    await_baton();
  }
  return self->body(self->argument);
}

}  // namespace

Run run_scheduled(const std::function<void()>& scenario, const Schedule& schedule) {
  {
    const Unseen unseen;
    leaving_key();
    stage.emplace(schedule);
    players = {};
    streak = {};
    self = players.data();
    journal().thread_with_the_turn = self->kernel_id = gettid();
  }
  scenario();
  const Unseen unseen;
  if (!std::all_of(stage->actors.begin() + 1, stage->actors.end(), std::mem_fn(&Actor::ended))) {
    cannot_follow("a thread that outlives the scenario");
  }
  self = nullptr;
  journal().thread_with_the_turn = 0;
  Run run = std::move(stage->run);
  stage.reset();
  return run;
}

bool following() { return self != nullptr && !Backstage::entered(); }

std::optional<std::size_t> this_thread() {
  return self != nullptr ? std::optional(own_number()) : std::nullopt;
}

Turn await_turn(Step step) {
  const Unseen unseen;
  if (streak.latest) streak = {};
  const std::pair what(step.act, step.object);
  Turn turn = Turn::kGoesOn;
  // To be preempted before the third look at the same thing is like being so before the second.
  if (step.ready || step.deadline || std::ranges::count(streak.fruitless, what) < 2) {
    turn = take_turn(std::move(step));
  } else {
    ++stage->progress;
    if (++streak.repeats == Streak::kSpinning) {
      --stage->progress;
      spin();
      take_turn(std::move(step));
    }
  }
  streak.latest = what;
  if (is_freed(what.second)) {
    journal().culprit = what.second;
    tell(Topic::kTurn, nullptr, "uses what was freed");
    fail_by_symptom(kUseAfterFree, "A lock or an atomic was used after its owner had freed it.");
  }
  return turn;
}

void changed_nothing() {
  const Unseen unseen;
  --stage->progress;
  if (streak.repeats == 0) streak.fruitless.push_back(*streak.latest);
  streak.latest.reset();
}

void give_way() {
  const Unseen unseen;
  // libstdc++ yields a few times in the short spin before it sleeps. That spin ends by itself.
  if (streak.latest || streak.repeats == 0 || ++streak.repeats >= Streak::kSpinning) spin();
}

int times_spun() { return spins; }

Turn await_notify(Step sleep, Step then) {
  const Unseen unseen;
  streak = {};
  stage->actors[own_number()].after_notify = std::move(then);
  return take_turn(std::move(sleep));
}

int notify(const void* object, int most) {
  const Unseen unseen;
  const bool all = most >= static_cast<int>(kMostThreads);
  int woken = 0;
  for (; woken < most; ++woken) {
    const std::optional<std::size_t> sleeper = stage->wake_one(own_number(), object, all);
    if (!sleeper) break;
    if (recording()) tell(Topic::kWake, object, "wakes " + thread_name(*sleeper));
  }
  return woken;
}

void touch(const void* object) {
  if (following()) await_turn({Act::kWrite, object});
}

void wait_until_settled() {
  const Unseen unseen;
  streak = {};
  take_turn({Act::kSettle});
}

bool waits_with_a_timeout(std::size_t thread) {
  const std::optional<Step>& next = stage->actors[thread].next;
  return next && next->deadline;
}

std::optional<Time> time_to_first_timeout() {
  std::optional<Time> first;
  for (const Actor& actor : stage->actors) {
    if (!actor.next || !actor.next->deadline) continue;
    first = std::min(first.value_or(Time::max()), *actor.next->deadline - stage->now);
  }
  return first;
}

bool keep_to_one_order(bool keep) { return std::exchange(stage->one_order, keep); }

Holders& holders_of(const void* lock) {
  const Unseen unseen;
  return stage->holders_of(lock);
}

void forget_objects(const void* start, std::size_t size) { stage->forget_objects(start, size); }

Time now() { return stage->now += Time(10); }

int spawn(pthread_t* id, const pthread_attr_t* attributes, void* (*body)(void*), void* argument) {
  if (stage->actors.size() == kMostThreads) {
    cannot_follow("more than " + std::to_string(kMostThreads) + " threads");
  }
  Player* child = nullptr;
  {
    const Unseen unseen;
    child = &players[stage->add_thread(own_number())];
  }
  child->body = body;
  child->argument = argument;
  const Backstage backstage;  // TSan is to see this: all before a spawn happens before the thread.
  if (const int refusal = RT_REAL(pthread_create)(id, attributes, enter, child); refusal != 0) {
    const Unseen unseen;
    stage->actors.pop_back();
    return refusal;
  }
  child->id = *id;
  return 0;
}

void await_end(pthread_t id) {
  const Unseen unseen;
  for (std::size_t thread = stage->actors.size(); thread-- > 1;) {
    if (players[thread].id != id) continue;
    if (thread == own_number()) return;  // The real call refuses that.
    streak = {};
    take_turn({.act = Act::kJoin, .ready = [thread] { return stage->actors[thread].ended; }});
    stage->order(thread, own_number());
    return players[thread].id.reset();
  }
}

void name_newest_thread(std::string_view name) { name_thread(stage->actors.size() - 1, name); }

void cannot_follow(std::string_view what) {
  const Unseen unseen;
  journal().unfollowed.assign(what);
  fail({"something that the explorer can't follow"},
       "The explorer can't follow " + std::string(what) + ". Add --no_explorer for a plain run.");
}

}  // namespace rt::kit::explorer
