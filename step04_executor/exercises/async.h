// Exercise step04/async: Make co_await poll
//
// Task
//   Make a coroutine a future. `Awaiter` stands for one `co_await`, and `Async::advance` drives the
//   coroutine at each poll. They talk through the promise's `cx`, `awaiting`, `value` and
//   `exception`, which are in async_promise.h.
//
// Contract
//   - A poll runs the coroutine as far as it can get. A future that is Ready at once costs no
//     Pending, and any number of those in a row need no more stack than one.
//   - The coroutine is resumed only when the future that it awaits has finished. Until then each
//     poll passes its own `Context` on to that future, once.
//   - No future is polled after it was Ready or threw. Outputs may be move-only.
//   - What an awaited future throws, at any poll, comes out of the `co_await`, inside the
//     coroutine.
//   - At the coroutine's end, the poll gives its value or throws the exception that escaped it, and
//     the frame is freed. The given `finish` does all three.
//
// Check
//   ./bazelw test //tests/step04:async
//
// Help
//   step04_executor/6-bridge.md#the-co_await-bridge
//   ./bazelw run //:learn -- hint step04/async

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
#include "tools/exercises/not_started.h"

namespace rt {

/// What `co_await future` turns into. It and the future both live in the
/// coroutine's frame, which never moves.
template <class F>
class Awaiter final : public AwaitPoint {
 public:
  Awaiter(F& future, PromiseBase& promise) : future_(future), promise_(promise) {}

  // `flatten` only asks the compiler to inline what this calls.
  [[gnu::flatten]] bool poll(Context& cx) override {
    // TODO: Poll the future, and keep its output or its exception for `await_resume`.
    rt::not_started();
  }

  /// True skips the suspension.
  bool await_ready() {
    // TODO: This is the future's first poll.
    rt::not_started();
  }

  /// The future has the waker already, and wakers never resume a coroutine.
  void await_suspend(std::coroutine_handle<> /*coroutine*/) {
    // TODO: Tell the promise where the coroutine has stopped.
    rt::not_started();
  }

  /// The value of the `co_await` expression.
  OutputOf<F> await_resume() {
    // TODO: Give the output, or throw the exception, inside the coroutine.
    rt::not_started();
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
    // TODO: Resume the coroutine, unless what it awaits is still Pending. If it runs to
    //   its end, `finish` gives the output.
    rt::not_started();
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
