#include "step03_combinators/async_channel.h"

#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>

#include "step02_future/block_on.h"
#include "tests/kit/check.h"
#include "tests/kit/lock_watch.h"
#include "tests/kit/probe.h"
#include "tests/kit/race.h"
#include "tests/kit/threads.h"
#include "tests/step03/values.h"

namespace rt::step03::async_channel_test {

constexpr kit::Mistake kIgnoresClose{
    "a closed channel taken for an open one",
    "Once the channel is closed, poll_ready and start_send give the error Closed."};

/// A channel, and one task at each end.
struct Scene {
  explicit Scene(std::size_t capacity) { state->capacity = capacity; }

  std::shared_ptr<AsyncChannelState<Value>> state = std::make_shared<AsyncChannelState<Value>>();
  kit::Poller sending{"the sender"};
  kit::Poller receiving{"the receiver"};
  std::optional<AsyncSender<Value>> sender{std::in_place, state};
  std::optional<AsyncReceiver<Value>> receiver{std::in_place, state};

  auto poll_ready() {
    return kit::Operation{"poll_ready", [this](Context& cx) { return sender->poll_ready(cx); }};
  }
  auto poll_next() {
    return kit::Operation{"poll_next", [this](Context& cx) { return receiver->poll_next(cx); }};
  }

  void expect_room() {
    kit::expect(sending.expect_ready(poll_ready(), "the queue has room").has_value(),
                kit::kWrongResult, "poll_ready gave an error, but the channel is open.");
  }
  void send(int item) {
    expect_room();
    kit::step("the check calls the sender's start_send with item " + std::to_string(item));
    kit::expect(sender->start_send(value(item, "the item")).has_value(), kit::kWrongResult,
                "start_send gave an error, but the channel is open.");
  }
  void receive(int item) {
    expect_item(receiving.expect_ready(poll_next(), "an item is queued"), item);
  }

  void expect_full() { sending.expect_pending(poll_ready(), "the queue is full"); }
  void expect_empty() { receiving.expect_pending(poll_next(), "the queue is empty and open"); }
  void expect_end() {
    expect_item(receiving.expect_ready(poll_next(), "the channel is closed"), std::nullopt);
  }
  void expect_closed() {
    kit::expect(!sending.expect_ready(poll_ready(), "the channel is closed").has_value(),
                kIgnoresClose, "poll_ready reports room.");
  }

  void drop_sender() {
    kit::step("the check destroys the sender");
    sender.reset();
  }
  void drop_receiver() {
    kit::step("the check destroys the receiver");
    receiver.reset();
  }
};

TEST(AsyncChannel, CarriesItemsInOrder) {
  Scene scene(3);
  scene.send(1);
  scene.send(2);
  scene.receive(1);
  scene.send(3);
  scene.receive(2);
  scene.receive(3);
  scene.expect_empty();
}

TEST(AsyncChannel, WakesTheReceiversLatestWakerForAnItem) {
  Scene scene(2);
  for (const int item : {1, 2}) {
    scene.expect_empty();
    scene.expect_empty();
    scene.send(item);
    scene.receiving.expect_woken("an item has been sent");
    scene.receive(item);
  }
}

TEST(AsyncChannel, MakesTheSenderWaitForRoom) {
  Scene scene(2);
  scene.send(1);
  for (const int item : {1, 2}) {
    scene.send(item + 1);
    scene.expect_full();
    scene.expect_full();
    scene.receive(item);
    scene.sending.expect_woken("the receiver has made room");
  }
}

TEST(AsyncChannel, DeliversWhatWasSentBeforeTheClose) {
  Scene scene(2);
  scene.send(1);
  scene.send(2);
  scene.drop_sender();
  scene.receive(1);
  scene.receive(2);
  scene.expect_end();
}

TEST(AsyncChannel, TellsAWaitingReceiverOfTheClose) {
  Scene scene(1);
  scene.expect_empty();
  const kit::Operation close{"poll_close",
                             [&](Context& cx) { return scene.sender->poll_close(cx); }};
  EXPECT_TRUE(scene.sending.expect_ready(close, "closing never waits").has_value());
  scene.receiving.expect_woken("the sender has closed the channel");
  scene.expect_end();
  scene.expect_closed();
}

TEST(AsyncChannel, TellsAWaitingSenderThatTheReceiverIsGone) {
  Scene scene(1);
  scene.send(1);
  scene.expect_full();
  scene.drop_receiver();
  scene.sending.expect_woken("the receiver is gone");
  scene.expect_closed();
}

TEST(AsyncChannel, RefusesAnItemIfClosedSincePollReady) {
  Scene scene(1);
  scene.expect_room();
  scene.drop_receiver();
  kit::expect(!scene.sender->start_send(value(1)).has_value(), kIgnoresClose,
              "start_send accepted an item that nobody will ever receive.");
}

/// Closes an empty channel while `sees_close` waits for its mutex.
void expect_reads_under_lock(const std::string& name, bool (*sees_close)(Scene&)) {
  constexpr kit::Mistake kUnlocked{"shared state used without its lock",
                                   "`mutex` guards every field of the state, also for reading."};
  Scene scene(1);
  scene.expect_room();
  bool saw_close = false;
  {
    kit::step("the check locks the mutex, and another thread calls " + name);
    std::unique_lock lock(scene.state->mutex);
    const kit::Thread thread(name, [&] { saw_close = sees_close(scene); });
    kit::expect(!thread.done(), kUnlocked, name + " returned while another thread held the mutex.");
    kit::step("the check closes the channel and unlocks the mutex");
    scene.state->closed = true;
    lock.unlock();
  }
  kit::expect(saw_close, kUnlocked, name + " missed a close that came before it got the mutex.");
}

TEST(AsyncChannel, ReadsTheStateOnlyUnderItsLock) {
  expect_reads_under_lock("poll_ready()", [](Scene& scene) {
    auto room = scene.sending.poll(scene.poll_ready());
    return room.is_ready() && !room.take();
  });
  expect_reads_under_lock("start_send()",
                          [](Scene& scene) { return !scene.sender->start_send(value(1)); });
  expect_reads_under_lock("poll_next()", [](Scene& scene) {
    return scene.receiving.poll(scene.poll_next()).is_ready();
  });
}

/// Lets `event` cut into `wait` at every point, and the other way round. `wait` polls once as
/// `task`, and returns true for Pending. It must then be woken.
void race_both_ways(bool full, kit::Poller Scene::* task, bool (*wait)(Scene&),
                    const std::string& name, void (*event)(Scene&)) {
  for (const bool wait_first : {true, false}) {
    for (kit::Race race; race.next();) {
      Scene scene(1);
      if (full) scene.send(1);
      bool pending = false;
      const kit::Race::Runner poll{"the poll", [&] { pending = wait(scene); }};
      const kit::Race::Runner rival{name, [&] { event(scene); }};
      race.run(wait_first ? poll : rival, wait_first ? rival : poll);
      if (pending) (scene.*task).expect_woken(name + " ran while its poll was under way");
    }
  }
}

TEST(AsyncChannel, HearsOfAnItemSentDuringAPoll) {
  race_both_ways(
      /*full=*/false, &Scene::receiving,
      [](Scene& scene) { return scene.receiving.poll(scene.poll_next()).is_pending(); },
      "start_send()", [](Scene& scene) { scene.send(1); });
}

TEST(AsyncChannel, HearsOfRoomMadeDuringAPoll) {
  race_both_ways(
      /*full=*/true, &Scene::sending,
      [](Scene& scene) { return scene.sending.poll(scene.poll_ready()).is_pending(); },
      "poll_next()", [](Scene& scene) { scene.receive(1); });
}

TEST(AsyncChannel, WakesWithTheMutexUnlocked) {
  Scene scene(1);
  const auto use_channel = [&] { const std::lock_guard lock(scene.state->mutex); };
  const kit::Suspect suspect(kit::kWakeUnderLock,
                             "the waker tried to use the channel, and its mutex was still locked.");
  scene.expect_empty();
  scene.receiving.last_waker().on_next(kit::Call::kWake, use_channel);
  scene.send(1);
  scene.receiving.expect_woken("an item has been sent");
  scene.expect_full();
  scene.sending.last_waker().on_next(kit::Call::kWake, use_channel);
  scene.receive(1);
  scene.sending.expect_woken("the receiver has made room");
}

TEST(AsyncChannel, ClonesAndDropsWakersUnlocked) {
  for (const bool full : {false, true}) {
    Scene scene(1);
    if (full) scene.send(1);
    kit::LockWatch first{&scene.state->mutex};
    kit::LockWatch second{&scene.state->mutex};
    for (kit::LockWatch* task : {&first, &first, &second}) {
      const Waker waker = task->waker();
      Context cx(waker);
      if (full) std::ignore = scene.sender->poll_ready(cx);
      if (!full) std::ignore = scene.receiver->poll_next(cx);
    }
    scene.drop_sender();
    scene.drop_receiver();
  }
}

TEST(AsyncChannel, WakesTwoTasksAtOneEnd) {
  Scene scene(1);
  scene.expect_empty();
  const kit::TestWaker first_receiver = scene.receiving.last_waker();
  scene.expect_empty();
  scene.send(1);
  scene.expect_full();
  const kit::TestWaker first_sender = scene.sending.last_waker();
  scene.expect_full();
  scene.receive(1);
  if (first_receiver.wakes() == 0 || first_sender.wakes() == 0) {
    kit::remark("A second task that waits displaces the first, which hangs: Waiters keeps both.");
  }
}

TEST(AsyncChannel, HoldsItsCapacityWhenTwoTasksSawTheSameRoom) {
  Scene scene(1);
  scene.expect_room();
  scene.send(1);
  try {
    std::ignore = scene.sender->start_send(value(2));
  } catch (const std::logic_error&) {
  }
  if (scene.state->items.size() > 1) {
    kit::remark("start_send could refuse an item that has no room, as the state's push does.");
  }
}

TEST(AsyncChannel, DropsUnreadItemsWithTheReceiver) {
  Scene scene(2);
  scene.send(1);
  scene.receiver.reset();
  kit::expect(scene.state->items.empty(), kit::kNotDestroyed, "An unread item is still queued.");
}

// No Suspect: the tests above find lost wakes, and a data race here must keep its own name.
TEST(AsyncChannel, CarriesItemsBetweenThreads) {
  constexpr int kItems = 200;
  auto ends = async_channel<Value>(2);
  kit::step("one thread sends 200 items and closes, while another receives them");
  const kit::Thread thread("the sending thread", [&] {
    AsyncSender<Value> sender = std::move(ends.first);
    for (int item = 1; item <= kItems; ++item) {
      EXPECT_TRUE(block_on(send(sender, value(item, "the item"))).has_value());
    }
  });
  for (int item = 1; item <= kItems; ++item) expect_item(block_on(next(ends.second)), item);
  expect_item(block_on(next(ends.second)), std::nullopt);
}

}  // namespace rt::step03::async_channel_test
