#include "step06_coordination/select.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <exception>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

#include "step02_future/noop_waker.h"
#include "tests/kit/check.h"
#include "tests/kit/probe.h"
#include "tests/kit/script.h"
#include "tests/kit/tracked.h"

namespace rt::step06::select_test {

constexpr kit::Mistake kOutputDropped{
    "an output dropped",
    "A future that is Ready may have taken something for good, such as a message."};

constexpr kit::Mistake kLeftOut{
    "a future left out",
    "Only a poll gives a future the latest waker, so Pending comes after a poll of each."};

constexpr kit::Mistake kFavourite{
    "a favourite among the futures",
    "A loop makes a new select at each round, and over the rounds each future gets its turn."};

constexpr kit::Mistake kSwallowed{"an exception swallowed",
                                  "What an inner poll throws passes through."};

/// An answer may start anywhere, so each story is told often enough to meet every start.
constexpr int kRepeats = 12;

std::string name(std::size_t index) { return "future " + std::to_string(index); }

/// Futures 0 and 2 have one type of output, so only the index tells them apart.
struct Scene {
  using Valued = kit::ScriptedFuture<kit::Tracked>;
  using Output = std::variant<kit::Tracked, int, kit::Tracked>;

  Scene() {
    kit::step("the check makes a select of three futures");
    for (const kit::ScriptCore* script : scripts) script->may_be_cancelled();
  }

  void wait(int polls) {
    for (int poll = 0; poll < polls; ++poll) {
      const std::array before{zero.polls(), one.polls(), two.polls()};
      probe.expect_pending("all its futures are still waiting");
      for (std::size_t index = 0; index < scripts.size(); ++index) {
        scripts[index]->expect_alive("nobody has won yet");
        kit::expect(scripts[index]->polls() > before[index], kLeftOut,
                    "the select returned Pending without polling " + name(index) + ".");
      }
    }
  }

  void complete(std::size_t index) {
    if (index == 0) zero.complete(tracker.make(100));
    if (index == 1) one.complete(101);
    if (index == 2) two.complete(tracker.make(102));
  }

  /// Returns the winner's index.
  std::size_t expect_win() {
    const Output output = probe.expect_ready("a future has finished");
    const std::size_t winner = output.index();
    const int value = winner == 0   ? std::get<0>(output).value()
                      : winner == 1 ? std::get<1>(output)
                                    : std::get<2>(output).value();
    kit::expect_equal(value, 100 + static_cast<int>(winner),
                      "the output at index " + std::to_string(winner));
    return winner;
  }

  void expect_all_gone(const char* why) const {
    for (const kit::ScriptCore* script : scripts) script->expect_destroyed(why);
    probe.expect_wakers_released(why);
  }

  kit::Tracker tracker;
  kit::Script<kit::Tracked> zero{name(0)};
  kit::Script<int> one{name(1)};
  kit::Script<kit::Tracked> two{name(2)};
  std::array<const kit::ScriptCore*, 3> scripts{&zero, &one, &two};
  kit::Probe<Select<Valued, kit::ScriptedFuture<int>, Valued>> probe{
      "the select", select(zero.future(), one.future(), two.future())};
};

TEST(Select, GivesEveryFutureTheLatestWaker) {
  Scene scene;
  for (int repeat = 0; repeat < kRepeats; ++repeat) {
    for (const kit::ScriptCore* script : scene.scripts) {
      scene.wait(1 + repeat % 2);
      script->wake();
      scene.probe.expect_woken("one of its futures has woken it");
    }
  }
  scene.probe.destroy();
  scene.expect_all_gone("the select has been destroyed");
}

TEST(Select, TakesOneOutputOfSeveral) {
  const std::vector<std::vector<std::size_t>> ties{{0, 1}, {1, 2}, {0, 2}, {0, 1, 2}};
  for (int repeat = 0; repeat < kRepeats; ++repeat) {
    for (const std::vector<std::size_t>& tie : ties) {
      Scene scene;
      scene.wait(repeat % 3);
      for (const std::size_t index : tie) scene.complete(index);
      const std::array polls{scene.zero.polls(), scene.one.polls(), scene.two.polls()};
      const std::size_t winner = scene.expect_win();
      for (const std::size_t index : tie) {
        if (index == winner || scene.scripts[index]->polls() == polls[index]) continue;
        kit::fail(kOutputDropped, "the select gave the output of " + name(winner) + ". That of " +
                                      name(index) + " was taken too, and nobody will get it.");
      }
      scene.expect_all_gone("the select has a winner");
    }
  }
}

TEST(Select, IsWonByWhicheverFinishes) {
  for (int repeat = 0; repeat < kRepeats; ++repeat) {
    for (const std::size_t winner : {0, 1, 2}) {
      Scene scene;
      scene.wait(repeat % 3);
      scene.complete(winner);
      kit::expect_equal(scene.expect_win(), winner, "the winner's index");
      scene.expect_all_gone("the select has a winner");
    }
  }
}

TEST(Select, IsNotHeldUpByAFutureThatYields) {
  for (int repeat = 0; repeat < kRepeats; ++repeat) {
    Scene scene;
    scene.zero.yield(10);
    scene.two.yield(2);
    scene.complete(0);
    scene.complete(2);
    kit::expect_equal(scene.expect_win(), 2U, "the index of the first to finish");
  }
}

TEST(Select, LetsAnExceptionThrough) {
  for (int repeat = 0; repeat < kRepeats; ++repeat) {
    Scene scene;
    scene.wait(repeat % 2);
    scene.scripts.at(repeat % 3)->throw_next(std::make_exception_ptr(std::range_error("boom")));
    try {
      scene.probe.allow_no_wake();
      std::ignore = scene.probe.run();
      kit::fail(kSwallowed, "A future threw, and the select returned as if it hadn't.");
    } catch (const std::range_error&) {
      scene.expect_all_gone("the select has thrown");
    }
  }
}

TEST(Select, HidesNoExceptionBehindAWinner) {
  for (int repeat = 0; repeat < 2 * kRepeats; ++repeat) {
    Scene scene;
    scene.complete(2);
    scene.one.throw_next(std::make_exception_ptr(std::range_error("boom")));
    try {
      scene.expect_win();
      kit::expect(scene.one.polls() == 0, kSwallowed, "Future 1 threw, and future 2 won.");
    } catch (const std::range_error&) {
    }
  }
}

/// One round of a loop. Its futures cost far less than scripts.
struct Round {
  std::vector<bool> ready;
  std::vector<bool> polled = ready;
  bool open = false;       // Until then, all are Pending.
  Round* inner = nullptr;  // Played inside each poll.
};

std::size_t winner_of(Round& round, int waits);

struct Source {
  using Output = Unit;

  Poll<Unit> poll(Context& /*cx*/) const {
    round->polled[index] = true;
    if (round->inner != nullptr) winner_of(*round->inner, 0);
    if (round->open && round->ready[index]) return Ready{Unit{}};
    return Pending{};
  }

  Round* round;
  std::size_t index;
};

/// Makes a new select, polls it `waits` times for nothing, and returns who wins after that.
template <std::size_t... kIndex>
std::size_t play(Round& round, int waits) {
  const Waker waker = noop_waker();
  Context cx(waker);
  auto future = select(Source{&round, kIndex}...);
  round.open = false;
  for (; waits > 0; --waits) {
    round.polled.assign(round.ready.size(), false);
    kit::expect(future.poll(cx).is_pending(), kit::kReadyTooSoon,
                "the select is Ready, although all its futures are still waiting.");
    kit::expect(std::ranges::count(round.polled, false) == 0, kLeftOut,
                "the select returned Pending without polling each of its futures.");
  }
  round.open = true;
  auto poll = future.poll(cx);
  kit::expect(poll.is_ready(), kit::kNotReady,
              "the select is Pending, although a future has finished.");
  return poll.take().index();
}

std::size_t winner_of(Round& round, int waits) {
  if (round.ready.size() == 1) return play<0>(round, waits);
  if (round.ready.size() == 2) return play<0, 1>(round, waits);
  return play<0, 1, 2, 3, 4, 5>(round, waits);
}

/// What a loop does at each round.
struct Loop {
  std::vector<bool> ready;
  int waits = 0;    // Polls that are Pending, before the one that counts.
  int selects = 1;  // Only the first counts.
};

/// Each future that is `ready` is to win from `least` to `most` rounds. The bounds leave a fair
/// draw six standard deviations.
void expect_wins(const Loop& loop, int rounds, int least, int most) {
  Round round{loop.ready};
  std::vector<int> wins(loop.ready.size());
  for (int played = 0; played < rounds; ++played) {
    ++wins[winner_of(round, loop.waits)];
    for (int other = 1; other < loop.selects; ++other) winner_of(round, loop.waits);
  }
  for (std::size_t index = 0; index < wins.size(); ++index) {
    if (!loop.ready[index] || (least <= wins[index] && wins[index] <= most)) continue;
    kit::fail(kFavourite, name(index) + " was Ready in each of " + std::to_string(rounds) +
                              " rounds, and won " + std::to_string(wins[index]) +
                              ". The wins by index: " + testing::PrintToString(wins) + ".");
  }
}

TEST(Select, SharesTheTiesOfALoop) {
  for (const int waits : {0, 1, 2}) {
    for (const int count : {1, 2, 6}) {
      kit::step("a loop selects among " + std::to_string(count) + " future(s), all Ready " +
                (waits == 0 ? "at once" : "after " + std::to_string(waits) + " Pending poll(s)"));
      expect_wins({std::vector<bool>(count, true), waits}, 400 * count, 290, 510);
    }
  }
}

TEST(Select, StarvesNobodyWhileOthersWait) {
  for (std::size_t first = 0; first < 6; ++first) {
    const std::size_t second = (first + 1) % 6;
    kit::step("a loop selects among 6 futures, of which only " + std::to_string(first) + " and " +
              std::to_string(second) + " are Ready");
    std::vector<bool> ready(6);
    ready[first] = ready[second] = true;
    expect_wins({ready}, 300, 10, 290);
  }
}

TEST(Select, SharesNothingWithASelectInsideIt) {
  kit::step("each future of a select polls another select, of the same type");
  Round inner{std::vector<bool>(6, true)};
  Round outer{.ready = inner.ready, .inner = &inner};
  winner_of(outer, kRepeats);
}

TEST(Select, IsFairBesideAnotherSelect) {
  kit::step("a loop holds two selects, each among 2 futures that are Ready at once");
  expect_wins({.ready = {true, true}, .selects = 2}, 800, 290, 510);
}

}  // namespace rt::step06::select_test
