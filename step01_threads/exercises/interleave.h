// Exercise step01/interleave: Run jobs side by side
//
// Task
//   Write `interleave`, which runs blocking jobs side by side, so that their waits overlap and
//   don't add up. Compare `one_by_one` in job.h.
//
// Contract
//   - Every job runs once, on a new thread of its own, and all run at the same time.
//   - `interleave` returns only when the last job has ended. The list may be empty.
//   - A job may throw anything, and the others carry on. When all have ended, rethrow the exception
//     of the failed job that stands earliest in the list, whichever failed first in time.
//
// Check
//   ./bazelw test //tests/step01:interleave
//
// Help
//   step01_threads/1-threads.md#two-threads
//   ./bazelw run //:learn -- hint step01/interleave

// Blocking jobs side by side: a thread for each.
#ifndef STEP01_THREADS_INTERLEAVE_H_
#define STEP01_THREADS_INTERLEAVE_H_

#include <cstddef>
#include <exception>
#include <thread>
#include <vector>

#include "step01_threads/job.h"
#include "tools/exercises/not_started.h"

namespace rt {

/// Runs every job once, each on a thread of its own and all at the same time,
/// and returns when the last has ended.
///
/// A job that throws doesn't disturb the others. Once all have ended, the
/// exception of the earliest such job in the list is rethrown here.
inline void interleave(const std::vector<Job>& jobs) {
  // TODO: Start all the threads, join them all, then rethrow if a job threw.
  rt::not_started();
}

}  // namespace rt

#endif  // STEP01_THREADS_INTERLEAVE_H_
