// Stands in front of the calls by which a thread starts, sleeps or tells the time: a futex is what
// atomic::wait, semaphores, latches and futures sleep on. Sockets and epoll stay real, and count as
// one object, the kernel.

#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <cstdarg>
#include <ctime>
#include <optional>

#include "tests/kit/explorer/backstage.h"
#include "tests/kit/explorer/deadline.h"
#include "tests/kit/explorer/scheduler.h"
#include "tests/kit/explorer/transcript.h"

extern "C" const char __executable_start[], etext[];  // The linker puts these around our own code.

namespace {

using namespace rt::kit::explorer;

const char kernel = 0;

// The first call looks up the real function, which allocates. Left to the leak checker, which
// yields with the allocator locked, it would deadlock.
[[maybe_unused]] const int kFirstYield = sched_yield();

[[gnu::always_inline]] inline bool called_by_a_shared_library() {
  const auto* const caller = static_cast<const char*>(__builtin_return_address(0));
  return caller < __executable_start || caller >= etext;
}

/// Not for a shared library's calls: a sanitizer closes files in the middle of its report.
[[gnu::always_inline]] inline void enter_kernel(const char* to) {
  if (!following() || called_by_a_shared_library()) return;
  await_turn({Act::kWrite, &kernel});
  tell(Topic::kCall, nullptr, to);
}

int failing_with(int error) {
  errno = error;
  return -1;
}

int futex(const int* word, int operation, int value, const timespec* timeout) {
  const int command = operation & FUTEX_CMD_MASK;
  if (command == FUTEX_WAKE || command == FUTEX_WAKE_BITSET) {
    // As `also`, it may have been freed: libstdc++ itself notifies when the waiter may be gone.
    await_turn({Act::kWrite, nullptr, word});
    const int woken = notify(word, value);
    if (woken == 0) tell(Topic::kWake, word, "notifies, and wakes nobody");
    return woken;
  }
  if (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET) cannot_follow("this use of a futex");
  std::optional<Time> deadline;
  if (timeout != nullptr) deadline = to_time(*timeout) + (command == FUTEX_WAIT ? now() : Time());
  await_turn({Act::kWrite, word});
  if (__atomic_load_n(word, __ATOMIC_RELAXED) != value) return failing_with(EAGAIN);
  const Turn turn =
      await_notify({.act = Act::kSleep, .object = word, .deadline = deadline}, {Act::kRead, word});
  return turn == Turn::kTimesOut ? failing_with(ETIMEDOUT) : 0;
}

int nap_until(Time end) {
  await_turn({.act = Act::kNap, .deadline = end});
  return 0;
}

/// Asks without taking the events, and without TSan's knowledge.
bool has_events(int epoll) {
  pollfd wanted{epoll, POLLIN, 0};
  const timespec no_time{};
  return RT_REAL(syscall)(SYS_ppoll, &wanted, 1, &no_time, nullptr, 0) != 0;
}

}  // namespace

extern "C" {

int pthread_create(pthread_t* id, const pthread_attr_t* attributes, void* (*body)(void*),
                   void* argument) {
  if (following()) return spawn(id, attributes, body, argument);
  return RT_REAL(pthread_create)(id, attributes, body, argument);
}

int pthread_join(pthread_t id, void** result) {
  if (following()) await_end(id);
  return RT_REAL(pthread_join)(id, result);
}

// It reads six arguments however many there are, as the real one does.
[[gnu::no_sanitize_address]] long syscall(long number, ...) {
  va_list list;
  va_start(list, number);
  const std::array<long, 6> words{va_arg(list, long), va_arg(list, long), va_arg(list, long),
                                  va_arg(list, long), va_arg(list, long), va_arg(list, long)};
  va_end(list);
  if (number == SYS_futex && following()) {
    // NOLINTBEGIN(performance-no-int-to-ptr)
    return futex(reinterpret_cast<int*>(words[0]), static_cast<int>(words[1]),
                 static_cast<int>(words[2]), reinterpret_cast<timespec*>(words[3]));
    // NOLINTEND(performance-no-int-to-ptr)
  }
  return RT_REAL(syscall)(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

// From g++ 16 on, the short spin before a wait sleeps is in the shared library. Were it to give
// way, a thread would never fall asleep while another could run.
int sched_yield() {
  if (!following() || called_by_a_shared_library()) return RT_REAL(sched_yield)();
  give_way();
  return 0;
}

int clock_gettime(clockid_t clock, timespec* time) {
  if (!following() || (clock != CLOCK_MONOTONIC && clock != CLOCK_REALTIME)) {
    return RT_REAL(clock_gettime)(clock, time);
  }
  const Time::rep count = now().count();
  *time = {count / std::nano::den, count % std::nano::den};
  return 0;
}

int nanosleep(const timespec* span, timespec* left) {
  return following() ? nap_until(now() + to_time(*span)) : RT_REAL(nanosleep)(span, left);
}

int usleep(useconds_t span) {
  return following() ? nap_until(now() + std::chrono::microseconds(span)) : RT_REAL(usleep)(span);
}

int epoll_wait(int epoll, epoll_event* events, int most, int milliseconds) {
  if (!following()) return RT_REAL(epoll_wait)(epoll, events, most, milliseconds);
  Step step{Act::kEpoll, &kernel};
  if (milliseconds != 0) step.ready = [epoll] { return has_events(epoll); };
  if (milliseconds > 0) step.deadline = now() + std::chrono::milliseconds(milliseconds);
  await_turn(step);
  const int count = RT_REAL(epoll_wait)(epoll, events, most, 0);
  tell(Topic::kCall, nullptr, count == 0 ? "gets no event from epoll" : "gets an event from epoll");
  return count;
}

int epoll_ctl(int epoll, int operation, int fd, epoll_event* event) {
  enter_kernel("tells epoll what to watch");
  return RT_REAL(epoll_ctl)(epoll, operation, fd, event);
}

int eventfd_write(int fd, eventfd_t value) {
  enter_kernel("interrupts epoll");
  return RT_REAL(eventfd_write)(fd, value);
}

ssize_t send(int fd, const void* bytes, size_t size, int flags) {
  enter_kernel("sends");
  return RT_REAL(send)(fd, bytes, size, flags);
}

ssize_t recv(int fd, void* bytes, size_t size, int flags) {
  enter_kernel("receives");
  return RT_REAL(recv)(fd, bytes, size, flags);
}

ssize_t write(int fd, const void* bytes, size_t size) {
  enter_kernel("writes to a descriptor");
  return RT_REAL(write)(fd, bytes, size);
}

int shutdown(int fd, int how) {
  enter_kernel("shuts a socket down");
  return RT_REAL(shutdown)(fd, how);
}

int close(int fd) {
  enter_kernel("closes a descriptor");
  return RT_REAL(close)(fd);
}

}  // extern "C"
