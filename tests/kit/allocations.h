// Counts heap allocations by replacing `operator new`, which works with and without sanitizers.
// A replacement can't be inline: only one translation unit of a program may include this, so only
// the checks that need it do, and no other part of the kit.
#ifndef TESTS_KIT_ALLOCATIONS_H_
#define TESTS_KIT_ALLOCATIONS_H_

#include <cstddef>
#include <cstdlib>
#include <new>
#include <string>
#include <utility>

#include "step02_future/future.h"
#include "step02_future/noop_waker.h"
#include "tests/kit/check.h"

namespace rt::kit {

/// How often this thread has called `operator new`.
inline thread_local std::size_t allocations = 0;

/// Makes a future with `make` and polls it to its end, and fails if either allocates. The future
/// may be Pending only to yield.
template <class Make>
auto run_without_allocating(Make make) {
  step("the check makes a future and polls it to its end, counting allocations");
  const Waker waker = noop_waker();
  Context cx(waker);
  const std::size_t before = allocations;
  auto future = make();
  while (true) {
    auto poll = future.poll(cx);
    if (poll.is_pending()) continue;
    if (const std::size_t count = allocations - before; count > 0) {
      fail({"an allocation", "A combinator holds its parts by value, as in a std::optional."},
           "the future called operator new " + std::to_string(count) + " time(s).");
    }
    return poll.take();
  }
}

/// Until the end of the scope, this thread may ask for `bytes` in all, freed or not. The request
/// that goes over fails the check and is never granted, so even gigabytes cost nothing.
class MemoryBudget {
 public:
  /// `occasion` opens the report's sentence: "After ten bytes".
  MemoryBudget(std::size_t bytes, const Mistake& mistake, std::string occasion)
      : allowed_(bytes), mistake_(mistake), occasion_(std::move(occasion)) {
    current_ = this;
  }
  MemoryBudget(const MemoryBudget&) = delete;
  MemoryBudget& operator=(const MemoryBudget&) = delete;
  ~MemoryBudget() { current_ = nullptr; }

  static void charge(std::size_t bytes) {
    if (current_ == nullptr) return;
    current_->asked_ += bytes;
    if (current_->asked_ <= current_->allowed_) return;
    const MemoryBudget& budget = *std::exchange(current_, nullptr);  // The report allocates too.
    fail(budget.mistake_, budget.occasion_ + ", it has asked for " + std::to_string(budget.asked_) +
                              " bytes of memory.");
  }

 private:
  static inline thread_local MemoryBudget* current_ = nullptr;

  std::size_t allowed_;
  std::size_t asked_ = 0;
  Mistake mistake_;
  std::string occasion_;
};

}  // namespace rt::kit

// Each form is replaced, since ASan would otherwise supply its own and object to our `free`. None
// is inlined, or g++ would warn of `free` on what came from `new`.
// NOLINTBEGIN(misc-definitions-in-headers)
[[gnu::noinline]] void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  ++rt::kit::allocations;
  rt::kit::MemoryBudget::charge(size);
  return std::malloc(size);
}
[[gnu::noinline]] void* operator new(std::size_t size) {
  if (void* memory = operator new(size, std::nothrow)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void* operator new[](std::size_t size, const std::nothrow_t& tag) noexcept {
  return operator new(size, tag);
}
[[gnu::noinline]] void* operator new[](std::size_t size) { return operator new(size); }
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete[](void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete[](void* memory, std::size_t) noexcept { std::free(memory); }
// NOLINTEND(misc-definitions-in-headers)

#endif  // TESTS_KIT_ALLOCATIONS_H_
