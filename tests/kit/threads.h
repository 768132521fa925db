// Orders the events of several threads without guessing at how long they take.
#ifndef TESTS_KIT_THREADS_H_
#define TESTS_KIT_THREADS_H_

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "tests/kit/function.h"
#include "tests/kit/mistakes.h"
#include "trace/hook.h"

namespace rt::kit {

/// Returns once every other thread has ended or is asleep, so that nothing more happens until the
/// caller acts. A thread that keeps running, or naps in a loop, fails the check as spinning.
void settle();

/// Settles, then says whether any thread sleeps with a timeout. Given `left`, the first timeout
/// must also run out that far from now, to a millisecond. Only the explorer can see that.
bool sleeps_with_a_timeout(std::optional<std::chrono::nanoseconds> left = {});

/// A thread for a call that may block. The destructor joins it.
class Thread {
 public:
  /// `name` is what the step log calls it: "the receiver".
  Thread(std::string name, Function<void()> body);
  ~Thread();

  /// Settles, then says whether the body has returned.
  bool done() const;

  /// Settles, then fails unless the body has returned.
  void expect_done(const Mistake& mistake, std::string_view detail) const;

  /// Settles, then fails unless the body is asleep. A sleep with a timeout counts as spinning.
  void expect_blocked(const Mistake& mistake, std::string_view detail) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Holds threads back until it is opened, and stays open.
class Gate {
 public:
  Gate();
  ~Gate();
  void open();
  void wait();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Runs `hook` at each trace event of given code, on the thread where it happens, until the end of
/// the scope. This is how a wake is injected just before a kPark, or during a kPoll. One at a time,
/// and declared before any thread that emits. Events that the hook itself causes are not heard.
class OnTrace {
 public:
  explicit OnTrace(Function<void(const trace::Event&)> hook);
  OnTrace(const OnTrace&) = delete;
  OnTrace& operator=(const OnTrace&) = delete;
  ~OnTrace();
};

}  // namespace rt::kit

#endif  // TESTS_KIT_THREADS_H_
