// What the checks of the semaphore and of Notify share: a task that stands in a line.
#ifndef TESTS_STEP06_QUEUED_TASK_H_
#define TESTS_STEP06_QUEUED_TASK_H_

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "step02_future/future.h"
#include "tests/kit/check.h"
#include "tests/kit/function.h"
#include "tests/kit/probe.h"

namespace rt::step06 {

inline constexpr kit::Mistake kLeftInLine{
    "a cancelled waiter left in the line",
    "A node dies with its future, so it must be out of the queue by then."};

inline constexpr kit::Mistake kPlaceLost{"a place in the line lost",
                                         "A waiter keeps its place however often it is polled."};

inline constexpr kit::Mistake kWokenForNothing{
    "a waiter woken for nothing", "A turn is for the first in line, and wakes nobody else."};

inline constexpr kit::Mistake kWakerUnderLock{
    "a waker cloned or dropped with a lock held",
    "A clone or a drop runs someone else's code. Copy the waker first, then lock."};

inline constexpr kit::Mistake kUsedAfterWake{
    "an object used after its wake",
    "A woken task may run at once, and destroy its future and whatever it waited on."};

/// One task and its future, which is on the heap so that any use after a cancel is seen.
template <class F>
class QueuedTask : public kit::Poller {
 public:
  QueuedTask(std::string name, F future)
      : Poller(std::move(name)), future_(std::make_unique<F>(std::move(future))) {}

  /// Polls, unless the future has finished. True if it has now.
  bool advance() {
    if (done_) return true;
    auto poll = run([this](Context& cx) { return future_->poll(cx); });
    if (poll.is_pending()) return false;
    done_ = true;
    output.emplace(poll.take());
    future_.reset();
    return true;
  }

  void expect_waiting(std::string_view why, const kit::Mistake& mistake = kit::kReadyTooSoon) {
    if (advance()) kit::fail(mistake, name() + " is Ready, although " + std::string(why) + ".");
  }

  void expect_done(std::string_view why, const kit::Mistake& mistake = kit::kNotReady) {
    if (!advance()) kit::fail(mistake, name() + " is Pending, although " + std::string(why) + ".");
  }

  /// It was Ready at its last poll, or else has been woken and is Ready now.
  void expect_turn(std::string_view why) {
    if (!done_) expect_woken(why);
    expect_done(why);
  }

  /// Fails unless the latest waker is still to be woken.
  void expect_asleep(std::string_view why, const kit::Mistake& mistake = kWokenForNothing) const {
    if (woken()) kit::fail(mistake, name() + " was woken, although " + std::string(why) + ".");
  }

  void cancel() {
    kit::step("the check destroys the future of " + name());
    future_.reset();
  }

  /// Polls twice with one waker, and runs `action` inside the second poll's clone or drop of it.
  void poll_twice(kit::Call call, kit::Function<void()> action) {
    kit::step("the check polls " + name() + " twice with one waker");
    const kit::TestWaker account("that waker");
    const Waker waker = Waker::from_raw(account.raw());
    Context cx(waker);
    std::ignore = future_->poll(cx);
    account.on_next(call, std::move(action));
    std::ignore = future_->poll(cx);
    account.on_next(call, {});
  }

  void poll_with_a_failing_clone() {
    struct NoClone {};
    static constexpr RawWakerVTable kVTable{[](void*) -> RawWaker { throw NoClone(); },
                                            [](void*) {}, [](void*) {}, [](void*) {}};
    kit::step("the check polls " + name() + " with a waker whose clone throws");
    const Waker waker = Waker::from_raw({nullptr, &kVTable});
    Context cx(waker);
    try {
      std::ignore = future_->poll(cx);
    } catch (const NoClone&) {
    }
  }

  std::optional<OutputOf<F>> output;

 private:
  std::unique_ptr<F> future_;
  bool done_ = false;
};

}  // namespace rt::step06

#endif  // TESTS_STEP06_QUEUED_TASK_H_
