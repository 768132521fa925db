#include "tests/kit/report.h"

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "tests/kit/explorer/plan.h"
#include "tests/kit/explorer/story.h"
#include "tests/kit/journal.h"
#include "tests/kit/mistakes.h"

namespace rt::kit {
namespace {

std::string step_log(const Journal& journal) {
  if (journal.step_count == 0) return "";
  std::string text = "\nWhat led there:\n";
  for (std::size_t index = 0; index < journal.step_count; ++index) {
    if (index == Journal::kFirstSteps && journal.step_count > journal.steps.size()) {
      index = journal.step_count - Journal::kLastSteps;
      text += "      ...\n";
    }
    const Step& step = journal.steps[Journal::slot(index)];
    text += (index < 9 ? "   " : "  ") + std::to_string(index + 1) + ". ";
    text += step.text.view();
    if (step.times > 1) text += " (" + std::to_string(step.times) + " times)";
    text += '\n';
  }
  return text;
}

std::string paragraph(std::string_view text) {
  std::string lines;
  while (!text.empty()) lines.append("  ").append(take_line(text)).append("\n");
  // A detail often opens with a name such as "the future".
  if (lines.starts_with("  the ")) lines[2] = 'T';
  if (lines.starts_with("  what ")) lines[2] = 'W';
  return lines;
}

/// Not the exercise's own section, which is named anyway, nor one that the learner has yet to read.
bool worth_rereading(std::string_view section) {
  const std::string_view own = exercise().section;
  const auto chapter = [](std::string_view link) { return link.substr(0, link.find('/')); };
  return !section.empty() && section != own && (own.empty() || chapter(section) <= chapter(own));
}

std::string how_to_replay(std::string_view ticket) {
  const std::string flag = "--schedule=" + std::string(ticket);
  if (!exercise().is_learners()) return "Replay: add --test_arg=" + flag + "\n";
  std::string target(exercise().name);
  target[target.find('/')] = ':';
  return "Replay: ./bazelw run //tests/" + target + " -- " + flag +
         "\n        Add --trace=run.html to watch it in the player, or stop in it with a debugger:"
         "\n        gdb --args bazel-bin/tests/" +
         std::string(exercise().name) + (ticket.contains(":tsan") ? "_tsan " : "_asan ") + flag +
         "\n";
}

bool mentions_traps = false;

bool may_be_a_trap(const Mistake& mistake) {
  return mentions_traps && (mistake.name == "a crash" || mistake.name == "memory freed twice" ||
                            mistake.name == "memory used after it was freed");
}

}  // namespace

// Declared in coroutine_traps.h. Including that here would call it in every check.
bool mention_coroutine_traps() { return mentions_traps = true; }

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

std::string report(const Journal& journal, const Mistake& mistake, std::string_view detail) {
  std::string text = "\nTest: " + std::string(journal.test.view()) + "\n" + step_log(journal);
  const std::vector<explorer::Line> story = explorer::story_of_transcript(journal.culprit);
  if (!story.empty()) text += "\nThe shortest schedule that fails:\n" + to_table(story);
  text += "\nFAILED";
  if (!exercise().name.empty()) text.append(" ").append(exercise().name);
  text.append(": ").append(mistake.name).append("\n").append(paragraph(detail));
  if (!mistake.rule.empty()) text.append("Rule:   ").append(mistake.rule).append("\n");
  if (believes_a_spurious_wake(story)) {
    text +=
        "Note:   This schedule has a spurious wake-up. A wait can end for no reason, so test the\n"
        "        state again: wait in a loop, or with a predicate.\n";
  }
  if (may_be_a_trap(mistake)) {
    text +=
        "Note:   This may be one of the g++ 12 traps, which break correct coroutines. Give each\n"
        "        co_await a statement of its own, never in a condition or in braces, and name\n"
        "        aggregates and lambdas first.\n"
        "Reread: step04_executor/5-coroutines.md#the-g-12-traps\n";
  }
  if (worth_rereading(mistake.section)) {
    text.append("Reread: ").append(mistake.section).append("\n");
  }
  if (!exercise().name.empty()) {
    text.append("Reread: ").append(exercise().section).append("\n");
    text.append("Edit:   ").append(exercise().file).append("\n");
  }
  if (!journal.ticket.view().empty()) text += how_to_replay(journal.ticket.view());
  if (!story.empty() && !explorer::plan().trace_file.empty()) {
    text += save_for_the_player(story, std::string(mistake.name), explorer::plan().trace_file);
  }
  return text;
}

std::string abridged(std::string_view output) {
  constexpr std::size_t kLinesAtEachEnd = 20;
  constexpr std::size_t kLongestLine = 400;
  std::vector<std::string_view> lines;
  while (!output.empty()) lines.push_back(take_line(output));
  std::string text;
  for (std::size_t index = 0; index < lines.size(); ++index) {
    if (index == kLinesAtEachEnd && lines.size() > 2 * kLinesAtEachEnd) {
      index = lines.size() - kLinesAtEachEnd;
      text += "[" + std::to_string(index - kLinesAtEachEnd) + " lines left out]\n";
    }
    text += lines[index].substr(0, kLongestLine);
    text += lines[index].size() > kLongestLine ? "...\n" : "\n";
  }
  return text;
}

}  // namespace rt::kit
