// Linked into a program, this counts its steals, wakes and locks, and prints them when it ends.
// The linker's --wrap sends each call of a function NAME to __wrap_NAME: bench/BUILD lists them.

#include <pthread.h>
#include <sys/resource.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdio>

#include "trace/hook.h"

namespace rt::bench {
namespace {

struct alignas(128) Counts {
  std::atomic<long> steals = 0;
  std::atomic<long> wakes = 0;
  std::atomic<long> locks = 0;
};

// Threads count apart, or the counting would be what they contend for.
std::array<Counts, 64> all;
std::atomic<std::size_t> threads = 0;

Counts& mine() {
  thread_local Counts& counts = all[threads++ % all.size()];
  return counts;
}

void hear(const trace::Event& event) {
  if (event.kind == trace::Kind::kStolen) ++mine().steals;
  if (event.kind == trace::Kind::kUnpark) ++mine().wakes;
}

long total(std::atomic<long> Counts::* which) {
  long sum = 0;
  for (const Counts& counts : all) sum += counts.*which;
  return sum;
}

[[gnu::constructor]] void start_counting() { trace::listener = hear; }

[[gnu::destructor]] void print_counts() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::printf("steals: %ld\nwakes: %ld\nlocks: %ld\nsleeps: %ld\n", total(&Counts::steals),
              total(&Counts::wakes), total(&Counts::locks), usage.ru_nvcsw);
}

int count_if_taken(int error) {
  if (error == 0) ++mine().locks;
  return error;
}

}  // namespace

#define COUNT_LOCKS(function)                   \
  extern "C" int __real_##function(void* lock); \
  extern "C" int __wrap_##function(void* lock) { return count_if_taken(__real_##function(lock)); }

COUNT_LOCKS(pthread_mutex_lock)
COUNT_LOCKS(pthread_mutex_trylock)
COUNT_LOCKS(pthread_rwlock_rdlock)
COUNT_LOCKS(pthread_rwlock_tryrdlock)
COUNT_LOCKS(pthread_rwlock_wrlock)
COUNT_LOCKS(pthread_rwlock_trywrlock)

// A wait on a condition variable takes its mutex again, however it ends.
extern "C" {

int __real_pthread_cond_wait(pthread_cond_t*, pthread_mutex_t*);
int __wrap_pthread_cond_wait(pthread_cond_t* condition, pthread_mutex_t* mutex) {
  ++mine().locks;
  return __real_pthread_cond_wait(condition, mutex);
}

int __real_pthread_cond_clockwait(pthread_cond_t*, pthread_mutex_t*, clockid_t, const timespec*);
int __wrap_pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex,
                                  clockid_t clock, const timespec* deadline) {
  ++mine().locks;
  return __real_pthread_cond_clockwait(condition, mutex, clock, deadline);
}

}  // extern "C"

}  // namespace rt::bench
