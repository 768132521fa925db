// The part of a probe that knows no future's type: it hands out wakers and judges what is done
// with them.
#ifndef TESTS_KIT_REFEREE_H_
#define TESTS_KIT_REFEREE_H_

#include <string>
#include <string_view>
#include <vector>

#include "step02_future/raw_waker.h"
#include "tests/kit/function.h"
#include "tests/kit/test_waker.h"

namespace rt::kit {

/// Poll number N gets a fresh "waker N". Each `why` is a clause that says what the test knows:
/// "its inner future has finished". Use it from one thread at a time.
class Referee {
 public:
  /// `name` is what the step log calls the thing polled: "the map".
  explicit Referee(std::string name);

  int polls() const { return static_cast<int>(wakers_.size()) - 1; }

  /// The waker of the latest poll, and the one that the next poll will get.
  TestWaker last_waker() const { return wakers_.at(wakers_.size() - 2); }
  TestWaker next_waker() const { return wakers_.back(); }

  bool woken() const { return last_waker().wakes() > 0; }

  /// Fails, with an old waker or a lost wake, unless the latest waker has been woken.
  void expect_woken(std::string_view why) const;

  /// Fails, as spinning, if the latest waker has been woken.
  void expect_not_woken(std::string_view why) const;

  /// Fails, as a leak, if any waker of any poll is still held.
  void expect_wakers_released(std::string_view why) const;

  /// For the rare future that is meant to stay Pending for ever.
  void allow_no_wake() { needs_wake_ = false; }

 protected:
  /// Calls `poll`, which takes over the share and returns true for Ready. After Pending, fails
  /// unless the waker was woken or kept. The step log names `operation`, unless it is empty.
  void judge(const Function<bool(RawWaker)>& poll, std::string_view operation);

  /// After Pending: true if the poll woke its own waker, and so asks for another. Fails as spinning
  /// when that goes on for ever.
  bool wants_another_poll();

  [[noreturn]] void fail_not_ready(std::string_view why) const;
  [[noreturn]] void fail_ready_too_soon(std::string_view why) const;
  const std::string& name() const { return name_; }

 private:
  void add_waker();
  void expect_wake_arranged() const;

  std::string name_;
  std::vector<TestWaker> wakers_;
  std::vector<int> wakes_before_;  // Of each older waker, when the latest poll began.
  int self_wakes_ = 0;
  bool needs_wake_ = true;
};

}  // namespace rt::kit

#endif  // TESTS_KIT_REFEREE_H_
