// The headers of step 1 that are no exercise.

#include <chrono>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>

#include "step01_threads/channel.h"
#include "step01_threads/job.h"
#include "step01_threads/oneshot.h"
#include "step01_threads/parker.h"
#include "tests/kit/check.h"
#include "tests/kit/explore.h"
#include "tests/kit/threads.h"

namespace rt::given_test {

TEST(OneByOne, RunsTheJobsInOrderOnTheCallersThread) {
  std::string order;
  std::thread::id thread;
  one_by_one(
      {[&] { order += 'a'; }, [&] { order += 'b'; }, [&] { thread = std::this_thread::get_id(); }});
  EXPECT_EQ(order, "ab");
  EXPECT_EQ(thread, std::this_thread::get_id());
}

TEST(OneByOne, StopsAtAJobThatThrows) {
  bool ran = false;
  EXPECT_THROW(one_by_one({[] { throw std::range_error("boom"); }, [&] { ran = true; }}),
               std::range_error);
  EXPECT_FALSE(ran);
}

TEST(Oneshot, HandsOverTheFirstValueOnce) {
  auto [sender, receiver] = oneshot<std::unique_ptr<int>>();
  sender.send(std::make_unique<int>(1));
  sender.send(std::make_unique<int>(2));
  EXPECT_EQ(*receiver.recv().value(), 1);
  EXPECT_FALSE(receiver.recv().has_value());
}

TEST(Oneshot, SleepsUntilTheSenderIsDestroyedUnused) {
  kit::explore([] {
    auto [sender, receiver] = oneshot<int>();
    std::optional<OneshotSender<int>> moved(std::move(sender));
    const kit::Thread waiter("the receiver", [&] { EXPECT_FALSE(receiver.recv().has_value()); });
    waiter.expect_blocked(kit::kReadyTooSoon, "The sender was only moved.");
    moved.reset();
    waiter.expect_done(kit::kLostWake, "The sender is gone.");
  });
}

TEST(Oneshot, LosesNoValueWhileFallingAsleep) {
  kit::explore([] {
    auto [sender, receiver] = oneshot<int>();
    kit::together({{"the receiver", [&] { EXPECT_EQ(receiver.recv(), 42); }},
                   {"the sender", [&] { sender.send(42); }}});
  });
}

TEST(Oneshot, FreesAValueThatNobodyReceives) {
  const auto value = std::make_shared<int>(1);
  OneshotSender<std::shared_ptr<int>> sender = oneshot<std::shared_ptr<int>>().first;
  sender.send(value);
  EXPECT_EQ(value.use_count(), 1);
}

// NOLINTBEGIN(bugprone-use-after-move): that is the misuse under test.
TEST(Misuse, OfAnEndThatWasMovedFromThrows) {
  auto [sender, receiver] = channel<int>();
  const auto channel_ends = std::pair(std::move(sender), std::move(receiver));
  EXPECT_THROW(sender.send(1), std::logic_error);
  EXPECT_THROW(Sender<int>{sender}, std::logic_error);
  EXPECT_THROW(receiver.recv(), std::logic_error);
  EXPECT_THROW(receiver.try_recv(), std::logic_error);

  auto [one_sender, one_receiver] = oneshot<int>();
  const auto oneshot_ends = std::pair(std::move(one_sender), std::move(one_receiver));
  EXPECT_THROW(one_sender.send(1), std::logic_error);
  EXPECT_THROW(one_receiver.recv(), std::logic_error);
}
// NOLINTEND(bugprone-use-after-move)

TEST(Assignment, SignsOffFromTheOldChannelAndJoinsTheNew) {
  auto [sender, old_receiver] = channel<int>();
  auto [new_sender, receiver] = channel<int>();
  sender = new_sender;
  EXPECT_FALSE(old_receiver.recv().has_value());
  EXPECT_TRUE(sender.send(1));
  EXPECT_EQ(receiver.recv(), 1);
  receiver = std::move(old_receiver);
  EXPECT_FALSE(new_sender.send(2));
}

TEST(Assignment, FinishesTheOldOneshotAndRenewsAUsedSender) {
  auto [sender, abandoned] = oneshot<int>();
  for (const int value : {1, 2}) {
    auto next = oneshot<int>();
    sender = std::move(next.first);
    EXPECT_FALSE(abandoned.recv().has_value());
    sender.send(value);
    EXPECT_EQ(next.second.recv(), value);
  }
}

TEST(TwoWaiters, BothHearThatTheSenderIsGone) {
  const auto expect_both_finish = [](auto ends) {
    const kit::Thread first("the first receiver", [&] { ends.second.recv(); });
    const kit::Thread second("the second receiver", [&] { ends.second.recv(); });
    second.expect_blocked(kit::kReadyTooSoon, "The sender is still there.");
    std::optional(std::move(ends.first)).reset();
    first.expect_done(kit::kLostWake, "The sender is gone.");
    second.expect_done(kit::kLostWake, "The sender is gone.");
  };
  kit::explore([&] { expect_both_finish(channel<int>()); });
  kit::explore([&] { expect_both_finish(oneshot<int>()); });
}

TEST(LongTimeout, KeepsTheThreadParked) {
  Parker parker;
  const kit::Thread sleeper("the sleeper",
                            [&] { EXPECT_TRUE(parker.park_for(std::chrono::nanoseconds::max())); });
  EXPECT_FALSE(sleeper.done());
  parker.unpark();
}

}  // namespace rt::given_test
