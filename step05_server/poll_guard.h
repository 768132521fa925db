// Names a poll that comes after Ready. On a socket it would wait, perhaps for ever.
#ifndef STEP05_SERVER_POLL_GUARD_H_
#define STEP05_SERVER_POLL_GUARD_H_

#include <stdexcept>
#include <string>
#include <utility>

namespace rt {

/// A member of a future, which makes each of its polls through it.
class PollGuard {
 public:
  PollGuard() = default;
  PollGuard(const PollGuard&) = default;
  PollGuard(PollGuard&& other) noexcept : spent_(std::exchange(other.spent_, true)) {}
  PollGuard& operator=(PollGuard other) noexcept {
    spent_ = other.spent_;
    return *this;
  }

  /// Gives `poll()`. Throws if an earlier one was Ready or threw, or after a move.
  template <class Fn>
  auto run(const char* future, Fn poll) {
    if (std::exchange(spent_, true)) {
      throw std::logic_error(std::string(future) +
                             " was polled after it finished or was moved from");
    }
    auto result = poll();
    spent_ = result.is_ready();
    return result;
  }

 private:
  bool spent_ = false;
};

}  // namespace rt

#endif  // STEP05_SERVER_POLL_GUARD_H_
