#include "step02_future/thread_waker.h"

#include <atomic>
#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "step01_threads/parker.h"
#include "step02_future/waker.h"
#include "tests/kit/check.h"
#include "tests/kit/explore.h"

namespace rt::thread_waker_test {

using kit::explore;
using kit::together;

constexpr kit::Mistake kFreedTooSoon{
    "a waker's data freed while in use",
    "Each share is given up once. The data, and the parker in it, live until the last has gone.",
    kit::kWakerSection};
constexpr kit::Mistake kUnsharedCount{
    "a count that two threads can't share",
    "Change the count and learn whether you were last in one step: under a lock, or in an atomic "
    "operation that both releases and acquires."};

/// A parker that only its wakers own, so that its life shows theirs.
class Watched {
 public:
  Waker waker() {
    auto parker = std::make_shared<Parker>();
    parker_ = parker;
    kit::step("the check makes a thread_waker, and keeps no share of its parker");
    return thread_waker(std::move(parker));
  }

  bool gone() const { return parker_.expired(); }

  void expect_alive(std::string_view after) const {
    kit::expect(!gone(), kFreedTooSoon,
                "After " + std::string(after) +
                    " the parker is gone, but a waker still points to it.\n"
                    "That waker's next use reads freed memory, and its drop frees it twice.");
  }

  void expect_gone(const kit::Mistake& mistake = kit::kWakerLeaked) const {
    kit::expect(gone(), mistake,
                "Every waker is gone, but something still keeps the parker alive.");
  }

  void expect_unparked(bool expected, std::string_view by) const {
    expect_alive(by);
    const bool unparked = parker_.lock()->park_for(std::chrono::seconds(0));
    kit::expect(unparked || !expected, kit::kLostWake, std::string(by) + " did not unpark.");
    kit::expect(expected || !unparked, kit::kWrongResult, std::string(by) + " must not unpark.");
  }

 private:
  std::weak_ptr<Parker> parker_;
};

// Each of these gives up the waker's share.
void drop(std::optional<Waker>& waker) {
  kit::step("drops its waker");
  waker.reset();
}

void wake(std::optional<Waker>& waker) {
  kit::step("calls wake()");
  std::move(*waker).wake();
}

void wake_by_ref_and_drop(std::optional<Waker>& waker) {
  kit::step("calls wake_by_ref()");
  waker->wake_by_ref();
  drop(waker);
}

void clone_and_drop_both(std::optional<Waker>& waker) {
  kit::step("clones its waker");
  std::optional<Waker> clone = waker;
  drop(waker);
  drop(clone);
}

TEST(ThreadWaker, UnparksAtEveryWakeByRef) {
  Watched parker;
  std::optional<Waker> waker = parker.waker();
  parker.expect_unparked(false, "thread_waker()");
  for (int i = 0; i < 2; ++i) {
    kit::step("the check calls wake_by_ref()");
    waker->wake_by_ref();
    parker.expect_unparked(true, "wake_by_ref()");
  }
  kit::step("the check drops the waker");
  waker.reset();
  parker.expect_gone();
}

TEST(ThreadWaker, OutlivesItsClone) {
  Watched parker;
  std::optional<Waker> waker = parker.waker();
  kit::step("the check clones the waker, and drops the clone");
  std::optional<Waker> clone = waker;
  clone.reset();
  parker.expect_unparked(false, "dropping a clone");
  kit::step("the check clones the waker, and calls wake() on the clone");
  Waker(*waker).wake();
  parker.expect_unparked(true, "wake() on a clone");
  kit::step("the check drops the waker");
  waker.reset();
  parker.expect_gone();
}

TEST(ThreadWaker, IsOutlivedByItsClone) {
  Watched parker;
  std::optional<Waker> waker = parker.waker();
  kit::step("the check clones the waker, and drops the original");
  Waker clone = *waker;
  waker.reset();
  parker.expect_alive("dropping the original");
  clone.wake_by_ref();
  parker.expect_unparked(true, "wake_by_ref() on the clone");
  kit::step("the check calls wake() on the clone, which is the last share");
  const kit::Suspect suspect(kFreedTooSoon, "wake must unpark first, and then give up its share.");
  std::move(clone).wake();
  parker.expect_gone();
}

TEST(ThreadWaker, UnparksOnlyItsOwnParker) {
  Watched first;
  Watched second;
  const Waker first_waker = first.waker();
  const Waker second_waker = second.waker();
  kit::step("another thread wakes the first waker");
  together({{"that thread", [&] { first_waker.wake_by_ref(); }}});
  first.expect_unparked(true, "waking the first waker");
  second.expect_unparked(false, "waking another parker's waker");
}

TEST(ThreadWaker, TreatsItsLastShareLikeAnyOther) {
  const auto parker = std::make_shared<Parker>();
  kit::step("the check makes two thread_wakers for a parker that it keeps");
  std::optional<Waker> first = thread_waker(parker);
  std::optional<Waker> second = thread_waker(parker);
  drop(first);
  kit::expect(!parker->park_for({}), kit::kWrongResult, "Dropping the last share must not unpark.");
  wake(second);
  kit::expect(parker->park_for({}), kit::kLostWake, "wake() on the last share did not unpark.");
  kit::expect(parker.use_count() == 1, kit::kWakerLeaked, "A share of the parker is still out.");
}

TEST(ThreadWaker, CountsManyShares) {
  Watched parker;
  std::optional<Waker> waker = parker.waker();
  kit::step("the check makes 65,536 clones, drops the original, and wakes 300 clones");
  std::vector<Waker> clones(65'536, *waker);
  waker.reset();
  parker.expect_alive("dropping one share of 65,537");
  for (int index = 0; index < 300; ++index) {
    std::move(clones[index]).wake();
    parker.expect_unparked(true, "wake() on one of many clones");
  }
  clones.clear();
  parker.expect_gone();
}

// Only the waker orders these threads, so TSan also sees a memory order that is too weak.
TEST(ThreadWaker, IsClonedAndDroppedOnAnyThread) {
  const kit::Suspect suspect(kUnsharedCount, "The last shares were given up at the same time.");
  for (const auto use : {drop, clone_and_drop_both}) {
    explore([use] {
      Watched parker;
      std::optional<Waker> first = parker.waker();
      std::optional<Waker> second = first;
      together({{"one owner", [&] { use(first); }}, {"another owner", [&] { use(second); }}});
      parker.expect_gone(kUnsharedCount);
    });
  }
  explore([] {
    Watched parker;
    std::optional<Waker> first = parker.waker();
    std::optional<Waker> second = first;
    std::optional<Waker> third = second;
    together({{"one owner", [&] { drop(first); }},
              {"another owner", [&] { drop(second); }},
              {"a third owner", [&] { drop(third); }}});
    parker.expect_gone(kUnsharedCount);
  });
}

TEST(ThreadWaker, IsClonedByTwoThreadsAtOnce) {
  const kit::Suspect suspect(kUnsharedCount, "Two threads cloned one waker at the same time.");
  explore([] {
    Watched parker;
    std::optional<Waker> waker = parker.waker();
    std::optional<Waker> first;
    std::optional<Waker> second;
    together({{"one cloner", [&] { first = waker; }}, {"another cloner", [&] { second = waker; }}});
    drop(waker);
    drop(first);
    kit::expect(!parker.gone(), kUnsharedCount, "Two clones at once were counted as one.");
    drop(second);
    parker.expect_gone(kUnsharedCount);
  });
}

TEST(ThreadWaker, IsWokenAsTheOtherShareGoes) {
  const kit::Suspect suspect(
      kFreedTooSoon, "A wake keeps its share until it has unparked, and then acts as drop does.");
  for (const auto use : {wake, wake_by_ref_and_drop}) {
    for (const auto other_use : {drop, wake, clone_and_drop_both}) {
      explore([use, other_use] {
        Watched parker;
        std::optional<Waker> first = parker.waker();
        std::optional<Waker> second = first;
        together(
            {{"one owner", [&] { use(first); }}, {"another owner", [&] { other_use(second); }}});
        parker.expect_gone(kUnsharedCount);
      });
    }
  }
}

// Each owner leaves news first. Whichever wake ends a park, the sleeper misses neither.
TEST(ThreadWaker, LosesNeitherOfTwoWakes) {
  for (const auto use : {wake, wake_by_ref_and_drop}) {
    explore([use] {
      const auto parker = std::make_shared<Parker>();
      std::optional<Waker> first = thread_waker(parker);
      std::optional<Waker> second = first;
      std::atomic<int> news = 0;
      const auto sleep = [&] {
        while (news < 2) parker->park();
      };
      const auto tell = [&](std::optional<Waker>& waker) {
        ++news;
        use(waker);
      };
      together({{"the sleeper", sleep}, {"one owner", [&] { tell(first); }}, {"another owner", [&] {
                                                                                tell(second);
                                                                              }}});
    });
  }
}

}  // namespace rt::thread_waker_test
