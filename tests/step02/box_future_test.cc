#include "step02_future/box_future.h"

#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "step02_future/add_one.h"
#include "step02_future/future.h"
#include "step02_future/poll_fn.h"
#include "step02_future/ready.h"
#include "tests/kit/check.h"
#include "tests/kit/long_run.h"
#include "tests/kit/probe.h"
#include "tests/kit/script.h"
#include "tests/kit/tracked.h"

namespace rt::box_future_test {

constexpr kit::Mistake kNotOwned{
    "a box that doesn't own its future",
    "The constructor's parameter dies with the call, so move it into what the box keeps."};
constexpr kit::Mistake kNotOneForOne{
    "a poll added or left out", "A box only hides a type: each of its polls is one of its future."};

TEST(BoxFuture, PassesEveryPollOn) {
  const kit::Script<int> inner("the inner future");
  kit::Probe probe("the box", boxed(inner.future()));
  kit::expect(inner.alive(), kNotOwned, "The inner future was destroyed as soon as it was boxed.");
  kit::expect_equal(inner.polls(), 0, "the number of polls before the box's first");
  probe.expect_pending("the inner future is still waiting");
  probe.expect_pending("the inner future is still waiting");
  inner.yield();
  probe.expect_pending("the inner future is still waiting");
  kit::expect_equal(inner.polls(), probe.polls(), "the number of polls of the inner future",
                    kNotOneForOne);
  inner.complete(1);
  probe.expect_woken("the inner future has finished");
  kit::expect_equal(probe.expect_ready("the inner future has finished"), 1, "the output");
  inner.remark_if_kept();
}

TEST(BoxFuture, DestroysItsFutureAtEveryStage) {
  for (const int polls : {1, 0, 2}) {
    const kit::Script<int> inner("the inner future");
    kit::Probe probe("the box", boxed(inner.future()));
    if (polls > 0) probe.expect_pending("the inner future is still waiting");
    inner.complete(1);
    if (polls > 1) probe.expect_ready("the inner future has finished");
    probe.destroy();
    inner.expect_destroyed("its box has been destroyed");
  }
}

TEST(BoxFuture, MovesWithoutMovingItsFuture) {
  const kit::Script<int> inner("the inner future");
  const kit::Script<int> replaced("another box's future");
  kit::Probe before("the box", boxed(inner.future()));
  before.expect_pending("the inner future is still waiting");
  kit::step("the check moves the box into a new one, and assigns that to another box");
  std::optional<BoxFuture<int>> moved(std::move(before.get()));
  before.destroy();
  kit::Probe after("the other box", boxed(replaced.future()));
  after.get() = std::move(*moved);
  moved.reset();
  replaced.expect_destroyed("its box was given another");
  inner.expect_alive("its box was only moved");
  inner.complete(1);
  kit::expect_equal(after.expect_ready("the inner future has finished"), 1, "the output");
}

TEST(BoxFuture, CanBeAssignedABoxThatItsOwnFutureHolds) {
  auto held = std::make_unique<BoxFuture<int>>(ready(2));
  BoxFuture<int>& next = *held;
  auto holder = poll_fn([held = std::move(held)](Context& cx) { return held->poll(cx); });
  kit::Probe probe("the box", boxed(std::move(holder)));
  const kit::Suspect suspect(
      {"an assignment that frees too early",
       "Take the new future before you destroy the old, as unique_ptr does."},
      "The box was assigned a box that its old future owned.");
  probe.get() = std::move(next);
  kit::expect_equal(probe.expect_ready("its new future is ready"), 2, "the output");
}

/// Trivial to copy, so a box is tempted to keep a small one inside itself. It notices a move.
template <std::size_t kSize>
struct alignas(kSize) Rooted {
  using Output = int;

  Poll<int> poll(Context& cx) {
    kit::expect(reinterpret_cast<std::uintptr_t>(this) % kSize == 0,
                {"a future at a misaligned address", "Let `new` find the room for an F."},
                "The inner future needs an address that is a multiple of its size.");
    if (polls++ == 0) home = this;
    kit::expect(home == this, kit::kMovedAfterPoll, "The inner future moved with its box.");
    if (polls > yields) return Ready{1};
    cx.waker().wake_by_ref();
    return Pending{};
  }

  static inline const Rooted* home = nullptr;
  static inline int polls = 0;
  static inline int yields = 0;
};

template <std::size_t kSize>
void expect_rooted(int yields) {
  kit::step("the check boxes a future of " + std::to_string(kSize) +
            " byte(s), polls the box once, and moves it");
  Rooted<kSize>::polls = 0;
  Rooted<kSize>::yields = yields;
  kit::Probe probe("the box", boxed(Rooted<kSize>{}));
  std::ignore = probe.poll();
  BoxFuture<int> moved = std::move(probe.get());
  kit::LongRun run("the box");
  kit::expect_equal(run.finish(moved), 1, "the output");
  kit::expect_equal(Rooted<kSize>::polls, 1 + run.polls(),
                    "the number of polls of the inner future", kNotOneForOne);
}

TEST(BoxFuture, KeepsAFutureOfAnySizeInOnePlace) {
  expect_rooted<1>(kit::kLongRun);
  expect_rooted<4096>(1);
}

TEST(BoxFuture, GivesDifferentFuturesOneType) {
  std::vector<BoxFuture<int>> boxes;
  boxes.push_back(boxed(ready(1)));
  boxes.push_back(boxed(AddOneFuture(ready(1))));
  boxes.push_back(boxed(AddOneFuture(boxed(ready(2)))));
  int expected = 1;
  for (BoxFuture<int>& box : boxes) {
    kit::Probe probe("the box", std::move(box));
    kit::expect_equal(probe.expect_ready("its future is ready"), expected++, "the output");
  }
}

TEST(BoxFuture, PassesOnAMoveOnlyOutput) {
  kit::Tracker tracker;
  kit::Probe probe("the box", boxed(ready(tracker.make(7))));
  kit::expect_equal(probe.expect_ready("its future is ready").value(), 7, "the output");
}

TEST(BoxFuture, LetsAnExceptionThrough) {
  const kit::Script<int> inner("the inner future");
  inner.throw_next(std::make_exception_ptr(std::range_error("boom")));
  kit::Probe probe("the box", boxed(inner.future()));
  EXPECT_THROW(std::ignore = probe.poll(), std::range_error);
}

}  // namespace rt::box_future_test
