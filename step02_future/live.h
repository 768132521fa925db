// Turns the use of a future that is finished, or was moved from, into an error.
#ifndef STEP02_FUTURE_LIVE_H_
#define STEP02_FUTURE_LIVE_H_

#include <optional>
#include <stdexcept>
#include <type_traits>
#include <utility>

namespace rt {

struct UsedUp : std::logic_error {
  UsedUp() : logic_error("a future or a stream was polled after it finished or was moved from") {}
};

/// What a future needs until it finishes. It is an optional that a move leaves
/// empty, and that throws UsedUp when it is used empty.
template <class T>
class Live {
 public:
  explicit Live(T&& value) : value_(std::in_place, std::move(value)) {}
  Live(const Live&) = default;
  Live& operator=(const Live&) = default;
  Live(Live&& other) noexcept(std::is_nothrow_move_constructible_v<T>)
      : value_(std::move(other.value_)) {
    other.reset();
  }
  Live& operator=(Live&& other) noexcept(std::is_nothrow_move_assignable_v<std::optional<T>>)
    requires std::is_move_assignable_v<T>
  {
    value_ = std::exchange(other.value_, std::nullopt);
    return *this;
  }

  T& get() {
    if (!value_) throw UsedUp();
    return *value_;
  }
  void reset() { value_.reset(); }

  /// Returns `poll(value)`. If that is Ready or throws, destroys the value.
  template <class Fn>
  auto until_ready(Fn poll) {
    // Not a `try`: inside one, g++ would copy the result on its way out.
    struct Ending {
      Live* live;
      ~Ending() {
        if (live != nullptr) live->reset();
      }
    } ending{this};
    auto result = poll(get());
    if (result.is_pending()) ending.live = nullptr;
    return result;
  }

 private:
  std::optional<T> value_;
};

}  // namespace rt

#endif  // STEP02_FUTURE_LIVE_H_
