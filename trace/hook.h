// The one line that given code calls to say "this just happened".
//
// Nothing in the course depends on a trace, so you can read past every
// `trace::` call. While nobody listens, a call is one load and one branch.
// In a program compiled with -DRT_NO_TRACE, it is nothing at all.
#ifndef TRACE_HOOK_H_
#define TRACE_HOOK_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace rt::trace {

/// Names a task, a parker or a timer queue by its address. An address can be
/// used again: kSpawn starts a new task there.
using Subject = const void*;

/// What happened. The listener adds the time and the thread, and works out the
/// rest: an event between a kPoll and its outcome belongs to that task.
enum class Kind : std::uint8_t {
  kThreadName,    // text: what to call this thread
  kNote,          // text: a remark; or a socket call, with id: descriptor; value: result
  kSpawn,         // subject: task; text: its name, possibly empty
  kPoll,          // subject: task. Polls nest when one traced future owns another
  kPending,       // subject: task
  kReady,         // subject: task
  kThrew,         // subject: task
  kCancelled,     // subject: task, destroyed before it was Ready
  kWake,          // subject: task
  kWakerCloned,   // subject: task
  kWakerDropped,  // subject: task. A consuming wake is kWake, then this
  kPark,          // subject: what the thread sleeps in; text: its kind
  kResume,        // subject: what the thread slept in
  kUnpark,        // subject: what another thread may be sleeping in
  kTimerSet,      // subject: queue; id: timer; value: nanoseconds from now
  kTimerFired,    // subject: queue; id: timer. Its wake follows on this thread
  kTimerRemoved,  // subject: queue; id: timer, which had not fired
  kSocketWait,    // id: descriptor; text: "read" or "write"
  kSocketReady,   // id: descriptor. Any wakes follow on this thread
  kSocketClosed,  // id: descriptor
  kQueued,        // subject: task; text: "slot", "queue" or "shared"; id: whose, counted from 0
  kStolen,        // subject: task; id: the worker robbed; value: the thief
};

struct Event {
  Kind kind;
  Subject subject = nullptr;
  std::string_view text{};  // Valid only during the call.
  std::int64_t id = 0;
  std::int64_t value = 0;
};

/// Hears every event, on the thread where it happens. Null while tracing is off.
using Listener = void (*)(const Event&);
inline std::atomic<Listener> listener{nullptr};

#ifdef RT_NO_TRACE
inline Listener current_listener() { return nullptr; }
#else
inline Listener current_listener() { return listener.load(std::memory_order_acquire); }
#endif

inline bool enabled() { return current_listener() != nullptr; }

inline void emit(Kind kind, Subject subject, std::string_view text = {}, std::int64_t id = 0,
                 std::int64_t value = 0) {
  if (const Listener hear = current_listener()) [[unlikely]] {
    hear(Event{kind, subject, text, id, value});
  }
}

inline void name_thread(std::string_view name) { emit(Kind::kThreadName, nullptr, name); }
inline void note(std::string_view text) { emit(Kind::kNote, nullptr, text); }
inline void socket(Kind kind, int fd, std::string_view text = {}) { emit(kind, nullptr, text, fd); }
inline void queued(Subject task, std::string_view place, std::size_t worker = 0) {
  emit(Kind::kQueued, task, place, static_cast<std::int64_t>(worker));
}
inline void stolen(Subject task, std::size_t victim, std::size_t thief) {
  emit(Kind::kStolen, task, {}, static_cast<std::int64_t>(victim),
       static_cast<std::int64_t>(thief));
}

/// Marks the calling thread as asleep until the end of the scope.
class Parked {
 public:
  Parked(Subject in, std::string_view kind) : in_(in) { emit(Kind::kPark, in, kind); }
  Parked(const Parked&) = delete;
  Parked& operator=(const Parked&) = delete;
  ~Parked() { emit(Kind::kResume, in_); }

 private:
  Subject in_;
};

}  // namespace rt::trace

#endif  // TRACE_HOOK_H_
