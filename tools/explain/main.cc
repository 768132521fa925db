// Turns a compiler's text into a few lines about the learner's own files.
//
// Usage: explain errors|warnings|remarks LOG FILE...
//   errors    why it doesn't compile
//   warnings  each warning, at the learner's line
//   remarks   what those warnings mean that are a usual slip, to go above a check's report

#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <exception>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "tools/explain/diagnostics.h"
#include "tools/explain/slips.h"
#include "tools/explain/typing.h"
#include "tools/learn/files.h"
#include "tools/learn/text.h"

namespace rt::explain {
namespace {

using Diagnostics = std::vector<Diagnostic>;

void print(const std::string& line) { std::puts(line.c_str()); }

/// Empty if there is no such line.
std::string source_at(const Place& place) {
  if (place.line == 0) return "";
  const Lines lines = learn::lines_of(learn::read_file(place.file).value_or(""));
  return place.line <= lines.size() ? std::string(learn::trim(lines[place.line - 1])) : "";
}

void print_source(const Place& place) {
  const std::string source = source_at(place).substr(0, 200);
  if (!source.empty()) print("   " + std::to_string(place.line) + " | " + source);
}

std::string sentence_for(const Diagnostic& diagnostic) {
  // clang names no function, so the lines down to this one have to show what it returns.
  std::string context = diagnostic.context + "\n" + source_at(diagnostic.cause);
  if (!diagnostic.context.contains(": In ")) {
    for (Place above = diagnostic.cause; above.line > 0; --above.line) {
      const std::string source = source_at(above);
      context += source;
      if (source.contains("Async<") || (source == "}" && above != diagnostic.cause)) break;
    }
  }
  return std::string(explain::sentence_for(diagnostic.message, context));
}

const Place& best_place(const Diagnostic& diagnostic) {
  return diagnostic.cause.line > 0 ? diagnostic.cause : diagnostic.place;
}

void print_headline(const Diagnostic& diagnostic) {
  print(best_place(diagnostic).text() + ": " + shortened(diagnostic.message));
}

/// One of each place: a template repeats its complaints for every type that it is used with.
Diagnostics distinct(const Diagnostics& all) {
  Diagnostics kept;
  for (const Diagnostic& diagnostic : all) {
    if (std::ranges::find(kept, best_place(diagnostic), best_place) == kept.end()) {
      kept.push_back(diagnostic);
    }
  }
  return kept;
}

bool print_typo(const Lines& files, const Diagnostics& errors) {
  // After an open quote or comment, the braces mean nothing, and the compiler has the right line.
  const bool unterminated =
      !errors.empty() && matches(errors[0].message, "unterminated\nmissing terminating");
  for (const std::string& file : files) {
    const std::optional<Typo> typo = find_typo(learn::read_file(file).value_or(""));
    if (!typo || (unterminated && typo->what.starts_with("this '"))) continue;
    const Place place{file, typo->line};
    print(place.text() + ": error: " + typo->what);
    if (typo->shows_line) print_source(place);
    print("  " + typo->advice);
    return true;
  }
  return false;
}

void print_errors(Diagnostics errors, const Lines& log, const Lines& files) {
  constexpr std::size_t kMostErrors = 3;
  std::erase_if(errors, [](const Diagnostic& diagnostic) { return !diagnostic.is_error; });
  if (print_typo(files, errors)) return;
  if (errors.empty()) {
    for (std::size_t i = 0; i < std::min(log.size(), kMostErrors); ++i) print(shortened(log[i]));
    return;
  }

  const Diagnostic& first = errors.front();
  if (first.cause.line == 0 && !first.message.contains("#error")) {
    print((files.size() == 1 ? files[0] + ": " : "") +
          "the code that uses your file doesn't compile with it. Keep the starter's names and "
          "signatures, and define all that you declare.");
  }
  print_headline(first);
  if (best_place(first).file.ends_with(".inc")) return;  // Its #error says it all.
  print_source(best_place(first));
  if (best_place(first) != first.place && first.place.line > 0) {
    print("  Your line leads to this error in " + first.place.text() + ".");
  }
  // In a library, the error that names the slip is often the second.
  std::string sentence = sentence_for(first);
  if (sentence.empty() && errors.size() > 1 && first.cause != first.place &&
      (errors[1].cause == first.cause || errors[1].cause.line == 0)) {
    sentence = sentence_for(errors[1]);
  }
  if (!sentence.empty()) print("  " + sentence);

  // Later errors elsewhere are mostly echoes of the first.
  std::erase_if(errors, [shown = first.cause](const Diagnostic& error) {
    return error.cause != error.place || error.cause == shown;
  });
  errors = distinct(errors);
  for (std::size_t i = 0; i < std::min(errors.size(), kMostErrors - 1); ++i) {
    print_headline(errors[i]);
  }
}

void run(const Lines& words) {
  if (words.size() < 2 || !matches("<" + words[0] + ">", "<errors>\n<warnings>\n<remarks>")) {
    throw std::runtime_error("usage: explain errors|warnings|remarks LOG FILE...");
  }
  const std::optional<std::string> text = learn::read_file(words[1]);
  if (!text) throw std::runtime_error(words[1] + " is missing");
  const Lines log = learn::lines_of(*text);
  const Lines files(words.begin() + 2, words.end());
  Diagnostics diagnostics = parse(log, files);
  if (words[0] == "errors") return print_errors(diagnostics, log, files);
  if (words[0] == "remarks") {
    std::erase_if(diagnostics, [](const Diagnostic& warning) {
      return warning.cause.line == 0 || sentence_for(warning).empty();
    });
  }
  for (const Diagnostic& warning : distinct(diagnostics)) {
    if (words[0] == "remarks") {
      print("Remark: " + warning.cause.text() + ": " + sentence_for(warning));
    } else {
      print_headline(warning);
      print_source(best_place(warning));
    }
  }
}

}  // namespace
}  // namespace rt::explain

int main(int argc, char** argv) {
  try {
    rt::explain::run({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "explain: %s\n", error.what());
    return 2;
  }
}
