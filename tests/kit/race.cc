#include "tests/kit/race.h"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <ctime>
#include <memory>
#include <mutex>
#include <string>

#include "tests/kit/journal.h"
#include "tests/kit/mistakes.h"
#include "tests/kit/threads.h"
#include "tests/kit/verdict.h"

namespace rt::kit {
namespace {

struct Hold {
  int points_left = 0;
  const char* before = nullptr;  // Set once the point is reached.
  std::mutex mutex;
  Gate gate;
};

thread_local Hold* hold_ahead = nullptr;
thread_local int spurious_wakes_left = 0;

void pass_point(const char* before) {
  Hold* const hold = hold_ahead;
  if (hold == nullptr || --hold->points_left > 0) return;
  hold_ahead = nullptr;
  {
    const std::lock_guard lock(hold->mutex);
    hold->before = before;
  }
  hold->gate.wait();
}

bool really_waits() {
  if (spurious_wakes_left > 0) {
    --spurious_wakes_left;
    return false;
  }
  pass_point("waits on its condition variable");
  return true;
}

}  // namespace

bool Race::next() {
  if (!held_) return false;
  ++round_;
  return true;
}

void Race::run(const Runner& first, const Runner& rival) {
  Hold hold;
  hold.points_left = round_;
  step(first.name + " begins on one thread");
  const Thread first_thread(first.name, [&] {
    hold_ahead = &hold;
    first.call();
    hold_ahead = nullptr;
  });
  settle();
  {
    const std::lock_guard lock(hold.mutex);
    held_ = hold.before != nullptr;
    if (held_) step(first.name + " is held up, just before it " + hold.before);
  }
  step(rival.name + " begins on another thread");
  const Thread rival_thread(rival.name, rival.call);
  if (rival_thread.done()) step(rival.name + " returns");
  if (held_) step(first.name + " goes on");
  hold.gate.open();
  expect(first_thread.done(), kLostWake,
         first.name + " sleeps for ever: " + rival.name + " came at an awkward moment.");
  expect(rival_thread.done(), kLostWake,
         rival.name + " sleeps for ever: it came in the middle of " + first.name + ".");
}

struct Tripwire::State : Hold {};

Tripwire::Tripwire(int point) : state_(std::make_unique<State>()) { state_->points_left = point; }

Tripwire::~Tripwire() = default;

void Tripwire::arm() { hold_ahead = state_.get(); }

bool Tripwire::holds(const std::string& name) {
  settle();
  const std::lock_guard lock(state_->mutex);
  if (state_->before != nullptr) step(name + " is held up, just before it " + state_->before);
  return state_->before != nullptr;
}

void Tripwire::release() { state_->gate.open(); }

void wake_spuriously(int times) { spurious_wakes_left = times; }

// The linker's --wrap sends every call of these three functions here: see KIT_LINK_FLAGS.
using LockFunction = int(pthread_mutex_t*);
using WaitFunction = void(std::condition_variable*, std::unique_lock<std::mutex>&);
using TimedWaitFunction = int(pthread_cond_t*, pthread_mutex_t*, clockid_t, const timespec*);

LockFunction real_lock asm("__real_pthread_mutex_lock");
LockFunction wrapped_lock asm("__wrap_pthread_mutex_lock");
WaitFunction wrapped_wait asm("__wrap__ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE");
TimedWaitFunction real_timed_wait asm("__real_pthread_cond_clockwait");
TimedWaitFunction wrapped_timed_wait asm("__wrap_pthread_cond_clockwait");

int wrapped_lock(pthread_mutex_t* mutex) {
  pass_point("takes a lock");
  return real_lock(mutex);
}

void wrapped_wait(std::condition_variable* condition, std::unique_lock<std::mutex>& lock) {
  if (really_waits()) pthread_cond_wait(condition->native_handle(), lock.mutex()->native_handle());
}

int wrapped_timed_wait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
                       const timespec* deadline) {
  return really_waits() ? real_timed_wait(condition, mutex, clock, deadline) : 0;
}

}  // namespace rt::kit
