#ifndef TOOLS_LEARN_BUILD_EVENTS_H_
#define TOOLS_LEARN_BUILD_EVENTS_H_

// Reads the verdicts in Bazel's build event file, which has one JSON object on each line.

#include <charconv>
#include <cstddef>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>

#include "tools/learn/text.h"

namespace rt::learn {

/// `text` with each `escape`, and the two hex digits after it, as one byte.
inline std::string unescaped(std::string text, std::string_view escape) {
  for (std::size_t at = 0; (at = text.find(escape, at)) != std::string::npos; ++at) {
    const std::string digits = text.substr(at + escape.size(), 2);
    unsigned byte = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), byte, 16);
    text.replace(at, escape.size() + digits.size(), 1, static_cast<char>(byte));
  }
  return text;
}

/// The first string under `key` in `event`, or nothing. It must hold no quote or backslash, as
/// labels, statuses and URIs don't.
inline std::string json_field(std::string_view event, const std::string& key) {
  const std::string opening = '"' + key + "\":\"";
  const std::size_t at = event.find(opening);
  if (at == std::string_view::npos) return "";
  event.remove_prefix(at + opening.size());
  return unescaped(std::string(event.substr(0, event.find('"'))), "\\u00");
}

/// The path in a file URI, or nothing.
inline std::string path_in(const std::string& uri) {
  constexpr std::string_view kFile = "file://";
  if (!uri.starts_with(kFile)) return "";
  std::string path = unescaped(uri.substr(kFile.size()), "%");
  if (std::filesystem::exists(path)) return path;
  // Bazel 7 takes each byte of a path for a Latin-1 character, and writes that in UTF-8.
  for (std::size_t at = 0; (at = path.find_first_of("\xC2\xC3", at)) != std::string::npos; ++at) {
    path.replace(at, 2, 1, static_cast<char>(path[at] << 6 | (path[at + 1] & 0x3F)));
  }
  return path;
}

struct TestResult {
  bool passed = false;
  std::string log;  ///< The path of what it printed. Empty if it didn't run.
};

class BuildEvents {
 public:
  /// Bazel may still be writing `text`, so an unfinished last line is left out.
  explicit BuildEvents(std::string_view text) {
    for (const std::string& event : split(text.substr(0, text.rfind('\n') + 1), '\n')) {
      started_ = true;
      if (event.starts_with(R"({"id":{"buildFinished":)")) finished_ = true;
      if (!event.starts_with(R"({"id":{"testSummary":)")) continue;
      tests_[json_field(event, "label")] = {json_field(event, "overallStatus") == "PASSED",
                                            path_in(json_field(event, "uri"))};
    }
  }

  bool finished() const { return finished_; }

  TestResult result_of(const std::string& target) const {
    return tests_.contains(target) ? tests_.at(target) : TestResult{};
  }

  /// A few words on how far Bazel has come with `total` tests, or nothing.
  std::string progress(std::size_t total) const {
    if (!started_) return "waiting for Bazel";
    return tests_.empty() || total == 1 ? "" : std::to_string(tests_.size()) + " done";
  }

 private:
  bool started_ = false;
  bool finished_ = false;
  std::map<std::string, TestResult> tests_;
};

}  // namespace rt::learn

#endif  // TOOLS_LEARN_BUILD_EVENTS_H_
