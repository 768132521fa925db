// A std::function that is quick to compile. The standard one makes some twenty functions for each
// lambda, which would be a third of the time that a learner waits for a threaded check.
#ifndef TESTS_KIT_FUNCTION_H_
#define TESTS_KIT_FUNCTION_H_

#include <cstddef>
#include <functional>
#include <new>
#include <type_traits>
#include <utility>

namespace rt::kit {

template <class Signature>
class Function;

/// Like the standard one, it allocates unless the callable is small and trivially copyable.
template <class Result, class... Arguments>
class Function<Result(Arguments...)> {
 public:
  Function() = default;
  Function(std::nullptr_t) {}

  template <class F>
    requires requires(F& callable, Arguments&&... arguments) {
      callable(static_cast<Arguments&&>(arguments)...);
    }
  Function(F callable) {
    if constexpr (sizeof(F) <= sizeof(Place) && alignof(F) <= alignof(Place) &&
                  std::is_trivially_copyable_v<F>) {
      ::new (held_.place.bytes) F(callable);
    } else {
      held_.place.on_heap = new F(static_cast<F&&>(callable));
      held_.manage = manage<F>;
    }
    held_.call = call<F>;
  }

  Function(const Function& other) : held_(other.held_) {
    if (held_.manage != nullptr) held_.place.on_heap = held_.manage(held_.place.on_heap, Do::kCopy);
  }
  Function(Function&& other) noexcept : held_(other.held_) { other.held_ = {}; }
  Function& operator=(Function other) noexcept {
    swap(other);
    return *this;
  }
  ~Function() {
    if (held_.manage != nullptr) held_.manage(held_.place.on_heap, Do::kDelete);
  }

  void swap(Function& other) noexcept { std::swap(held_, other.held_); }

  explicit operator bool() const { return held_.call != nullptr; }

  Result operator()(Arguments... arguments) const {
    if (held_.call == nullptr) throw std::bad_function_call();
    void* const callable = held_.manage != nullptr ? held_.place.on_heap : held_.place.bytes;
    return held_.call(callable, static_cast<Arguments&&>(arguments)...);
  }

 private:
  enum class Do { kCopy, kDelete };

  union Place {
    void* on_heap;
    unsigned char bytes[2 * sizeof(void*)];
  };

  struct Held {
    Place place;
    Result (*call)(void*, Arguments&&...);
    void* (*manage)(void*, Do);  // Null unless the callable is on the heap.
  };

  template <class F>
  static Result call(void* callable, Arguments&&... arguments) {
    return static_cast<Result>(
        (*static_cast<F*>(callable))(static_cast<Arguments&&>(arguments)...));
  }

  template <class F>
  static void* manage(void* callable, Do what) {
    if (what == Do::kCopy) return new F(*static_cast<const F*>(callable));
    delete static_cast<F*>(callable);
    return nullptr;
  }

  mutable Held held_{};
};

}  // namespace rt::kit

#endif  // TESTS_KIT_FUNCTION_H_
