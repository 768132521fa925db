#include "step07_work_stealing/lifo_slot.h"

#include <climits>
#include <string>
#include <string_view>
#include <utility>

#include "tests/kit/check.h"

namespace rt::step07::lifo_slot_test {

using Slot = stealing::LifoSlot<const char>;

constexpr std::string_view kSection = "step07_work_stealing/4-slot.md#the-slot";

constexpr kit::Mistake kWrongItem{
    "the wrong item", "The slot keeps the latest item, and each item comes out once.", kSection};
constexpr kit::Mistake kStarved{
    "a queue starved",
    "After `cap` items in a row, the slot keeps none until a take finds it empty.", kSection};
constexpr kit::Mistake kTooSoon{
    "an item refused too soon",
    "Only items that take has given count, and only since it last found the slot empty.", kSection};

std::string show(const char* item) { return item != nullptr ? std::string(1, *item) : "null"; }

/// Makes the calls on a new slot: + is a put of the next letter, = of the last again, and - a take.
void play(int cap, std::string_view calls) {
  Slot slot(cap);
  const char* last = "@ABCDEFGHIJKLMNOPQRSTUVWXYZ";
  const char* kept = nullptr;
  int in_a_row = 0;
  for (const char& call : calls) {
    if (call == '+') ++last;
    const char* const item = call == '-' ? nullptr : last;
    const char* const given = item != nullptr ? slot.put(item) : slot.take();
    if (item == nullptr) in_a_row = kept != nullptr ? in_a_row + 1 : 0;
    const bool refused = item != nullptr && in_a_row == cap;
    const char* const due = refused ? item : std::exchange(kept, item);
    if (given == due) continue;

    kit::step("the check makes a slot with a cap of " + std::to_string(cap));
    char letter = '@';
    for (const char* made = calls.data(); made <= &call; ++made) {
      if (*made == '+') ++letter;
      kit::step(*made == '-' ? "calls take()" : std::string("calls put(") + letter + ")");
    }
    const bool too_soon = item != nullptr && given == item;
    kit::fail(refused    ? kStarved
              : too_soon ? kTooSoon
                         : kWrongItem,
              "That gave " + show(given) + ", but should give " + show(due) + ".");
  }
}

TEST(LifoSlot, GivesItsItemOnce) { play(3, "-+--+-"); }

TEST(LifoSlot, KeepsTheLatest) { play(3, "++-+++++--"); }

TEST(LifoSlot, TreatsTheSameItemAsAnyOther) { play(2, "+=-==-=-=-"); }

TEST(LifoSlot, GivesTheQueueATurnAtTheCap) { play(2, "+-+-++-+-+-+-"); }

TEST(LifoSlot, StartsAgainAfterAnyEmptyTake) { play(3, "+-+--+-+-+-+"); }

TEST(LifoSlot, KeepsNothingWithACapOfZero) { play(0, "+-+--+"); }

TEST(LifoSlot, KeepsCountThroughAnyCalls) {
  for (unsigned length = 1; length <= 11; ++length) {
    for (unsigned bits = 0; bits < 1U << length; ++bits) {
      std::string calls;
      for (unsigned i = 0; i < length; ++i) calls += (bits >> i) % 2 == 0 ? '+' : '-';
      for (const int cap : {0, 1, 2, 3, 4, INT_MAX}) play(cap, calls);
    }
  }
}

TEST(LifoSlot, CountsUpToALargeCap) {
  constexpr int kCap = 70'000;
  const char item = 'A';
  Slot slot(kCap);
  for (int round = 0; round < 2; ++round) {
    kit::step("with a cap of 70000, the check puts and takes until it is refused");
    int given = 0;
    for (; given <= kCap && slot.put(&item) == nullptr; ++given) {
      kit::expect(slot.take() == &item, kWrongItem, "take didn't give the item that was kept.");
    }
    kit::expect_equal(given, kCap, "the number of items in a row",
                      given < kCap ? kTooSoon : kStarved);
    kit::expect(slot.take() == nullptr, kWrongItem, "take gave an item that was refused.");
  }
}

}  // namespace rt::step07::lifo_slot_test
