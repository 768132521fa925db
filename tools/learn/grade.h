#ifndef TOOLS_LEARN_GRADE_H_
#define TOOLS_LEARN_GRADE_H_

// `grade`: checks the exercise files of many folders against this checkout's tests.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <expected>
#include <filesystem>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "tools/learn/checker.h"
#include "tools/learn/checkout.h"
#include "tools/learn/exam_room.h"
#include "tools/learn/mark.h"
#include "tools/learn/mark_book.h"
#include "tools/learn/sheet.h"

namespace rt::learn {

/// The text to check of `exercise` in `folder`, or else its mark, where that needs no check.
inline std::expected<std::string, Mark> handed_in(const Checkout& checkout, const Path& folder,
                                                  const Exercise& exercise) try {
  namespace fs = std::filesystem;
  constexpr std::uintmax_t kLargest = 1 << 20;
  const auto refused = [](const char* why) { return std::unexpected(Mark{State::kFailing, why}); };
  const Path file = fs::canonical(folder) / exercise.file();
  if (fs::exists(file)) {
    // A link could lead to the reference, or to a file of the teacher's. A pipe could block.
    if (fs::canonical(file) != file) return refused("the file is behind a symbolic link");
    if (!fs::is_regular_file(file)) return refused("it is not a plain file");
    if (fs::file_size(file) > kLargest) return refused("the file is larger than 1 MiB");
  }
  const std::optional<std::string> code = fs::exists(file) ? read_file(file) : std::nullopt;
  if (auto mark = mark_at_a_glance(checkout.glance(exercise, code))) return std::unexpected(*mark);
  return *code;
} catch (const std::system_error& error) {
  return std::unexpected(
      Mark{State::kFailing, "the file can't be read: " + error.code().message()});
}

class Grader {
 public:
  explicit Grader(const Checkout& checkout)
      : room_(checkout, checkout.root / ".learn/grade/room"),
        book_(checkout.root / ".learn/grade/marks" / room_.edition()) {}

  /// A row for each of `folders`, which start from `here`, and each of `exercises`.
  std::vector<Row> grade(const Lines& folders, const Path& here, const Exercises& exercises) {
    std::vector<std::expected<std::string, Mark>> files;
    std::vector<std::set<std::string>> unknown(exercises.size());
    for (const std::string& folder : folders) {
      for (std::size_t i = 0; i < exercises.size(); ++i) {
        const auto& code = files.emplace_back(handed_in(room(), here / folder, exercises[i]));
        if (code && !book_.find(exercises[i], *code)) unknown[i].insert(*code);
      }
    }
    check_all(exercises, std::move(unknown));

    std::vector<Row> rows;
    for (const std::string& folder : folders) {
      for (const Exercise& exercise : exercises) {
        const auto& code = files[rows.size()];
        rows.push_back({folder, exercise.id(), code ? *book_.find(exercise, *code) : code.error()});
      }
    }
    return rows;
  }

 private:
  const Checkout& room() const { return room_.checkout(); }

  /// In rounds, each with one text of every exercise. If one is interrupted, the next run begins
  /// with the same, and Bazel has kept what it had built of that.
  void check_all(const Exercises& exercises, std::vector<std::set<std::string>> texts) {
    std::size_t total = 0;
    for (const auto& each : texts) total += each.size();
    write_now(stderr, counted(total, "new file") + " to check.\n");
    if (total > 0) try_the_reference();
    for (std::size_t done = 0; done < total;) {
      Exercises round;
      Lines codes;
      for (std::size_t i = 0; i < exercises.size(); ++i) {
        if (texts[i].empty()) continue;
        round.push_back(exercises[i]);
        codes.push_back(std::move(texts[i].extract(texts[i].begin()).value()));
        write_file(room().root / exercises[i].file(), codes.back());
      }
      const std::vector<Mark> marks = Checker(room()).marks(round);
      for (std::size_t i = 0; i < round.size(); ++i) book_.enter(round[i], codes[i], marks[i]);
      done += round.size();
      write_now(stderr, "Checked " + std::to_string(done) + " of " + std::to_string(total) + ".\n");
    }
  }

  /// A machine on which nothing can pass must not fail a whole class.
  void try_the_reference() const {
    const Exercise& exercise = room().exercises.front();
    write_file(room().root / exercise.file(), room().read(exercise.reference()));
    const Verdict verdict = Checker(room()).check(exercise);
    if (verdict.state == State::kPassed) return;
    throw std::runtime_error("nothing is graded, since even the reference of " + exercise.id() +
                             " fails here. Try `setup`. " + verdict.summary + "\n" +
                             join(verdict.output, "\n"));
  }

  ExamRoom room_;
  MarkBook book_;
};

/// Throws unless `folder` is one. One without a single exercise file is only remarked on.
inline void look_into(const Checkout& checkout, const Path& here, const std::string& folder) {
  if (folder.empty() || !std::filesystem::is_directory(here / folder)) {
    throw std::runtime_error("'" + folder + "' is not a folder, so nothing is graded.");
  }
  const auto has = [&](const Exercise& exercise) {
    std::error_code unreadable;
    return std::filesystem::exists(here / folder / exercise.file(), unreadable);
  };
  if (std::ranges::any_of(checkout.exercises, has)) return;
  write_now(stderr, "'" + printable(folder) + "' has no exercise file, such as " +
                        checkout.exercises.front().file() + ".\n");
}

inline int grade(const Checkout& checkout, const Exercises& exercises, const Lines& folders,
                 bool json) {
  const Path here = std::filesystem::absolute(Path(environment("BUILD_WORKING_DIRECTORY")) / ".");
  for (const std::string& folder : folders) look_into(checkout, here, folder);
  const std::vector<Row> rows = Grader(checkout).grade(folders, here, exercises);
  print(json ? as_json(rows) : as_csv(rows));
  if (std::ferror(stdout) != 0) throw_errno("cannot write the marks");
  const auto open = std::ranges::count_if(rows, [](const Row& row) { return !row.mark.lasting; });
  if (open > 0) {
    write_now(stderr, "No check gave a verdict for " +
                          counted(static_cast<std::size_t>(open), "row") +
                          ". The next run tries those again.\n");
  }
  return 0;
}

}  // namespace rt::learn

#endif  // TOOLS_LEARN_GRADE_H_
