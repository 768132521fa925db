// A task, which step 4 introduces, is a future that shares its thread with others.
// So it must not block that thread, and `run` and `block_on` refuse to.
#ifndef STEP02_FUTURE_IN_TASK_H_
#define STEP02_FUTURE_IN_TASK_H_

#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>

namespace rt {

/// Marks this thread as running a task's code, until the end of the scope.
class InTask {
 public:
  InTask() : outer_(std::exchange(turn_, ++turns_)) {}
  InTask(const InTask&) = delete;
  InTask& operator=(const InTask&) = delete;
  ~InTask() { turn_ = outer_; }

  /// A number that tells this thread's scopes apart, or 0 outside them all.
  static std::uint64_t turn() { return turn_; }

  /// Inside a task, throws a logic_error that names `call`.
  static void refuse(const char* call) {
    if (turn_ == 0) return;
    throw std::logic_error(std::string(call) +
                           " inside a task would block the thread that runs the other tasks: "
                           "co_await the future, or spawn it");
  }

 private:
  static inline thread_local std::uint64_t turns_ = 0;
  static inline thread_local std::uint64_t turn_ = 0;
  std::uint64_t outer_;
};

}  // namespace rt

#endif  // STEP02_FUTURE_IN_TASK_H_
