// A waker that keeps accounts, and lets a test act in the middle of its vtable's functions.
#ifndef TESTS_KIT_TEST_WAKER_H_
#define TESTS_KIT_TEST_WAKER_H_

#include <cstddef>
#include <cstdint>
#include <string>

#include "step02_future/raw_waker.h"
#include "tests/kit/function.h"

namespace rt::kit {

/// The four entries of a vtable.
enum class Call : std::uint8_t { kClone, kWake, kWakeByRef, kDrop };

/// A handle on one waker's accounts, which outlive every share. So a share that is released twice
/// or used afterwards fails the check by name, as does one still held when the test ends.
/// Safe on any thread.
class TestWaker {
 public:
  enum class Log : std::uint8_t { kEveryCall, kWakesOnly };

  /// `name` is what the step log calls it: "waker A".
  explicit TestWaker(std::string name, Log log = Log::kEveryCall);

  /// A new share, for `Waker::from_raw`.
  RawWaker raw() const;

  const std::string& name() const;
  int calls(Call call) const;
  int wakes() const { return calls(Call::kWake) + calls(Call::kWakeByRef); }

  /// The shares that are held now.
  int shares() const;

  /// Runs `action` once, inside the next such call and on its thread, with no lock of ours held.
  /// Here kWake and kWakeByRef each stand for both.
  void on_next(Call call, Function<void()> action) const;

  struct Account;

 private:
  Account* account_;
};

/// The kit calls this after each test.
void expect_no_waker_leaked(std::size_t first = 0);

/// Brackets a schedule, whose wakers are checked and forgotten at its end.
class WakerScope {
 public:
  WakerScope();
  WakerScope(const WakerScope&) = delete;
  WakerScope& operator=(const WakerScope&) = delete;
  ~WakerScope();

 private:
  std::size_t first_;
};

}  // namespace rt::kit

#endif  // TESTS_KIT_TEST_WAKER_H_
