#include "step02_future/my_future.h"

#include "tests/kit/check.h"
#include "tests/kit/long_run.h"
#include "tests/kit/probe.h"

namespace rt::my_future_test {

void expect_a_pending_poll(kit::Probe<MyFuture>& probe) {
  kit::expect(probe.poll().is_pending(),
              kit::Mistake{"Ready too soon",
                           "Each MyFuture has its own count, which it tests before adding."},
              "The first three polls of a MyFuture are Pending, and this one is Ready.");
  probe.expect_woken("it waits for nobody, and so must wake itself");
}

void expect_the_ready_poll(kit::Probe<MyFuture>& probe) {
  Poll<int> poll = probe.poll();
  kit::expect(poll.is_ready(), kit::kNotReady, "The fourth poll must be Ready.");
  kit::expect_equal(poll.take(), 3, "the output");
}

TEST(MyFuture, IsReadyWithThreeAtItsFourthPoll) {
  kit::Probe probe("the future", MyFuture{});
  for (int i = 0; i < 3; ++i) expect_a_pending_poll(probe);
  expect_the_ready_poll(probe);
}

TEST(MyFuture, KeepsItsOwnCount) {
  kit::Probe first("future A", MyFuture{});
  kit::Probe second("future B", MyFuture{});
  for (int i = 0; i < 3; ++i) {
    expect_a_pending_poll(first);
    expect_a_pending_poll(second);
  }
  expect_the_ready_poll(first);
  expect_the_ready_poll(second);
}

TEST(MyFuture, WakesAWakerThatItHasSeenBefore) {
  kit::expect_equal(kit::LongRun("the future").finish(MyFuture{}), 3, "the output");
}

}  // namespace rt::my_future_test
