#include "tests/kit/explorer/source.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>
#include <map>
#include <vector>

#include "tests/kit/journal.h"
#include "tests/kit/report.h"

extern "C" {
[[gnu::weak]] void __sanitizer_symbolize_pc(void* pc, const char* format, char* out,
                                            std::size_t size);
[[gnu::weak]] extern const char rt_learners_source[];  // See check_recipe.bzl.
}

namespace rt::kit::explorer {
namespace {

/// "file:line" for the call that returns to `pc`, and for each call inlined there, innermost first.
const std::vector<std::string>& lines_at(void* pc) {
  static std::map<void*, std::vector<std::string>> known;
  const auto [entry, is_new] = known.try_emplace(pc);
  if (is_new && __sanitizer_symbolize_pc != nullptr) {
    std::array<char, 4096> found{};
    __sanitizer_symbolize_pc(pc, "%s:%l", found.data(), found.size() - 2);
    for (const char* line = found.data(); *line != '\0'; line += entry->second.back().size() + 1) {
      entry->second.emplace_back(line);
    }
  }
  return entry->second;
}

/// The names in a line of code, up to its comment or the first of `stops`.
std::vector<std::string> words_of(std::string_view line, std::string_view stops = {}) {
  line = line.substr(0, std::min(line.find("//"), line.find_first_of(stops)));
  std::vector<std::string> words(1);
  for (const char c : line) {
    if (std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_') {
      words.back() += c;
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

}  // namespace

Place place_of(const Moment& moment) {
  const std::string own_file = std::string(exercise().file) + ":";
  Place place;
  bool in_other_code = false;
  for (void* const pc : moment.stack) {
    if (pc == nullptr) break;
    for (const std::string& line : lines_at(pc)) {
      const std::string short_form = line.substr(line.rfind('/') + 1);
      if (exercise().is_learners() && line.contains(own_file)) {
        const int number = std::atoi(line.c_str() + line.rfind(':') + 1);
        return {short_form, number, !in_other_code, place.plumbing};
      }
      if (line.contains("/c++/")) {
        const bool counts = line.contains("shared_ptr_base.h") || line.contains("atomic_wait.h") ||
                            line.contains("stop_token");
        place.plumbing = place.plumbing || (counts && !in_other_code);
      } else if (line.contains("step0") && !line.contains("tests/")) {
        if (place.text.empty()) place.text = short_form;
        in_other_code = true;
      } else if (line.contains("trace/") ||
                 (line.contains("tests/") && !line.contains("tests/kit/explorer/"))) {
        in_other_code = true;
      }
    }
  }
  return place;
}

std::set<std::string> variables_on(int line, std::initializer_list<std::string_view> types) {
  std::set<std::string> declared;
  std::vector<std::string> mentioned;
  std::string_view source = rt_learners_source != nullptr ? rt_learners_source : "";
  for (int number = 1; !source.empty(); ++number) {
    const std::string_view text = take_line(source);
    if (number == line) mentioned = words_of(text);
    const std::size_t end = text.find_first_of(";={(");
    if (end == std::string_view::npos || text[end] == '(') continue;
    const std::vector<std::string> words = words_of(text, ";={");
    const auto is_type = [&](const std::string& word) {
      return std::ranges::any_of(types, [&](std::string_view type) { return word.contains(type); });
    };
    if (words.size() > 1 && std::any_of(words.begin(), words.end() - 1, is_type)) {
      declared.insert(words.back());
    }
  }
  std::erase_if(declared,
                [&](const std::string& name) { return std::ranges::count(mentioned, name) == 0; });
  return declared;
}

}  // namespace rt::kit::explorer
