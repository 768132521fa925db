// What the kernel says a process's threads are doing. Internal to the kit.
//
// Unlike elapsed time, this evidence means the same on a busy machine: a thread that only waits
// for a core counts as running.
#ifndef TESTS_KIT_PROCFS_H_
#define TESTS_KIT_PROCFS_H_

#include <cstdint>
#include <string>
#include <vector>

namespace rt::kit {

enum class Activity : std::uint8_t {
  kRunning,
  kNapping,           // In sleep_for or the like.
  kWaiting,           // For a descriptor, or anything else outside the process.
  kBlocked,           // On a lock, a condition or a join, until another thread acts.
  kBlockedForAWhile,  // The same or in epoll, with a timeout.
};

struct ThreadState {
  int id = 0;
  Activity activity = Activity::kRunning;
  std::int64_t sleeps = 0;  // Equal in two looks at a sleeping thread: it never woke in between.

  bool operator==(const ThreadState&) const = default;
};

std::vector<ThreadState> threads_of(int process);

/// The system call that a thread is asleep in, by name if it is one of the usual ones.
std::string system_call_of(int process, int thread);

bool has_children(int process);
double cpu_seconds(int process);
std::int64_t resident_mebibytes(int process);
bool has_debugger(int process);

}  // namespace rt::kit

#endif  // TESTS_KIT_PROCFS_H_
