// Exercise step04/retry: Try again, as a coroutine
//
// Task
//   Write `retry` as a coroutine. Each call of `attempt()` makes a new future, whose output is a
//   `Result` of the type `OutputOf<F>`. A `Result` tests true if it is a success.
//
//   g++ 12 miscompiles some coroutines, so give each `co_await` a statement of its own. See
//   step04_executor/5-coroutines.md#the-g-12-traps.
//
// Contract
//   - Nothing is attempted before the first poll, and that poll starts the first try.
//   - The first success is the output, at once. A `Result` may be move-only, and so may `attempt`.
//   - There are at most `tries` tries. If the last fails, its error is the output, at once.
//   - After any other failure, the next try starts when `pause` has passed. The wait blocks no
//     thread.
//   - A try's future is destroyed before that pause: it may hold a connection.
//   - What `attempt` or its future throws passes through, and ends the tries.
//   - Any number of tries needs no more stack than one.
//   - With `tries` below 1 it attempts nothing, and throws `std::invalid_argument`.
//
// Check
//   ./bazelw test //tests/step04:retry
//
// Help
//   step04_executor/5-coroutines.md#your-first-coroutine
//   ./bazelw run //:learn -- hint step04/retry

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
#include "tools/exercises/not_started.h"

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
  // TODO: Try until one succeeds or none is left, and pause between two tries.
  rt::not_started();
}

#pragma GCC diagnostic pop

}  // namespace rt

#endif  // STEP04_EXECUTOR_RETRY_H_
