#include "step07_work_stealing/run_queue.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "tests/kit/check.h"
#include "tests/kit/explore.h"
#include "tests/step07/no_lock.h"

namespace rt::step07::run_queue_test {

using stealing::RunQueue;

constexpr std::string_view kSection = "step07_work_stealing/3-stealing.md#the-run-queue";
constexpr std::string_view kOnce = "Each item that is pushed comes out exactly once.";

constexpr kit::Mistake kTwice{"an item that comes out twice", kOnce, kSection};
constexpr kit::Mistake kLost{"an item lost", kOnce, kSection};
constexpr kit::Mistake kNeverPushed{"an item that was never pushed", kOnce, kSection};
constexpr kit::Mistake kWrongItems{
    "the wrong items",
    "pop gives the oldest item, and take_half the older half, rounded up and in one piece.",
    kSection};
constexpr kit::Mistake kWrongRoom{
    "a wrong capacity", "push is false exactly when the queue holds kCapacity items.", kSection};
constexpr kit::Mistake kGaveUp{"nothing from a queue that has items",
                               "To lose a race for the head doesn't mean that the queue is empty.",
                               kSection};
constexpr kit::Mistake kUnordered{
    "a memory order that is too weak",
    "The store to tail_ releases all that came before the push, and a thief's load acquires it.",
    kSection};
constexpr kit::Mistake kLocked{"a lock in the run queue",
                               "No call takes a lock, or waits for another thread.", kSection};

constexpr kit::Mistake kWaits{"a wait for another thread", kLocked.rule, kSection};

constexpr std::size_t half(std::size_t size) { return size - size / 2; }

/// Whether a taker reads what was written into an item just before its push. Only the queue orders
/// the two. Most races leave it alone, so that a wrong item is reported as that, not as a data
/// race.
enum class Contents : bool { kUnread, kRead };

/// A queue of the items A, B, C and so on.
template <std::size_t kCapacity>
struct Scene {
  Scene() { kit::step("the queue has room for " + std::to_string(kCapacity)); }

  bool push() {
    char& item = items[pushed.size()];
    const char letter = static_cast<char>('A' + pushed.size());
    item = letter;
    kit::step(std::string("calls push(") + letter + ")");
    const int spun = kit::explorer::times_spun();
    const bool accepted = queue.push(&item);
    kit::expect(kit::explorer::times_spun() == spun, kWaits, "push spun until a thief had moved.");
    if (!accepted) {
      kit::step("is refused");
      return false;
    }
    pushed += letter;
    return true;
  }

  std::string pop() {
    kit::step("calls pop()");
    char* const item = queue.pop();
    return item != nullptr ? got({item}) : got({});
  }

  std::string take_half() {
    kit::step("calls take_half()");
    return got(queue.take_half());
  }

  std::string got(const std::vector<char*>& taken) const {
    std::string letters;
    for (const char* item : taken) letters += letter_of(item);
    kit::step("gets " + (letters.empty() ? "nothing" : letters));
    return letters;
  }

  char letter_of(const char* item) const {
    if (item == nullptr) return '?';
    return contents == Contents::kRead ? *item : static_cast<char>('A' + (item - items.data()));
  }

  void fill(std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) {
      kit::expect(push(), kWrongRoom, "push is false, although there is room.");
    }
  }

  /// Pops all that is left.
  std::string rest() {
    std::string left;
    while (left.size() <= kCapacity && !queue.empty()) {
      const std::string next = pop();
      left += next.empty() ? "?" : next;
    }
    return left;
  }

  RunQueue<char, kCapacity> queue;
  std::array<char, 26> items{};
  std::string pushed;
  Contents contents = Contents::kUnread;
};

void expect_items(const std::string& taken, const std::string& letters) {
  kit::expect_equal(taken, letters, "what came out", kWrongItems);
}

TEST(RunQueue, PopsTheOldestFirst) {
  Scene<4> scene;
  expect_items(scene.pop(), "");
  scene.fill(2);
  expect_items(scene.pop(), "A");
  scene.fill(1);
  for (const char* letter : {"B", "C", "", ""}) expect_items(scene.pop(), letter);
  scene.fill(1);
  expect_items(scene.pop(), "D");
}

TEST(RunQueue, RefusesOnlyWhenFull) {
  Scene<4> scene;
  scene.fill(4);
  for (const char* oldest : {"A", "B", "C", "D", "E", "F"}) {
    kit::expect(!scene.push(), kWrongRoom, "push is true, although the queue is full.");
    expect_items(scene.pop(), oldest);
    scene.fill(1);
  }
}

TEST(RunQueue, GivesTheOlderHalf) {
  Scene<4> scene;
  expect_items(scene.take_half(), "");
  scene.fill(4);
  expect_items(scene.take_half(), "AB");
  scene.fill(1);
  expect_items(scene.take_half(), "CD");
  expect_items(scene.take_half(), "E");
  expect_items(scene.take_half(), "");
  scene.fill(2);
  expect_items(scene.pop(), "F");
  scene.fill(2);
  for (const char* letters : {"GH", "I", ""}) expect_items(scene.take_half(), letters);
}

template <std::size_t kCapacity>
void run_laps(std::size_t count) {
  kit::step(std::to_string(count) + " items go through a queue with room for " +
            std::to_string(kCapacity));
  RunQueue<char, kCapacity> queue;
  std::vector<char> items(count + kCapacity + 1);
  std::mt19937 random(7);
  for (std::size_t pushed = 0, taken = 0; taken < count;) {
    for (std::size_t pushes = random() % (kCapacity + 2); pushes > 0; --pushes) {
      const bool room = pushed - taken < kCapacity;
      char* const item = room ? &items[pushed++] : &items.back();
      kit::expect_equal(queue.push(item), room, "the result of push", kWrongRoom);
    }
    if (random() % 2 == 0) {
      const char* const oldest = taken < pushed ? &items[taken++] : nullptr;
      kit::expect(queue.pop() == oldest, kWrongItems, "pop didn't give the oldest item.");
    } else {
      const std::vector<char*> loot = queue.take_half();
      kit::expect_equal(loot.size(), half(pushed - taken), "the number taken", kWrongItems);
      for (const char* item : loot) {
        kit::expect(item == &items[taken++], kWrongItems, "An item came out of its turn.");
      }
    }
    kit::expect_equal(queue.empty(), taken == pushed, "empty()");
  }
}

TEST(RunQueue, GoesRoundAndRoundAtAnyCapacity) {
  run_laps<1>(20);
  run_laps<3>(300);
  run_laps<256>(66'000);
  run_laps<3000>(20'000);
}

TEST(RunQueue, TakesNoLock) {
  kit::explore([] {
    Scene<4> scene;
    for (int round = 0; round < 2; ++round) {
      expect_no_lock(scene.queue, kLocked, "push", [&] { scene.fill(2); });
      expect_no_lock(scene.queue, kLocked, "take_half", [&] { scene.take_half(); });
      expect_no_lock(scene.queue, kLocked, "pop", [&] { scene.pop(); });
    }
  });
}

/// For each item, how many had surely been pushed by the time that it was the oldest.
using Backlog = std::array<std::size_t, 26>;

/// What each call of a race took. `left` is what was there at its end.
void judge(const std::vector<std::string>& pops, const std::vector<std::string>& halves,
           const std::string& pushed, const Backlog& backlog, const std::string& left) {
  std::string all;
  for (const auto* calls : {&pops, &halves}) {
    for (const std::string& taken : *calls) all += taken;
  }
  all += left;
  for (const char letter : all) {
    kit::expect(pushed.contains(letter), kNeverPushed, "A slot was taken before it was filled.");
    kit::expect(std::ranges::count(all, letter) == 1, kTwice,
                letter + std::string(" was pushed once, and came out twice."));
  }
  for (const char letter : pushed) {
    kit::expect(all.contains(letter), kLost, letter + std::string(" never came out."));
  }
  kit::expect(pushed.ends_with(left), kWrongItems, "Newer items were taken before " + left + ".");
  const bool never_empty = pushed.size() - left.size() < backlog[0];
  for (const auto* calls : {&pops, &halves}) {
    kit::expect(!never_empty || std::ranges::count(*calls, "") == 0, kGaveUp,
                "A call gave nothing, although " + left.substr(0, 1) + " was there all along.");
  }
  for (const std::string& taken : halves) {
    if (taken.empty()) continue;
    const std::size_t first = pushed.find(taken);
    kit::expect(first != std::string::npos, kWrongItems, taken + " is not one piece of the queue.");
    kit::expect(taken.size() >= half(backlog[first] - std::min(first, backlog[first])) &&
                    taken.size() <= half(pushed.size() - first),
                kWrongItems, taken + " was at no time the older half.");
  }
}

/// The queue starts with `before` items. In `owners_calls`, + is a push and - is a pop.
template <std::size_t kCapacity>
void race(std::size_t before, std::string_view owners_calls, int thieves,
          Contents contents = Contents::kUnread) {
  kit::explore([&] {
    Scene<kCapacity> scene;
    scene.contents = contents;
    scene.fill(before);
    std::vector<std::string> pops;
    std::vector<std::string> halves(thieves);
    std::size_t fewest = before;  // That the owner's calls alone would leave at any time.
    Backlog backlog{};
    backlog.fill(before);
    const auto own = [&] {
      std::size_t popped = 0;
      for (const char call : owners_calls) {
        if (call == '-') {
          popped += pops.emplace_back(scene.pop()).size();
          fewest = std::min(fewest, scene.pushed.size() - popped);
          if (const std::size_t at = scene.pushed.find(pops.back());
              !pops.back().empty() && at != std::string::npos) {
            std::fill(backlog.begin() + at + 1, backlog.end(), scene.pushed.size());
          }
        } else if (!scene.push()) {
          kit::expect(scene.pushed.size() - popped >= kCapacity, kWrongRoom,
                      "push is false, although the queue was never full.");
        }
      }
    };
    const kit::Part owner{"the owner", own};
    const kit::Part thief{"a thief", [&] { halves[0] = scene.take_half(); }};
    const kit::Part second{"another thief", [&] { halves[1] = scene.take_half(); }};
    if (thieves == 1) {
      kit::together({owner, thief});
    } else if (owners_calls.empty()) {
      kit::together({thief, second});
    } else {
      kit::together({owner, thief, second});
    }
    kit::expect(thieves > 1 || !halves[0].empty() || fewest == 0, kGaveUp,
                "take_half gave nothing, although the queue was never empty.");
    judge(pops, halves, scene.pushed, backlog, scene.rest());
  });
}

TEST(RunQueue, ShowsAThiefOnlySlotsThatAreFilled) { race<2>(0, "++", 1); }

TEST(RunQueue, SharesOutBetweenTheOwnerAndAThief) {
  race<4>(1, "-", 1);
  race<4>(4, "-", 1);
  race<4>(4, "--", 1);
}

TEST(RunQueue, SharesOutBetweenTwoThieves) {
  race<4>(1, "", 2);
  race<4>(4, "", 2);
}

TEST(RunQueue, LetsTheOwnerRefillWhatAThiefHasTaken) {
  race<2>(2, "+", 1);
  race<4>(4, "++", 1);
}

TEST(RunQueue, LetsTheOwnerLapAThief) {
  race<2>(1, "+-", 1);
  race<2>(1, "+--", 1);
  race<2>(2, "-+-+", 1);
  race<4>(4, "--+++", 1);
}

TEST(RunQueue, CountsTheHalfAgainForANewHead) { race<4>(1, "+++-", 1); }

// One steal only halves the queue, but several empty it.
template <std::size_t kCapacity>
void race_a_greedy_thief(std::size_t items, std::size_t steals, int preemptions) {
  for (const bool pops : {true, false}) {
    const auto scenario = [=] {
      Scene<kCapacity> scene;
      scene.fill(items);
      std::string taken;
      std::vector<std::string> halves(steals);
      const auto slow = [&] { taken = pops ? scene.pop() : scene.take_half(); };
      const auto greedy = [&] {
        for (std::string& loot : halves) loot = scene.take_half();
      };
      kit::together({{pops ? "the owner" : "a thief", slow}, {"a greedy thief", greedy}});
      std::vector<std::string> popped;
      (pops ? popped : halves).push_back(taken);
      Backlog backlog{};
      backlog.fill(items);
      judge(popped, halves, scene.pushed, backlog, scene.rest());
    };
    kit::explore(scenario, {.preemptions = preemptions});
  }
}

TEST(RunQueue, LetsAThiefComeBackDuringOneCall) {
  race_a_greedy_thief<4>(3, 2, 2);
  race_a_greedy_thief<16>(16, 5, 1);
}

TEST(RunQueue, SharesOutAmongThree) {
  race<4>(4, "-", 2);
  race<2>(2, "+", 2);
}

TEST(RunQueue, ShowsAThiefAllThatCameBeforeThePush) {
  const kit::Suspect suspect(kUnordered, "A thief read what the owner had written into an item.");
  race<2>(0, "++", 1, Contents::kRead);
  race<2>(1, "-+", 1, Contents::kRead);
}

}  // namespace rt::step07::run_queue_test
