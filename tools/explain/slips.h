#ifndef TOOLS_EXPLAIN_SLIPS_H_
#define TOOLS_EXPLAIN_SLIPS_H_

// The usual slips, by the words in which g++ and clang report them.
// tests/type_errors/slips_test.py tries each on both compilers.

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

#include "tools/learn/text.h"

namespace rt::explain {

struct Slip {
  /// Patterns, a line each, of which one must match the message. `*` stands for any text.
  std::string_view message;
  /// The same for the function that it is in, its notes and the learner's line. Empty matches all.
  std::string_view context;
  std::string_view sentence;
};

/// The first that matches is the one.
inline constexpr Slip kSlips[] = {
    {"Waker' as 'this' argument discards qualifiers\n'this' argument to member function 'wake'",
     "wake()",
     "wake() uses the waker up, so it takes an rvalue: write std::move(waker).wake(). To keep the "
     "waker, or if it is const as cx.waker() is, call wake_by_ref()."},
    {"target must be copy-constructible", "",
     "A std::function copies its closure. Use std::move_only_function for one that is move-only."},
    {"deleted function '*(const *&)\ndeleted constructor\nimplicitly-deleted copy\n"
     "copy assignment operator is implicitly deleted\ndeleted operator '='\n"
     "call to 'construct_at(*&, const \ncannot bind rvalue reference\n"
     "rvalue reference to type*cannot bind to lvalue",
     "",
     "This copies a value that can only be moved. Hand it over with std::move(...), or take it by "
     "reference. Moving from something const, as in a lambda that isn't mutable, copies too."},
    {"call to 'construct_at'", "deleted*constructor",
     "This copies a value that can only be moved. Hand it over with std::move(...)."},
    {"expected primary-expression\nexpected '(' for function-style cast\ndoes not refer to a value",
     "Pending;", "Pending is a type. Return a value of it: Pending{}."},
    {"have different types*Pending\nincompatible operand types*Pending", "",
     "Both arms of a ?: must have one type, and Pending and Ready are two. Write an if."},
    {"undefined reference\nundefined symbol", "",
     "This is declared and used, but defined nowhere."},
    {"from '*Poll<*' to '*Poll<\nof type '*Poll<*return type '*Poll<", "",
     "That is a Poll of another type. Return Pending{} if it is pending, and otherwise "
     "Ready{...} with a value made from its take()."},
    {"from '*Ready<*' to '*Poll<\nof type '*Ready<*return type '*Poll<", "",
     "The value inside Ready{...} must have the type that this Poll holds."},
    {"could not convert*' to '*Poll<\nno viable conversion*return type '*Poll<", "",
     "A poll never returns a bare value. Wrap it: return Ready{value}."},
    {"return*not allowed in coroutine", "", "In a coroutine, write co_return for return."},
    {"could not convert*' to '*Async<\nno viable conversion*return type '*Async<\n"
     "with no value, in function returning 'rt::Async<",
     "",
     "Write co_return for return. A function that returns Async is a coroutine only if it has a "
     "co_return or a co_await."},
    {"no return statement\ndoes not return a value\nshould return a value\ncontrol reaches end",
     "Async<",
     "A co_return is missing. A function that returns Async is a coroutine only if it has a "
     "co_return or a co_await; without either, calling it crashes."},
    {"no return statement\ndoes not return a value\ncontrol reaches end", "",
     "A path through this function ends without a return, and taking it crashes."},
    {"ignoring return*'rt::Poll<", "",
     "This throws away what a poll gave. If that was Ready, its value is lost."},
    {"ignoring return*nodiscard\nignoring temporary*nodiscard", "",
     "This result is thrown away. A future that is made and never awaited does nothing: co_await "
     "it, poll it or spawn it. A Result may hold an error: test it, or cast it to void."},
    {"Async<*has no member\nno member named*Async<\nfrom 'rt::Async<\nconvert 'rt::Async<\n"
     "conversion from 'Async<\noperand types are*Async<\ninvalid operands*Async<",
     "", "This is a future, not its output. Is a co_await missing?"},
    {"expected ';' after class\nexpected ';' after struct\nexpected ';' after enum\n"
     "expected ';' after union\nnew types may not be defined in a return type",
     "", "A class or struct ends with a semicolon: write }; at its closing brace."},
};

inline bool matches(std::string_view text, std::string_view patterns) {
  return patterns.empty() || std::ranges::any_of(learn::split(patterns, '\n'), [&](auto& pattern) {
           std::size_t at = 0;
           for (const std::string& piece : learn::split(pattern, '*')) {
             at = text.find(piece, at);
             if (at == std::string_view::npos) return false;
             at += piece.size();
           }
           return true;
         });
}

/// What to tell a learner about this message. Empty if it is none of the usual slips.
inline std::string_view sentence_for(std::string_view message, std::string_view context) {
  for (const Slip& slip : kSlips) {
    if (matches(message, slip.message) && matches(context, slip.context)) return slip.sentence;
  }
  return {};
}

}  // namespace rt::explain

#endif  // TOOLS_EXPLAIN_SLIPS_H_
