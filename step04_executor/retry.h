// Tries something that can fail until it works, with a pause between tries.
//
//   const auto ask = [] { return timeout(1s, request()); };
//   Result<Reply, TimedOut> reply = co_await retry(3, 100ms, ask);
#ifndef STEP04_EXECUTOR_RETRY_H_
#define STEP04_EXECUTOR_RETRY_H_

#include <stdexcept>
#include <type_traits>
#include <utility>

#include "step03_combinators/try_future.h"
#include "step04_executor/async.h"
#include "step04_executor/sleep.h"

namespace rt {

// g++ warns, for no good reason, of a frame that holds its caller's lambda.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wsubobject-linkage"
#endif

/// Each call of `attempt()` makes a new future of a Result. Gives the first
/// success, or the error of the last of `tries`, which must be at least 1.
template <class Attempt, TryFuture F = std::invoke_result_t<Attempt&>>
Async<OutputOf<F>> retry(int tries, Wait pause, Attempt attempt) {
  // [exercise] Try until one succeeds or none is left, and pause between two tries.
  if (tries < 1) throw std::invalid_argument("retry needs at least one try");
  while (true) {
    OutputOf<F> result = co_await attempt();
    if (result || --tries == 0) co_return std::move(result);
    co_await sleep(pause);
  }
  // [end]
}

#pragma GCC diagnostic pop

}  // namespace rt

#endif  // STEP04_EXECUTOR_RETRY_H_
