#include "step03_combinators/send_all.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <tuple>
#include <utility>

#include "tests/kit/check.h"
#include "tests/kit/long_run.h"
#include "tests/kit/probe.h"
#include "tests/kit/script.h"
#include "tests/step03/count.h"
#include "tests/step03/stack_gauge.h"
#include "tests/step03/test_sink.h"
#include "tests/step03/throwing.h"
#include "tests/step03/values.h"

namespace rt::step03::send_all_test {

constexpr int kPlenty = 100;

constexpr kit::Mistake kFlushTakenForTheEnd{
    "a finished flush taken for the end of the stream",
    "While the stream is Pending, so is send_all, unless the flush gives an error."};
constexpr kit::Mistake kWaitsForFlush{
    "the stream kept waiting for a flush",
    "Only the last flush is waited for. Until then, a Pending flush doesn't hold up the stream."};

struct Scene {
  /// The sink has room for `room` items, and the stream has `count` ready.
  Scene(int room, int count) : sink(room) {
    items.may_be_cancelled();  // After an error of the sink.
    while (pushed < count) push();
  }

  int pushed = 0;
  TestSink sink;
  kit::StreamScript<Value> items{"the stream"};
  kit::Probe<SendAll<TestSink, kit::ScriptedStream<Value>>> probe{"send_all",
                                                                  send_all(sink, items.stream())};

  void push() { items.push(value(++pushed, "the item")); }

  void expect_waiting_for_stream() {
    kit::expect(probe.run().is_pending(), kFlushTakenForTheEnd,
                "send_all is Ready, although the stream is only Pending and has not ended.");
  }
  void expect_success() {
    sink.expect_outcome(probe.expect_ready("the stream has ended and the sink can take it all"));
    sink.expect_flushed(pushed);
  }
  void expect_error() { sink.expect_outcome(probe.expect_ready("the sink has failed")); }
};

TEST(SendAll, SendsEveryItemAndFlushes) {
  for (const int count : {3, 0}) {
    Scene scene(kPlenty, count);
    scene.items.end();
    scene.expect_success();
  }
}

TEST(SendAll, HoldsOneItemUntilThereIsRoom) {
  Scene scene(0, 3);
  scene.items.end();
  for (int sent = 0; sent < 3; ++sent) {
    scene.probe.expect_pending("the sink has no room");
    scene.probe.expect_pending("the sink has no room");
    scene.sink.expect_received(sent);
    kit::expect(
        scene.items.polls() <= sent + 1,
        {"an item taken too soon",
         "Keep an item that has no room in a member, and take no other until it is in the sink."},
        "More than one item has left the stream and not yet entered the sink.");
    scene.sink.make_room(sent < 2 ? 1 : kPlenty);
    scene.probe.expect_woken("the sink has room");
  }
  scene.expect_success();
  scene.sink.expect_one_batch(1, 3);
}

TEST(SendAll, NeedsNoRoomToFinish) {
  Scene scene(2, 2);
  scene.items.end();
  scene.sink.expect_outcome(scene.probe.expect_ready("it has no item left to find room for"));
  scene.sink.expect_flushed(2);
}

TEST(SendAll, NeedsNoRoomToFlush) {
  Scene scene(1, 1);
  scene.expect_waiting_for_stream();
  scene.sink.expect_flushed(1);
  scene.items.end();
  scene.probe.expect_woken("the stream has ended");
  scene.expect_success();
}

TEST(SendAll, FlushesWhatTheSinkHadAlready) {
  for (const bool ends : {true, false}) {
    Scene scene(kPlenty, 0);
    scene.sink.preload();
    if (ends) scene.items.end();
    std::ignore = scene.probe.run();
    scene.sink.expect_flushed(1);
  }
}

TEST(SendAll, FlushesWhileTheStreamIsPending) {
  Scene scene(kPlenty, 0);
  scene.expect_waiting_for_stream();
  for (int count = 1; count <= 2; ++count) {
    scene.push();
    scene.probe.expect_woken("the stream has an item");
    scene.expect_waiting_for_stream();
    scene.sink.expect_flushed(count);
  }
  scene.items.end();
  scene.probe.expect_woken("the stream has ended");
  scene.expect_success();
}

TEST(SendAll, WaitsForTheStreamAndAFlushAtOnce) {
  Scene scene(kPlenty, 1);
  scene.sink.stall_flushes(true);
  scene.expect_waiting_for_stream();
  const int polls = scene.items.polls();
  kit::expect(polls > 1, kWaitsForFlush,
              "send_all waits for the flush, and has not asked the stream for its next item.");
  scene.push();
  scene.push();
  scene.probe.expect_woken("the stream has an item");
  scene.expect_waiting_for_stream();
  kit::expect(scene.items.polls() > polls, kWaitsForFlush,
              "send_all waited for the flush while the stream had an item.");
  scene.sink.expect_received(3);
  scene.sink.expect_one_batch(2, 3);
  scene.expect_waiting_for_stream();
  scene.sink.stall_flushes(false);
  scene.probe.expect_woken("the sink can flush");
  scene.expect_waiting_for_stream();
  scene.sink.expect_flushed(3);
  scene.items.end();
  scene.probe.expect_woken("the stream has ended");
  scene.expect_success();
}

TEST(SendAll, FlushesWhicheverEarlierFlushesStalled) {
  for (unsigned stalls = 0; stalls < 16; ++stalls) {
    Scene scene(kPlenty, 0);
    for (int item = 1; item <= 5; ++item) {
      const bool stalled = (stalls >> (item - 1)) % 2 == 1;
      scene.sink.stall_flushes(stalled);
      scene.push();
      scene.expect_waiting_for_stream();
      if (!stalled) scene.sink.expect_flushed(item);
    }
  }
}

TEST(SendAll, FlushesReadyItemsTogether) {
  Scene scene(kPlenty, 3);
  scene.items.end();
  scene.expect_success();
  scene.sink.expect_one_batch(1, 3);
}

TEST(SendAll, WaitsForTheLastFlush) {
  for (const bool flush_under_way : {false, true}) {
    Scene scene(kPlenty, 1);
    scene.sink.stall_flushes(true);
    if (flush_under_way) scene.expect_waiting_for_stream();
    scene.items.end();
    scene.probe.expect_pending("the sink has not been flushed");
    scene.items.remark_if_kept();
    scene.probe.expect_pending("the sink has not been flushed");
    scene.sink.stall_flushes(false);
    scene.probe.expect_woken("the sink can flush");
    scene.expect_success();
  }
}

TEST(SendAll, StopsAtTheFirstError) {
  // What send_all has done, and waits for, when the sink breaks.
  enum Stage : std::uint8_t { kStart, kRoom, kStream, kFlush };
  for (const char* operation : {"poll_ready", "start_send", "poll_flush"}) {
    for (const Stage stage : {kStart, kRoom, kStream, kFlush}) {
      for (const bool ends : {true, false}) {
        kit::step("the check starts afresh");
        Scene scene(1, stage == kRoom ? 2 : 1);
        if (stage == kFlush) scene.sink.stall_flushes(true);
        if (stage != kStart) scene.expect_waiting_for_stream();
        scene.sink.make_room(kPlenty);
        scene.push();
        if (ends) scene.items.end();
        scene.sink.break_at(operation);
        scene.expect_error();
      }
    }
  }
}

TEST(SendAll, StopsAtAnErrorOfAFlushThatWasPending) {
  for (const bool ends : {true, false}) {
    Scene scene(kPlenty, 1);
    scene.sink.stall_flushes(true);
    if (ends) scene.items.end();
    scene.probe.expect_pending("the sink has not been flushed");
    scene.sink.break_at("poll_flush");
    scene.probe.expect_woken("the sink has failed");
    scene.expect_error();
  }
}

TEST(SendAll, KeepsToItself) {
  Scene one(0, 2);
  one.items.end();
  one.probe.expect_pending("the sink has no room");
  Scene other(kPlenty, 0);
  other.items.end();
  other.expect_success();
  one.sink.make_room(kPlenty);
  one.expect_success();
}

TEST(SendAll, LetsAnExceptionThrough) {
  Scene scene(kPlenty, 1);
  expect_exception_passes(scene.probe, scene.items);
}

/// Takes the items of a Count. It keeps the last one waiting for long: for room, then for a flush.
struct Drain {
  using Item = int;
  using Error = int;

  Poll<Result<Unit, int>> poll_ready(Context& cx) {
    if (received == count.last - 1 && ++waits_for_room <= stalls) return yield(cx);
    may_send = true;
    return Ready{Unit{}};
  }
  Result<Unit, int> start_send(int item) {
    stack.sample();
    kit::expect(std::exchange(may_send, false), kNoRoom, "an item came with no poll_ready.");
    kit::expect(received % count.burst != 0 || flushed == received, kNotFlushed,
                "the stream was Pending, and the sink was not flushed.");
    kit::expect_equal(item, ++received, "the item sent", kItemLost);
    return Unit{};
  }
  Poll<Result<Unit, int>> poll_flush(Context& cx) {
    if (received == count.last && ++waits_for_flush <= stalls) return yield(cx);
    kit::expect(received % count.burst == 0 || received == count.last, kFlushTooSoon,
                "the sink was flushed in the middle of a long run of ready items.");
    flushed = received;
    return Ready{Unit{}};
  }
  Poll<Result<Unit, int>> poll_close(Context& /*cx*/) {
    kit::fail(kClosed, "the sink's poll_close was called.");
  }

  static Pending yield(Context& cx) {
    cx.waker().wake_by_ref();
    return {};
  }

  Count count;
  int stalls = std::min(count.last, 5000);
  int waits_for_room = 0;
  int waits_for_flush = 0;
  int received = 0;
  int flushed = 0;
  bool may_send = false;
  StackGauge stack{};
};

TEST(SendAll, SendsAnyNumberOfItems) {
  for (const Count& count : long_streams()) {
    kit::step("the stream has " + std::to_string(count.last) + " items");
    Drain sink{count};
    kit::expect(kit::LongRun("send_all").finish(send_all(sink, count)).has_value(),
                kit::kWrongResult, "the output is an error, although the sink gave none.");
    kit::expect_equal(sink.received, count.last, "the number of items sent", kItemLost);
    kit::expect_equal(sink.flushed, count.last, "the number of items flushed", kNotFlushed);
  }
}

}  // namespace rt::step03::send_all_test
