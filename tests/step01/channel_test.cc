#include "step01_threads/channel.h"

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tests/kit/check.h"
#include "tests/kit/explore.h"
#include "tests/kit/threads.h"

namespace rt::channel_test {

using kit::explore;
using kit::together;

constexpr kit::Mistake kEndedEarly{
    "the end reported too soon",
    "recv() gives nothing only when the queue is empty and every sender is gone."};
constexpr kit::Mistake kKeptForNobody{
    "an item kept for nobody",
    "With the receiver gone, send() keeps nothing. Test and push in one critical section."};
constexpr kit::Mistake kWaitingSend{
    "a send that waits", "The queue has no limit, and send() never waits for the receiver."};

/// Move-only, and with no atomics that would order the threads in the channel's place.
struct Item {
  explicit Item(int value, std::shared_ptr<void> owned = {})
      : number(std::make_unique<int>(value)), luggage(std::move(owned)) {}

  int value() const {
    kit::expect(number != nullptr, kit::kUsedAfterMove, "An item arrived without its contents.");
    return *number;
  }

  std::unique_ptr<int> number;
  std::shared_ptr<void> luggage;
};

using MaybeSender = std::optional<Sender<Item>>;

void send(MaybeSender& sender, int value) {
  kit::step("calls send(" + std::to_string(value) + ")");
  kit::expect(sender->send(Item(value)), kit::kWrongResult,
              "send() returned false, though the receiver is there.");
}

void leave(MaybeSender& sender) {
  kit::step("destroys a sender");
  sender.reset();
}

/// Both ends of a channel. Either can be destroyed early.
struct Ends {
  Ends() : Ends(channel<Item>()) {}
  explicit Ends(std::pair<Sender<Item>, Receiver<Item>> ends)
      : sender(std::move(ends.first)), receiver(std::move(ends.second)) {}

  std::optional<Item> recv() {
    kit::step("calls recv()");
    std::optional<Item> item = receiver->recv();
    kit::step(item ? "recv() gives " + std::to_string(item->value()) : "recv() gives nothing");
    return item;
  }

  int next() {
    const std::optional<Item> item = recv();
    kit::expect(item.has_value(), kEndedEarly, "recv() gave nothing, with an item still to come.");
    return item->value();
  }

  void expect_item(int value) { kit::expect_equal(next(), value, "what recv() gives"); }

  void expect_one_and_two_in_any_order() { expect_item(next() == 1 ? 2 : 1); }

  void expect_end() {
    kit::expect(!recv(), kit::kWrongResult, "recv() gave more items than were sent.");
  }

  void expect_sleep_until_an_item() {
    const kit::Thread thread("the receiver", [this] { expect_item(1); });
    thread.expect_blocked(kEndedEarly, "recv() returned, though a sender may still send.");
    send(sender, 1);
    thread.expect_done(kit::kLostWake, "send() did not wake the receiver.");
  }

  void drop_receiver() {
    kit::step("destroys the receiver");
    receiver.reset();
  }

  MaybeSender sender;
  std::optional<Receiver<Item>> receiver;
};

TEST(Channel, DeliversInOrder) {
  explore([] {
    Ends ends;
    {
      const kit::Suspect suspect(kWaitingSend, "Nobody is in recv() yet.");
      for (const int value : {1, 2, 3}) send(ends.sender, value);
    }
    ends.expect_item(1);
    ends.expect_item(2);
    kit::expect(ends.receiver->try_recv().has_value(), kit::kWrongResult, "try_recv() misses 3.");
    kit::expect(!ends.receiver->try_recv(), kit::kWrongResult, "try_recv() finds a fourth item.");
  });
}

TEST(Channel, DeliversWhatWasSentBeforeTheEnd) {
  explore([] {
    Ends ends;
    for (const int value : {1, 2}) send(ends.sender, value);
    leave(ends.sender);
    for (const int value : {1, 2}) ends.expect_item(value);
    ends.expect_end();
  });
}

TEST(Channel, SleepsUntilEachItem) {
  explore([] {
    Ends ends;
    ends.expect_sleep_until_an_item();
    ends.expect_sleep_until_an_item();
  });
}

TEST(Channel, EndsWhenTheLastSenderGoes) {
  explore([] {
    Ends ends;
    MaybeSender copy = ends.sender;
    const kit::Thread receiver("the receiver", [&] { ends.expect_end(); });
    receiver.expect_blocked(kEndedEarly, "recv() returned, though a sender may still send.");
    leave(ends.sender);
    receiver.expect_blocked(kEndedEarly, "recv() returned, though one sender is left.");
    leave(copy);
    receiver.expect_done(kit::kLostWake, "The last sender is gone, and nobody told the receiver.");
    ends.expect_end();
  });
}

TEST(Channel, RefusesItemsOnceTheReceiverIsGone) {
  explore([] {
    Ends ends;
    ends.drop_receiver();
    const auto luggage = std::make_shared<int>();
    for (const int value : {1, 2}) {
      kit::expect_equal(ends.sender->send(Item(value, luggage)), false, "what send() returns");
      kit::expect(luggage.use_count() == 1, kKeptForNobody, "The refused item still exists.");
    }
    kit::step("sends an item that owns a sender, whose destructor locks the mutex");
    ends.sender->send(Item(3, std::make_shared<Sender<Item>>(*ends.sender)));
  });
}

TEST(Channel, LosesNoItemWhileFallingAsleep) {
  for (const int items : {1, 3}) {
    explore([items] {
      Ends ends;
      const auto receive = [&] {
        for (int value = 1; value <= items; ++value) ends.expect_item(value);
      };
      const auto produce = [&] {
        for (int value = 1; value <= items; ++value) send(ends.sender, value);
      };
      together({{"the receiver", receive}, {"the sender", produce}});
    });
  }
}

TEST(Channel, LosesNeitherTheLastItemNorTheEnd) {
  for (const bool sends : {false, true}) {
    explore([sends] {
      Ends ends;
      const auto receive = [&] {
        if (sends) ends.expect_item(1);
        ends.expect_end();
        ends.drop_receiver();
      };
      const auto produce = [&] {
        if (sends) send(ends.sender, 1);
        leave(ends.sender);
      };
      together({{"the receiver", receive}, {"the sender", produce}});
    });
  }
}

TEST(Channel, TakesASendWhileTheReceiverGoes) {
  explore([] {
    Ends ends;
    const auto luggage = std::make_shared<int>();
    const auto produce = [&] {
      MaybeSender copy = ends.sender;
      kit::step("calls send(1)");
      copy->send(Item(1, luggage));
      leave(copy);
    };
    together({{"the sender", produce}, {"the receiver", [&] { ends.drop_receiver(); }}});
    kit::expect(luggage.use_count() == 1, kKeptForNobody,
                "The receiver went during send(), and the item is still in the queue.");
  });
}

TEST(Channel, CountsASenderThatComesAsAnotherGoes) {
  explore([] {
    Ends ends;
    MaybeSender old = ends.sender;
    MaybeSender fresh;
    const auto copy = [&] {
      kit::step("copies a sender");
      fresh.emplace(*ends.sender);
    };
    together({{"one sender", [&] { leave(old); }}, {"another sender", copy}});
    leave(fresh);
    ends.expect_sleep_until_an_item();
    leave(ends.sender);
    ends.expect_end();
  });
}

TEST(Channel, EndsWhenTheLastTwoSendersGoTogether) {
  explore([] {
    Ends ends;
    MaybeSender copy = ends.sender;
    const kit::Suspect suspect(kit::kLostWake, "The last two senders left at the same time.");
    together({{"the receiver", [&] { ends.expect_end(); }},
              {"one sender", [&] { leave(ends.sender); }},
              {"another sender", [&] { leave(copy); }}});
  });
}

// They stay, so that no destructor's notify makes up for one that a send has left out.
TEST(Channel, LosesNoItemOfTwoSenders) {
  explore([] {
    Ends ends;
    MaybeSender copy = ends.sender;
    together({{"the receiver", [&] { ends.expect_one_and_two_in_any_order(); }},
              {"one sender", [&] { send(ends.sender, 1); }},
              {"another sender", [&] { send(copy, 2); }}});
  });
}

TEST(Channel, DrainsTwoSendersThatSendAndGo) {
  const auto scenario = [] {
    Ends ends;
    MaybeSender copy = ends.sender;
    const auto receive = [&] {
      ends.expect_one_and_two_in_any_order();
      ends.expect_end();
    };
    const auto produce = [](MaybeSender& sender, int value) {
      send(sender, value);
      leave(sender);
    };
    together({{"the receiver", receive},
              {"one sender", [&] { produce(ends.sender, 1); }},
              {"another sender", [&] { produce(copy, 2); }}});
  };
  explore(scenario, {.preemptions = 1});
}

TEST(Channel, HoldsManyItemsAndManySenders) {
  constexpr int kMany = 65'536;
  Ends ends;
  const std::vector<Sender<Item>> copies(kMany - 1, *ends.sender);
  {
    const kit::Suspect suspect(kWaitingSend, "65,536 items are sent before the first recv().");
    for (int value = 0; value < kMany; ++value) {
      kit::expect(ends.sender->send(Item(value)), kit::kWrongResult, "A long queue refuses items.");
    }
  }
  const kit::Suspect suspect(kit::kLostWake, "The channel has 65,536 senders, and as many items.");
  for (int value = 0; value < kMany; ++value) {
    const std::optional<Item> item = ends.receiver->recv();
    kit::expect(item.has_value(), kEndedEarly, "recv() gave nothing, with many items queued.");
    kit::expect_equal(item->value(), value, "the next item of a long queue");
  }
  // Each schedule leaves the channel as it found it.
  explore([&] { ends.expect_sleep_until_an_item(); }, {.preemptions = 0});
}

}  // namespace rt::channel_test
