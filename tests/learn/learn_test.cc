#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "tools/learn/bazel_log.h"
#include "tools/learn/checker.h"
#include "tools/learn/checkout.h"
#include "tools/learn/diff.h"
#include "tools/learn/editor.h"
#include "tools/learn/exercise.h"
#include "tools/learn/files.h"
#include "tools/learn/frame.h"
#include "tools/learn/layout.h"
#include "tools/learn/lesson.h"
#include "tools/learn/source.h"
#include "tools/learn/text.h"

namespace rt::learn {
namespace {

Exercises some_exercises() {
  return parse_exercises(
      "step03_combinators\tmap\tChange it\tmap\n"
      "step03_combinators\tthen\tChain\tthen\n"
      "step03_combinators\tthen_repair\tMend\tthen\n"
      "step04_executor\tasync\tAwait\tthe-co_await-bridge-wake-driven\n");
}

std::string complaint_about(const std::string& typed) {
  try {
    return "found " + find_exercise(some_exercises(), typed).id();
  } catch (const std::runtime_error& error) {
    return error.what();
  }
}

TEST(Exercise, ARepairHasItsOwnFileAndItsTwinsReference) {
  const Exercise repair = some_exercises()[2];
  EXPECT_EQ(repair.file(), "step03_combinators/exercises/then_repair.h");
  EXPECT_EQ(repair.reference(), "step03_combinators/then.h");
  EXPECT_EQ(repair.target(), "//tests/step03:then_repair");
}

TEST(Exercise, ChapterLinkLeadsToItsSection) {
  EXPECT_EQ(some_exercises()[3].chapter(),
            "step04_executor/README.md#the-co_await-bridge-wake-driven");
}

TEST(Exercise, IsFoundByIdNameFileOrTarget) {
  for (const char* typed :
       {"step03/then", "then", "step03_combinators/exercises/then.h",
        "/my work/step03_combinators/exercises/then.h", "//tests/step03:then", "then.h", "./then.h",
        "exercises/then.h", "../step03_combinators/exercises/then.h"}) {
    EXPECT_EQ(complaint_about(typed), "found step03/then");
  }
}

TEST(Exercise, OnlyWholePartsOfAPathCount) {
  for (const char* typed : {"hen.h", "step04_executor/exercises/then.h", "exercises", ".", "/"}) {
    EXPECT_TRUE(complaint_about(typed).starts_with("no exercise")) << typed;
  }
}

TEST(Exercise, AStepIsFoundByItsNameOrFolder) {
  for (const char* typed : {"step03", "step03/", "step03_combinators/"}) {
    EXPECT_EQ(find_step(some_exercises(), typed).size(), 3U) << typed;
  }
  for (const char* typed : {"step0", "step03/map", ""}) {
    EXPECT_TRUE(find_step(some_exercises(), typed).empty()) << typed;
  }
}

TEST(Exercise, AMistypedNameSuggestsTheNearest) {
  EXPECT_TRUE(complaint_about("mpa").contains("Did you mean step03/map?"));
  EXPECT_TRUE(complaint_about("step3/then-repair").contains("Did you mean step03/then_repair?"));
  EXPECT_TRUE(complaint_about("step03/async").contains("Did you mean step04/async?"));
  EXPECT_TRUE(complaint_about("").contains("no exercise is called ''"));
  EXPECT_TRUE(complaint_about("step4").contains("Did you mean step04?"));
  EXPECT_TRUE(complaint_about("exercises/mpa.h").contains("Did you mean step03/map?"));
}

TEST(Progress, WorkIsWhereAFileWasLastSavedWithChanges) {
  const Checkout checkout{Path(testing::TempDir()) / "last_edited", some_exercises()};
  const Exercises& all = checkout.exercises;
  auto now = std::filesystem::file_time_type::clock::now();
  const auto save = [&](const Exercise& exercise, const char* text) {
    write_file(checkout.root / exercise.file(), text);
    std::filesystem::last_write_time(checkout.root / exercise.file(), now += std::chrono::hours(1));
  };
  for (const Exercise& exercise : all) {
    write_file(checkout.root / exercise.starter(), "starter\n");
    save(exercise, "starter\n");
  }
  EXPECT_EQ(checkout.last_edited(all), 0U);
  save(all[2], "mine");
  save(all[1], "mine");
  save(all[3], "starter\r\n");
  EXPECT_EQ(checkout.last_edited(all), 1U);
  std::filesystem::remove(checkout.root / all[1].file());
  EXPECT_EQ(checkout.last_edited(all), 2U);
}

TEST(Progress, TheSearchForWorkGoesRoundTheEnd) {
  using enum State;
  const std::vector states = {kNotStarted, kPassed, kFailing, kPassed};
  EXPECT_EQ(first_unfinished(states, 1), 2U);
  EXPECT_EQ(first_unfinished(states, 2), 2U);
  EXPECT_EQ(first_unfinished(states, 3), 0U);
  EXPECT_EQ(first_unfinished({kPassed, kPassed}, 1), std::nullopt);
}

TEST(Source, BomAndLineEndingsMakeNoDifference) {
  EXPECT_EQ(lines_of("\xEF\xBB\xBFone\r\n\r\ntwo \r\n\r\n"), (Lines{"one", "", "two"}));
}

TEST(Source, OnlyRealCallsAreHoles) {
  const std::string code =
      "// rt::not_started();\r\n"
      "/* rt::not_started();\n"
      "   */ rt::not_started();\n"
      "puts(\"\\\" rt::not_started()\");\n"
      "puts(\"http://\"); char c = '\"'; rt::not_started();\n"
      "int n = 1'000;\n"
      "rt::not_started();\n"
      "/* rt::not_started();";
  EXPECT_EQ(hole_lines(code), (std::vector<std::size_t>{3, 5, 7}));
}

TEST(Source, ASolvedStarterEqualsItsReferenceWithoutScaffolding) {
  const Lines expected = {"#include <x>", "", "int f() {", "  // Why.", "  return 1;", "}"};
  EXPECT_EQ(without_scaffolding("// About.\n#include <x>\n\nint f() {\n  // [exercise] Return\n"
                                "  //   one.\n  // Why.\n  return 1;\n  // [end]\n}\n"),
            expected);
  EXPECT_EQ(without_scaffolding("// Exercise\n//   Task\n\n// About.\n#include <x>\n\n"
                                "#include \"tools/exercises/not_started.h\"\n\nint f() {\n"
                                "  // TODO: Return\n  //   one.\n  // Why.\n  return 1;\n}\n"),
            expected);
}

TEST(Lesson, ASectionEndsAtTheNextHeading) {
  const std::string lesson = "## Hint 1\r\n\r\nOne.\r\n\r\nMore.\r\n\r\n## Hint 2\r\nTwo.\r\n";
  EXPECT_EQ(lesson_section(lesson, "Hint 1"), (Lines{"One.", "", "More."}));
  EXPECT_EQ(lesson_section(lesson, "Hint 2"), Lines{"Two."});
  EXPECT_EQ(lesson_section(lesson, "Why"), Lines{});
}

TEST(Diff, ShowsChangesInGroupsWithContext) {
  EXPECT_EQ(diff(split("a b c d e f g", ' '), split("a B c d e f g h", ' '), 1),
            (Lines{"@@", " a", "-b", "+B", " c", "@@", " g", "+h"}));
  EXPECT_EQ(diff({"a"}, {"a"}), Lines{});
}

TEST(Diff, BothTextsCanBeReadBackFromTheAlignment) {
  std::mt19937 random(1);
  const auto text = [&random] {
    Lines lines(random() % 9);
    for (std::string& line : lines) line = std::to_string(random() % 3);
    return lines;
  };
  for (int round = 0; round < 200; ++round) {
    const Lines from = text();
    const Lines to = text();
    Lines before;
    Lines after;
    for (const std::string& line : align(from, to)) {
      if (line[0] != '+') before.push_back(line.substr(1));
      if (line[0] != '-') after.push_back(line.substr(1));
    }
    ASSERT_EQ(before, from);
    ASSERT_EQ(after, to);
  }
}

TEST(BazelLog, OnlyTheSummarysOwnLineMeansAPass) {
  const Lines log = {
      "//t:fold    PASSED in 0.1s, printed by the test",
      "//t:map     (cached) PASSED in 0.1s",
      "//t:then_repair      PASSED in 0.1s",
      "//t:then             FAILED TO BUILD",
      "//t:fold             FAILED in 0.1s",
      "Executed 2 out of 4 tests: 2 tests pass, 1 fails to build and 1 fails locally."};
  EXPECT_TRUE(has_passed(log, "//t:map"));
  EXPECT_TRUE(has_passed(log, "//t:then_repair"));
  EXPECT_FALSE(has_passed(log, "//t:then"));
  EXPECT_FALSE(has_passed(log, "//t:fold"));
  EXPECT_FALSE(has_passed(log, "//t:unmentioned"));
  EXPECT_TRUE(has_summary(log));
  EXPECT_FALSE(has_summary({"bazelw: the compiler 'gcc' is missing or too old"}));
}

TEST(BazelLog, ProgressIsTheLatestCount) {
  EXPECT_EQ(progress_of("[1 / 9] A\n[1,007 / 1,009] B\n[ RUN      ] X.Y\n[8 /"),
            "build step 1,007 / 1,009");
  EXPECT_EQ(progress_of("Another command (pid=1) is running.\n"),
            "waiting for another Bazel command");
}

TEST(BazelLog, BuildErrorsStartAtTheLearnersLineAndHaveNoChatter) {
  const Lines log = {"INFO: Analyzed target",
                     "ERROR: /w/BUILD:3:7: Compiling x.cc failed: (Exit 1)",
                     "",
                     "Use --sandbox_debug to see verbose messages",
                     "In file included from <command-line>:",
                     "./mine.h:7:3:   required from 'void f()'",
                     "x.cc:9:1:   required from here",
                     "/usr/include/vector:5:1: error: no match",
                     "    5 | code",
                     "Target //t:map failed to build",
                     "INFO: Elapsed time"};
  EXPECT_EQ(build_errors(log, "mine.h"),
            (Lines{"mine.h:7:3:   required from 'void f()'",
                   "/usr/include/vector:5:1: error: no match", "    5 | code"}));
}

TEST(BazelLog, LaterErrorsComeWithoutTheirTrails) {
  const Lines log = {"ERROR: /w/BUILD:3:7: Compiling x.cc failed: (Exit 1)",
                     "./mine.h:7:3: error: first",
                     "In file included from external/googletest/gtest.h:64,",
                     "                 from x.cc:2:",
                     "./kit.h: In instantiation of 'void g()':",
                     "./mine.h:9:3:   required from 'void f()'",
                     "/usr/include/type_traits:1:2:   required by substitution of 'T'",
                     "x.cc:9:1:   required from here",
                     "./kit.h:5:1: error: second"};
  EXPECT_EQ(build_errors(log, "mine.h"),
            (Lines{"mine.h:7:3: error: first", "mine.h:9:3:   required from 'void f()'",
                   "kit.h:5:1: error: second"}));
}

TEST(BazelLog, AFailureDoesNotMentionTheHalfThatPassed) {
  const Lines log = {"==================== Test output for //t:map:", "step03/map: 12 passed",
                     "WARNING: ThreadSanitizer: data race", "FAILED step03/map: a data race"};
  EXPECT_EQ(check_output(log, "step03/map"),
            (Lines{"FAILED step03/map: a data race", "", "WARNING: ThreadSanitizer: data race"}));
}

TEST(BazelLog, TheMistakeComesBeforeWhatLedToIt) {
  const Lines log = {"FAIL: //t:map (see test.log)",
                     "==================== Test output for //t:map:",
                     "",
                     "Test: Map.Bad",
                     "   1. poll",
                     "",
                     "FAILED step03/map: a poll after Ready",
                     "Rule:   Nobody polls after Ready.",
                     std::string(80, '='),
                     "INFO: Found 1 test target..."};
  EXPECT_EQ(check_output(log, "step03/map"),
            (Lines{"FAILED step03/map: a poll after Ready", "Rule:   Nobody polls after Ready.", "",
                   "Test: Map.Bad", "   1. poll"}));
}

TEST(Layout, WrapsAtSpacesAndCountsChineseAsTwoColumns) {
  EXPECT_EQ(wrap("one two three four", 9, 2), (Lines{"one two", "  three", "  four"}));
  EXPECT_EQ(wrap("异步运行时", 5), (Lines{"异步", "运行", "时"}));
  EXPECT_EQ(wrap("异步", 1), (Lines{"异", "步"}));
  EXPECT_EQ(wrap("", 5), Lines{""});
}

TEST(Layout, OutputCannotSteerTheTerminal) {
  const std::string row = wrap("\x1b[2J\r\tx", 80).at(0);
  EXPECT_TRUE(std::ranges::none_of(row, [](char c) { return c < ' '; })) << row;
  EXPECT_TRUE(row.ends_with("    x"));
}

TEST(Layout, ReflowJoinsProseAndLeavesCodeAlone) {
  EXPECT_EQ(reflow({"aa", "bb cc dd ee", "1. ff gg", "   hh ii", "```cpp", "a;", "b;", "```"}, 11),
            (Lines{"aa bb cc dd", "ee", "1. ff gg hh", "   ii", "    a;", "    b;"}));
}

TEST(Frame, NameAndFirstErrorStayInViewAtEveryHeight) {
  Frame frame{.praise = Lines(4, "why"),
              .exercise = {"name", "edit", "read"},
              .verdict = Lines(100, "more"),
              .hints = {Lines(10, "hint 1"), Lines(20, "hint 2")},
              .keys = {"keys"}};
  frame.verdict[1] = "first error";
  for (std::size_t height = 5; height < 160; ++height) {
    const Lines rows = compose(frame, height);
    ASSERT_LE(rows.size(), height);
    ASSERT_EQ(std::ranges::count(rows, "name"), 1) << height;
    ASSERT_EQ(std::ranges::count(rows, "first error"), 1) << height;
  }
  EXPECT_EQ(compose(frame, 1), Lines{"name"});
  EXPECT_EQ(compose(frame, 1000).size(), 4 + 3 + 100 + 30 + 1 + 4U);
}

TEST(Frame, ALongHistoryLosesItsMiddle) {
  Frame frame;
  frame.verdict = {"FAILED", "What led there:"};
  for (int step = 1; step <= 23; ++step) frame.verdict.push_back(std::to_string(step));
  EXPECT_EQ(compose(frame, 8), (Lines{"FAILED", "What led there:", "1", "      ... 18 more lines",
                                      "20", "21", "22", "23"}));
  for (std::size_t height = 1; height <= frame.verdict.size(); ++height) {
    const Lines rows = compose(frame, height);
    ASSERT_EQ(rows.size(), height);
    ASSERT_EQ(rows.front(), "FAILED");
    ASSERT_EQ(rows.back() == "23", height >= 4) << height;
  }
}

TEST(Frame, EarlierHintsStayWhereTheyFitWhole) {
  Frame frame;
  frame.hints = {{"1a", "1b"}, {"2a", "2b"}, {"3a", "3b"}};
  EXPECT_EQ(compose(frame, 6), (Lines{"1a", "1b", "2a", "2b", "3a", "3b"}));
  EXPECT_EQ(compose(frame, 5), (Lines{"2a", "2b", "3a", "3b"}));
  EXPECT_EQ(compose(frame, 3), (Lines{"3a", "3b"}));
}

TEST(Frame, SaysHowMuchIsLeftOut) {
  EXPECT_EQ(fit({"a", "b", "c", "d"}, 3), (Lines{"a", "b", "... 2 more lines"}));
}

TEST(Editor, APathStaysOneJsonString) {
  const std::string json = compile_commands("/my \"work\"\\\n", "gcc", {"a.h"});
  EXPECT_TRUE(json.contains(R"("-iquote", "/my \"work\"\\\u000a", "-x", "c++-header")")) << json;
}

TEST(Editor, ReadsClangdsVersion) {
  EXPECT_EQ(clangd_version("Debian clangd version 14.0.6\nFeatures: linux"), 14);
  EXPECT_EQ(clangd_version("cannot run clangd"), 0);
}

}  // namespace
}  // namespace rt::learn
