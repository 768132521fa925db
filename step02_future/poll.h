// The answer to "are you done?": Ready with a value, or Pending.
//
//   Poll<int> poll = Ready{3};
//   if (poll.is_ready()) use(poll.take());
#ifndef STEP02_FUTURE_POLL_H_
#define STEP02_FUTURE_POLL_H_

#include <concepts>
#include <optional>
#include <stdexcept>
#include <utility>

namespace rt {

/// The value of something that has no value: Rust's `()`. Unlike `void` it can
/// be stored and passed on, so generic code needs no special case.
struct Unit {
  bool operator==(const Unit&) const = default;
};

/// Not done yet. Whoever returns this has arranged for a wake.
struct Pending {};

/// Done, with this value.
template <class T>
struct Ready {
  T value;
};
template <class T>
Ready(T) -> Ready<T>;

/// What has this member is built where its caller wants it. Otherwise g++ writes a small
/// result in pieces and reads it back whole, and the processor stalls at every poll.
struct BuiltInPlace {
  constexpr ~BuiltInPlace() {}  // NOLINT(modernize-use-equals-default): that would be trivial.
};

/// What one poll gives. Make one by returning `Ready{value}` or `Pending{}`.
template <class T>
class [[nodiscard]] Poll {
  static_assert(!std::same_as<T, void>, "a Poll can't hold void: for no value, use Unit");

 public:
  Poll(Pending /*unused*/) {}
  template <std::convertible_to<T> U>
  Poll(Ready<U> ready) : value_(std::in_place, std::move(ready.value)) {}

  bool is_ready() const { return value_.has_value(); }
  bool is_pending() const { return !is_ready(); }

  /// Moves the value out. Throws if there is none.
  T take() {
    if (!value_) throw std::logic_error("take() on a Pending poll: test is_ready() first");
    return std::move(*value_);
  }

 private:
  std::optional<T> value_;
  [[no_unique_address]] BuiltInPlace only_for_speed_;
};

}  // namespace rt

#endif  // STEP02_FUTURE_POLL_H_
