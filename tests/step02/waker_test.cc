#include "step02_future/waker.h"

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "step02_future/raw_waker.h"
#include "tests/kit/check.h"
#include "tests/kit/test_waker.h"

namespace rt::waker_test {

constexpr kit::Mistake kCloneIgnored{
    "a clone's result ignored",
    "The new share is the RawWaker that clone returns. Its data and its vtable may both differ."};
constexpr kit::Mistake kEmptyDestroyed{
    "a destructor that is not ready for an empty Waker",
    "The destructor also runs on an empty Waker, which has no share to drop and no vtable."};
constexpr kit::Mistake kEmptiedTooSoon{
    "a call through an emptied Waker",
    "An empty Waker has no vtable, so keep both pointers in a local before you empty it."};
constexpr kit::Mistake kEmptiedTooLate{"a Waker emptied after its wake",
                                       "A wake runs other people's code, which may destroy this "
                                       "Waker or assign to it. Empty it first."};
constexpr kit::Mistake kNotEmptied{
    "a move that leaves its source full",
    "A move hands the share over. A source that keeps its vtable would drop the share as well."};
constexpr kit::Mistake kNullData{
    "null data taken for an empty Waker",
    "Only a null vtable means empty. The data is the vtable's business, and may be null."};

static_assert(std::is_nothrow_move_constructible_v<Waker>, "moving a Waker must be noexcept");

/// With too few shares, one will be released twice. With too many, one never will be.
void expect_shares(const kit::TestWaker& account, int owners, std::string_view after) {
  const int shares = account.shares();
  kit::expect(shares == owners, shares < owners ? kit::kWakerFreedTwice : kit::kWakerLeaked,
              "After " + std::string(after) + " the number of shares is " + std::to_string(shares) +
                  ", but the number of Wakers that own one is " + std::to_string(owners) + ".");
}

void expect_wakes(const kit::TestWaker& account, int wakes) {
  kit::expect_equal(account.wakes(), wakes, "the number of wakes",
                    account.wakes() < wakes ? kit::kLostWake : kit::kWrongResult);
}

TEST(Waker, GivesUpItsShareWhenDestroyed) {
  const kit::TestWaker account("the raw waker");
  {
    const Waker waker = Waker::from_raw(account.raw());
    kit::step("the check destroys a Waker");
  }
  expect_shares(account, 0, "the destructor");
  expect_wakes(account, 0);
}

TEST(Waker, WakesByReferenceAgainAndAgain) {
  const kit::TestWaker account("the raw waker");
  const Waker waker = Waker::from_raw(account.raw());
  for (int wakes = 1; wakes <= 300; ++wakes) {
    kit::step("the check calls wake_by_ref()");
    waker.wake_by_ref();
    expect_wakes(account, wakes);
    expect_shares(account, 1, "wake_by_ref()");
  }
}

TEST(Waker, IsUsedUpByWake) {
  const kit::TestWaker account("the raw waker");
  const Waker kept = Waker::from_raw(account.raw());
  const kit::Suspect in_move(kEmptyDestroyed, "A move had left this Waker empty.");
  std::optional<Waker> used = Waker::from_raw(account.raw());
  kit::step("the check calls wake()");
  const kit::Suspect in_wake(kEmptiedTooSoon, "wake() did not return.");
  std::move(*used).wake();
  expect_wakes(account, 1);
  expect_shares(account, 1, "wake() on one of two Wakers");
  kit::step("the check destroys the used Waker");
  const kit::Suspect in_destructor(kEmptyDestroyed, "wake() had left this Waker empty.");
  used.reset();
  expect_shares(account, 1, "destroying the used Waker");
}

TEST(Waker, MayBeReplacedOrDestroyedByItsOwnWake) {
  const kit::TestWaker first("raw waker A");
  const kit::TestWaker second("raw waker B");
  const Waker kept = Waker::from_raw(first.raw());
  auto slot = std::make_unique<Waker>(kept);
  slot->wake_by_ref();
  kit::step("the check calls wake(), and the task that it wakes assigns a Waker of B in its place");
  first.on_next(kit::Call::kWake, [&] { *slot = Waker::from_raw(second.raw()); });
  std::move(*slot).wake();
  expect_wakes(first, 2);
  kit::expect(first.shares() == 1 && second.shares() == 1, kEmptiedTooLate,
              "The assignment found the old share still there, and it was given up twice.");

  kit::step("the check calls wake() again, and the task destroys the Waker");
  const kit::Suspect suspect(kEmptiedTooLate, "wake() used the Waker after the vtable's call.");
  second.on_next(kit::Call::kWake, [&] { slot.reset(); });
  std::move(*slot).wake();
  expect_wakes(second, 1);
}

TEST(Waker, CopyOwnsAShareOfItsOwn) {
  const kit::TestWaker account("the raw waker");
  std::optional<Waker> copy;
  const Waker waker = Waker::from_raw(account.raw());
  kit::step("the check copies a Waker");
  copy.emplace(waker);
  expect_shares(account, 2, "a copy");
  kit::expect(waker.will_wake(*copy), kit::kWrongResult, "will_wake() denies its own clone.");
  copy->wake_by_ref();
  expect_wakes(account, 1);
  kit::step("the check destroys the copy");
  copy.reset();
  expect_shares(account, 1, "destroying the copy");
}

TEST(Waker, CopyHoldsWhatCloneReturns) {
  kit::TestWaker account("what clone returned");
  static constexpr RawWakerVTable kClonesIntoAnother{
      .clone = [](void* data) { return static_cast<kit::TestWaker*>(data)->raw(); },
      .wake = [](void*) {},
      .wake_by_ref = [](void*) {},
      .drop = [](void*) {},
  };
  const Waker original = Waker::from_raw({&account, &kClonesIntoAnother});
  kit::step("the check copies a Waker whose clone returns other data, and wakes the copy");
  const kit::Suspect suspect(kCloneIgnored, "The copy mixes the old share with the new.");
  Waker(original).wake_by_ref();
  kit::expect(account.wakes() == 1, kCloneIgnored, "The wake did not reach the new share.");
}

TEST(Waker, CopyHoldsEachHalfOfWhatCloneReturns) {
  static RawWaker cloned;
  static constexpr RawWakerVTable kOne{[](void*) { return cloned; }, [](void*) {}, [](void*) {},
                                       [](void*) {}};
  static constexpr RawWakerVTable kOther = kOne;
  int data[2];
  const Waker original = Waker::from_raw({&data[0], &kOne});
  for (const RawWaker result : {RawWaker{&data[0], &kOther}, RawWaker{&data[1], &kOne}}) {
    cloned = result;
    kit::expect(Waker(original).will_wake(Waker::from_raw(result)), kCloneIgnored,
                "Only the data or only the vtable was new, and the copy has the old one.");
  }
}

TEST(Waker, MoveHandsTheShareOver) {
  const kit::TestWaker account("the raw waker");
  std::optional<Waker> target;
  {
    Waker source = Waker::from_raw(account.raw());
    kit::step("the check moves a Waker");
    target.emplace(std::move(source));
    kit::expect_equal(account.calls(kit::Call::kClone), 0, "the number of clones for a move");
    kit::expect(!target->will_wake(source), kNotEmptied,  // NOLINT(*-use-after-move,*.Move)
                "What the move left behind still holds the RawWaker.");
    kit::step("the check destroys what the move left behind");
  }
  expect_shares(account, 1, "a move");
  target->wake_by_ref();
  expect_wakes(account, 1);
}

TEST(Waker, WorksWithNullData) {
  static int shares = 0;
  static int wakes = 0;
  static constexpr RawWakerVTable kNeedsNoData{
      .clone =
          [](void*) {
            ++shares;
            return RawWaker{nullptr, &kNeedsNoData};
          },
      .wake =
          [](void*) {
            ++wakes;
            --shares;
          },
      .wake_by_ref = [](void*) { ++wakes; },
      .drop = [](void*) { --shares; },
  };
  const auto expect_counts = [](int due_shares, int due_wakes) {
    kit::expect_equal(shares, due_shares, "the number of shares", kNullData);
    kit::expect_equal(wakes, due_wakes, "the number of wakes", kNullData);
  };
  shares = 1;
  wakes = 0;
  const kit::Suspect suspect(kNullData, "This Waker has a vtable, and its data is null.");
  {
    const Waker waker = Waker::from_raw({nullptr, &kNeedsNoData});
    kit::step("the check copies a Waker whose data is null");
    Waker copy = waker;
    expect_counts(2, 0);
    kit::step("the check moves the copy, and calls wake_by_ref() and wake() on the result");
    Waker moved = std::move(copy);
    moved.wake_by_ref();
    expect_counts(2, 1);
    std::move(moved).wake();
    expect_counts(1, 2);
    kit::step("the check destroys all three");
  }
  expect_counts(0, 2);
}

TEST(Waker, AssignmentGivesUpTheOldShare) {
  const kit::TestWaker first("raw waker A");
  const kit::TestWaker second("raw waker B");
  Waker waker = Waker::from_raw(first.raw());
  const Waker other = Waker::from_raw(second.raw());
  kit::step("the check assigns a Waker of B to a Waker of A");
  waker = other;
  expect_shares(first, 0, "the assignment");
  expect_shares(second, 2, "the assignment");

  kit::step("the check uses it up, then moves a Waker of A into it");
  std::move(waker).wake();
  waker = Waker::from_raw(first.raw());
  waker.wake_by_ref();
  expect_wakes(first, 1);
  expect_wakes(second, 1);
  kit::expect(!waker.will_wake(other), kit::kWrongResult, "will_wake() confuses two tasks.");
}

TEST(Waker, CanBeFilledAgainAfterAMove) {
  const kit::TestWaker account("the raw waker");
  Waker source = Waker::from_raw(account.raw());
  const Waker target = std::move(source);
  kit::step("the check assigns to a Waker that was moved from, and then assigns it to itself");
  source = target;
  source = std::as_const(source);
  expect_shares(account, 2, "the assignments");
  source.wake_by_ref();
  expect_wakes(account, 1);
}

}  // namespace rt::waker_test
