// Names the misuses of a future that Rust's borrow checker would refuse to compile.
#ifndef STEP04_EXECUTOR_POLL_GUARD_H_
#define STEP04_EXECUTOR_POLL_GUARD_H_

#include <atomic>
#include <stdexcept>
#include <string>
#include <utility>

namespace rt {

/// A member of a future, through which every poll passes. Any thread may poll.
class PollGuard {
 public:
  PollGuard() = default;
  PollGuard(const PollGuard& other) noexcept : objection_(other.objection_.load()) {}
  PollGuard(PollGuard&& other) noexcept : objection_(other.objection_.load()) {
    other.object(" was polled after it had been moved from");
  }
  PollGuard& operator=(PollGuard other) noexcept {
    object(other.objection_.load());
    return *this;
  }

  /// Returns `poll()`. Throws std::logic_error instead if the future, which it
  /// calls `name`, has finished, was moved from, or is in the middle of a poll.
  template <class Fn>
  auto run(const char* name, Fn poll) {
    const char* objection = nullptr;
    if (!objection_.compare_exchange_strong(objection, kBusy)) refuse(name, objection);
    try {
      auto result = poll();
      object(result.is_ready() ? kFinished : nullptr);
      return result;
    } catch (...) {
      object(kFinished);
      throw;
    }
  }

 private:
  static constexpr const char* kBusy =
      " was polled during its own poll: it awaits itself, or two tasks await it";
  static constexpr const char* kFinished =
      " was polled after it had finished: it was awaited twice, or by two tasks";

  [[noreturn]] static void refuse(const char* name, const char* objection) {
    throw std::logic_error(std::string(name) + objection);
  }

  // Release, so that the thread whose `run` is let in next sees all of this poll.
  void object(const char* objection) { objection_.store(objection, std::memory_order_release); }

  std::atomic<const char*> objection_ = nullptr;  // Null while a poll is welcome.
};

}  // namespace rt

#endif  // STEP04_EXECUTOR_POLL_GUARD_H_
