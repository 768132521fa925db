// Stands in front of the C library's locks and condition variables, for every caller: libstdc++'s
// own code too. In a scenario each waits for its turn, and then makes the real call, which can no
// longer block and which tells TSan what is ordered.

#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <optional>

#include "tests/kit/explorer/backstage.h"
#include "tests/kit/explorer/deadline.h"
#include "tests/kit/explorer/scheduler.h"
#include "tests/kit/explorer/transcript.h"
#include "tests/kit/journal.h"

namespace {

using namespace rt::kit::explorer;

/// The step of taking `lock`.
Step locking(const void* lock, bool shared, bool recursive, std::optional<Time> deadline = {}) {
  // Small enough for std::function not to allocate.
  const auto ready = [holders = &holders_of(lock), me = static_cast<int>(*this_thread()), shared,
                      recursive] {
    return holders->count == 0 || (shared && !holders->owner) ||
           (recursive && holders->owner == static_cast<std::size_t>(me));
  };
  return {.act = Act::kLock, .object = lock, .ready = ready, .deadline = deadline};
}

Step locking(pthread_mutex_t* mutex, std::optional<Time> deadline = {}) {
  return locking(mutex, false, (mutex->__data.__kind & 3) == PTHREAD_MUTEX_RECURSIVE, deadline);
}

void hold(const void* lock, bool shared) {
  Holders& holders = holders_of(lock);
  if (!shared) holders.owner = this_thread();
  ++holders.count;
  tell(Topic::kLock, lock, "locks {}");
}

void release(const void* lock) {
  Holders& holders = holders_of(lock);
  if (holders.count > 0 && --holders.count == 0) holders.owner.reset();
}

void unlock(const void* lock) {
  if (!following()) return;
  await_turn({Act::kWrite, lock});
  tell(Topic::kLock, lock, "unlocks {}");
  release(lock);
}

template <class Call>
int try_lock(const void* lock, bool shared, Call call) {
  if (!following()) return call();
  await_turn({Act::kWrite, lock});
  const int error = call();
  if (error == 0) {
    hold(lock, shared);
  } else {
    tell(Topic::kLock, lock, "finds {} locked");
    changed_nothing();
  }
  return error;
}

/// glibc records the owner in every mutex, though a plain one never looks at it.
bool would_wait_for_itself(pthread_mutex_t* mutex) {
  const int owner = __atomic_load_n(&mutex->__data.__owner, __ATOMIC_RELAXED);
  return owner != 0 && mutex->__data.__kind == PTHREAD_MUTEX_NORMAL && owner == gettid();
}

int lock(pthread_mutex_t* mutex, std::optional<Time> deadline) {
  if (!deadline && would_wait_for_itself(mutex)) rt::kit::journal().locked_twice = true;
  if (following()) {
    if (await_turn(locking(mutex, deadline)) == Turn::kTimesOut) return ETIMEDOUT;
    hold(mutex, false);
  }
  return RT_REAL(pthread_mutex_lock)(mutex);
}

void lock(pthread_rwlock_t* lock, bool shared) {
  if (!following()) return;
  await_turn(locking(lock, shared, false));
  hold(lock, shared);
}

int wait(pthread_cond_t* condition, pthread_mutex_t* mutex, std::optional<Time> deadline) {
  await_turn({Act::kWrite, condition, mutex});
  tell(Topic::kCondition, condition, "unlocks, and waits on {}");
  RT_REAL(pthread_mutex_unlock)(mutex);
  release(mutex);
  Step relock = locking(mutex);
  relock.also = condition;
  const Turn turn = await_notify({.act = Act::kSleep,
                                  .object = condition,
                                  .deadline = deadline,
                                  .may_end_for_no_reason = true},
                                 relock);
  if (turn != Turn::kGoesOn) await_turn(relock);
  hold(mutex, false);
  RT_REAL(pthread_mutex_lock)(mutex);
  return turn == Turn::kTimesOut ? ETIMEDOUT : 0;
}

void signal(pthread_cond_t* condition, int most) {
  if (!following()) return;
  await_turn({Act::kWrite, condition});
  tell(Topic::kCondition, condition, "notifies {}");
  if (notify(condition, most) == 0) tell(Topic::kCondition, condition, "wakes nobody");
}

}  // namespace

extern "C" {

int pthread_mutex_lock(pthread_mutex_t* mutex) { return lock(mutex, std::nullopt); }

int pthread_mutex_timedlock(pthread_mutex_t* mutex, const timespec* end) {
  return following() ? lock(mutex, to_time(*end)) : RT_REAL(pthread_mutex_timedlock)(mutex, end);
}

int pthread_mutex_clocklock(pthread_mutex_t* mutex, clockid_t clock, const timespec* end) {
  if (following()) return lock(mutex, to_time(*end));
  return RT_REAL(pthread_mutex_clocklock)(mutex, clock, end);
}

int pthread_mutex_trylock(pthread_mutex_t* mutex) {
  return try_lock(mutex, false, [&] { return RT_REAL(pthread_mutex_trylock)(mutex); });
}

int pthread_mutex_unlock(pthread_mutex_t* mutex) {
  unlock(mutex);
  return RT_REAL(pthread_mutex_unlock)(mutex);
}

int pthread_rwlock_rdlock(pthread_rwlock_t* shared) {
  lock(shared, true);
  return RT_REAL(pthread_rwlock_rdlock)(shared);
}

int pthread_rwlock_wrlock(pthread_rwlock_t* shared) {
  lock(shared, false);
  return RT_REAL(pthread_rwlock_wrlock)(shared);
}

int pthread_rwlock_tryrdlock(pthread_rwlock_t* shared) {
  return try_lock(shared, true, [&] { return RT_REAL(pthread_rwlock_tryrdlock)(shared); });
}

int pthread_rwlock_trywrlock(pthread_rwlock_t* shared) {
  return try_lock(shared, false, [&] { return RT_REAL(pthread_rwlock_trywrlock)(shared); });
}

int pthread_rwlock_unlock(pthread_rwlock_t* shared) {
  unlock(shared);
  return RT_REAL(pthread_rwlock_unlock)(shared);
}

int pthread_cond_wait(pthread_cond_t* condition, pthread_mutex_t* mutex) {
  if (following()) return wait(condition, mutex, std::nullopt);
  return RT_REAL(pthread_cond_wait)(condition, mutex);
}

int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex, const timespec* end) {
  if (following()) return wait(condition, mutex, to_time(*end));
  return RT_REAL(pthread_cond_timedwait)(condition, mutex, end);
}

int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
                           const timespec* end) {
  if (following()) return wait(condition, mutex, to_time(*end));
  return RT_REAL(pthread_cond_clockwait)(condition, mutex, clock, end);
}

int pthread_cond_signal(pthread_cond_t* condition) {
  signal(condition, 1);
  return RT_REAL(pthread_cond_signal)(condition);
}

int pthread_cond_broadcast(pthread_cond_t* condition) {
  signal(condition, INT_MAX);
  return RT_REAL(pthread_cond_broadcast)(condition);
}

// Every `throw` comes here too, so this takes a step only if another thread is inside.
int pthread_once(pthread_once_t* once, void (*routine)()) {
  if (!following()) return RT_REAL(pthread_once)(once, routine);
  Holders& inside = holders_of(once);
  if (inside.count > 0) await_turn(locking(once, false, false));
  struct Leave {  // The routine may throw.
    Holders& inside;
    ~Leave() { inside.count = 0; }
  } const leave{inside};
  inside.count = 1;
  return RT_REAL(pthread_once)(once, routine);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define RT_REFUSE(name, parameters, arguments) \
  int name parameters {                        \
    if (following()) cannot_follow(#name);     \
    return RT_REAL(name) arguments;            \
  }
// NOLINTEND(bugprone-macro-parentheses)

RT_REFUSE(pthread_barrier_wait, (pthread_barrier_t * barrier), (barrier))
RT_REFUSE(pthread_spin_lock, (pthread_spinlock_t * spinlock), (spinlock))
RT_REFUSE(pthread_rwlock_timedrdlock, (pthread_rwlock_t * shared, const timespec* end),
          (shared, end))
RT_REFUSE(pthread_rwlock_timedwrlock, (pthread_rwlock_t * shared, const timespec* end),
          (shared, end))
RT_REFUSE(pthread_rwlock_clockrdlock,
          (pthread_rwlock_t * shared, clockid_t clock, const timespec* end), (shared, clock, end))
RT_REFUSE(pthread_rwlock_clockwrlock,
          (pthread_rwlock_t * shared, clockid_t clock, const timespec* end), (shared, clock, end))
RT_REFUSE(sem_wait, (sem_t * semaphore), (semaphore))
RT_REFUSE(sem_timedwait, (sem_t * semaphore, const timespec* end), (semaphore, end))
RT_REFUSE(sem_clockwait, (sem_t * semaphore, clockid_t clock, const timespec* end),
          (semaphore, clock, end))

}  // extern "C"
