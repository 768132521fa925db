#include "step03_combinators/race.h"

#include <string>
#include <tuple>

#include "tests/kit/check.h"
#include "tests/kit/long_run.h"
#include "tests/kit/probe.h"
#include "tests/kit/script.h"
#include "tests/step03/not_assignable.h"
#include "tests/step03/throwing.h"
#include "tests/step03/values.h"

namespace rt::step03::race_test {

/// The two futures of a race need not be of one type.
struct OtherFuture : kit::ScriptedFuture<Value> {};

constexpr kit::Mistake kValueThrownAway{
    "a value taken and thrown away",
    "A poll may take something for good, such as a message. Once one future has won, leave the "
    "other alone."};

constexpr kit::Mistake kTie{"a tie given to `b`", "Every poll asks `a` first, so `a` wins a tie."};

struct Scene {
  Scene() {
    a.may_be_cancelled();
    b.may_be_cancelled();
  }

  kit::Script<Value> a{"the future `a`"};
  kit::Script<Value> b{"the future `b`"};
  kit::Probe<Race<kit::ScriptedFuture<Value>, OtherFuture>> probe{
      "the race", race(a.future(), OtherFuture{b.future()})};

  void wait(int polls) {
    kit::step("the check starts a race");
    for (int poll = 0; poll < polls; ++poll) {
      probe.expect_pending("both its futures are still waiting");
      a.expect_alive("nobody has won yet");
      b.expect_alive("nobody has won yet");
    }
    kit::expect(polls == 0 || (a.polls() > 0 && b.polls() > 0),
                {"a future left out of the race", "A future does nothing until it is polled."},
                "the race returned Pending without polling both its futures.");
  }

  void expect_win(int expected, const kit::ScriptCore& winner, const kit::ScriptCore& loser) {
    Poll<Value> poll = probe.poll();
    kit::expect(poll.is_ready(), kit::kNotReady, "the race is Pending, although it has a winner.");
    kit::expect_equal(poll.take().value(), expected, "the output");
    loser.expect_destroyed("it has lost the race");
    winner.remark_if_kept();
    probe.expect_wakers_released("the race is over");
  }

  void expect_output(int expected, const char* why) {
    kit::expect_equal(probe.expect_ready(why).value(), expected, "the output");
  }
};

TEST(Race, IsWonByA) {
  for (const int polls : {2, 0, 1, 3}) {
    Scene scene;
    scene.wait(polls);
    scene.a.complete(value(1));
    if (polls > 0) scene.probe.expect_woken("the future `a` has finished");
    scene.expect_win(1, scene.a, scene.b);
  }
}

TEST(Race, IsWonByB) {
  for (const int polls : {2, 0, 1, 3}) {
    Scene scene;
    scene.wait(polls);
    scene.b.complete(value(2));
    if (polls > 0) scene.probe.expect_woken("the future `b` has finished");
    scene.expect_win(2, scene.b, scene.a);
  }
}

TEST(Race, GivesATieToAWithoutPollingB) {
  for (const int polls : {0, 1, 2, 3}) {
    Scene scene;
    scene.wait(polls);
    const int polls_of_b = scene.b.polls();
    scene.b.complete(value(2));
    scene.a.complete(value(1));
    const int output = scene.probe.expect_ready("both its futures have finished").value();
    kit::expect(output == 1, kTie, "both futures had finished, and the output is that of `b`.");
    kit::expect(scene.b.polls() == polls_of_b, kValueThrownAway,
                "the future `b` was polled, although the future `a` was Ready.");
    scene.b.expect_destroyed("it has lost the race");
  }
}

TEST(Race, LeavesAAloneOnceBHasWon) {
  Scene scene;
  scene.a.yield();
  scene.a.complete(value(1));
  scene.b.complete(value(2));
  std::ignore = scene.probe.run();
  kit::expect(scene.a.polls() < 2 || scene.b.polls() == 0, kValueThrownAway,
              "both futures have given their values, and the race has room for one.");
}

TEST(Race, LetsBWinWhileAKeepsYielding) {
  Scene scene;
  scene.a.yield(10);
  scene.a.complete(value(1));
  scene.b.yield(2);
  scene.b.complete(value(2));
  scene.expect_output(2, "the future `b` has finished");
}

TEST(Race, LetsAnExceptionThrough) {
  Scene one;
  expect_exception_passes(one.probe, one.a);
  Scene other;
  expect_exception_passes(other.probe, other.b);
}

TEST(Race, IsExactAtWhicheverPollItEnds) {
  for (const int yields : kit::telling_lengths()) {
    kit::LongRun run("the race");
    const std::string after = " after " + std::to_string(yields) + " polls";
    kit::expect_equal(run.finish(race(NotAssignable('a', yields), NotAssignable('b', yields))), 'a',
                      "the winner of a tie" + after, kTie);
    kit::expect_equal(run.finish(race(NotAssignable('a', yields + 1), NotAssignable('b', yields))),
                      'b', "the winner by one poll" + after);
  }
}

}  // namespace rt::step03::race_test
