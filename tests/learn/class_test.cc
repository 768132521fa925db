// The parts of `grade` that need no Bazel.

#include <gtest/gtest.h>
#include <sys/stat.h>

#include <filesystem>
#include <stdexcept>
#include <string>

#include "tests/learn/scratch.h"
#include "tools/learn/exam_room.h"
#include "tools/learn/grade.h"
#include "tools/learn/mark.h"
#include "tools/learn/mark_book.h"
#include "tools/learn/request.h"
#include "tools/learn/sheet.h"

namespace rt::learn {
namespace {

namespace fs = std::filesystem;

Exercise map() { return {"step03_combinators", "map", "Change it", "1-chains.md#map"}; }

Checkout small_checkout(const Path& root) {
  write_file(root / map().starter(), "rt::not_started();\n");
  write_file(root / map().folder / "BUILD", "");
  write_file(root / map().reference(), "the reference");
  write_file(root / map().file(), "the teacher's own");
  return {root, {map()}};
}

TEST(Request, GradeTakesAnyWordForAFolder) {
  const Request request = parse_request({"grade", "help", "--only", "step03", "-2+3", "--json"});
  EXPECT_EQ(request.folders, (Lines{"help", "-2+3"}));
  EXPECT_EQ(request.names, Lines{"step03"});
  EXPECT_TRUE(request.json);
  EXPECT_EQ(parse_request({"grade", "--help"}).command, "help");
  EXPECT_EQ(parse_request({"check", "help"}).command, "help");
}

TEST(Request, RefusesWhatItsCommandDoesNotTake) {
  for (const Lines& words :
       {Lines{"grade"}, Lines{"grade", "a", "--only"}, Lines{"check", "--json"},
        Lines{"grade", "a", "--csv"}, Lines{"list", "map", "then"}}) {
    EXPECT_THROW(parse_request(words), std::runtime_error) << join(words, " ");
  }
}

TEST(Sheet, ANameStaysTextInASpreadsheet) {
  for (const std::string name : {"=1+1", "+x", "-x", "@x", " =x", "00123", "1e5", "3/4", "2024-01",
                                 "50%", "TRUE", "Mar 1", "sept2"}) {
    EXPECT_EQ(csv_cell(name), "'" + name);
  }
  for (const std::string name : {"a", "张三", "2024 张三", "class/007", "s007", "may", ".", ""}) {
    EXPECT_EQ(csv_cell(name), name);
  }
  EXPECT_EQ(csv_cell("a,\"b\""), R"("a,""b""")");
  EXPECT_EQ(csv_cell("a;=b"), R"("a;=b")");
  EXPECT_EQ(csv_cell("\t=a\nb\x1b"), R"('\x09=a\nb\x1b)");
}

TEST(Sheet, JsonKeepsANameAndIsAlwaysUtf8) {
  EXPECT_EQ(join(as_json({{"=张\"\n\xff", "step03/map", {State::kNotStarted, "why"}}}), ""),
            R"([  {"folder": "=张\"\u000a\\xff", "exercise": "step03/map", )"
            R"("state": "not started", "reason": "why"}])");
}

TEST(Mark, GivesTheMistakeAndTheFirstLineAboutIt) {
  const auto reason = [](const Lines& printed) { return mark_of_failure(printed, map()).reason; };
  EXPECT_EQ(reason({"Test: A.B", "FAILED step03/map: a wake lost", "  It sleeps.", "  For ever."}),
            "a wake lost: It sleeps.");
  EXPECT_EQ(reason({"map.h:1: error: no", "", "FAILED step03/map: it doesn't compile", "All that"}),
            "it doesn't compile: map.h:1: error: no");
  EXPECT_LT(reason({"FAILED step03/map: " + std::string(5000, 'x')}).size(), 400U);
  EXPECT_FALSE(mark_of_failure({"-- Test timed out --"}, map()).lasting);
  EXPECT_FALSE(mark_of_failure({}, map()).lasting);
}

TEST(HandedIn, OnlyAPlainFinishedFileIsChecked) {
  const Path top = scratch_folder();
  const Checkout checkout = small_checkout(top / "course");
  const Path file = top / "a" / map().file();
  const auto outcome = [&] {
    const auto code = handed_in(checkout, top / "a", map());
    fs::remove_all(file);
    return code ? *code : state_name(code.error().state) + ": " + code.error().reason;
  };
  write_file(file, "an answer\r\n");
  EXPECT_EQ(outcome(), "an answer\r\n");
  EXPECT_EQ(outcome(), "failing: the file is missing");
  write_file(file, "\xEF\xBB\xBFrt::not_started();\r\n");
  EXPECT_EQ(outcome(), "not started: the file is still the starter");
  write_file(file, "begun;\nrt::not_started();");
  EXPECT_EQ(outcome(), "not started: still to replace: rt::not_started() on line 2");
  write_file(file, std::string((1 << 20) + 1, ' '));
  EXPECT_EQ(outcome(), "failing: the file is larger than 1 MiB");
  fs::create_symlink(checkout.root / map().reference(), file);
  EXPECT_EQ(outcome(), "failing: the file is behind a symbolic link");
  fs::create_symlink(file, file);
  EXPECT_TRUE(outcome().starts_with("failing: the file can't be read: "));
  ASSERT_EQ(::mkfifo(file.c_str(), 0600), 0);
  EXPECT_EQ(outcome(), "failing: it is not a plain file");
}

TEST(MarkBook, KeepsOnlyLastingMarksForTheNextRun) {
  const Path folder = scratch_folder();
  MarkBook first(folder);
  first.enter(map(), "right\n", {State::kPassed, ""});
  first.enter(map(), "wrong\n", {State::kFailing, "a wake lost"});
  first.enter(map(), "slow\n", {State::kFailing, "out of time", false});
  EXPECT_EQ(first.find(map(), "slow\n").value().reason, "out of time");

  const MarkBook next(folder);
  EXPECT_EQ(next.find(map(), "right\n").value().state, State::kPassed);
  EXPECT_EQ(next.find(map(), "wrong\n").value().state, State::kFailing);
  EXPECT_EQ(next.find(map(), "wrong\n").value().reason, "a wake lost");
  EXPECT_FALSE(next.find(map(), "slow\n"));
  EXPECT_FALSE(next.find({"step03_combinators", "then", "", ""}, "right\n"));
}

TEST(ExamRoom, HasTheChecksAndExerciseFilesOfItsOwn) {
  const Checkout checkout = small_checkout(scratch_folder());
  const Path folder = checkout.root / ".learn/room";
  for (int run = 0; run < 2; ++run) {
    const ExamRoom room(checkout, folder);
    EXPECT_EQ(room.checkout().read(map().reference()), "the reference");
    EXPECT_TRUE(room.checkout().glance(map()).missing);
    write_file(folder / map().file(), "a student's");
    EXPECT_EQ(checkout.read(map().file()), "the teacher's own");
    EXPECT_THROW(ExamRoom(checkout, folder), std::runtime_error);
  }
}

TEST(ExamRoom, ItsEditionChangesWithTheChecksAlone) {
  const Checkout checkout = small_checkout(scratch_folder());
  const auto edition = [&] { return ExamRoom(checkout, checkout.root / ".learn/room").edition(); };
  const std::string before = edition();
  write_file(checkout.root / map().file(), "the teacher goes on");
  write_file(checkout.root / "marks.csv", "folder");
  EXPECT_EQ(edition(), before);
  write_file(checkout.root / "tests/step03/map_test.cc", "stricter");
  EXPECT_NE(edition(), before);
}

}  // namespace
}  // namespace rt::learn
