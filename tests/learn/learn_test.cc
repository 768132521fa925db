#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <random>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "tools/learn/build_events.h"
#include "tools/learn/checker.h"
#include "tools/learn/checkout.h"
#include "tools/learn/diff.h"
#include "tools/learn/editor.h"
#include "tools/learn/exercise.h"
#include "tools/learn/files.h"
#include "tools/learn/frame.h"
#include "tools/learn/layout.h"
#include "tools/learn/lesson.h"
#include "tools/learn/report.h"
#include "tools/learn/source.h"
#include "tools/learn/text.h"
#include "tools/learn/views.h"

namespace rt::learn {
namespace {

Exercises some_exercises() {
  return parse_exercises(
      "step03_combinators\tmap\tChange it\t1-chains.md#map\n"
      "step03_combinators\tthen\tChain\t1-chains.md#then\n"
      "step03_combinators\tthen_repair\tMend\t1-chains.md#then\n"
      "step04_executor\tasync\tAwait\t6-bridge.md#the-co_await-bridge\n");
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
  EXPECT_EQ(some_exercises()[3].chapter(), "step04_executor/6-bridge.md#the-co_await-bridge");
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

TEST(PartTwo, CountsAndComesOnlyAfterTheFiveSteps) {
  using enum State;
  const Exercises course = parse_exercises(
      "step01_threads\ta\tA\tx\nstep05_server\tb\tB\tx\nstep06_coordination\tc\tC\tx\n"
      "step06_coordination\td\tD\tx");
  const std::vector skipped = {kNotStarted, kPassed, kNotStarted, kNotStarted};
  EXPECT_EQ(next_to_do(course, skipped, 1), 0U);
  EXPECT_EQ(next_to_do(course, skipped, 2), 2U);
  EXPECT_EQ(passed_of_all(counted_states(course, skipped)), "1/2");
  EXPECT_EQ(graduate_view(course, skipped), Lines{});

  const std::vector graduated = {kPassed, kPassed, kNotStarted, kNotStarted};
  EXPECT_EQ(next_to_do(course, graduated, 1), 2U);
  EXPECT_TRUE(join(graduate_view(course, graduated), " ").contains("//step05_server:mine"));

  const std::vector going_on = {kPassed, kPassed, kPassed, kNotStarted};
  EXPECT_EQ(passed_of_all(counted_states(course, going_on)), "3/4");
  EXPECT_EQ(graduate_view(course, going_on), Lines{});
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

constexpr std::string_view kEvents = R"({"id":{"started":{}},"started":{"command":"test"}}
{"id":{"progress":{}},"progress":{"stdout":"{\"id\":{\"testSummary\":{\"label\":\"//t:fold\""}}
{"id":{"testSummary":{"label":"//t:map"}},"testSummary":{"passed":[{"uri":"file:///my%20%E4%B8%AD\u0027s/%2520/test.log"}],"overallStatus":"PASSED"}}
{"id":{"testSummary":{"label":"//t:then"}},"testSummary":{"failed":[{"uri":"file:///t.log"}],"overallStatus":"TIMEOUT"}}
{"id":{"buildFinished":{}},"finished":{"exitCode":{"name":"TESTS_FAILED","code":3}}}
)";

TEST(BuildEvents, GiveEachTestsVerdictAndLog) {
  const BuildEvents events(kEvents);
  EXPECT_TRUE(events.finished());
  EXPECT_TRUE(events.result_of("//t:map").passed);
  EXPECT_EQ(events.result_of("//t:map").log, "/my 中's/%20/test.log");
  EXPECT_FALSE(events.result_of("//t:then").passed);
  EXPECT_EQ(events.result_of("//t:then").log, "/t.log");
  EXPECT_FALSE(events.result_of("//t:fold").passed);
  EXPECT_EQ(events.result_of("//t:fold").log, "");
}

TEST(BuildEvents, NameALogWhosePathIsNotAscii) {
  EXPECT_EQ(path_in("file:///\u00E7\u00BC%C2%93\u00E5\u00AD%C2%98/log"), "/缓存/log");  // Bazel 7
  const std::string there = testing::TempDir() + "é";
  std::filesystem::create_directory(there);
  EXPECT_EQ(path_in("file://" + there), there);
}

TEST(BuildEvents, CanBeReadWhileTheyAreWritten) {
  for (std::size_t size = 0; size < kEvents.size(); ++size) {
    ASSERT_FALSE(BuildEvents(kEvents.substr(0, size)).finished()) << size;
  }
  EXPECT_EQ(BuildEvents("").progress(3), "waiting for Bazel");
  EXPECT_EQ(BuildEvents(kEvents.substr(0, kEvents.find("TIMEOUT"))).progress(3), "1 done");
}

TEST(Report, APassHasItsLineAndEachRemarkOnce) {
  const Lines program = {"my own print",  "  indented",
                         "Remark: a",     "Note:   b",
                         "        and c", "step03/map: 14 passed, 1,234 schedules tried"};
  Lines both = program;
  append(both, program);
  EXPECT_EQ(pass_report(both, some_exercises()[0]),
            (Lines{program.back(), "Remark: a", "Note:   b", "        and c"}));
}

TEST(Report, TheMistakeComesBeforeWhatLedToItAndNoHalfPassIsMentioned) {
  const Lines printed = printed_lines(
      "exec less\nExecuting tests from //t:map\n--------\n"
      "Remark: step03_combinators/exercises/map.h:7: never awaited\nstep03/map: 12 passed\n\n"
      "Test: Map.Bad\n   1. poll\n\nFAILED step03/map: a poll after Ready\nRule:   Never.\n");
  EXPECT_EQ(failure_report(printed, some_exercises()[0]),
            (Lines{printed[0], "FAILED step03/map: a poll after Ready", "Rule:   Never.", "",
                   "Test: Map.Bad", "   1. poll"}));
}

TEST(Report, ACompileErrorStaysFirst) {
  const Lines printed = {"map.h:7: error: no", "", "FAILED step03/map: it doesn't compile"};
  EXPECT_EQ(failure_report(printed, some_exercises()[0]), printed);
}

TEST(Report, AScheduleKeepsItsOrderItsColumnsAndItsCommand) {
  const Lines printed = {"Test: Map.Race",
                         "  the sleeper            | the ringer",
                         "  ---------------------- | -----------",
                         "  map.h:31 reads a token |",
                         "                         | sets a | b",
                         "",
                         "FAILED step03/map: a lost wake",
                         "Replay: ./bazelw run //tests/step03:map -- --schedule=1",
                         "        gdb --args bazel-bin/tests/step03/map_asan"};
  ASSERT_TRUE(has_schedule(printed));
  ASSERT_EQ(failure_report(printed, some_exercises()[0]), printed);
  EXPECT_EQ(report_view(printed, 100), printed);
  EXPECT_EQ(report_view(printed, 30),
            (Lines{printed[0], "  the sleeper    | the ringer", "  -------------- | -----------",
                   "  map.h:31 reads |", "    a token      |", "                 | sets a | b", "",
                   printed[6], printed[7], printed[8]}));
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
