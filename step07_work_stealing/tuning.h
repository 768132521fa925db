// What can be set in a Runtime.
#ifndef STEP07_WORK_STEALING_TUNING_H_
#define STEP07_WORK_STEALING_TUNING_H_

#include <cstddef>

namespace rt {

/// The first three can turn an idea off, to show what it buys.
struct Tuning {
  bool own_queues = true;  ///< Otherwise every task goes through the shared queue.
  bool stealing = true;
  int slot_cap = 64;  ///< The most polls in a row from a worker's slot. With 0 it has none.
  std::size_t blocking_threads = 64;  ///< The most jobs of `spawn_blocking` that run at once.

  /// Whether a worker naps before it waits for a crowd of busy sockets. That saves CPU,
  /// and can delay an event or a wake by the nap. See crowd.h.
  bool gathering = false;

  /// Whether workers reuse the memory of tasks and frames. That hides a use after free from ASan.
#ifdef __SANITIZE_ADDRESS__
  bool recycling = false;
#elif defined(__has_feature)  // clang has its own way to tell.
  bool recycling = !__has_feature(address_sanitizer);
#else
  bool recycling = true;
#endif
};

}  // namespace rt

#endif  // STEP07_WORK_STEALING_TUNING_H_
