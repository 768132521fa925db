// Works out from the bare events of trace.h what tasks there are and who woke whom.
#ifndef TOOLS_TRACE_MODEL_H_
#define TOOLS_TRACE_MODEL_H_

#include <cstdint>
#include <memory>

#include "tools/trace/run.h"
#include "trace/hook.h"

namespace rt::trace {

/// Names a thread. Unlike a pthread_t, it is never used again.
using ThreadId = std::uint64_t;

/// Counts every task, and follows a few event by event. Beside its bounded log
/// it holds a few words for each task, timer, socket and thread that is alive.
/// It has no clock and no lock: the recorder brings both.
class Model {
 public:
  static constexpr std::size_t kFirstTasks = 32;  ///< Always followed.
  static constexpr std::int64_t kPerGroup = 4;    ///< Followed of each group after those,
  static constexpr std::size_t kTasks = 96;       ///< up to this many in all.
  static constexpr std::size_t kGroups = 24;      ///< Further ones share the group "others".
  static constexpr std::size_t kThreads = 32;     ///< Further ones share "other threads".
  static constexpr std::size_t kTextBytes = 240;  ///< Longer names and notes are cut.

  Model();
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;
  ~Model();

  /// `time` is in nanoseconds since the scene began.
  void add(const Event& event, ThreadId thread, std::int64_t time);

  /// The thread has ended.
  void forget(ThreadId thread);

  /// Ends the scene and starts the next, which inherits only the threads' names.
  [[nodiscard]] Scene take_scene(std::int64_t duration);

 private:
  class Builder;
  std::unique_ptr<Builder> builder_;
};

}  // namespace rt::trace

#endif  // TOOLS_TRACE_MODEL_H_
