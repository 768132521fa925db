#include "step06_coordination/mpsc.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "step02_future/in_task.h"
#include "tests/kit/check.h"
#include "tests/kit/explore.h"
#include "tests/kit/explorer/backstage.h"
#include "tests/kit/function.h"
#include "tests/kit/probe.h"
#include "tests/step06/channel_task.h"

namespace rt::step06::mpsc_test {

constexpr kit::Mistake kIgnoresClose{
    "an item queued for a receiver that has gone",
    "push tests for the receiver and queues the item under one lock."};

constexpr kit::Mistake kEndsEarly{
    "an item lost at the close",
    "The stream ends only when it is empty and the senders have gone, both seen under one lock."};

constexpr kit::Mistake kTakesRefusedItem{"a refused item taken from its owner",
                                         "An item is moved only once it is sure to be queued."};

constexpr kit::Mistake kWrongRoom{
    "room miscounted", "An item holds its permit from when it is queued until it is received."};

constexpr kit::Mistake kPermitUnderLock{
    "a permit given back with a lock held",
    "Destroying a permit wakes the next sender, so that must come after the unlock."};

struct Broken {};

/// Move-only. A move leaves 0 behind.
struct Item {
  explicit Item(int number, std::shared_ptr<void> cargo = nullptr)
      : number(number), cargo(std::move(cargo)) {}
  Item(Item&& other) noexcept(false) { *this = std::move(other); }
  Item& operator=(Item&& other) noexcept(false) {
    if (moves_to_a_throw > 0 && --moves_to_a_throw == 0) throw Broken{};
    number = std::exchange(other.number, 0);
    cargo = std::move(other.cargo);
    return *this;
  }

  static inline int moves_to_a_throw = 0;
  int number = 0;
  std::shared_ptr<void> cargo;  // Its count of owners shows whether the item is alive.
};

using Sender = MpscSender<Item>;
using Receiver = MpscReceiver<Item>;

void expect_item(const std::optional<Item>& item, int expected) {
  kit::expect(item.has_value(), kEndsEarly, "The stream ended with an item still to come.");
  kit::expect(item->number != 0, kit::kUsedAfterMove, "The item had already been moved.");
  kit::expect_equal(item->number, expected, "the item");
}

/// A task that awaits one `send`.
struct Send : kit::Probe<Async<Result<Unit, Closed>>> {
  Send(const Sender& sender, int item, std::shared_ptr<void> cargo = nullptr)
      : Probe("the send of item " + std::to_string(item),
              sender.send(Item(item, std::move(cargo)))) {}

  void expect_waiting() { expect_pending("there is no room for it"); }
  void expect_sent() {
    kit::expect(expect_ready("there is room for it").has_value(), kit::kWrongResult,
                "The send gave Closed, but the receiver is there.");
  }
  void expect_closed() {
    kit::expect(!expect_ready("the receiver has gone"), kIgnoresClose, "The send succeeded.");
  }
};

/// A channel, and the task that receives.
struct Scene {
  explicit Scene(std::size_t capacity) : state(std::make_shared<MpscState<Item>>(capacity)) {}

  std::shared_ptr<MpscState<Item>> state;
  kit::Poller receiving{"the receiver"};
  std::optional<Sender> sender{std::in_place, state};
  std::optional<Receiver> receiver{std::in_place, state};

  auto poll_next() {
    return [this](Context& cx) { return receiver->poll_next(cx); };
  }

  TrySend try_send(int number, std::shared_ptr<void> cargo = nullptr) {
    kit::step("the check calls try_send with item " + std::to_string(number));
    Item item(number, std::move(cargo));
    const TrySend result = sender->try_send(std::move(item));
    // NOLINTNEXTLINE(bugprone-use-after-move): try_send says when it moves.
    kit::expect(result == TrySend::kSent || item.number == number, kTakesRefusedItem,
                "try_send did not send the item, but moved from it.");
    return result;
  }
  void send(int item, std::shared_ptr<void> cargo = nullptr) {
    const TrySend result = try_send(item, std::move(cargo));
    kit::expect(result != TrySend::kFull, kWrongRoom, "try_send found no room, but there is some.");
    kit::expect(result == TrySend::kSent, kit::kWrongResult, "push refused the item.");
  }
  void receive(int item) {
    expect_item(receiving.expect_ready(poll_next(), "an item is queued"), item);
  }

  void expect_full() {
    kit::expect(try_send(99) == TrySend::kFull, kWrongRoom, "try_send should have given kFull.");
  }
  void expect_empty() { receiving.expect_pending(poll_next(), "the queue is empty and open"); }
  void expect_end() {
    kit::expect(!receiving.expect_ready(poll_next(), "the senders have gone"), kit::kWrongResult,
                "The stream gave an item, where it should give its end.");
  }

  void drop_sender() {
    kit::step("the check destroys a sender");
    sender.reset();
  }
  void drop_receiver() {
    kit::step("the check destroys the receiver");
    receiver.reset();
  }
};

template <class Error>
bool throws(const kit::Function<void()>& action) {
  try {
    action();
  } catch (const Error&) {
    return true;
  }
  return false;
}

TEST(Mpsc, CarriesItemsInOrder) {
  Scene scene(3);
  scene.send(1);
  scene.send(2);
  scene.receive(1);
  Send(*scene.sender, 3).expect_sent();
  scene.receive(2);
  scene.receive(3);
  scene.expect_empty();
}

TEST(Mpsc, WakesTheReceiversLatestWakerForAnItem) {
  Scene scene(2);
  for (const int polls : {1, 2, 20}) {
    for (int poll = 0; poll < polls; ++poll) scene.expect_empty();
    scene.send(polls);
    scene.receiving.expect_woken("an item has been sent");
    scene.receive(polls);
  }
}

TEST(Mpsc, WakesTwoTasksOnOneReceiver) {
  Scene scene(2);
  kit::Poller other("a second receiving task");
  for (const bool closes : {false, true}) {
    other.expect_pending(scene.poll_next(), "the queue is empty and open");
    scene.expect_empty();
    closes ? scene.drop_sender() : scene.send(1);
    other.expect_woken("it waits too, and an item or the end has come");
    scene.receiving.expect_woken("an item or the end has come");
    closes ? scene.expect_end() : scene.receive(1);
  }
}

TEST(Mpsc, FreesOnePlaceForEachItemReceived) {
  for (const int capacity : {1, 2, 9}) {
    Scene scene(capacity);
    for (int item = 1; item <= capacity; ++item) scene.send(item);
    for (const int item : {1, 2}) {
      scene.expect_full();
      scene.receive(item);
      scene.send(capacity + item);
    }
  }
}

TEST(Mpsc, LetsSendersInByTurns) {
  Scene scene(1);
  scene.send(1);
  Send first(*scene.sender, 2);
  Send second(*scene.sender, 3);
  first.expect_waiting();
  second.expect_waiting();
  scene.receive(1);
  first.expect_woken("the receiver has made room");
  scene.expect_full();
  second.expect_waiting();
  first.expect_sent();
  scene.receive(2);
  second.expect_woken("the receiver has made room");
  second.expect_sent();
  scene.receive(3);
}

TEST(Mpsc, DeliversWhatWasSentBeforeTheEnd) {
  Scene scene(2);
  scene.send(1);
  scene.send(2);
  scene.drop_sender();
  scene.receive(1);
  scene.receive(2);
  scene.expect_end();
  scene.expect_end();
}

TEST(Mpsc, EndsWithTheLastSenderOrSend) {
  Scene scene(1);
  std::optional<Sender> copy = scene.sender;
  scene.drop_sender();
  scene.expect_empty();
  Send send(*copy, 1);
  Send unpolled(*copy, 2);
  copy.reset();
  scene.expect_empty();
  send.expect_sent();
  scene.receive(1);
  scene.expect_empty();
  unpolled.destroy();
  scene.receiving.expect_woken("the last sender has gone");
  scene.expect_end();
}

TEST(Mpsc, LosesOnlyItsItemWithACancelledSend) {
  for (const bool chosen : {false, true}) {
    Scene scene(1);
    scene.send(1);
    const auto cargo = std::make_shared<int>();
    Send cancelled(*scene.sender, 2, cargo);
    Send behind(*scene.sender, 3);
    cancelled.expect_waiting();
    behind.expect_waiting();
    if (chosen) scene.receive(1);
    cancelled.destroy();
    kit::expect(cargo.use_count() == 1, kit::kNotDestroyed, "The item outlived its send.");
    if (!chosen) scene.receive(1);
    behind.expect_woken("there is room, and the send ahead of it was cancelled");
    behind.expect_sent();
    scene.receive(3);
    scene.expect_empty();
  }
}

TEST(Mpsc, LosesNothingWithACancelledRecv) {
  Scene scene(1);
  kit::Probe recv("a recv", scene.receiver->recv());
  recv.expect_pending("the queue is empty and open");
  scene.send(1);
  recv.destroy();
  scene.receive(1);
}

TEST(Mpsc, TellsEverySenderThatTheReceiverHasGone) {
  Scene scene(1);
  const auto cargo = std::make_shared<int>();
  scene.send(1, cargo);
  Send first(*scene.sender, 2, cargo);
  Send second(*scene.sender, 3, cargo);
  first.expect_waiting();
  second.expect_waiting();
  scene.drop_receiver();
  kit::expect(scene.try_send(4) == TrySend::kClosed, kIgnoresClose, "try_send gave no kClosed.");
  for (Send* send : {&first, &second}) {
    send->expect_woken("the receiver has gone, and it is first in line");
    send->expect_closed();
  }
  Send(*scene.sender, 5, cargo).expect_closed();
  kit::expect(cargo.use_count() == 1, kIgnoresClose, "An item is still alive.");
}

TEST(Mpsc, LeavesARefusedItemAlone) {
  Scene scene(1);
  scene.drop_receiver();
  Item item(1);
  kit::step("the check calls push with item 1");
  kit::expect(!scene.state->push(item, *scene.state->room.try_acquire()), kIgnoresClose,
              "push returned true.");
  kit::expect(item.number == 1, kTakesRefusedItem, "push returned false, but moved from the item.");
}

TEST(Mpsc, DestroysAnUnreadItemThatOwnsTheLastSender) {
  Scene scene(1);
  scene.send(1, std::make_shared<Sender>(*scene.sender));
  scene.drop_sender();
  scene.drop_receiver();
  kit::expect(scene.state.use_count() == 1, kit::kNotDestroyed, "The item is still alive.");
}

TEST(Mpsc, GivesPermitsBackWithTheMutexUnlocked) {
  for (const bool closes : {false, true}) {
    Scene scene(1);
    scene.send(1);
    Send first(*scene.sender, 2);
    Send second(*scene.sender, 3);
    for (Send* send : {&first, &second}) {
      send->expect_waiting();
      send->last_waker().on_next(kit::Call::kWake, [&scene, closes, send] {
        {
          const kit::Suspect suspect(kPermitUnderLock,
                                     "A sender's waker used the channel, whose mutex was locked.");
          scene.state->receiver_gone();
        }
        closes ? send->expect_closed() : send->expect_sent();
      });
    }
    if (closes) {
      scene.drop_receiver();
    } else {
      for (const int item : {1, 2, 3}) scene.receive(item);
    }
    second.expect_wakers_released("its turn has come");
  }
}

TEST(Mpsc, UsesWakersWithTheMutexUnlocked) {
  ChannelTask first;
  ChannelTask second;
  Scene scene(1);
  first.use_channel = second.use_channel = [&scene] { scene.state->receiver_gone(); };
  for (const bool closes : {false, true}) {
    kit::step("two tasks poll the receiver, with wakers that use the channel");
    for (ChannelTask* task : {&first, &first, &second}) std::ignore = task->poll(scene.poll_next());
    closes ? scene.drop_sender() : scene.send(1);
    std::ignore = first.poll(scene.poll_next());
  }
  first.use_channel = second.use_channel = nullptr;
}

TEST(Mpsc, LetsAWakerPollAtOnce) {
  Scene scene(1);
  scene.expect_empty();
  scene.receiving.last_waker().on_next(kit::Call::kWake, [&] {
    scene.receive(1);
    scene.expect_empty();
  });
  scene.send(1);
  scene.send(2);
  scene.receiving.expect_woken("it polled during a wake, and another item has been sent since");
  scene.receive(2);
  scene.expect_empty();
  scene.receiving.last_waker().on_next(kit::Call::kWake, [&] { scene.expect_end(); });
  scene.drop_sender();
}

TEST(Mpsc, HearsOfAnItemSentWhileItsWakerIsCloned) {
  Scene scene(1);
  scene.receiving.next_waker().on_next(kit::Call::kClone, [&] { scene.send(1); });
  auto poll = scene.receiving.run(scene.poll_next());
  kit::expect(poll.is_ready(), kit::kLostWake, "An item came during the poll, and woke nobody.");
  expect_item(poll.take(), 1);
}

TEST(Mpsc, SurvivesAMoveThatThrows) {
  Scene scene(2);
  const kit::Suspect suspect(
      {"a channel left broken by an exception",
       "Hold a mutex through a lock object, which unlocks it on any way out. An item and its "
       "permit stay in the queue together, or leave it together."},
      "Moving an item threw, and the channel was then used again.");
  kit::step("the next move of an item will throw");
  Item::moves_to_a_throw = 1;
  kit::expect(throws<Broken>([&] { scene.try_send(9); }), kit::kWrongResult,
              "Moving the item threw, but push did not.");
  scene.expect_empty();
  scene.send(1);
  scene.send(2);
  kit::step("the next move of an item will throw");
  Item::moves_to_a_throw = 1;
  kit::expect(throws<Broken>([&] { scene.receive(1); }), kit::kWrongResult,
              "Moving the item threw, but poll_pop did not.");
  // Item 1 may be lost, but not its room.
  if (scene.state->room.available() == 0) scene.receive(1);
  scene.receive(2);
  scene.send(3);
  scene.send(4);
}

TEST(Mpsc, FreesRoomUnlockedWhenAMoveThrows) {
  const kit::Suspect suspect(kPermitUnderLock,
                             "A sender's waker used the channel, whose mutex was locked.");
  for (const int move : {1, 2, 3, 4}) {
    Scene scene(1);
    std::optional<Semaphore::Permit> permit = scene.state->room.try_acquire();
    Send next(*scene.sender, 2);
    next.expect_waiting();
    next.last_waker().on_next(kit::Call::kWake, [&] { scene.state->receiver_gone(); });
    kit::step("an item is pushed and received, and its move " + std::to_string(move) + " throws");
    Item::moves_to_a_throw = move;
    throws<Broken>([&] {
      Item item(1);
      scene.state->push(item, std::move(permit.value()));
      scene.receive(1);
    });
    Item::moves_to_a_throw = 0;
  }
}

TEST(Mpsc, ClosesTheOldChannelOnAssignment) {
  Scene left(1);
  Scene right(1);
  left.expect_empty();
  kit::step("the check assigns another channel's sender to the sender");
  left.sender = right.sender;
  left.receiving.expect_woken("its last sender now sends elsewhere");
  left.expect_end();

  Scene third(1);
  third.send(1);
  right.expect_empty();
  kit::step("the check assigns another channel's receiver to the receiver");
  right.receiver = std::move(third.receiver);
  right.receiving.expect_woken("it now receives from another channel");
  right.receive(1);
  Send(*right.sender, 2).expect_closed();
}

TEST(Mpsc, NamesItsMisuses) {
  Scene scene(1);
  const Sender sender = std::move(*scene.sender);
  const Receiver receiver = std::move(*scene.receiver);
  kit::expect(throws<std::logic_error>([&] { scene.send(1); }) &&
                  throws<std::logic_error>([&] { Send(*scene.sender, 1).expect_sent(); }) &&
                  throws<std::logic_error>([&] { scene.expect_empty(); }),
              kit::kWrongResult, "An end that was moved from threw no logic_error.");
  kit::expect(throws<std::invalid_argument>([] { std::ignore = mpsc<Item>(0); }), kit::kWrongResult,
              "A capacity of 0 was accepted.");
}

TEST(Mpsc, TakesAnyCapacity) {
  for (const std::size_t capacity : {1UL << 16, 1UL << 31, 1UL << 32, SIZE_MAX}) {
    kit::step("a channel has a capacity of " + std::to_string(capacity));
    Scene scene(capacity);
    scene.send(1);
    scene.send(2);
    scene.receive(1);
  }
}

TEST(Mpsc, KeepsCountThroughALongRun) {
  kit::allow_longer(3);
  // One of the check's two programs is busy enough with the scenarios below.
  const int most = kit::explorer::sees_atomics() ? 257 : 4100;
  for (const auto& [capacity, rounds] : {std::pair(1, most), std::pair(most, 2)}) {
    kit::step("a channel for " + std::to_string(capacity) + " is filled and emptied " +
              std::to_string(rounds) + " times");
    ChannelTask task;
    Scene scene(capacity);
    for (int round = 0; round < rounds; ++round) {
      kit::expect(task.poll(scene.poll_next()).is_pending(), kit::kReadyTooSoon,
                  "poll_pop is Ready, although the queue is empty and open.");
      for (int item = 1; item <= capacity; ++item) {
        kit::expect(scene.sender->try_send(Item(item)) == TrySend::kSent, kWrongRoom,
                    "try_send failed, although there is room.");
        kit::expect(task.woken(), kit::kLostWake, "An item did not wake the receiver.");
      }
      for (int item = 1; item <= capacity; ++item) {
        auto poll = task.poll(scene.poll_next());
        kit::expect(poll.is_ready(), kit::kNotReady, "poll_pop is Pending with an item queued.");
        expect_item(poll.take(), item);
      }
    }
  }
}

TEST(Mpsc, YieldsAtTheBudgetAndLosesNothing) {
  ChannelTask task;
  Scene scene(Budget::kPerTurn + 1);
  for (int item = 0; item <= Budget::kPerTurn; ++item) {
    std::ignore = scene.sender->try_send(Item(item + 1));
  }
  {
    const InTask in_task;
    while (task.poll(scene.poll_next()).is_ready()) continue;
    kit::expect(task.woken(), kit::kNoWakeArranged, "The receiver never yielded.");
  }
  scene.receive(Budget::kPerTurn + 1);
}

/// What one thread has got from the receiver.
struct Taker {
  Scene& scene;
  kit::Poller& task;
  std::vector<int> items{};
  bool waits = false;
  bool ended = false;

  /// Stops early at Pending, or at the end.
  void take(int count) {
    for (; count > 0 && !ended; --count) {
      auto poll = task.run(scene.poll_next());
      waits = poll.is_pending();
      if (waits) return;
      const std::optional<Item> item = poll.take();
      ended = !item;
      if (item) items.push_back(item->number);
    }
  }

  /// Once the threads have ended: items 1 to `sent` have come or are to come, once each.
  void expect_all(int sent, bool closed) {
    const bool has_all = std::ssize(items) == sent;
    kit::expect(!ended || (closed && has_all), kEndsEarly, "The stream ended too soon.");
    if (waits && (closed || !has_all)) {
      task.expect_woken("an item or the end came during or after its poll");
    }
    take(sent + 1);
    kit::expect_equal(static_cast<int>(items.size()), sent, "the number of items received");
    for (int item = 1; item <= sent; ++item) {
      kit::expect(std::ranges::count(items, item) == 1, kit::kWrongResult,
                  "Item " + std::to_string(item) + " did not come exactly once.");
    }
    closed ? scene.expect_end() : scene.expect_empty();
  }
};

TEST(Mpsc, HearsOfAnItemSentDuringAPoll) {
  for (const bool has_waited : {false, true}) {
    kit::explore([&] {
      Scene scene(1);
      Taker taker{scene, scene.receiving};
      if (has_waited) scene.expect_empty();
      kit::together({{"the sending thread", [&] { scene.send(1); }},
                     {"the receiving thread", [&] { taker.take(1); }}});
      taker.expect_all(1, /*closed=*/false);
    });
  }
}

TEST(Mpsc, HearsOfASenderThatLeavesDuringAPoll) {
  for (const int sends : {0, 1}) {
    kit::explore([&] {
      Scene scene(1);
      Taker taker{scene, scene.receiving};
      const auto leave = [&] {
        if (sends == 1) scene.send(1);
        scene.drop_sender();
      };
      kit::together(
          {{"the sending thread", leave}, {"the receiving thread", [&] { taker.take(2); }}});
      taker.expect_all(sends, /*closed=*/true);
    });
  }
}

TEST(Mpsc, QueuesNothingOnceTheReceiverHasGone) {
  kit::explore([] {
    Scene scene(1);
    const auto cargo = std::make_shared<int>();
    kit::together({{"the sending thread", [&] { scene.try_send(1, cargo); }},
                   {"the receiving thread", [&] { scene.drop_receiver(); }}});
    kit::expect(cargo.use_count() == 1, kIgnoresClose,
                "The item is still queued, and holds its permit for ever.");
  });
}

TEST(Mpsc, HearsOfRoomMadeDuringASend) {
  kit::explore([] {
    Scene scene(1);
    Taker taker{scene, scene.receiving};
    scene.send(1);
    Send send(*scene.sender, 2);
    bool waits = false;
    kit::together({{"the sending thread", [&] { waits = send.run().is_pending(); }},
                   {"the receiving thread", [&] { taker.take(2); }}});
    if (waits) {
      send.expect_woken("room was made during or after its poll");
      send.expect_sent();
    }
    taker.expect_all(2, /*closed=*/false);
  });
}

TEST(Mpsc, GivesAnItemToOneOfTwoThreads) {
  for (const int queued : {1, 2}) {
    kit::explore([&] {
      Scene scene(2);
      kit::Poller other("a second receiving task");
      Taker first{scene, scene.receiving};
      Taker second{scene, other};
      for (int item = 1; item <= queued; ++item) scene.send(item);
      kit::together(
          {{"one receiving thread", [&] { first.take(1); }}, {"another", [&] { second.take(1); }}});
      for (const int item : second.items) first.items.push_back(item);
      first.expect_all(queued, /*closed=*/false);
    });
  }
}

TEST(Mpsc, HearsOfTwoSendersAtOnce) {
  for (const bool leave : {false, true}) {
    kit::explore([&] {
      Scene scene(2);
      Taker taker{scene, scene.receiving};
      std::optional<Sender> copy = scene.sender;
      kit::together({{"one sending thread", [&] { leave ? copy.reset() : scene.send(1); }},
                     {"another", [&] { leave ? scene.drop_sender() : scene.send(2); }},
                     {"the receiving thread", [&] { taker.take(1); }}});
      taker.expect_all(leave ? 0 : 2, /*closed=*/leave);
    });
  }
}

TEST(Mpsc, IsFreedOnceWhenBothEndsLeaveTogether) {
  kit::explore([] {
    auto ends = mpsc<Item>(1);
    const auto cargo = std::make_shared<int>();
    std::ignore = ends.first.try_send(Item(1, cargo));
    kit::together(
        {{"the sending thread", [&] { const Sender last = std::move(ends.first); }},
         {"the receiving thread", [&] { const Receiver last = std::move(ends.second); }}});
    kit::expect(cargo.use_count() == 1, kit::kNotDestroyed, "The unread item is still alive.");
  });
}

}  // namespace rt::step06::mpsc_test
