// How each end of a connected pair reaches the state that the two share.
#ifndef STEP01_THREADS_STATE_PTR_H_
#define STEP01_THREADS_STATE_PTR_H_

#include <memory>
#include <stdexcept>
#include <utility>

namespace rt {

/// A shared_ptr whose `->` throws after a move, where a plain one would crash.
template <class State>
class StatePtr {
 public:
  explicit StatePtr(std::shared_ptr<State> state) : state_(std::move(state)) {}

  State* operator->() const {
    if (!state_) refuse();
    return get();
  }
  State* get() const { return state_.get(); }
  /// True once the other end has gone.
  bool alone() const { return state_.use_count() == 1; }
  explicit operator bool() const { return state_ != nullptr; }

 private:
  [[noreturn]] static void refuse() {
    throw std::logic_error("a channel end or a future was used after it was moved from");
  }

  std::shared_ptr<State> state_;
};

}  // namespace rt

#endif  // STEP01_THREADS_STATE_PTR_H_
