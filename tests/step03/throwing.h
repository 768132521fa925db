// Makes a combinator's child or closure throw.
#ifndef TESTS_STEP03_THROWING_H_
#define TESTS_STEP03_THROWING_H_

#include <exception>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>

#include "tests/kit/check.h"
#include "tests/kit/probe.h"
#include "tests/kit/script_core.h"

namespace rt::step03 {

inline constexpr kit::Mistake kSwallowed{
    "an exception swallowed",
    "What a poll or a closure throws passes through every combinator around it."};

template <class F>
void expect_exception_passes(kit::Probe<F>& parent, const kit::ScriptCore& child) {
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

/// A closure that is declared to return a `T`, and throws at its first call.
template <class T>
struct Thrower {
  T operator()(const auto&... /*arguments*/) {
    kit::expect(!std::exchange(thrown, true), kSwallowed, "the closure threw, and ran again.");
    kit::step("  the closure throws");
    throw std::range_error("boom");
  }
  bool thrown = false;
};

/// `subject` has a Thrower, and all that it needs to call it.
template <class F>
void expect_closures_exception_passes(std::string name, F subject) {
  kit::Probe probe(std::move(name), std::move(subject));
  try {
    probe.allow_no_wake();
    std::ignore = probe.run();
  } catch (const std::range_error&) {
    return;
  }
  kit::fail(kSwallowed, "the closure threw, and the poll returned as if it hadn't.");
}

}  // namespace rt::step03

#endif  // TESTS_STEP03_THROWING_H_
