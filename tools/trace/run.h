// A recorded run, as the timeline and the files show it. docs/tracing.md explains each field.
#ifndef TOOLS_TRACE_RUN_H_
#define TOOLS_TRACE_RUN_H_

#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <memory>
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

/// Where a ready task of step 7's runtime is. kMoving is out of one queue, and not yet in
/// another or in its poll. kLoot is the task that a thief keeps to run at once.
enum class Place : std::uint8_t { kNone, kSlot, kQueue, kShared, kMoving, kLoot };

/// Names a queue or a slot.
struct Line {
  Place place = Place::kNone;
  Index worker = kNobody;  ///< The thread that owns it.

  std::strong_ordering operator<=>(const Line&) const = default;
};

struct Queue {
  Line line;
  std::int64_t length = 0;
  std::vector<Index> front;  ///< The oldest few. kNobody is a task that isn't listed.

  bool operator==(const Queue&) const = default;
};

/// All queues at one moment. Records share what hasn't changed between them.
using QueuePictures = std::shared_ptr<const std::vector<std::shared_ptr<const Queue>>>;

/// An event, and what was worked out about it.
struct Record {
  Kind kind = Kind::kNote;
  State state = State::kQueued;  ///< Of `task`, afterwards.
  Cause cause = Cause::kThread;  ///< Of a wake.
  Why why = Why::kFirst;         ///< Of a poll.
  Place from = Place::kNone;     ///< Of a poll, or of what is queued.
  Place to = Place::kNone;
  int wakers = 0;         ///< Clones of the task's waker, afterwards.
  std::int64_t time = 0;  ///< Nanoseconds since the scene began.
  Index thread = 0;
  Index task = kNobody;
  Index by = kNobody;       ///< The task that spawned, woke or polled `task`.
  Index via = kNobody;      ///< The nested task that passed a wake on.
  Index peer = kNobody;     ///< The other thread in an unpark, a resume or a steal.
  std::int64_t id = 0;      ///< A timer or a descriptor.
  std::int64_t due = 0;     ///< Of a timer.
  std::int64_t result = 0;  ///< Of a socket call.
  Subject parker = nullptr;
  std::string text;          ///< Printable, like every text in a scene.
  Count position;            ///< What was offered to the log before this.
  Count gap;                 ///< What the log left out just before this.
  Census census;             ///< Afterwards.
  QueuePictures queues;      ///< Afterwards.
  std::int64_t count = 0;    ///< Tasks that move together, or that `task` pushes out of the slot,
  std::vector<Index> tasks;  ///< and those of them that are listed.
};

/// The older half of a full queue goes to the shared queue.
inline bool is_overflow(const Record& record) {
  return record.kind == Kind::kQueued && record.from == Place::kQueue &&
         record.to == Place::kShared;
}

/// A worker moves tasks from the shared queue to its own.
inline bool is_share(const Record& record) {
  return record.kind == Kind::kQueued && record.from == Place::kShared &&
         record.to == Place::kQueue;
}

/// Whether the record stands for the events of several tasks, and so has no `task`.
inline bool is_batch(const Record& record) {
  return record.kind == Kind::kStolen || is_overflow(record) || is_share(record);
}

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
  std::int64_t steals = 0;
  std::int64_t stolen = 0;  ///< Tasks, in all steals together.
  std::int64_t overflows = 0;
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
  std::vector<Index> workers;  ///< The threads of step 7's runtime, in the order of their names.
  QueuePictures queues;        ///< At the end. Null unless that runtime has queued a task.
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
