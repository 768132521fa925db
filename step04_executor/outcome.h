// How a task ended, and what becomes of a failure that nobody can catch.
#ifndef STEP04_EXECUTOR_OUTCOME_H_
#define STEP04_EXECUTOR_OUTCOME_H_

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <stdexcept>
#include <utility>

#include "step03_combinators/try_future.h"

namespace rt {

/// The exception of a task that was destroyed before it finished.
class Cancelled : public std::runtime_error {
 public:
  Cancelled() : std::runtime_error("the task was cancelled") {}
};

/// How a task ended: its output, what it threw, or Cancelled.
template <class T>
using Outcome = Result<T, std::exception_ptr>;

/// The output, or else throws the exception.
template <class T>
T unwrap(Outcome<T> outcome) {
  if (!outcome) std::rethrow_exception(outcome.error());
  return std::move(*outcome);
}

/// Says on stderr what a task threw. A cancellation is no failure, and is left out.
inline void print_unclaimed(const std::exception_ptr& exception) {
  const auto print = [](const char* what) {
    std::fprintf(stderr, "rt: a task threw, and its handle was dropped: %s\n", what);
  };
  try {
    if (exception) std::rethrow_exception(exception);  // Null if somebody has moved it out.
  } catch (const Cancelled&) {
    return;
  } catch (const std::exception& error) {
    print(error.what());
  } catch (...) {
    print("something that is not a std::exception");
  }
}

/// The `State` that a task shares with its handle, with an optional Outcome as
/// its `value`. It goes when both have let go, so an exception that is still in
/// it then will never be seen, and is printed.
template <class State>
struct OutcomeState : State {
  ~OutcomeState() {
    if (this->value && !*this->value) print_unclaimed(this->value->error());
  }
};

/// Ends the program, for a misuse that a destructor finds: it can't throw.
[[noreturn]] inline void abort_with(const char* misuse) {
  std::fprintf(stderr, "rt: %s\n", misuse);
  std::abort();
}

}  // namespace rt

#endif  // STEP04_EXECUTOR_OUTCOME_H_
