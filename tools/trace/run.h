// A recorded run, as the timeline and the files show it. docs/tracing.md explains each field.
#ifndef TOOLS_TRACE_RUN_H_
#define TOOLS_TRACE_RUN_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "trace/hook.h"

namespace rt::trace {

/// An index into a scene's tasks or threads, or kNobody.
using Index = std::size_t;
inline constexpr Index kNobody = ~Index{0};

enum class State : std::uint8_t { kQueued, kRunning, kWaiting, kDone, kThrew, kCancelled };
enum class Cause : std::uint8_t { kTimer, kSocket, kSelf, kTask, kThread };
enum class Why : std::uint8_t { kFirst, kWoken, kUnwoken };

inline bool finished(State state) { return state >= State::kDone; }

/// Whether the event is a task's own, and so gives its state.
inline bool of_task(Kind kind) { return kind >= Kind::kSpawn && kind <= Kind::kWakerDropped; }

/// Whether the event ends a poll.
inline bool is_outcome(Kind kind) { return kind >= Kind::kPending && kind <= Kind::kThrew; }

/// A count of events, and of the polls among them.
struct Count {
  std::int64_t events = 0;
  std::int64_t polls = 0;
};

/// How things stand with all tasks, listed or not.
struct Census {
  std::array<std::int64_t, 6> tasks{};  ///< In each State.
  std::int64_t timers = 0;              ///< Set, and neither fired nor removed.
  std::int64_t sockets = 0;             ///< Waits to read or to write.

  bool operator==(const Census&) const = default;
};

/// An event, and what was worked out about it.
struct Record {
  Kind kind = Kind::kNote;
  State state = State::kQueued;  ///< Of `task`, afterwards.
  Cause cause = Cause::kThread;  ///< Of a wake.
  Why why = Why::kFirst;         ///< Of a poll.
  int wakers = 0;                ///< Clones of the task's waker, afterwards.
  std::int64_t time = 0;         ///< Nanoseconds since the scene began.
  Index thread = 0;
  Index task = kNobody;
  Index by = kNobody;       ///< The task that spawned, woke or polled `task`.
  Index via = kNobody;      ///< The nested task that passed a wake on.
  Index peer = kNobody;     ///< The other thread in an unpark or a resume.
  std::int64_t id = 0;      ///< A timer or a descriptor.
  std::int64_t due = 0;     ///< Of a timer.
  std::int64_t result = 0;  ///< Of a socket call.
  Subject parker = nullptr;
  std::string text;  ///< Printable, like every text in a scene.
  Count position;    ///< What was offered to the log before this.
  Count gap;         ///< What the log left out just before this.
  Census census;     ///< Afterwards.
};

/// A note with a descriptor reports a system call on it: `text` is the call's name.
inline bool is_socket_call(const Record& record) {
  return record.kind == Kind::kNote && record.id != 0;
}

inline bool is_remark(const Record& record) { return record.kind == Kind::kNote && record.id == 0; }

struct Task {
  std::string name;
  Index group = 0;
  State state = State::kQueued;
  int wakers = 0;
  std::int64_t polls = 0;
  std::int64_t wakes = 0;
};

/// All tasks whose names differ only in their digits, listed or not.
struct Group {
  std::string name;
  std::int64_t tasks = 0;
  std::int64_t done = 0;
  std::int64_t polls = 0;
  std::int64_t wakes = 0;
};

/// Counts of everything that happened, kept or not.
struct Totals {
  std::int64_t events = 0;
  std::int64_t dropped = 0;
  std::int64_t threads = 0;
  std::int64_t tasks = 0;
  std::int64_t polls = 0;
  std::int64_t wakes = 0;
  std::int64_t parks = 0;
  std::array<std::int64_t, 5> wakes_by_cause{};
  Census census;  ///< At the end.
};

struct Scene {
  std::string slug;
  std::string title;
  std::int64_t duration = 0;
  bool interrupted = false;  ///< The process ended before the scene did,
  std::string crash;         ///< and if by its own doing, how: "SIGSEGV", "exit".
  std::vector<std::string> threads;
  std::vector<Task> tasks;
  std::vector<Group> groups;
  std::vector<Record> records;
  Totals totals;
};

struct Run {
  std::string program;
  std::vector<Scene> scenes;
};

}  // namespace rt::trace

#endif  // TOOLS_TRACE_RUN_H_
