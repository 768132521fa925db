#include "step03_combinators/send_all.h"

#include "tests/kit/check.h"
#include "tests/kit/probe.h"
#include "tests/kit/script.h"
#include "tests/step03/test_sink.h"
#include "tests/step03/values.h"

namespace rt::step03::send_all_test {

constexpr int kPlenty = 100;

constexpr kit::Mistake kFlushTakenForTheEnd{
    "a finished flush taken for the end of the stream",
    "While the stream is Pending, so is send_all, unless the flush gives an error."};
constexpr kit::Mistake kWaitsForFlush{
    "the stream kept waiting for a flush",
    "Only the last flush is waited for. Until then, a Pending flush doesn't hold up the stream."};
constexpr kit::Mistake kFlushTooSoon{
    "a flush between items that are ready",
    "Flush only when the stream is Pending or has ended, so that items can go out together."};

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
}

TEST(SendAll, NeedsNoRoomToFinish) {
  Scene scene(2, 2);
  scene.items.end();
  scene.sink.expect_outcome(scene.probe.expect_ready("it has no item left to find room for"));
  scene.sink.expect_flushed(2);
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
  scene.probe.expect_woken("the stream has an item");
  scene.expect_waiting_for_stream();
  kit::expect(scene.items.polls() > polls, kWaitsForFlush,
              "send_all waited for the flush while the stream had an item.");
  scene.sink.expect_received(2);
  scene.sink.stall_flushes(false);
  scene.probe.expect_woken("the sink can flush");
  scene.expect_waiting_for_stream();
  scene.sink.expect_flushed(2);
}

TEST(SendAll, FlushesReadyItemsTogether) {
  Scene scene(kPlenty, 3);
  scene.items.end();
  scene.expect_success();
  kit::expect_equal(scene.sink.first_batch(), 3, "the number of items sent before the first flush",
                    kFlushTooSoon);
}

TEST(SendAll, WaitsForTheLastFlush) {
  Scene scene(kPlenty, 1);
  scene.items.end();
  scene.sink.stall_flushes(true);
  scene.probe.expect_pending("the sink has not been flushed");
  scene.items.remark_if_kept();
  scene.probe.expect_pending("the sink has not been flushed");
  scene.sink.stall_flushes(false);
  scene.probe.expect_woken("the sink can flush");
  scene.expect_success();
}

TEST(SendAll, StopsAtTheFirstError) {
  for (const char* operation : {"poll_ready", "start_send", "poll_flush"}) {
    kit::step("the check starts afresh");
    Scene scene(kPlenty, 2);
    scene.items.end();
    scene.sink.break_at(operation);
    scene.expect_error();
  }
}

TEST(SendAll, StopsAtAnErrorWhileTheStreamIsPending) {
  Scene scene(kPlenty, 1);
  scene.sink.break_at("poll_flush");
  scene.expect_error();
}

}  // namespace rt::step03::send_all_test
