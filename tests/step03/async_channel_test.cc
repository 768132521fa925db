#include "step03_combinators/async_channel.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>

#include "tests/kit/check.h"
#include "tests/kit/explore.h"
#include "tests/kit/explorer/backstage.h"
#include "tests/kit/lock_watch.h"
#include "tests/kit/probe.h"

namespace rt::step03::async_channel_test {

constexpr kit::Mistake kIgnoresClose{
    "a closed channel taken for an open one",
    "Once the channel is closed, poll_ready and start_send give the error Closed."};

constexpr kit::Mistake kEndsEarly{
    "an item lost at the close",
    "The stream ends only when the channel is closed and empty, both seen under one lock."};

/// Move-only, and with no atomics that would add to the schedules. A move leaves 0 behind.
struct Item {
  explicit Item(int number) : number(number) {}
  Item(Item&& other) noexcept : number(std::exchange(other.number, 0)) {}
  Item& operator=(Item&& other) noexcept {
    number = std::exchange(other.number, 0);
    return *this;
  }

  int number;
};

void expect_item(const std::optional<Item>& item, int expected) {
  kit::expect(item.has_value(), kEndsEarly, "The stream ended with an item still queued.");
  kit::expect(item->number != 0, kit::kUsedAfterMove,
              "The stream gave an item that had been moved.");
  kit::expect_equal(item->number, expected, "the item");
}

/// A channel, and one task at each end.
struct Scene {
  explicit Scene(std::size_t capacity) { state->capacity = capacity; }

  std::shared_ptr<AsyncChannelState<Item>> state = std::make_shared<AsyncChannelState<Item>>();
  kit::Poller sending{"the sender"};
  kit::Poller receiving{"the receiver"};
  std::optional<AsyncSender<Item>> sender{std::in_place, state};
  std::optional<AsyncReceiver<Item>> receiver{std::in_place, state};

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
    kit::expect(sender->start_send(Item(item)).has_value(), kit::kWrongResult,
                "start_send gave an error, but the channel is open.");
  }
  void receive(int item) {
    expect_item(receiving.expect_ready(poll_next(), "an item is queued"), item);
  }

  void expect_full() { sending.expect_pending(poll_ready(), "the queue is full"); }
  void expect_empty() { receiving.expect_pending(poll_next(), "the queue is empty and open"); }
  void expect_end() {
    kit::expect(!receiving.expect_ready(poll_next(), "the channel is closed"), kit::kWrongResult,
                "the stream gave an item, where it should give its end.");
  }
  void expect_closed() {
    kit::expect(!sending.expect_ready(poll_ready(), "the channel is closed").has_value(),
                kIgnoresClose, "poll_ready reports room.");
  }

  void close() {
    const kit::Operation close{"poll_close",
                               [this](Context& cx) { return sender->poll_close(cx); }};
    kit::expect(sending.expect_ready(close, "closing never waits").has_value(), kit::kWrongResult,
                "poll_close gave an error.");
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
  for (const int capacity : {1, 2, 9}) {
    Scene scene(capacity);
    for (int item = 1; item < capacity; ++item) scene.send(item);
    for (const int item : {1, 2}) {
      scene.expect_room();
      scene.send(capacity + item - 1);
      scene.expect_full();
      scene.expect_full();
      scene.receive(item);
      scene.sending.expect_woken("the receiver has made room");
    }
  }
}

TEST(AsyncChannel, WakesTheLatestOfManyWakers) {
  Scene scene(1);
  for (int poll = 0; poll < 20; ++poll) scene.expect_empty();
  scene.send(1);
  scene.receiving.expect_woken("an item has been sent");
  for (int poll = 0; poll < 20; ++poll) scene.expect_full();
  scene.receive(1);
  scene.sending.expect_woken("the receiver has made room");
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
  scene.close();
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
  kit::expect(!scene.sender->start_send(Item(1)).has_value(), kIgnoresClose,
              "start_send accepted an item that nobody will ever receive.");
}

TEST(AsyncChannel, IsClosedToTheSenderWhateverIsQueued) {
  for (const int queued : {0, 1, 2}) {
    Scene scene(2);
    for (int item = 1; item <= queued; ++item) scene.send(item);
    if (queued < 2) scene.expect_room();
    scene.close();
    if (queued < 2) {
      kit::expect(!scene.sender->start_send(Item(9)).has_value(), kIgnoresClose,
                  "start_send accepted an item after poll_close.");
    }
    scene.expect_closed();
    for (int item = 1; item <= queued; ++item) scene.receive(item);
    scene.expect_end();
    scene.expect_closed();
  }
}

TEST(AsyncChannel, TakesAnyCapacity) {
  for (const std::size_t capacity : {1UL << 8, 1UL << 16, 1UL << 31, 1UL << 32, SIZE_MAX}) {
    kit::step("a channel has a capacity of " + std::to_string(capacity));
    Scene scene(capacity);
    scene.send(1);
    scene.send(2);
    scene.receive(1);
  }
}

/// Counts its wakes, and costs far less than a probe's waker.
struct Counter {
  Waker waker() { return Waker::from_raw(clone(this)); }

  static RawWaker clone(void* data) { return {data, &kVTable}; }
  static void wake(void* data) { ++static_cast<Counter*>(data)->wakes; }
  static constexpr RawWakerVTable kVTable{clone, wake, wake, [](void*) {}};

  /// Polls, and once more if that woke the task: a long run may yield.
  auto run(auto operation) {
    const Waker lent = waker();
    Context cx(lent);
    wakes = 0;
    auto poll = operation(cx);
    return poll.is_pending() && std::exchange(wakes, 0) > 0 ? operation(cx) : std::move(poll);
  }

  int wakes = 0;
};

TEST(AsyncChannel, KeepsCountThroughALongRun) {
  kit::allow_longer(3);
  // One of the check's two programs is busy enough with the scenarios below.
  const int most = kit::explorer::sees_atomics() ? 257 : 65'537;
  for (const auto& [capacity, rounds] : {std::pair(1, 4100), std::pair(most, 1)}) {
    kit::step("a channel for " + std::to_string(capacity) + " is filled and emptied, " +
              std::to_string(rounds) + " time(s)");
    Counter sending;
    Counter receiving;
    Scene scene(capacity);
    for (int round = 0; round < rounds; ++round) {
      kit::expect(receiving.run(scene.poll_next()).is_pending(), kit::kReadyTooSoon,
                  "poll_next is Ready, although the queue is empty and open.");
      for (int item = 1; item <= capacity; ++item) {
        kit::expect(sending.run(scene.poll_ready()).is_ready(), kit::kNotReady,
                    "poll_ready is Pending, although the queue has room.");
        kit::expect(scene.sender->start_send(Item(item)).has_value(), kit::kWrongResult,
                    "start_send gave an error, but the channel is open.");
        kit::expect(receiving.wakes > 0, kit::kLostWake, "An item did not wake the receiver.");
      }
      kit::expect(sending.run(scene.poll_ready()).is_pending(), kit::kReadyTooSoon,
                  "poll_ready is Ready, although the queue is full.");
      for (int item = 1; item <= capacity; ++item) {
        auto poll = receiving.run(scene.poll_next());
        kit::expect(poll.is_ready(), kit::kNotReady,
                    "poll_next is Pending, although an item is queued.");
        expect_item(poll.take(), item);
        kit::expect(sending.wakes > 0, kit::kLostWake, "Room did not wake the sender.");
      }
    }
  }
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

TEST(AsyncChannel, LetsAWakerPollAtOnceAndWaitAgain) {
  Scene scene(1);
  scene.expect_empty();
  scene.receiving.last_waker().on_next(kit::Call::kWake, [&] {
    scene.receive(1);
    scene.expect_empty();
  });
  scene.send(1);
  scene.send(2);
  scene.receiving.expect_woken("it polled during a wake, and another item has been sent since");
  scene.expect_full();
  scene.sending.last_waker().on_next(kit::Call::kWake, [&] {
    scene.send(3);
    scene.expect_full();
  });
  scene.receive(2);
  scene.receive(3);
  scene.sending.expect_woken("it polled during a wake, and there is room again");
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
    std::ignore = scene.sender->start_send(Item(2));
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

enum class Leaver : std::uint8_t { kNobody, kSender, kReceiver };

/// What a thread at each end tries to do. Each stops early at Pending.
struct Traffic {
  int capacity = 1;
  int queued = 0;  // Beforehand.
  int sends = 0;
  int takes = 0;
  Leaver leaver = Leaver::kNobody;  // Destroys its end afterwards.
  bool has_waited = false;          // The end that has to wait has left an older waker.
};

void run_on_two_threads(const Traffic& traffic) {
  Scene scene(traffic.capacity);
  int sent = 0;
  int taken = 0;
  while (sent < traffic.queued) scene.send(++sent);
  if (traffic.has_waited) sent == 0 ? scene.expect_empty() : scene.expect_full();

  int rooms = sent;
  bool sender_waits = false;
  const auto send = [&] {
    while (sent < traffic.queued + traffic.sends) {
      auto room = scene.sending.run(scene.poll_ready());
      sender_waits = room.is_pending();
      if (sender_waits || !room.take()) break;
      ++rooms;
      kit::step("calls start_send");
      if (!scene.sender->start_send(Item(sent + 1))) break;
      ++sent;
    }
    if (traffic.leaver == Leaver::kSender) scene.drop_sender();
  };
  bool receiver_waits = false;
  bool ended = false;
  const auto take = [&] {
    while (taken < traffic.takes) {
      auto poll = scene.receiving.run(scene.poll_next());
      receiver_waits = poll.is_pending();
      if (receiver_waits) break;
      const std::optional<Item> item = poll.take();
      ended = !item;
      if (ended) break;
      expect_item(item, ++taken);
    }
    if (traffic.leaver == Leaver::kReceiver) scene.drop_receiver();
  };
  kit::together({{"the sending thread", send}, {"the receiving thread", take}});

  kit::expect(rooms <= traffic.capacity + taken, kit::kReadyTooSoon,
              "poll_ready reported room in a queue that was full until it was closed.");
  if (traffic.leaver == Leaver::kReceiver) {
    if (sender_waits) scene.sending.expect_woken("the receiver left during or after its poll");
    return kit::expect(scene.state->items.empty(), kIgnoresClose,
                       "start_send queued an item after the receiver had gone.");
  }
  const bool closed = traffic.leaver == Leaver::kSender;
  kit::expect(!ended || (closed && taken == sent), kEndsEarly, "The stream ended too soon.");
  if (receiver_waits && (taken < sent || closed)) {
    scene.receiving.expect_woken("an item or the close came during or after its poll");
  }
  if (sender_waits && !closed && sent - taken < traffic.capacity) {
    scene.sending.expect_woken("room was made during or after its poll");
  }
  while (taken < sent) scene.receive(++taken);
  closed ? scene.expect_end() : scene.expect_empty();
}

void explore(const Traffic& traffic) {
  kit::explore([&] { run_on_two_threads(traffic); });
}

TEST(AsyncChannel, HearsOfAnItemSentDuringAPoll) {
  for (const bool again : {false, true}) explore({.sends = 1, .takes = 1, .has_waited = again});
}

TEST(AsyncChannel, HearsOfRoomMadeDuringAPoll) {
  for (const bool again : {false, true}) {
    explore({.queued = 1, .sends = 1, .takes = 1, .has_waited = again});
  }
}

TEST(AsyncChannel, HearsOfASenderThatLeavesDuringAPoll) {
  for (const int sends : {0, 1}) explore({.sends = sends, .takes = 2, .leaver = Leaver::kSender});
}

TEST(AsyncChannel, HearsOfAReceiverThatLeavesDuringASend) {
  for (const int queued : {0, 1}) {
    explore({.queued = queued, .sends = 1, .leaver = Leaver::kReceiver});
  }
}

TEST(AsyncChannel, CarriesItemsBetweenThreads) {
  explore({.capacity = 1, .queued = 1, .sends = 2, .takes = 3});
  explore({.capacity = 2, .queued = 1, .sends = 2, .takes = 3});
}

}  // namespace rt::step03::async_channel_test
