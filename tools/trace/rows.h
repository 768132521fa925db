// What a timeline says: which lanes it has, and a sentence for each row. timeline.h draws it.
#ifndef TOOLS_TRACE_ROWS_H_
#define TOOLS_TRACE_ROWS_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tools/trace/run.h"

namespace rt::trace {

enum class Glyph : std::uint8_t {
  kNone,
  kAwake,    // A thread that runs, or a task that is queued.
  kAsleep,   // A thread that is parked, or a task that waits.
  kPolling,  // A task in the middle of a poll.
  kSpawn,
  kPoll,
  kPollEnd,
  kReady,
  kFailed,
  kPark,
  kResume,
  kNote,
  kSteal,
  kSkipped,  // Rows are left out here.
};

struct Row {
  std::int64_t time = 0;
  std::vector<Glyph> lanes;
  Glyph margin = Glyph::kNone;  ///< A mark for which no lane is drawn.
  std::vector<Glyph> after;     ///< The lanes beside further lines of the text.
  Index from = kNobody;         ///< An arrow leads from this lane, or from nowhere,
  Index to = kNobody;           ///< to this one.
  std::string text;
  std::string aside;  ///< Details, whose numbers don't make two rows differ.
  Count shown;        ///< What the row stands for.
  Count gap;          ///< What the recorder dropped just before it.
  bool summary = false;
};

struct Sheet {
  std::vector<std::string> lanes;
  std::vector<Row> rows;
  std::vector<Index> tasks;  ///< Those that have a lane.
};

[[nodiscard]] Sheet to_rows(const Scene& scene);

/// Replaces repeats, and the middle of what is still too long, by a row that says so.
[[nodiscard]] std::vector<Row> fold(const std::vector<Row>& rows);

/// The task's name, shortened, and numbered if another has the same.
[[nodiscard]] std::string task_label(const Scene& scene, Index task);

/// "1 poll", "15,000 polls".
[[nodiscard]] std::string counted(std::int64_t number, std::string_view noun);

/// Nanoseconds as "0.25 ms" or "1000 ms".
[[nodiscard]] std::string duration_text(std::int64_t nanoseconds);

}  // namespace rt::trace

#endif  // TOOLS_TRACE_ROWS_H_
