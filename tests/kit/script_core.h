// The part of a scripted future or stream that knows no value's type.
#ifndef TESTS_KIT_SCRIPT_CORE_H_
#define TESTS_KIT_SCRIPT_CORE_H_

#include <exception>
#include <memory>
#include <string>
#include <string_view>

#include "tests/kit/function.h"

namespace rt::kit {

struct ScriptState;
using AnyValue = std::unique_ptr<void, void (*)(void*)>;

/// The test's end. Safe on any thread, and copies share one script.
class ScriptCore {
 public:
  /// `name` is what the step log calls it: "the first future".
  explicit ScriptCore(std::string name);

  int polls() const;

  /// True from the making of the future or stream until its destruction.
  bool alive() const;
  void expect_alive(std::string_view why) const;
  void expect_destroyed(std::string_view why) const;

  /// Call it once this has finished inside a parent that still exists.
  void remark_if_kept() const;

  /// Without this, being destroyed during a probe's poll while Pending fails as "thrown away".
  void may_be_cancelled() const;

  /// The next `times` polls wake their own waker and return Pending, whatever else is scripted.
  void yield(int times = 1) const;

  /// Wakes the latest waker, though nothing has changed.
  void wake() const;

  /// Wakes, and makes the next poll throw.
  void throw_next(std::exception_ptr exception) const;

  /// Runs `action` once, in the next poll that is Pending: the waker is stored, and the poll has
  /// not yet returned.
  void during_next_poll(Function<void()> action) const;

 protected:
  /// Queues the outcome of one poll, and wakes. Nobody may poll after the `last`.
  /// The step log shows `event` now, and `answer` at that poll.
  void supply(AnyValue value, bool last, std::string_view event, std::string answer) const;

 private:
  friend class ScriptedCore;
  std::shared_ptr<ScriptState> state_;
};

/// The end that is polled. It fails the check if it is polled after Ready, polled endlessly, polled
/// after being moved from, or moved after its first poll.
class ScriptedCore {
 public:
  explicit ScriptedCore(const ScriptCore& script);
  ScriptedCore(ScriptedCore&& other) noexcept;
  ScriptedCore& operator=(ScriptedCore&& other) noexcept;
  ~ScriptedCore();

  /// Null for Pending. `wake` owns a copy of the poll's waker.
  AnyValue poll(Function<void()> wake);

 private:
  void release();

  std::shared_ptr<ScriptState> state_;
};

}  // namespace rt::kit

#endif  // TESTS_KIT_SCRIPT_CORE_H_
