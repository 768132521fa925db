// `async fn` for C++: the compiler writes the state machine, and this file
// makes it a Future.
//
//   Async<int> add_one_later(int x) {
//     co_await sleep(100ms);
//     co_return x + 1;
//   }
#ifndef STEP04_EXECUTOR_ASYNC_H_
#define STEP04_EXECUTOR_ASYNC_H_

#include <coroutine>
#include <exception>
#include <optional>
#include <type_traits>
#include <utility>

#include "step02_future/future.h"
#include "step04_executor/async_promise.h"
#include "step04_executor/poll_guard.h"

namespace rt {

/// What `co_await future` turns into. It and the future both live in the
/// coroutine's frame, which never moves.
template <class F>
class Awaiter final : public AwaitPoint {
 public:
  Awaiter(F& future, PromiseBase& promise) : future_(future), promise_(promise) {}

  // `flatten` only asks the compiler to inline what this calls.
  [[gnu::flatten]] bool poll(Context& cx) override {
    // [exercise] Poll the future, and keep its output or its exception for `await_resume`.
    try {
      auto poll = future_.poll(cx);
      if (poll.is_pending()) return false;
      output_.emplace(poll.take());
    } catch (...) {
      // A later poll runs outside the coroutine, beyond the reach of its `try`.
      exception_ = std::current_exception();
    }
    return true;
    // [end]
  }

  /// True skips the suspension.
  bool await_ready() {
    // [exercise] This is the future's first poll.
    return poll(*promise_.cx);
    // [end]
  }

  /// The future has the waker already, and wakers never resume a coroutine.
  void await_suspend(std::coroutine_handle<> /*coroutine*/) {
    // [exercise] Tell the promise where the coroutine has stopped.
    promise_.awaiting = this;
    // [end]
  }

  /// The value of the `co_await` expression.
  OutputOf<F> await_resume() {
    // [exercise] Give the output, or throw the exception, inside the coroutine.
    if (exception_) std::rethrow_exception(exception_);
    return std::move(*output_);
    // [end]
  }

 private:
  F& future_;
  PromiseBase& promise_;
  std::optional<OutputOf<F>> output_;
  std::exception_ptr exception_;
};

/// A coroutine that is a Future, and can `co_await` any Future. `Async<>` has
/// no value, so its Output is Unit.
///
/// It starts at its first poll. Destroying it cancels it: its locals are
/// destroyed where it stands. Parameters live in the frame, but a lambda's
/// captures don't, so pass what it needs as parameters.
template <class T = void>
class [[nodiscard]] Async {
 public:
  using Output = typename Promise<T>::Output;

  struct promise_type : Promise<T> {
    Async get_return_object() { return Async(Handle::from_promise(*this)); }

    template <class F, class = OutputOf<F>>
    Awaiter<std::remove_reference_t<F>> await_transform(F&& future) {
      return {future, *this};
    }
  };

  Async(Async&& other) noexcept
      : handle_(std::exchange(other.handle_, {})), guard_(std::move(other.guard_)) {}
  Async& operator=(Async other) noexcept {
    std::swap(handle_, other.handle_);
    std::swap(guard_, other.guard_);
    return *this;
  }
  ~Async() {
    if (handle_) handle_.destroy();
  }

  /// Costs one call for each coroutine between here and the future that waits.
  Poll<Output> poll(Context& cx) {
    return guard_.run("an Async", [&] { return advance(cx); });
  }

 private:
  using Handle = std::coroutine_handle<promise_type>;

  explicit Async(Handle handle) : handle_(handle) {}

  Poll<Output> advance(Context& cx) {
    // [exercise] Resume the coroutine, unless what it awaits is still Pending. If it runs to
    //   its end, `finish` gives the output.
    promise_type& promise = handle_.promise();
    if (promise.awaiting != nullptr && !promise.awaiting->poll(cx)) return Pending{};
    promise.awaiting = nullptr;
    promise.cx = &cx;
    handle_.resume();
    if (!handle_.done()) return Pending{};
    return Ready{finish()};
    // [end]
  }

  /// Gives the value of a coroutine that is done, or throws its exception. Frees
  /// the frame too: a parameter may be a sender whose end somebody is waiting for.
  Output finish() {
    const Async finished(std::exchange(handle_, {}));
    promise_type& promise = finished.handle_.promise();
    if (promise.exception) std::rethrow_exception(promise.exception);
    return std::move(*promise.value);
  }

  Handle handle_;
  PollGuard guard_;
};

}  // namespace rt

#endif  // STEP04_EXECUTOR_ASYNC_H_
