// A sink that waits or fails when the test says so, and notices when it is mistreated.
#ifndef TESTS_STEP03_TEST_SINK_H_
#define TESTS_STEP03_TEST_SINK_H_

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "step02_future/future.h"
#include "step03_combinators/try_future.h"
#include "tests/kit/check.h"
#include "tests/step03/values.h"

namespace rt::step03 {

inline constexpr kit::Mistake kNoRoom{"an item sent without room",
                                      "Each start_send needs a successful poll_ready of its own."};
inline constexpr kit::Mistake kItemLost{
    "an item lost or repeated",
    "Every item reaches the sink once and in order, however long it has to wait for room."};
inline constexpr kit::Mistake kNotFlushed{
    "items left in the sink's buffer",
    "A sink may keep what it was given until it is flushed, so flush before waiting or finishing."};
inline constexpr kit::Mistake kFlushTooSoon{
    "a flush between items that are ready",
    "Flush only when the stream is Pending or has ended, so that items can go out together."};
inline constexpr kit::Mistake kClosed{"a borrowed sink closed",
                                      "Only the sink's owner knows that no more will come."};
inline constexpr kit::Mistake kErrorIgnored{
    "an error ignored", "The sink's first error is the output, and nobody uses the sink after it."};

/// Expects the items 1, 2, 3 and so on. It starts with room for `room` of them.
class TestSink {
 public:
  using Item = Value;
  using Error = std::string;  // The name of the operation that failed.
  using Outcome = Result<Unit, Error>;

  explicit TestSink(int room) : room_(room) {}

  Poll<Outcome> poll_ready(Context& cx) {
    if (fails("poll_ready")) return Ready{error()};
    may_send_ = room_ > 0;
    if (!may_send_) return wait("poll_ready", cx);
    kit::step("  the sink's poll_ready: Ready");
    return Ready{Unit{}};
  }

  Outcome start_send(Value item) {
    if (fails("start_send")) return error();
    kit::step("  the sink's start_send: item " + std::to_string(item.value()));
    kit::expect(std::exchange(may_send_, false), kNoRoom,
                "the sink was given an item, but has not said that it has room for this one.");
    kit::expect_equal(item.value(), ++received_, "the item sent", kItemLost);
    --room_;
    return Unit{};
  }

  Poll<Outcome> poll_flush(Context& cx) {
    if (fails("poll_flush")) return Ready{error()};
    flush_points_.push_back(received_);
    if (stalled_) return wait("poll_flush", cx);
    kit::step("  the sink's poll_flush: Ready");
    flushed_ = received_;
    return Ready{Unit{}};
  }

  Poll<Outcome> poll_close(Context& /*cx*/) {
    kit::fail(kClosed, "the sink's poll_close was called.");
  }

  /// Puts the next item into the buffer, as the sink's owner might have before lending it.
  void preload() {
    kit::step("the sink has an item in its buffer already");
    ++received_;
  }

  void make_room(int items) {
    room_ += items;
    announce("the sink gets room for " + std::to_string(items) + " more");
  }

  /// While stalled, `poll_flush` is Pending.
  void stall_flushes(bool stalled) {
    stalled_ = stalled;
    announce(stalled ? "the sink can't flush for now" : "the sink can flush again");
  }

  /// The next call of `operation` fails.
  void break_at(const std::string& operation) {
    failing_ = operation;
    announce("the sink's " + operation + " is set to fail");
  }

  /// The items from `first` to `last` were ready together.
  void expect_one_batch(int first, int last) const {
    for (const int point : flush_points_) {
      kit::expect(point < first || point >= last, kFlushTooSoon,
                  "the sink was flushed after item " + std::to_string(point) +
                      ", although the stream had the next one ready.");
    }
  }

  void expect_received(int count) const {
    kit::expect_equal(received_, count, "the number of items that the sink has", kItemLost);
  }

  void expect_flushed(int count) const {
    expect_received(count);
    kit::expect_equal(flushed_, count, "the number of items flushed", kNotFlushed);
  }

  /// `outcome` must be the error that `break_at` set up, or else a success.
  void expect_outcome(const Outcome& outcome) const {
    kit::expect_equal(outcome ? "a success" : "the error of " + outcome.error(),
                      failing_.empty() ? "a success" : "the error of " + failing_, "the output",
                      failed_ ? kErrorIgnored : kit::kWrongResult);
  }

 private:
  bool fails(const std::string& operation) {
    kit::expect(!failed_, kErrorIgnored,
                "the sink's " + operation + " was called after its " + failing_ + " had failed.");
    failed_ = operation == failing_;
    if (failed_) kit::step("  the sink's " + operation + ": an error");
    return failed_;
  }

  Outcome error() const { return std::unexpected(failing_); }

  Pending wait(const std::string& operation, Context& cx) {
    kit::step("  the sink's " + operation + ": Pending");
    kit::expect(++waits_ < 10'000, kit::kSpinning,
                "the sink is polled over and over, though it has not woken anyone.");
    waker_ = cx.waker();
    return {};
  }

  void announce(const std::string& news) {
    kit::step(news);
    if (auto waker = std::exchange(waker_, std::nullopt)) std::move(*waker).wake();
  }

  int room_;
  int received_ = 0;
  int flushed_ = 0;
  std::vector<int> flush_points_;  // How many items it had at each poll_flush.
  int waits_ = 0;
  bool may_send_ = false;
  bool stalled_ = false;
  bool failed_ = false;
  std::string failing_;
  std::optional<Waker> waker_;
};

}  // namespace rt::step03

#endif  // TESTS_STEP03_TEST_SINK_H_
