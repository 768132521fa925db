// The headers of step 3 that are no exercise, and what holds for whole chains.

#include <array>
#include <cstddef>
#include <exception>
#include <expected>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "step02_future/block_on.h"
#include "step02_future/box_future.h"
#include "step02_future/poll_fn.h"
#include "step02_future/ready.h"
#include "step03_combinators/and_then.h"
#include "step03_combinators/async_channel.h"
#include "step03_combinators/by_ref.h"
#include "step03_combinators/call.h"
#include "step03_combinators/filter.h"
#include "step03_combinators/fold.h"
#include "step03_combinators/join.h"
#include "step03_combinators/map.h"
#include "step03_combinators/map_err.h"
#include "step03_combinators/pipe.h"
#include "step03_combinators/race.h"
#include "step03_combinators/send_all.h"
#include "step03_combinators/sink.h"
#include "step03_combinators/stream.h"
#include "step03_combinators/stream_map.h"
#include "step03_combinators/then.h"
#include "step03_combinators/try_future.h"
#include "tests/kit/allocations.h"
#include "tests/kit/check.h"
#include "tests/kit/explore.h"
#include "tests/kit/probe.h"
#include "tests/kit/script.h"
#include "tests/step03/not_assignable.h"
#include "tests/step03/test_sink.h"
#include "tests/step03/values.h"

namespace rt::step03::given_test {

using Box = std::unique_ptr<int>;
using Number = Result<int, int>;

TEST(Call, GivesUnitForAClosureThatReturnsNothing) {
  int seen = 0;
  auto remember = [&seen](int x) { seen = x; };
  EXPECT_TRUE(call(remember, 3) == Unit{});
  EXPECT_EQ(seen, 3);
}

TEST(Call, MovesArgumentsAndKeepsTheClosuresState) {
  auto add = [sum = 0](Box box) mutable { return sum += *box; };
  EXPECT_EQ(call(add, std::make_unique<int>(2)), 2);
  EXPECT_EQ(call(add, std::make_unique<int>(3)), 5);
}

TEST(Pipe, RunsNothingUntilPolledAndThenFromLeftToRight) {
  std::string order;
  auto chain = ready(Unit{}) | map([&](Unit) { order += 'a'; }) | map([&](Unit) { order += 'b'; });
  EXPECT_EQ(order, "");
  block_on(chain);
  EXPECT_EQ(order, "ab");
}

TEST(TryFuture, IsAnyFutureOfAResult) {
  using Fallible = ReadyFuture<Result<int, char>>;
  static_assert(TryFuture<Fallible>);
  static_assert(std::is_same_v<OkOf<Fallible>, int> && std::is_same_v<ErrorOf<Fallible>, char>);
  static_assert(!TryFuture<ReadyFuture<std::optional<int>>> && !TryFuture<Number>);

  const Waker waker = noop_waker();
  Context cx(waker);
  Fallible future(std::unexpected('e'));
  EXPECT_EQ(try_poll(future, cx).take().error(), 'e');
}

struct MapErrScene {
  struct Wrap {
    Parcel operator()(Value error) const {
      ++*calls;
      return {std::move(error)};
    }
    int* calls;
  };
  using Input = Result<Value, Value>;

  int calls = 0;
  kit::Script<Input> inner{"the inner future"};
  kit::Probe<MapErr<kit::ScriptedFuture<Input>, Wrap>> probe{
      "map_err", inner.future() | map_err(Wrap{&calls})};
};

TEST(MapErr, LeavesASuccessAlone) {
  MapErrScene scene;
  scene.inner.complete(value(1));
  EXPECT_EQ(scene.probe.expect_ready("its inner future has succeeded")->value(), 1);
  expect_calls(scene.calls, 0);
}

TEST(MapErr, WaitsForAnErrorAndChangesIt) {
  MapErrScene scene;
  scene.probe.expect_pending("its inner future is still waiting");
  scene.inner.complete(std::unexpected(value(5)));
  scene.probe.expect_woken("its inner future has failed");
  EXPECT_EQ(scene.probe.expect_ready("its inner future has failed").error().content.value(), 5);
  expect_calls(scene.calls, 1);
}

TEST(Stream, IterGivesItsItemsAndThenTheEnd) {
  static_assert(Stream<Iter<Value>> && !Stream<ReadyFuture<int>> && !Future<Iter<Value>>);
  std::vector<Value> items;
  items.push_back(value(1));
  items.push_back(value(2));
  auto stream = iter(std::move(items));
  expect_item(block_on(next(stream)), 1);
  expect_item(block_on(next(stream)), 2);
  expect_item(block_on(next(stream)), std::nullopt);
}

TEST(Stream, AnEmptyItemIsNotTheEnd) {
  using Maybe = std::optional<int>;
  auto items = iter(std::vector<Maybe>(2)) | map([](Maybe item) { return item; }) |
               filter([](Maybe /*item*/) { return true; });
  EXPECT_EQ(block_on(std::move(items) | fold(0, [](int n, Maybe /*item*/) { return n + 1; })), 2);
}

TEST(Stream, ACancelledNextLosesNoItem) {
  const kit::StreamScript<Value> items("the stream");
  auto stream = items.stream();
  kit::Probe cancelled("the first next", next(stream));
  cancelled.expect_pending("the stream has no item yet");
  items.push(value(1));
  cancelled.expect_woken("the stream has an item");
  cancelled.destroy();
  kit::Probe second("the second next", next(stream));
  expect_item(second.expect_ready("the stream has an item"), 1);
}

TEST(StreamMap, ChangesEachItemAndPassesOnPendingAndTheEnd) {
  const kit::StreamScript<Value> items("the inner stream");
  kit::Probe probe("the map", items.stream() | map([](Value x) { return value(x.value() * 10); }));
  for (const int item : {1, 2}) {
    probe.expect_pending("its inner stream has no item yet");
    items.push(value(item));
    probe.expect_woken("its inner stream has an item");
    expect_item(probe.expect_ready("its inner stream has an item"), item * 10);
  }
  items.end();
  expect_item(probe.expect_ready("its inner stream has ended"), std::nullopt);
}

TEST(Send, WaitsForRoomAndThenForTheFlush) {
  static_assert(Sink<TestSink> && Sink<AsyncSender<Value>> && !Sink<AsyncReceiver<Value>>);
  TestSink sink(0);
  sink.stall_flushes(true);
  kit::Probe probe("send", send(sink, value(1)));
  probe.expect_pending("the sink has no room");
  sink.make_room(2);
  probe.expect_woken("the sink has room");
  probe.expect_pending("the sink has not been flushed");
  probe.expect_pending("the sink has not been flushed");
  sink.stall_flushes(false);
  probe.expect_woken("the sink can flush");
  sink.expect_outcome(probe.expect_ready("the sink can flush"));
  sink.expect_flushed(1);
}

TEST(Send, StopsAtTheFirstError) {
  for (const char* operation : {"poll_ready", "start_send", "poll_flush"}) {
    TestSink sink(1);
    sink.break_at(operation);
    kit::Probe probe("send", send(sink, value(1)));
    sink.expect_outcome(probe.expect_ready("the sink has failed"));
  }
}

TEST(AsyncChannelFactory, RefusesACapacityOfZero) {
  EXPECT_THROW(std::ignore = async_channel<Value>(0), std::invalid_argument);
}

TEST(Chain, CarriesAMoveOnlyValueThroughEveryFutureCombinator) {
  using Boxed = Result<Box, Box>;
  Box box = std::make_unique<int>(1);
  const int* const address = box.get();
  auto chain = race(ready(std::move(box)), ready(Box())) |
               map([](Box x) { return Boxed(std::move(x)); }) |
               then([](Boxed x) { return ready(std::move(x)); }) |
               and_then([](Box x) { return ready(Boxed(std::unexpect, std::move(x))); }) |
               map_err([](Box x) { return x; });
  EXPECT_EQ(block_on(join(std::move(chain), ready(Box()))).first.error().get(), address);
}

TEST(Chain, CarriesMoveOnlyItemsThroughAChannelOnOneThread) {
  std::vector<Value> items;
  for (int item = 1; item <= 6; ++item) items.push_back(value(item));
  auto ends = async_channel<Value>(1);
  auto produce = send_all(ends.first, iter(std::move(items))) | map([&](Result<Unit, Closed> sent) {
                   const AsyncSender<Value> closing = std::move(ends.first);
                   return sent.has_value();
                 });
  auto consume = std::move(ends.second) |
                 filter([](const Value& x) { return x.value() % 2 == 0; }) |
                 fold(value(0), [](Value n, Value x) { return value(n.value() * 10 + x.value()); });
  const auto [sent, digits] = block_on(join(std::move(produce), std::move(consume)));
  EXPECT_TRUE(sent);
  EXPECT_EQ(digits.value(), 246);
}

TEST(Chain, AllocatesWhenBoxed) {
  const std::size_t before = kit::allocations;
  BoxFuture<int> future = boxed(ready(1));
  const std::size_t count = kit::allocations - before;
  [[maybe_unused]] const void* volatile escaped = &future;  // Or the optimiser may skip the heap.
  EXPECT_EQ(block_on(future), 1);
  EXPECT_EQ(count, 1U);
}

TEST(Chain, OfFuturesAllocatesNothing) {
  // Too large for the small buffer of a std::function, were there one on the way.
  const std::array<int, 64> large{10};
  const auto output = kit::run_without_allocating([&] {
    return join(race(NotAssignable(1), NotAssignable(2)),
                ready(1) | map([large](int x) { return x + large[0]; }) |
                    then([](int x) { return NotAssignable(Number(x)); }) |
                    and_then([](int x) { return ready(Number(std::unexpect, x)); }) |
                    map_err([](int x) { return -x; }));
  });
  EXPECT_EQ(output.first, 1);
  EXPECT_EQ(output.second.error(), -11);
}

TEST(Chain, OfStreamsAllocatesNothing) {
  auto numbers = iter(std::vector{1, 2, 3, 4});
  const int sum = kit::run_without_allocating([&] {
    return std::move(numbers) | filter([](int x) { return x % 2 == 0; }) |
           map([](int x) { return x * 10; }) | fold(0, [](int total, int x) { return total + x; });
  });
  EXPECT_EQ(sum, 60);
}

TEST(ByRef, LetsTheLoserOfARaceGoOn) {
  const kit::Script<int> slow("the slow future");
  auto future = slow.future();
  EXPECT_EQ(block_on(race(by_ref(future), ready(0))), 0);
  slow.expect_alive("it was only lent");
  slow.complete(1);
  EXPECT_EQ(block_on(race(by_ref(future), ready(0))), 1);
}

// NOLINTBEGIN(bugprone-use-after-move): that is the misuse under test.
/// Runs a future, or takes one item of a stream.
template <class F>
void use(F& subject) {
  if constexpr (Stream<F>) {
    block_on(next(subject));
  } else {
    std::ignore = block_on(subject);
  }
}

/// `child` is inside `made`, and will finish at its next poll.
template <class F>
void expect_used_up(const kit::ScriptCore* child, F made) {
  F subject = std::move(made);
  EXPECT_THROW(use(made), UsedUp);
  use(subject);
  if (child != nullptr) child->expect_destroyed("it has finished");
  EXPECT_THROW(use(subject), UsedUp);
}

TEST(Misuse, AFutureCombinatorDestroysItsFinishedChildAndRefusesAnotherPoll) {
  const auto test = [](Number output, auto wrap) {
    const kit::Script<Number> child("the child");
    child.complete(output);
    expect_used_up(&child, wrap(child.future()));
  };
  for (const Number& output : {Number(1), Number(std::unexpect, 1)}) {
    const auto again = [](auto /*value*/) { return ready(Number(2)); };
    test(output, [](auto child) { return std::move(child) | map([](Number) {}); });
    test(output, [](auto child) { return std::move(child) | map_err([](int) {}); });
    test(output, [&](auto child) { return std::move(child) | then(again); });
    test(output, [&](auto child) { return std::move(child) | and_then(again); });
    test(output, [](auto child) { return join(std::move(child), ready(1)); });
    test(output, [](auto child) { return race(std::move(child), ready(Number(2))); });
  }
}

TEST(Misuse, AStreamCombinatorDestroysItsEndedChildAndRefusesAnotherPoll) {
  const auto test = [](auto wrap) {
    const kit::StreamScript<int> child("the child");
    child.end();
    expect_used_up(&child, wrap(child.stream()));
  };
  auto ends = async_channel<int>(2);
  test([](auto child) { return std::move(child) | map([](int x) { return x; }); });
  test([](auto child) { return std::move(child) | filter([](int) { return true; }); });
  test([](auto child) { return std::move(child) | fold(0, [](int, int x) { return x; }); });
  test([&](auto child) { return send_all(ends.first, std::move(child)); });
  expect_used_up(nullptr, send(ends.first, 1));
  expect_used_up(nullptr, next(ends.second));
}

TEST(Misuse, OfAStreamThatThrewIsRefused) {
  const kit::StreamScript<int> child("the child");
  child.throw_next(std::make_exception_ptr(std::range_error("boom")));
  auto stream = child.stream() | filter([](int) { return true; });
  EXPECT_THROW(use(stream), std::range_error);
  child.expect_destroyed("it threw");
  EXPECT_THROW(use(stream), UsedUp);
}

TEST(Misuse, OfASourceOrASinkThatWasMovedFromThrows) {
  auto numbers = iter(std::vector{1, 2});
  use(numbers);
  auto [sender, receiver] = async_channel<int>(1);
  const auto owners = std::tuple(std::move(numbers), std::move(sender), std::move(receiver));
  const Waker waker = noop_waker();
  Context cx(waker);
  EXPECT_THROW(use(numbers), std::logic_error);
  EXPECT_THROW(use(receiver), std::logic_error);
  EXPECT_THROW(std::ignore = sender.poll_ready(cx), std::logic_error);
  EXPECT_THROW(std::ignore = sender.start_send(1), std::logic_error);
  EXPECT_THROW(std::ignore = sender.poll_flush(cx), std::logic_error);
  EXPECT_THROW(std::ignore = sender.poll_close(cx), std::logic_error);
}
// NOLINTEND(bugprone-use-after-move)

TEST(Chain, EndsWhenAFinishedChildTakesItsSenderWithIt) {
  auto ends = async_channel<int>(1);
  auto produce = poll_fn([sender = std::move(ends.first)](Context& /*cx*/) mutable -> Poll<bool> {
    return Ready{sender.start_send(7).has_value()};
  });
  auto sum = std::move(ends.second) | fold(0, [](int total, int x) { return total + x; });
  EXPECT_EQ(block_on(join(std::move(produce), std::move(sum))).second, 7);
}

TEST(Assignment, ClosesTheOldChannel) {
  auto [sender, old_receiver] = async_channel<int>(1);
  auto [new_sender, receiver] = async_channel<int>(1);
  kit::Probe waiting("the old receiver", next(old_receiver));
  waiting.expect_pending("its channel is empty");
  sender = std::move(new_sender);
  waiting.expect_woken("its sender was overwritten");
  EXPECT_FALSE(waiting.expect_ready("its sender was overwritten").has_value());
  EXPECT_TRUE(block_on(send(sender, 1)).has_value());
  EXPECT_EQ(block_on(next(receiver)), 1);
  receiver = std::move(old_receiver);
  EXPECT_FALSE(block_on(send(sender, 2)).has_value());
}

TEST(TwoWaiters, TakeTurnsAtASenderAndHearOfItsClose) {
  auto [sender, receiver] = async_channel<int>(1);
  EXPECT_TRUE(sender.start_send(0).has_value());
  EXPECT_THROW(std::ignore = sender.start_send(0), std::logic_error);
  kit::Probe first("task A", send(sender, 1));
  kit::Probe second("task B", send(sender, 2));
  first.expect_pending("the channel is full");
  second.expect_pending("the channel is full");
  first.expect_not_woken("the channel is still full");
  EXPECT_EQ(block_on(next(receiver)), 0);
  first.expect_woken("there is room");
  second.expect_woken("there is room");
  EXPECT_TRUE(first.expect_ready("there is room").has_value());
  second.expect_pending("task A took the room");
  EXPECT_TRUE(block_on(poll_fn([&](Context& cx) { return sender.poll_close(cx); })).has_value());
  second.expect_woken("another task closed the sender");
  EXPECT_FALSE(second.expect_ready("the channel is closed").has_value());
}

TEST(TwoWaiters, TakeTurnsAtAReceiver) {
  auto [sender, receiver] = async_channel<int>(1);
  kit::Probe first("task A", next(receiver));
  kit::Probe second("task B", next(receiver));
  first.expect_pending("the channel is empty");
  second.expect_pending("the channel is empty");
  EXPECT_TRUE(sender.start_send(1).has_value());
  first.expect_woken("there is an item");
  EXPECT_EQ(first.expect_ready("there is an item"), 1);
  second.expect_pending("task A took the item");
  EXPECT_TRUE(sender.start_send(2).has_value());
  second.expect_woken("there is an item");
  EXPECT_EQ(second.expect_ready("there is an item"), 2);
}

TEST(Ends, OfAChannelMayLeaveTogetherWithAnItemUnread) {
  kit::explore([] {
    auto ends = async_channel<Box>(1);
    EXPECT_TRUE(ends.first.start_send(std::make_unique<int>(1)).has_value());
    kit::Probe sending("the send", send(ends.first, std::make_unique<int>(2)));
    sending.expect_pending("the channel is full");
    sending.destroy();
    kit::together({{"the sender", [&] { const auto gone = std::move(ends.first); }},
                   {"the receiver", [&] { const auto gone = std::move(ends.second); }}});
    sending.expect_wakers_released("both ends are gone");
  });
}

TEST(Ends, OfAChannelCarryItemsBetweenTwoBlockedThreads) {
  kit::explore(
      [] {
        auto ends = async_channel<int>(1);
        const auto produce = [&] {
          AsyncSender<int> sender = std::move(ends.first);
          for (const int item : {1, 2}) EXPECT_TRUE(block_on(send(sender, item)).has_value());
        };
        const auto consume = [&] {
          for (const int item : {1, 2}) EXPECT_EQ(block_on(next(ends.second)), item);
          EXPECT_EQ(block_on(next(ends.second)), std::nullopt);
        };
        kit::together({{"the sender", produce}, {"the receiver", consume}});
      },
      {.preemptions = 1});
}

TEST(Items, ThatAreRefusedOrUnreadAreDestroyedWithTheMutexUnlocked) {
  using Item = std::shared_ptr<void>;
  const auto state = std::make_shared<AsyncChannelState<Item>>();
  state->capacity = 1;
  int destroyed = 0;
  const auto item = [&] {
    return Item(nullptr, [&](void* /*unused*/) {
      const std::lock_guard lock(state->mutex);
      ++destroyed;
    });
  };
  AsyncSender<Item> sender(state);
  {
    const AsyncReceiver<Item> receiver(state);
    EXPECT_TRUE(sender.start_send(item()).has_value());
    EXPECT_THROW(std::ignore = sender.start_send(item()), std::logic_error);
  }
  EXPECT_FALSE(sender.start_send(item()).has_value());
  EXPECT_EQ(destroyed, 3);
}

}  // namespace rt::step03::given_test
