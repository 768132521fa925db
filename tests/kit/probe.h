// Polls by hand, with a fresh waker each time, and checks the contract at every poll.
//
//   Probe probe("the future", AddOneFuture(inner.future()));
//   probe.expect_pending("its inner future is still waiting");
//   inner.complete(1);
//   probe.expect_woken("its inner future has finished");
//   expect_equal(probe.expect_ready("its inner future has finished"), 2, "the output");
#ifndef TESTS_KIT_PROBE_H_
#define TESTS_KIT_PROBE_H_

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "step02_future/future.h"
#include "step02_future/live.h"
#include "tests/kit/check.h"
#include "tests/kit/referee.h"

namespace rt::kit {

/// Names the mistake when a Child refuses a poll, which its script then never sees.
[[noreturn]] inline void fail_used_up(const std::string& parent) {
  fail(kPollAfterReady,
       parent + " polled something that had finished, or that it had moved away or reset.");
}

/// For a thing with several ways to be polled: tells the step log which one `fn` calls.
template <class Fn>
struct Operation {
  std::string_view operation;
  Fn fn;

  auto operator()(Context& cx) { return fn(cx); }
};

/// Polls anything of the form `Poll<T>(Context&)`, such as a stream's `poll_next` or a sink's
/// `poll_ready`. One Poller stands for one task.
class Poller : public Referee {
 public:
  using Referee::Referee;

  /// Polls exactly once.
  template <class Fn, class Result = std::invoke_result_t<Fn&, Context&>>
  Result poll(Fn fn) {
    std::optional<Result> result;
    std::string_view operation;
    if constexpr (requires { fn.operation; }) operation = fn.operation;
    judge(
        [&](RawWaker raw) {
          // On the heap, so that ASan sees any use of a reference that was kept past the poll.
          const auto lent = std::make_unique<Lent>(raw);
          return result.emplace(fn(lent->cx)).is_ready();
        },
        operation);
    return std::move(*result);
  }

  /// Polls as an executor would: again and again, as long as each poll wakes its own waker.
  template <class Fn>
  auto run(Fn fn) {
    try {
      while (true) {
        auto result = poll(fn);
        if (result.is_ready() || !wants_another_poll()) return result;
      }
    } catch (const UsedUp&) {
      fail_used_up(name());
    }
  }

  /// Runs, and fails unless that ends in Pending.
  template <class Fn>
  void expect_pending(Fn fn, std::string_view why) {
    if (run(fn).is_ready()) fail_ready_too_soon(why);
  }

  /// Runs, and fails unless that ends in Ready. Returns the value.
  template <class Fn>
  auto expect_ready(Fn fn, std::string_view why) {
    auto result = run(fn);
    if (result.is_pending()) fail_not_ready(why);
    return result.take();
  }

 private:
  struct Lent {
    explicit Lent(RawWaker raw) : waker(Waker::from_raw(raw)) {}
    Waker waker;
    Context cx{waker};
  };
};

/// A Poller that owns one future or stream, and keeps it in one place.
template <class F>
class Probe : public Poller {
 public:
  Probe(std::string name, F future) : Poller(std::move(name)), future_(std::move(future)) {}
  Probe(Probe&&) = delete;

  auto poll() { return Poller::poll(PollIt{&get()}); }
  auto run() { return Poller::run(PollIt{&get()}); }
  void expect_pending(std::string_view why) { Poller::expect_pending(PollIt{&get()}, why); }
  auto expect_ready(std::string_view why) { return Poller::expect_ready(PollIt{&get()}, why); }

  F& get() { return future_.value(); }

  /// Cancels the future.
  void destroy() {
    step("the check destroys " + name());
    future_.reset();
  }

 private:
  struct PollIt {
    F* future;
    auto operator()(Context& cx) const {
      if constexpr (requires { future->poll_next(cx); }) {
        return future->poll_next(cx);
      } else {
        return Poll<OutputOf<F>>(future->poll(cx));  // OutputOf explains a wrong signature.
      }
    }
  };

  std::optional<F> future_;
};

}  // namespace rt::kit

#endif  // TESTS_KIT_PROBE_H_
