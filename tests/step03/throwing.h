// Makes a combinator's child throw.
#ifndef TESTS_STEP03_THROWING_H_
#define TESTS_STEP03_THROWING_H_

#include <exception>
#include <stdexcept>
#include <tuple>

#include "tests/kit/check.h"
#include "tests/kit/probe.h"
#include "tests/kit/script_core.h"

namespace rt::step03 {

template <class F>
void expect_exception_passes(kit::Probe<F>& parent, const kit::ScriptCore& child) {
  constexpr kit::Mistake kSwallowed{
      "an exception swallowed", "What a poll throws passes through every combinator around it."};
  child.throw_next(std::make_exception_ptr(std::range_error("boom")));
  try {
    parent.allow_no_wake();  // Or the report would blame a consequence.
    std::ignore = parent.run();
  } catch (const std::range_error&) {
    child.remark_if_kept();
    return;
  }
  kit::fail(kSwallowed, "an inner poll threw, and the outer one returned as if it hadn't.");
}

}  // namespace rt::step03

#endif  // TESTS_STEP03_THROWING_H_
