// Why a future must not move once it has been polled, and how to forbid it.
#ifndef STEP02_FUTURE_PIN_H_
#define STEP02_FUTURE_PIN_H_

#include <array>
#include <string>
#include <utility>

#include "step02_future/child.h"
#include "step02_future/future.h"

namespace rt {

/// Spells out a word, one letter a poll.
///
/// Its first poll points `cursor_` at its own `word_`, just as a coroutine
/// keeps a pointer to one of its locals. Move it after that, and the new
/// object's cursor still reads the old object.
class Speller {
 public:
  using Output = std::string;

  explicit Speller(std::array<char, 4> word) : word_(word) {}

  Poll<std::string> poll(Context& cx) {
    if (spelled_.size() == word_.size()) throw UsedUp();
    if (cursor_ == nullptr) cursor_ = word_.data();
    spelled_ += *cursor_++;
    if (spelled_.size() == word_.size()) return Ready{spelled_};
    cx.waker().wake_by_ref();
    return Pending{};
  }

 private:
  std::array<char, 4> word_;
  const char* cursor_ = nullptr;
  std::string spelled_;
};

/// Holds a future and can't be moved, so the mistake doesn't compile.
template <class F>
class Pinned {
 public:
  using Output = OutputOf<F>;

  explicit Pinned(F future) : future_(std::move(future)) {}
  Pinned(Pinned&&) = delete;
  Pinned& operator=(Pinned&&) = delete;

  Poll<Output> poll(Context& cx) { return future_.poll(cx); }

 private:
  Child<F> future_;
};

}  // namespace rt

#endif  // STEP02_FUTURE_PIN_H_
