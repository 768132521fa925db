#include "step03_combinators/race.h"

#include "tests/kit/check.h"
#include "tests/kit/probe.h"
#include "tests/kit/script.h"
#include "tests/step03/values.h"

namespace rt::step03::race_test {

/// The two futures of a race need not be of one type.
struct OtherFuture : kit::ScriptedFuture<Value> {};

struct Scene {
  Scene() {
    a.may_be_cancelled();
    b.may_be_cancelled();
  }

  kit::Script<Value> a{"the future `a`"};
  kit::Script<Value> b{"the future `b`"};
  kit::Probe<Race<kit::ScriptedFuture<Value>, OtherFuture>> probe{
      "the race", race(a.future(), OtherFuture{b.future()})};

  void wait() {
    for (int poll = 0; poll < 2; ++poll) {
      probe.expect_pending("both its futures are still waiting");
      a.expect_alive("nobody has won yet");
      b.expect_alive("nobody has won yet");
    }
    kit::expect(a.polls() > 0 && b.polls() > 0,
                {"a future left out of the race", "A future does nothing until it is polled."},
                "the race returned Pending without polling both its futures.");
  }

  void expect_output(int expected, const char* why) {
    kit::expect_equal(probe.expect_ready(why).value(), expected, "the output");
  }
};

TEST(Race, IsWonByA) {
  Scene scene;
  scene.wait();
  scene.a.complete(value(1));
  scene.probe.expect_woken("the future `a` has finished");
  scene.expect_output(1, "the future `a` has finished");
  scene.a.remark_if_kept();
  scene.b.expect_destroyed("it has lost the race");
  scene.probe.expect_wakers_released("the race is over");
}

TEST(Race, IsWonByB) {
  Scene scene;
  scene.wait();
  scene.b.complete(value(2));
  scene.probe.expect_woken("the future `b` has finished");
  scene.expect_output(2, "the future `b` has finished");
  scene.b.remark_if_kept();
  scene.a.expect_destroyed("it has lost the race");
  scene.probe.expect_wakers_released("the race is over");
}

TEST(Race, GivesATieToAWithoutPollingB) {
  Scene scene;
  scene.a.complete(value(1));
  scene.b.complete(value(2));
  scene.expect_output(1, "both its futures have finished");
  kit::expect(scene.b.polls() == 0,
              {"a value taken and thrown away",
               "A poll may take something for good, such as a message. Once `a` has won, leave "
               "`b` alone."},
              "the future `b` was polled, although the future `a` was Ready.");
  scene.b.expect_destroyed("it has lost the race");
}

TEST(Race, LetsBWinWhileAKeepsYielding) {
  Scene scene;
  scene.a.yield(10);
  scene.a.complete(value(1));
  scene.b.yield(2);
  scene.b.complete(value(2));
  scene.expect_output(2, "the future `b` has finished");
}

}  // namespace rt::step03::race_test
