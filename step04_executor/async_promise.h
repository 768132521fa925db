// The part of a coroutine's frame that outsiders can reach.
#ifndef STEP04_EXECUTOR_ASYNC_PROMISE_H_
#define STEP04_EXECUTOR_ASYNC_PROMISE_H_

#include <coroutine>
#include <cstdio>
#include <exception>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include "step02_future/future.h"
#include "step04_executor/recyclable.h"

namespace rt {

/// A `co_await` at which a coroutine has stopped, with the future's type hidden.
class AwaitPoint {
 public:
  /// Polls the awaited future. True once the coroutine can go on.
  virtual bool poll(Context& cx) = 0;

 protected:
  ~AwaitPoint() = default;
};

/// What a coroutine and its `Async` tell each other.
struct PromiseBase : Recyclable {
  Context* cx = nullptr;           // Of the poll that is under way.
  AwaitPoint* awaiting = nullptr;  // Where the coroutine has stopped, if at a co_await.
  std::exception_ptr exception;    // What escaped from its body.

  std::suspend_always initial_suspend() { return {}; }         // Nothing runs before a poll.
  std::suspend_always final_suspend() noexcept { return {}; }  // The result stays readable.
  void unhandled_exception() { exception = std::current_exception(); }
};

/// Prints the error too: it is a bug that no `catch` should hide.
inline std::exception_ptr missing_co_return(const char* file, int line) {
  const std::string error = std::string(file) + ":" + std::to_string(line) +
                            ": this coroutine reached its end without a co_return of its value";
  std::fprintf(stderr, "%s\n", error.c_str());
  return std::make_exception_ptr(std::logic_error(error));
}

/// Adds the place for what `co_return` gives.
template <class T>
struct Promise : PromiseBase {
  using Output = T;
  void return_value(T result) { value.emplace(std::move(result)); }
  std::optional<T> value;

  // g++ doesn't warn of a path with no `co_return`. The builtins give the coroutine's place, as
  // std::source_location would, which g++ 13 can't compile here.
  std::suspend_always final_suspend(const char* file = __builtin_FILE(),
                                    int line = __builtin_LINE()) noexcept {
    if (!value && !exception) exception = missing_co_return(file, line);
    return {};
  }
};

template <>
struct Promise<void> : PromiseBase {
  using Output = Unit;
  void return_void() { value.emplace(); }
  std::optional<Unit> value;
};

}  // namespace rt

#endif  // STEP04_EXECUTOR_ASYNC_PROMISE_H_
