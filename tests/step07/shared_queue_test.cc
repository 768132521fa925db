#include "step07_work_stealing/shared_queue.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "tests/kit/check.h"
#include "tests/kit/explore.h"
#include "tests/step07/no_lock.h"

namespace rt::step07::shared_queue_test {

constexpr std::string_view kSection = "step07_work_stealing/2-own-queues.md#the-shared-queue";

constexpr kit::Mistake kWrongItems{
    "the wrong items", "take gives the oldest, as many as it may, and each only once.", kSection};
constexpr kit::Mistake kWrongSize{
    "a wrong size", "Whenever the lock is free, size() is the number of items.", kSection};
constexpr kit::Mistake kSplitBatch{
    "a batch split", "One lock covers all the items of a push, or of a take.", kSection};
constexpr kit::Mistake kNeedlessLock{
    "a lock where none is needed",
    "Every worker keeps asking, so take of an empty queue takes no lock.", kSection};

/// A queue of letters.
struct Scene {
  void push(std::string_view letters) {
    kit::step("pushes \"" + std::string(letters) + "\"");
    std::vector<const char*> items;
    for (const char& letter : letters) items.push_back(&letter);
    queue.push(items);
  }

  std::string take(std::size_t most) {
    kit::step("calls take(" + std::to_string(most) + ")");
    std::string letters;
    for (const char* item : queue.take(most)) letters += item != nullptr ? *item : '?';
    kit::step("gets \"" + letters + "\"");
    return letters;
  }

  void expect_take(std::size_t most, const std::string& letters) {
    kit::expect_equal(take(most), letters, "what take gives", kWrongItems);
  }
  void expect_size(std::size_t size) const {
    kit::expect_equal(queue.size(), size, "size()", kWrongSize);
  }

  /// Takes all that is left, which should be `size` items.
  std::string rest(std::size_t size) {
    expect_size(size);
    std::string letters = take(size + 1);
    kit::expect_equal(letters.size(), size, "the number of items that are left", kWrongItems);
    expect_size(0);
    return letters;
  }

  stealing::SharedQueue<const char> queue;
};

TEST(SharedQueue, GivesTheOldestFirst) {
  Scene scene;
  for (int round = 0; round < 2; ++round) {
    scene.push("ABC");
    scene.expect_size(3);
    scene.push("DE");
    scene.expect_size(5);
    scene.expect_take(2, "AB");
    scene.expect_size(3);
    scene.push("F");
    scene.expect_take(1, "C");
    scene.expect_take(3, "DEF");
    scene.expect_size(0);
  }
}

TEST(SharedQueue, TakesAnyNumber) {
  Scene scene;
  scene.expect_take(1, "");
  scene.push("");
  scene.expect_size(0);
  for (const std::size_t most : {std::size_t{3}, std::size_t{1} << 32, SIZE_MAX}) {
    scene.push("AB");
    scene.push("");
    scene.expect_take(0, "");
    scene.expect_size(2);
    const kit::Suspect suspect(kWrongItems, "take was asked for more than there is.");
    scene.expect_take(most, "AB");
    scene.expect_size(0);
  }
}

TEST(SharedQueue, KeepsOrderThroughLargeBatches) {
  kit::step("20000 items go through the queue, in batches of up to 700");
  std::vector<char> items(20'000);
  std::vector<const char*> all;
  for (const char& item : items) all.push_back(&item);
  stealing::SharedQueue<const char> queue;
  std::mt19937 random(7);
  for (std::size_t pushed = 0, taken = 0; taken < all.size();) {
    const std::size_t batch = std::min<std::size_t>(random() % 700, all.size() - pushed);
    queue.push({all.data() + pushed, batch});
    pushed += batch;
    const std::size_t most = random() % 500;
    const std::vector<const char*> got = queue.take(most);
    kit::expect_equal(got.size(), std::min(most, pushed - taken), "the number taken", kWrongItems);
    for (const char* item : got) {
      kit::expect(item == all[taken++], kWrongItems, "An item came out of its turn.");
    }
    kit::expect_equal(queue.size(), pushed - taken, "size()", kWrongSize);
  }
}

TEST(SharedQueue, TakesNoLockWhenEmpty) {
  kit::explore([] {
    Scene scene;
    for (int round = 0; round < 2; ++round) {
      expect_no_lock(scene.queue, kNeedlessLock, "take", [&] { scene.expect_take(1, ""); });
      scene.push("AB");
      scene.expect_take(3, "AB");
    }
  });
}

TEST(SharedQueue, KeepsTwoPushesApart) {
  kit::explore([] {
    Scene scene;
    kit::together(
        {{"one pusher", [&] { scene.push("AB"); }}, {"the other", [&] { scene.push("CD"); }}});
    const std::string all = scene.rest(4);
    kit::expect(all == "ABCD" || all == "CDAB", kSplitBatch, "The queue held " + all + ".");
  });
}

TEST(SharedQueue, KeepsALongPushInOnePiece) {
  const auto scenario = [] {
    Scene scene;
    const char letter = 'A';
    const std::vector<const char*> many(300, &letter);
    kit::together({{"one pusher, of 300", [&] { scene.queue.push(many); }},
                   {"the other", [&] { scene.push("B"); }}});
    const std::vector<const char*> all = scene.queue.take(SIZE_MAX);
    kit::expect(*all.front() == 'B' || *all.back() == 'B', kSplitBatch, "B came among the 300.");
  };
  kit::explore(scenario, {.preemptions = 1});
}

TEST(SharedQueue, TakesWhatIsThereOnceItHasTheLock) {
  kit::explore([] {
    Scene scene;
    scene.push("A");
    std::string taken;
    const auto push_and_take = [&] {
      scene.push("BC");
      scene.take(1);
    };
    kit::together({{"the taker", [&] { taken = scene.take(3); }}, {"another", push_and_take}});
    kit::expect(!taken.ends_with('B'), kSplitBatch, "take(3) found B, and left C.");
  });
}

TEST(SharedQueue, SharesOutAmongTwoTakers) {
  for (const std::string_view letters : {"A", "ABC", "ABCDE"}) {
    kit::explore([&] {
      Scene scene;
      scene.push(letters);
      std::string first;
      std::string second;
      const kit::Suspect suspect(kWrongItems, "Two threads called take at once.");
      kit::together({{"one taker", [&] { first = scene.take(2); }},
                     {"the other", [&] { second = scene.take(2); }}});
      if (!first.starts_with('A')) first.swap(second);
      const std::string taken = first + second;
      kit::expect_equal(taken.size(), std::min<std::size_t>(4, letters.size()), "the number taken",
                        kWrongItems);
      kit::expect(letters.starts_with(taken) && first.size() >= second.size(), kSplitBatch,
                  "One got \"" + first + "\", and the other \"" + second + "\".");
      scene.rest(letters.size() - taken.size());
    });
  }
}

TEST(SharedQueue, TakesDuringAPush) {
  for (const std::string_view before : {"", "A"}) {
    kit::explore([&] {
      Scene scene;
      scene.push(before);
      std::string taken;
      const auto take = [&] {
        const std::size_t size = scene.queue.size();
        taken = scene.take(3);
        kit::expect(taken.size() >= before.size(), kWrongItems, "take left A in the queue.");
        kit::expect(taken.size() >= size, kWrongSize,
                    "size() was " + std::to_string(size) + ", but the only taker then got fewer.");
        const std::size_t left = scene.queue.size();
        kit::expect(left <= before.size() + 2 - taken.size(), kWrongSize,
                    "After the take, size() is " + std::to_string(left) + ".");
      };
      kit::together({{"the pusher", [&] { scene.push("BC"); }}, {"the taker", take}});
      kit::expect(!taken.ends_with('B'), kSplitBatch, "take found B without C.");
      kit::expect_equal(taken + scene.rest(before.size() + 2 - taken.size()),
                        std::string(before) + "BC", "all that came out", kWrongItems);
    });
  }
}

}  // namespace rt::step07::shared_queue_test
