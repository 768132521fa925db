// Notices a closure that goes before the future which it returned.
#ifndef TESTS_STEP03_LENDER_H_
#define TESTS_STEP03_LENDER_H_

#include <cstdint>
#include <string>

#include "step03_combinators/try_future.h"
#include "tests/kit/check.h"
#include "tests/kit/long_run.h"
#include "tests/kit/script_core.h"
#include "tests/step03/not_assignable.h"

namespace rt::step03 {

inline constexpr kit::Mistake kClosureGone{
    "a closure gone before its future",
    "A future may point at its closure's captures, so call `fn_` where it lies."};

/// A closure too plain to hold a Lender. Its future gives the closure's own address.
struct Locator {
  auto operator()(int /*input*/) const {
    return NotAssignable(Result<std::uintptr_t, int>(reinterpret_cast<std::uintptr_t>(this)));
  }
  int capture = 0;
};

/// `chain` ends in a Locator.
inline void expect_called_in_place(auto chain) {
  const std::uintptr_t capture = kit::LongRun("the chain").finish(chain).value();
  kit::expect(capture - reinterpret_cast<std::uintptr_t>(&chain) < sizeof chain, kClosureGone,
              "a copy of the closure was called.");
}

/// A member of a closure. It stands for a capture that the closure's future points at.
class Lender {
 public:
  Lender() = default;
  Lender(Lender&& other) noexcept { other.expect_no_borrower("moved"); }
  ~Lender() { expect_no_borrower("destroyed"); }

  void lend_to(const kit::ScriptCore& future) { borrower_ = &future; }

 private:
  void expect_no_borrower(const char* fate) const {
    if (borrower_ == nullptr || !borrower_->alive()) return;
    kit::fail(kClosureGone, std::string("the closure was ") + fate +
                                " while the future that it returned still existed.");
  }

  const kit::ScriptCore* borrower_ = nullptr;
};

}  // namespace rt::step03

#endif  // TESTS_STEP03_LENDER_H_
