// From addresses in the program back to the learner's text: which line, and which variable.
#ifndef TESTS_KIT_EXPLORER_SOURCE_H_
#define TESTS_KIT_EXPLORER_SOURCE_H_

#include <initializer_list>
#include <set>
#include <string>
#include <string_view>

#include "tests/kit/explorer/transcript.h"

namespace rt::kit::explorer {

/// Where a moment happened.
struct Place {
  std::string text;       // "parker.h:31": the learner's innermost line, or else a step's.
  int learners_line = 0;  // 0 if the learner's file isn't on the stack.
  bool direct = false;    // Nothing but the standard library lies between that line and the moment.
  bool plumbing = false;  // A count that the library keeps for itself, such as a shared_ptr's.
};

/// Needs a sanitizer, whose symboliser it uses.
Place place_of(const Moment& moment);

/// The variables that `line` of the learner's file mentions, of those declared with one of `types`.
std::set<std::string> variables_on(int line, std::initializer_list<std::string_view> types);

}  // namespace rt::kit::explorer

#endif  // TESTS_KIT_EXPLORER_SOURCE_H_
