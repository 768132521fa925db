// Lets one thread run at a time. Before each step that another could notice, a thread asks for its
// turn here, and the schedule says who gets it.
#ifndef TESTS_KIT_EXPLORER_SCHEDULER_H_
#define TESTS_KIT_EXPLORER_SCHEDULER_H_

#include <pthread.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "tests/kit/explorer/search.h"

namespace rt::kit::explorer {

/// Since the start of the clock, which in a scenario is virtual.
using Time = std::chrono::nanoseconds;

enum class Act : std::uint8_t {
  kRead,
  kWrite,
  kLock,
  kSleep,  // Until a notify.
  kEpoll,
  kNap,     // Until its deadline.
  kSpin,    // Until another thread has got somewhere.
  kSettle,  // Until no other thread can go on.
  kJoin,
  kStart,
};

/// A thread's next step.
struct Step {
  Act act;
  const void* object = nullptr;
  const void* also = nullptr;     // A second object that it concerns.
  std::function<bool()> ready{};  // Empty if it never has to wait.
  std::optional<Time> deadline{};
  bool may_end_for_no_reason = false;
};

enum class Turn : std::uint8_t { kGoesOn, kTimesOut, kForNoReason };

/// Runs `scenario` on this thread, and follows it and every thread that it starts.
Run run_scheduled(const std::function<void()>& scenario, const Schedule& schedule);

/// Whether the calling thread is part of a scenario, and not backstage. Nothing below but `touch`
/// and `this_thread` may be called unless it is.
bool following();

/// The calling thread's number in the scenario, backstage or not.
std::optional<std::size_t> this_thread();

/// Returns when the calling thread may take `step`.
Turn await_turn(Step step);

/// The same for `sleep`, which a `notify` of its object replaces with `then`.
Turn await_notify(Step sleep, Step then);

/// Ends up to `most` sleeps on `object`, and says how many. The schedule chooses which.
int notify(const void* object, int most);

/// The last step changed nothing, like a load or a failed try_lock. A thread that repeats such
/// steps is spinning, and has to let the others run.
void changed_nothing();
void give_way();

/// How often the calling thread has had to let the others run in that way. Any thread may ask.
int times_spun();

/// A step that changes `object`, for the kit's own objects. Does nothing unless following.
void touch(const void* object);

void wait_until_settled();
bool waits_with_a_timeout(std::size_t thread);

/// How long until the first of all timeouts runs out.
std::optional<Time> time_to_first_timeout();

/// Turns the search off or on, and returns the setting that it replaces.
bool keep_to_one_order(bool keep);

/// Who holds a lock: nobody, one thread some number of times, or some number of readers.
struct Holders {
  std::optional<std::size_t> owner;
  int count = 0;
};
Holders& holders_of(const void* lock);

/// Whatever next comes to lie in these bytes is another object.
void forget_objects(const void* start, std::size_t size);

/// The time, which passes only when a wait runs out.
Time now();

int spawn(pthread_t* id, const pthread_attr_t* attributes, void* (*body)(void*), void* argument);
void await_end(pthread_t id);
void name_newest_thread(std::string_view name);

/// Has the watchdog run the check again without the explorer.
[[noreturn]] void cannot_follow(std::string_view what);

}  // namespace rt::kit::explorer

#endif  // TESTS_KIT_EXPLORER_SCHEDULER_H_
