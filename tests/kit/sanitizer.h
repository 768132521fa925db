// Puts a sanitizer's report into plain words. Internal to the kit.
#ifndef TESTS_KIT_SANITIZER_H_
#define TESTS_KIT_SANITIZER_H_

#include <cstddef>
#include <string>
#include <string_view>

#include "tests/kit/mistakes.h"

namespace rt::kit {

inline constexpr Mistake kDataRace{
    "shared state used without its lock",
    "Data that threads share is used with its lock held, or is passed on by a release and an "
    "acquire."};

inline constexpr std::string_view kOwnership =
    "Whatever is allocated is freed once, after its last use.";
inline constexpr Mistake kLeak{"memory leaked", kOwnership};
inline constexpr Mistake kDoubleFree{"memory freed twice", kOwnership};
inline constexpr Mistake kUseAfterFree{"memory used after it was freed", kOwnership};

/// Where the line that opens a sanitizer's report starts in `output`, or npos.
std::size_t find_sanitizer_report(std::string_view output);

struct SanitizerFinding {
  Mistake mistake;
  std::string_view meaning;
};

SanitizerFinding interpret_sanitizer_report(std::string_view report);

/// The report's first few stacks, each cut down to the lines of the course's own files.
std::string condense_sanitizer_report(std::string_view report);

}  // namespace rt::kit

#endif  // TESTS_KIT_SANITIZER_H_
