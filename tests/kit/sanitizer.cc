#include "tests/kit/sanitizer.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>
#include <string_view>

#include "tests/kit/mistakes.h"
#include "tests/kit/report.h"

namespace rt::kit {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

constexpr Mistake kDangling{"a dangling reference",
                            "What outlives a call owns its data, and doesn't borrow it."};

struct Translation {
  std::string_view phrase;
  SanitizerFinding finding;
};

// The first phrase that occurs in the report's opening line decides.
constexpr std::array kTranslations = std::to_array<Translation>({
    {"double-free", {kDoubleFree, "Two owners freed the same memory."}},
    {"heap-use-after-free",
     {kUseAfterFree, "Something still pointed at an object whose owner had already destroyed it."}},
    {"stack-use-after", {kDangling, "A local variable was used after its scope had ended."}},
    {"detected memory leaks", {kLeak, "Something was allocated and never freed."}},
    {"new-delete-type-mismatch",
     {{"an object deleted as the wrong type", "A base class needs a virtual destructor."},
      "The destructor of the object's real type never ran."}},
    {"stack-overflow",
     {{"a stack overflow", "A loop needs no more stack for each turn; recursion does."},
      "Calls nested until the stack was used up."}},
    {"buffer-overflow", {{"an access out of bounds"}, "An index or a length went past the end."}},
    {"allocation-size-too-big", {{"a huge allocation"}, "More was asked for than can exist."}},
    {"SEGV on unknown address 0x000000000",
     {{"a null pointer used"}, "It was never set, or was moved from."}},
    {"SEGV", {{"a crash"}, "The program followed a null or stray pointer."}},
    {"data race",
     {kDataRace, "This is a data race: two threads touched it, with nothing to order them."}},
    {"runtime error", {{"undefined behaviour"}, "The program did what C++ gives no meaning to."}},
});

/// The `file:line` of a stack frame in a step, a check or a tool. Empty for any other frame.
std::string_view own_location(std::string_view frame) {
  if (frame.ends_with(')')) frame = frame.substr(0, frame.rfind(" ("));  // TSan adds the module.
  const std::string_view location = frame.substr(frame.rfind(' ') + 1);
  if (location.contains("tests/kit/function.h")) return {};  // It only passes a call on.
  for (const std::string_view folder : {"tests/", "step0", "tools/"}) {
    const std::size_t start = location.rfind(folder);
    if (start != kNowhere) return location.substr(start);
  }
  return {};
}

}  // namespace

std::size_t find_sanitizer_report(std::string_view output) {
  std::size_t first = kNowhere;
  for (const std::string_view opening :
       {"ERROR: AddressSanitizer", "ERROR: LeakSanitizer", "ERROR: ThreadSanitizer",
        "WARNING: ThreadSanitizer", ": runtime error: "}) {
    first = std::min(first, output.find(opening));
  }
  if (first == kNowhere) return kNowhere;
  const std::size_t newline = output.rfind('\n', first);
  return newline == kNowhere ? 0 : newline + 1;
}

SanitizerFinding interpret_sanitizer_report(std::string_view report) {
  const std::string_view opening = take_line(report);
  for (const auto& [phrase, finding] : kTranslations) {
    if (opening.contains(phrase)) return finding;
  }
  return {{"a sanitizer's report"}, "Its first line, above, says what it found."};
}

std::string condense_sanitizer_report(std::string_view report) {
  constexpr int kStacks = 3;
  constexpr int kFramesPerStack = 4;
  std::string_view opening = take_line(report);
  opening = opening.substr(0, opening.find(" on address"));
  std::string text = std::string(opening) + "\n";
  std::string_view heading;
  int stacks = 0;
  int frames = 0;
  while (!report.empty()) {
    std::string_view line = take_line(report);
    line.remove_prefix(std::min(line.find_first_not_of(' '), line.size()));
    if (line.starts_with("SUMMARY")) break;
    if (!line.starts_with('#')) {
      heading = line;
      frames = 0;
      continue;
    }
    const std::string_view location = own_location(line);
    if (location.empty() || frames == kFramesPerStack) continue;
    if (frames++ == 0) {
      if (stacks++ == kStacks) break;
      if (!heading.empty()) text.append("  ").append(heading).append("\n");
    }
    text.append("    ").append(location).append("\n");
  }
  return text + "For the whole report, add --test_arg=--no_watchdog\n";
}

}  // namespace rt::kit
