// Drives a future or a stream for longer than a Probe, with its log and its wakers, can afford.
#ifndef TESTS_KIT_LONG_RUN_H_
#define TESTS_KIT_LONG_RUN_H_

#include <array>
#include <cstddef>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "step02_future/future.h"
#include "step02_future/live.h"
#include "tests/kit/check.h"
#include "tests/kit/probe.h"

namespace rt::kit {

/// More polls or items than a 16-bit counter holds, or than a likely budget allows.
inline constexpr int kLongRun = 101'000;

/// Every count up to 130, those on either side of a larger likely budget, and a long run.
inline std::vector<int> telling_lengths() {
  std::vector<int> lengths(131);
  std::iota(lengths.begin(), lengths.end(), 0);
  for (const int budget : {200, 256, 500, 512, 1000, 1024, 2048, 4096}) {
    lengths.insert(lengths.end(), {budget - 1, budget});
  }
  lengths.push_back(kLongRun);
  return lengths;
}

/// Stands for one task, on one thread, whose future is Pending only to yield. A Probe never
/// brings the same waker twice; here each but the first comes twice in a row.
class LongRun {
 public:
  /// `name` is what a report calls the thing polled: "the map".
  explicit LongRun(std::string name) : name_(std::move(name)) {
    allow_longer(3);
    step("the check polls " + name_ + " whenever it is woken, for a long run");
  }

  int polls() const { return polls_; }

  /// Polls until Ready, and returns the value.
  template <class F>
  auto finish(F&& subject) {
    while (true) {
      bool& woken = flags_[static_cast<std::size_t>(++polls_ / 2) % flags_.size()];
      woken = false;
      const Waker waker = Waker::from_raw({&woken, &kVTable});
      Context cx(waker);
      auto result = poll(subject, cx);
      if (result.is_ready()) return result.take();
      if (!woken) fail(kNoWakeArranged, pending() + ", and nothing will wake that poll's waker.");
      if (polls_ > kMostPolls) fail(kSpinning, pending() + ", long after it could have finished.");
    }
  }

 private:
  template <class F>
  auto poll(F& subject, Context& cx) const {
    try {
      if constexpr (Future<F>) {
        return subject.poll(cx);
      } else {
        return subject.poll_next(cx);
      }
    } catch (const UsedUp&) {
      fail_used_up(name_);
    }
  }

  std::string pending() const { return name_ + " is Pending at poll " + std::to_string(polls_); }

  static RawWaker clone(void* flag) { return {flag, &kVTable}; }
  static void wake(void* flag) { *static_cast<bool*>(flag) = true; }
  static void drop(void* /*flag*/) {}
  static constexpr RawWakerVTable kVTable{clone, wake, wake, drop};
  static constexpr int kMostPolls = 4 * kLongRun;

  static inline std::array<bool, 61> flags_{};  // Static, since a clone may outlive the run.
  std::string name_;
  int polls_ = 0;
};

}  // namespace rt::kit

#endif  // TESTS_KIT_LONG_RUN_H_
