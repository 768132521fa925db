#include "step06_coordination/broadcast.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>

#include "step02_future/in_task.h"
#include "tests/kit/check.h"
#include "tests/kit/explore.h"
#include "tests/kit/explorer/backstage.h"
#include "tests/kit/function.h"
#include "tests/kit/probe.h"
#include "tests/step06/channel_task.h"

namespace rt::step06::broadcast_test {

constexpr kit::Mistake kMiscounts{
    "a receiver's place miscounted",
    "Every item is either received or counted in a gap, once and in order."};

constexpr kit::Mistake kEndsEarly{
    "an item lost at the close",
    "A receiver ends only when the senders have gone and it has heard of every item."};

constexpr kit::Mistake kKeepsWrongItems{"the wrong items kept",
                                        "The channel keeps exactly the latest `capacity` items."};

constexpr kit::Mistake kItemUnderLock{
    "an item copied or destroyed with a lock held",
    "An item's constructor and destructor are other people's code, and may use the channel."};

struct Broken {};

/// A move leaves 0 behind.
struct Item {
  explicit Item(int number) : number(number) {}
  Item(const Item& other) {
    if (on_next_copy) std::exchange(on_next_copy, nullptr)();
    number = other.number;
    cargo = other.cargo;
  }
  Item(Item&& other) noexcept
      : number(std::exchange(other.number, 0)), cargo(std::move(other.cargo)) {}
  Item& operator=(const Item&) = default;
  ~Item() {
    if (number != 0 && on_next_destroy) std::exchange(on_next_destroy, nullptr)();
  }

  static inline kit::Function<void()> on_next_copy;
  static inline kit::Function<void()> on_next_destroy;
  int number = 0;
  std::shared_ptr<void> cargo;  // Destroyed with the item's last copy.
};

using Sender = BroadcastSender<Item>;
using Receiver = BroadcastReceiver<Item>;
using Recv = decltype(std::declval<Receiver&>().recv());
using Received = BroadcastState<Item>::Received;

std::string item(int number) { return "item " + std::to_string(number); }
std::string gap(std::uint64_t missed) { return "a gap of " + std::to_string(missed); }
std::string in_words(const Received& received) {
  if (!received) return "the end";
  return *received ? item((*received)->number) : gap(received->error().missed);
}

/// The sending side. It numbers its items from 1.
struct Station {
  explicit Station(std::size_t capacity) : sender(std::in_place, capacity) {}

  void send(int count = 1) {
    kit::step("the check sends " + item(sent + 1) +
              (count > 1 ? " to " + item(sent + count) : std::string()));
    for (; count > 0; --count) sender->send(Item(++sent));
  }
  void close() {
    kit::step("the check destroys a sender");
    sender.reset();
  }
  /// Locks the channel's mutex.
  void use() const { std::ignore = sender->subscribe(); }

  std::optional<Sender> sender;
  int sent = 0;
};

/// A task that awaits one `recv` after another.
struct Reader : kit::Poller {
  explicit Reader(const Station& station, std::string name = "the receiver")
      : Poller(std::move(name)),
        receiver(std::make_shared<Receiver>(station.sender->subscribe())),
        heard(station.sent) {}

  /// A second task on the receiver of `other`.
  Reader(const Reader& other, std::string name)
      : Poller(std::move(name)), receiver(other.receiver) {}

  auto poll_recv() {
    return [this](Context& cx) {
      if (!recv) recv = std::make_unique<Recv>(receiver->recv());
      auto poll = recv->poll(cx);
      if (poll.is_ready()) recv.reset();
      return poll;
    };
  }

  void expect_waiting() { expect_pending(poll_recv(), "it has read all, and the channel is open"); }
  void expect(const std::string& expected, const kit::Mistake& mistake = kMiscounts) {
    const Received got = expect_ready(poll_recv(), "it should give " + expected);
    if (in_words(got) == expected) return;
    kit::fail(got ? mistake : kEndsEarly,
              name() + " gave " + in_words(got) + ", but should give " + expected + ".");
  }

  /// Takes whatever comes, as long as it adds up. Stops early at Pending, or at the end.
  void take(int count) {
    for (; count > 0 && !ended; --count) {
      auto poll = run(poll_recv());
      waits = poll.is_pending();
      if (waits) return;
      const Received got = poll.take();
      ended = !got;
      if (ended) return;
      kit::step(name() + " gives " + in_words(got));
      kit::expect(*got ? (*got)->number == heard + 1 : got->error().missed > 0, kMiscounts,
                  name() + " gave " + in_words(got) + ", when " + item(heard + 1) + " was next.");
      heard += *got ? 1 : static_cast<int>(got->error().missed);
    }
  }

  /// Once the threads have ended: it has heard of every item, or is about to.
  void expect_all(const Station& station) {
    const bool closed = !station.sender;
    const bool has_all = heard == station.sent;
    kit::expect(!ended || (closed && has_all), kEndsEarly, name() + " ended too soon.");
    if (waits && (closed || !has_all)) {
      expect_woken("an item or the end came during or after its poll");
    }
    take(station.sent + 1);
    kit::expect_equal(heard, station.sent, "the count of items received or missed", kMiscounts);
    closed ? expect("the end") : expect_waiting();
  }

  void cancel() {
    kit::step("the check destroys the recv of " + name());
    recv.reset();
  }

  std::shared_ptr<Receiver> receiver;
  std::unique_ptr<Recv> recv;  // On the heap, where a node that stays in the queue is noticed.
  int heard = 0;               // The rest is for `take`.
  bool waits = false;
  bool ended = false;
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

TEST(Broadcast, LeavesNoNodeBehindWhenReady) {
  for (const int sends : {1, 3, 0}) {
    Station station(2);
    Reader reader(station);
    sends > 0 ? station.send(sends) : station.close();
    reader.take(1);
    const kit::Suspect suspect(
        {"a finished future left in the queue",
         "Nobody calls leave after Ready, so a poll that is Ready must leave its node out."},
        "A recv was Ready and was destroyed, and the queue still pointed at it.");
    station.sender.reset();
    reader.receiver.reset();
  }
}

TEST(Broadcast, KeepsAsManyItemsAsItsCapacity) {
  for (const int capacity : {1, 2, 3}) {
    kit::step("a channel has a capacity of " + std::to_string(capacity));
    Station station(capacity);
    Reader reader(station);
    station.send(capacity);
    reader.expect(item(1), kKeepsWrongItems);
    for (int number = 2; number <= capacity; ++number) reader.expect(item(number));
    station.send(capacity + 1);
    reader.expect(gap(1));
    for (int number = capacity + 2; number <= station.sent; ++number) reader.expect(item(number));
  }
}

TEST(Broadcast, GivesEveryReceiverEveryItem) {
  Station station(3);
  Reader first(station, "receiver A");
  Reader second(station, "receiver B");
  station.send(2);
  first.expect(item(1));
  first.expect(item(2));
  second.expect(item(1));
  station.send();
  second.expect(item(2));
  for (Reader* reader : {&first, &second}) {
    reader->expect(item(3));
    reader->expect_waiting();
  }
}

TEST(Broadcast, StartsAReceiverAtTheNextItem) {
  Station station(2);
  for (const int count : {1, 5}) {
    station.send(count);
    Reader late(station, "a new receiver");
    late.expect_waiting();
    station.send();
    late.expect(item(station.sent));
  }
}

TEST(Broadcast, WakesTheLatestWakerOfEveryReceiver) {
  Station station(1);
  Reader readers[] = {Reader(station, "receiver A"), Reader(station, "receiver B"),
                      Reader(station, "receiver C")};
  for (const int polls : {1, 2, 20}) {
    for (int poll = 0; poll < polls; ++poll) {
      for (Reader& reader : readers) reader.expect_waiting();
    }
    station.send();
    for (Reader& reader : readers) reader.expect_woken("an item has been sent");
    for (Reader& reader : readers) reader.expect(item(station.sent));
  }
  for (Reader& reader : readers) reader.expect_waiting();
  station.close();
  for (Reader& reader : readers) reader.expect_woken("the last sender has gone");
  for (Reader& reader : readers) reader.expect("the end");
}

TEST(Broadcast, WakesTwoTasksOnOneRecv) {
  Station station(1);
  Reader reader(station);
  kit::Poller other("a second task on that recv");
  other.expect_pending(reader.poll_recv(), "nothing has been sent");
  reader.expect_waiting();
  station.send();
  other.expect_woken("it waits too, and an item has been sent");
  reader.expect_woken("an item has been sent");
}

TEST(Broadcast, WaitsAgainWhenAnotherRecvTookTheItem) {
  Station station(2);
  Reader first(station);
  Reader second(first, "a second recv of that receiver");
  first.expect_waiting();
  second.expect_waiting();
  station.send();
  second.expect(item(1));
  first.expect_waiting();
  station.send();
  first.expect_woken("it waits again, and another item has been sent");
  first.expect(item(2));
}

TEST(Broadcast, TellsEachReceiverWhatItMissed) {
  Station station(2);
  Reader slow(station, "the slow receiver");
  Reader quick(station, "the quick receiver");
  slow.expect_waiting();
  for (int number = 1; number <= 5; ++number) {
    station.send();
    quick.expect(item(number));
  }
  slow.expect(gap(3));
  slow.expect(item(4));
  station.send(3);
  slow.expect(gap(2));
  station.send();
  slow.expect(gap(1));
  slow.expect(item(8));
  quick.expect(gap(2));
  quick.expect(item(8));
}

TEST(Broadcast, EndsAfterTheLastSenderAndTheLastItem) {
  Station station(2);
  Reader reader(station);
  std::optional<Sender> copy = station.sender;
  copy.reset();
  reader.expect_waiting();
  station.send(3);
  station.close();
  for (const std::string& next : {gap(1), item(2), item(3)}) reader.expect(next);
  reader.expect("the end");
  reader.expect("the end");
}

TEST(Broadcast, LosesNothingWithACancelledRecv) {
  for (const int sends : {0, 1, 3}) {
    Station station(2);
    Reader reader(station);
    Reader behind(station, "another receiver");
    reader.expect_waiting();
    behind.take(1);
    if (sends > 0) station.send(sends);
    reader.cancel();
    reader.expect_wakers_released("its recv has been destroyed");
    station.send();
    reader.expect(sends == 3 ? gap(2) : item(1));
    behind.expect_all(station);
  }
}

TEST(Broadcast, DestroysTheOldestItemWithTheMutexUnlocked) {
  Station station(1);
  bool destroyed = false;
  Item first(1);
  first.cargo = std::shared_ptr<void>(nullptr, [&](void*) {
    const kit::Suspect suspect(kItemUnderLock, "The item's destructor used the channel.");
    station.use();
    destroyed = true;
  });
  Reader reader(station);
  kit::step("the check sends item 1, whose destructor uses the channel");
  station.sender->send(std::move(first));
  station.sent = 1;
  station.send();
  kit::expect(destroyed, kKeepsWrongItems, "Item 1 has been pushed out, but is still alive.");
  reader.expect(gap(1));
}

TEST(Broadcast, CopiesAnItemWithTheMutexUnlocked) {
  Station station(1);
  Reader reader(station);
  station.send();
  Item::on_next_copy = [&] {
    const kit::Suspect suspect(kItemUnderLock, "The item's copy constructor used the channel.");
    station.send();
  };
  const kit::Suspect suspect(
      {"an item freed while it was being copied",
       "After the unlock a send may push the item out, so hold a share of it until it is copied."},
      "Item 2 was sent during the copy of item 1.");
  reader.take(1);
  reader.expect_all(station);
}

TEST(Broadcast, LetsGoOfAnItemWithTheMutexUnlocked) {
  Station station(1);
  Reader reader(station);
  station.send();
  Item::on_next_copy = [&] {
    station.send();
    kit::step("item 1 is pushed out during its copy, and its destructor will use the channel");
    Item::on_next_destroy = [&] {
      const kit::Suspect suspect(kItemUnderLock, "The item's destructor used the channel.");
      station.use();
    };
  };
  reader.take(1);
  Item::on_next_destroy = nullptr;
}

TEST(Broadcast, SurvivesACopyThatThrows) {
  Station station(2);
  Reader reader(station);
  Reader other(station, "another receiver");
  station.send(2);
  Item::on_next_copy = [] { throw Broken{}; };
  kit::expect(throws<Broken>([&] { reader.take(1); }), kit::kWrongResult,
              "Copying the item threw, but the poll did not.");
  reader.cancel();
  other.expect(item(1));
  // Item 1 may count as read.
  const std::string next = in_words(reader.expect_ready(reader.poll_recv(), "an item is kept"));
  if (next == item(1)) return reader.expect(item(2));
  kit::expect_equal(next, item(2), "what came after the exception", kMiscounts);
}

TEST(Broadcast, GivesNothingTwiceAfterACopyThatThrows) {
  Station station(4);
  Reader reader(station);
  Reader twin(reader, "a second task on that receiver");
  station.send(3);
  std::string taken;
  Item::on_next_copy = [&] {
    taken = in_words(twin.expect_ready(twin.poll_recv(), "an item is kept"));
    kit::step("the second task has taken " + taken + ", and the first one's copy throws");
    throw Broken{};
  };
  throws<Broken>([&] { reader.take(1); });
  reader.cancel();
  station.send();
  for (int recv = 0; recv < 2; ++recv) {
    const std::string next = in_words(reader.expect_ready(reader.poll_recv(), "an item is kept"));
    kit::expect(next != taken, kMiscounts, "One receiver gave " + taken + " twice.");
  }
}

TEST(Broadcast, UsesWakersWithTheMutexUnlocked) {
  ChannelTask first;
  ChannelTask second;
  Station station(1);
  Reader reader(station);
  first.use_channel = second.use_channel = [&station] { station.use(); };
  for (const int sends : {1, 2}) {
    kit::step("two tasks poll a recv, with wakers that use the channel");
    for (ChannelTask* task : {&first, &first, &second})
      std::ignore = task->poll(reader.poll_recv());
    station.send(sends);
    for (int poll = 0; poll <= sends; ++poll) std::ignore = first.poll(reader.poll_recv());
  }
  reader.cancel();
}

TEST(Broadcast, LetsAWakerPollAtOnceAndCancelAnother) {
  Station station(1);
  Reader reader(station);
  Reader behind(station, "another receiver");
  reader.expect_waiting();
  behind.expect_waiting();
  reader.last_waker().on_next(kit::Call::kWake, [&] {
    behind.cancel();
    reader.expect(item(1));
    reader.expect_waiting();
  });
  station.send();
  reader.expect_waiting();
  station.send();
  reader.expect_woken("it polled during a wake, and another item has been sent since");
  reader.expect(item(2));
}

TEST(Broadcast, PushesOutTheOldestBeforeItWakesAnyone) {
  Station station(1);
  Reader slow(station, "the slow receiver");
  Reader quick(station, "the quick receiver");
  station.send();
  quick.expect(item(1));
  quick.expect_waiting();
  quick.last_waker().on_next(kit::Call::kWake, [&] { slow.expect(gap(1), kKeepsWrongItems); });
  station.send();
  slow.expect(item(2));
}

TEST(Broadcast, HearsOfAnItemSentWhileItsWakerIsCloned) {
  Station station(1);
  Reader reader(station);
  reader.next_waker().on_next(kit::Call::kClone, [&] { station.send(); });
  reader.take(1);
  reader.expect_all(station);
}

TEST(Broadcast, LetsARecvOutliveItsReceiver) {
  Station station(1);
  Reader reader(station);
  reader.expect_waiting();
  reader.receiver.reset();
  station.send();
  station.close();
  reader.expect(item(1));
}

TEST(Broadcast, LeavesTheOldChannelOnAssignment) {
  Station left(1);
  Station right(1);
  Reader reader(left);
  reader.expect_waiting();
  kit::step("the check assigns another channel's sender to the sender");
  left.sender = right.sender;
  reader.expect_woken("its last sender now sends elsewhere");
  reader.expect("the end");
  *reader.receiver = right.sender->subscribe();
  left.send();
  reader.expect(item(1));
}

TEST(Broadcast, NamesItsMisuses) {
  Station station(1);
  Reader reader(station);
  const Sender sender = std::move(*station.sender);
  const Receiver receiver = std::move(*reader.receiver);
  kit::expect(throws<std::logic_error>([&] { station.send(); }) &&
                  throws<std::logic_error>([&] { station.use(); }) &&
                  throws<std::logic_error>([&] { reader.take(1); }),
              kit::kWrongResult, "An end that was moved from threw no logic_error.");
  kit::expect(throws<std::invalid_argument>([] { const Sender none(0); }), kit::kWrongResult,
              "A capacity of 0 was accepted.");
}

TEST(Broadcast, TakesAnyCapacity) {
  for (const std::size_t capacity : {1UL << 16, 1UL << 31, 1UL << 32, SIZE_MAX}) {
    kit::step("a channel has a capacity of " + std::to_string(capacity));
    Station station(capacity);
    Reader reader(station);
    station.send(2);
    reader.expect(item(1), kKeepsWrongItems);
  }
}

TEST(Broadcast, KeepsCountThroughALongRun) {
  kit::allow_longer(3);
  // One of the check's two programs is busy enough with the scenarios below.
  const int missed = kit::explorer::sees_atomics() ? 300 : 66'000;
  constexpr int kCapacity = 1100;
  ChannelTask task;
  Station station(kCapacity);
  Reader reader(station);
  station.send(missed + kCapacity);
  reader.expect(gap(missed));
  kit::step("the receiver reads what is kept, and then waits for as many again, one by one");
  for (int number = missed + 1; number <= missed + 2 * kCapacity; ++number) {
    if (number > station.sent) {
      kit::expect(task.poll(reader.poll_recv()).is_pending(), kit::kReadyTooSoon,
                  "The receiver is Ready, although it has read all.");
      station.sender->send(Item(++station.sent));
      kit::expect(task.woken(), kit::kLostWake, "An item did not wake the receiver.");
    }
    auto poll = task.poll(reader.poll_recv());
    kit::expect(poll.is_ready(), kit::kNotReady, "The receiver is Pending with an item to read.");
    kit::expect_equal(in_words(poll.take()), item(number), "what it gave", kMiscounts);
  }
}

TEST(Broadcast, YieldsAtTheBudgetAndLosesNothing) {
  ChannelTask task;
  Station station(Budget::kPerTurn + 1);
  Reader reader(station);
  station.send(Budget::kPerTurn + 1);
  {
    const InTask in_task;
    while (task.poll(reader.poll_recv()).is_ready()) continue;
    kit::expect(task.woken(), kit::kNoWakeArranged, "The receiver never yielded.");
  }
  reader.cancel();
  reader.expect(item(station.sent));
}

/// What one thread sends while another receives.
struct Traffic {
  int capacity = 1;
  int unread = 0;  // Sent beforehand.
  int sends = 1;
  bool closes = false;
  int takes = 1;
  bool has_waited = false;  // The receiver has left an older waker.
};

void explore(const Traffic& traffic) {
  kit::explore([&] {
    Station station(traffic.capacity);
    Reader reader(station);
    if (traffic.has_waited) reader.expect_waiting();
    if (traffic.unread > 0) station.send(traffic.unread);
    const auto send = [&] {
      if (traffic.sends > 0) station.send(traffic.sends);
      if (traffic.closes) station.close();
    };
    kit::together({{"the sending thread", send},
                   {"the receiving thread", [&] { reader.take(traffic.takes); }}});
    reader.expect_all(station);
  });
}

TEST(Broadcast, HearsOfAnItemSentDuringAPoll) {
  for (const bool again : {false, true}) explore({.has_waited = again});
}

TEST(Broadcast, HearsOfASenderThatLeavesDuringAPoll) {
  for (const int sends : {0, 1}) explore({.sends = sends, .closes = true, .takes = 2});
}

TEST(Broadcast, CountsItemsPushedOutDuringAPoll) {
  explore({.sends = 2});
  explore({.unread = 1, .takes = 2});
  explore({.capacity = 2, .unread = 3, .takes = 2});
}

TEST(Broadcast, KeepsItsCapacityWithTwoSendersAtOnce) {
  for (const int unread : {0, 1}) {
    kit::explore([&] {
      Station station(1);
      Reader reader(station);
      unread > 0 ? station.send() : reader.expect_waiting();
      const auto send = [&] { station.sender->send(Item(7)); };
      kit::together({{"one sending thread", send}, {"another", send}});
      if (unread == 0) reader.expect_woken("two items have been sent");
      reader.expect(gap(unread + 1), kKeepsWrongItems);
      reader.expect(item(7));
      reader.expect_waiting();
    });
  }
}

TEST(Broadcast, GivesAnItemOrAGapToOneOfTwoThreads) {
  for (const int sends : {1, 2, 3}) {
    kit::explore([&] {
      Station station(2);
      Reader first(station);
      Reader second(first, "a second recv of that receiver");
      station.send(sends);
      const auto take = [](Reader& reader) {
        auto poll = reader.run(reader.poll_recv());
        return poll.is_ready() ? in_words(poll.take()) : "Pending";
      };
      std::string one;
      std::string other;
      kit::together({{"one receiving thread", [&] { one = take(first); }},
                     {"another", [&] { other = take(second); }}});
      const std::string earlier = sends == 3 ? gap(1) : item(1);
      const std::string later = sends == 1 ? "Pending" : item(2);
      kit::expect((one == earlier && other == later) || (one == later && other == earlier),
                  kMiscounts, "One recv gave " + one + ", and the other " + other + ".");
    });
  }
}

TEST(Broadcast, WakesOneReceiverWhileAnotherGivesUp) {
  kit::explore([] {
    Station station(1);
    Reader leaver(station, "receiver A");
    Reader stayer(station, "receiver B");
    leaver.expect_waiting();
    kit::together({{"the sending thread", [&] { station.send(); }},
                   {"A's thread", [&] { leaver.cancel(); }},
                   {"B's thread", [&] { stayer.take(1); }}});
    stayer.expect_all(station);
    leaver.expect(item(1));
  });
}

TEST(Broadcast, EndsOnceWhenTheLastSendersLeaveTogether) {
  kit::explore([] {
    Station station(1);
    Reader reader(station);
    std::optional<Sender> copy = station.sender;
    reader.take(1);
    kit::together(
        {{"one sending thread", [&] { station.close(); }}, {"another", [&] { copy.reset(); }}});
    reader.expect_all(station);
  });
}

}  // namespace rt::step06::broadcast_test
