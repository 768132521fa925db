#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "tests/trace/script.h"
#include "tools/cli/text.h"
#include "tools/trace/json.h"
#include "tools/trace/log.h"
#include "tools/trace/recorder.h"
#include "tools/trace/timeline.h"

namespace rt::trace {
namespace {

std::vector<Record> all(const Scene& scene, Kind kind) {
  std::vector<Record> found;
  for (const Record& record : scene.records) {
    if (record.kind == kind) found.push_back(record);
  }
  return found;
}

int occurrences(std::string_view text, std::string_view part) {
  int count = 0;
  for (auto at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) {
    ++count;
  }
  return count;
}

testing::AssertionResult holds(const std::string& text, std::string_view part) {
  if (text.contains(part)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "no \"" << part << "\" in\n" << text.substr(0, 8000);
}

void expect_fits_a_terminal(std::string_view text) {
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    EXPECT_LE(cli::width(line), 80U) << line;
    EXPECT_EQ(cli::printable(line), line);
    text.remove_prefix(line.size() + 1);
  }
}

TEST(Model, EachCauseOfAWakeIsRecognised) {
  Script script;
  script.spawn(1).spawn(2);
  script.poll(1).set_timer(1).emit(Kind::kSocketWait, 0, "read", 5).wake(1).pending(1);
  script.fire(1).wake(1);
  script.emit(Kind::kSocketReady, 0, {}, 5).wake(1);
  script.poll(2).wake(1).pending(2);
  const auto wakes = all(script.on(2).wake(1).scene(), Kind::kWake);
  ASSERT_EQ(wakes.size(), 5U);
  EXPECT_EQ(wakes[0].cause, Cause::kSelf);
  EXPECT_EQ(wakes[1].cause, Cause::kTimer);
  EXPECT_EQ(wakes[2].cause, Cause::kSocket);
  EXPECT_EQ(wakes[2].id, 5);
  EXPECT_EQ(wakes[3].cause, Cause::kTask);
  EXPECT_EQ(wakes[3].by, 1U);
  EXPECT_EQ(wakes[4].cause, Cause::kThread);
  EXPECT_EQ(wakes[4].thread, 1U);
}

TEST(Model, TimersThatFireTogetherEachExplainTheirOwnWake) {
  Script script;
  script.spawn(1).poll(1).set_timer(8).pending(1).spawn(2).poll(2).set_timer(9).pending(2);
  const auto wakes = all(script.fire(8).fire(9).wake(1).wake(2).wake(2).scene(), Kind::kWake);
  ASSERT_EQ(wakes.size(), 3U);
  EXPECT_EQ(wakes[0].id, 1);
  EXPECT_EQ(wakes[1].id, 2);
  EXPECT_EQ(wakes[2].cause, Cause::kThread);
}

TEST(Model, ATimerSetAgainIsTheSameTimer) {
  Script script;
  script.spawn(1).poll(1).set_timer(8).pending(1).poll(1).set_timer(8).pending(1);
  const Scene scene = script.fire(8).wake(1).scene();
  EXPECT_EQ(all(scene, Kind::kTimerSet).size(), 1U);
  EXPECT_EQ(all(scene, Kind::kWake).at(0).id, 1);
  EXPECT_EQ(scene.totals.dropped, 0);
}

TEST(Model, AnUnparkOfAPoolIsForTheThreadThatResumes) {
  Script script;
  script.emit(Kind::kUnpark, 9);
  script.on(2).emit(Kind::kPark, 9, "pool").on(3).emit(Kind::kPark, 9, "pool");
  script.on(1).emit(Kind::kUnpark, 9).on(2).emit(Kind::kResume, 9).on(3).emit(Kind::kResume, 9);
  const Scene scene = script.scene();
  EXPECT_EQ(all(scene, Kind::kUnpark).at(0).peer, kNobody);
  EXPECT_EQ(all(scene, Kind::kUnpark).at(1).peer, 1U);
  EXPECT_EQ(all(scene, Kind::kResume).at(0).peer, 0U);
  EXPECT_EQ(all(scene, Kind::kResume).at(1).peer, kNobody);
}

TEST(Model, ANestedFuturePassesItsWakeOnWithTheCause) {
  Script script;
  script.spawn(1).poll(1).spawn(2).poll(2).set_timer(1).pending(2).pending(1);
  const Scene scene = script.fire(1).wake(2).wake(1).scene();
  EXPECT_EQ(all(scene, Kind::kPoll).at(1).by, 0U);
  const Record outer = all(scene, Kind::kWake).at(1);
  EXPECT_EQ(outer.cause, Cause::kTimer);
  EXPECT_EQ(outer.via, 1U);
}

TEST(Model, TheReadyQueueFollowsFromWakesAndPolls) {
  Script script;
  script.spawn(1).poll(1).wake(1).pending(1).poll(1).pending(1).poll(1).ready(1).wake(1);
  const Scene scene = script.scene();
  EXPECT_EQ(all(scene, Kind::kPending).at(0).state, State::kQueued);
  EXPECT_EQ(all(scene, Kind::kPending).at(1).state, State::kWaiting);
  EXPECT_EQ(all(scene, Kind::kWake).at(1).state, State::kDone);
  const auto polls = all(scene, Kind::kPoll);
  EXPECT_EQ(polls.at(0).why, Why::kFirst);
  EXPECT_EQ(polls.at(1).why, Why::kWoken);
  EXPECT_EQ(polls.at(2).why, Why::kUnwoken);
}

TEST(Model, AReusedAddressIsANewTask) {
  const Scene scene = Script().spawn(1).poll(1).ready(1).spawn(1).emit(Kind::kCancelled, 1).scene();
  ASSERT_EQ(scene.tasks.size(), 2U);
  EXPECT_EQ(scene.tasks[0].state, State::kDone);
  EXPECT_EQ(scene.tasks[1].name, "task 2");
  EXPECT_EQ(scene.tasks[1].state, State::kCancelled);
}

TEST(Model, AnUnparkFindsItsThreadEvenBeforeThePark) {
  Script script;
  script.note("first").on(2).emit(Kind::kUnpark, 9);
  const Scene scene = script.on(1).emit(Kind::kPark, 9).emit(Kind::kResume, 9).scene();
  EXPECT_EQ(all(scene, Kind::kUnpark).at(0).peer, 0U);
  EXPECT_EQ(all(scene, Kind::kResume).at(0).peer, 1U);
}

TEST(Model, ASpinIsCutButEveryPollIsAccountedFor) {
  const Scene scene = spin(30'000);
  EXPECT_EQ(scene.totals.polls, 30'000);
  EXPECT_LT(scene.records.size(), Log::kHead + 200);
  EXPECT_EQ(all(scene, Kind::kNote).size(), 1U);
  EXPECT_EQ(scene.records.back().kind, Kind::kReady);
  Count gaps;
  for (const Record& record : scene.records) {
    gaps = {gaps.events + record.gap.events, gaps.polls + record.gap.polls};
  }
  EXPECT_EQ(gaps.events, scene.totals.dropped);
  EXPECT_EQ(gaps.polls + std::ssize(all(scene, Kind::kPoll)), 30'000);
  EXPECT_EQ(all(scene, Kind::kPoll).size(), all(scene, Kind::kPending).size() + 1);
}

TEST(Model, ACrowdIsCountedInFullAndEachKindOfTaskIsFollowedToItsEnd) {
  const Scene scene = crowd(4000);
  EXPECT_EQ(scene.totals.tasks, 8000);
  EXPECT_EQ(scene.totals.polls, 16'000);
  EXPECT_EQ(scene.totals.wakes_by_cause, (std::array<std::int64_t, 5>{4000, 4000, 0, 0, 0}));
  ASSERT_EQ(scene.tasks.size(), Model::kFirstTasks + Model::kPerGroup);
  EXPECT_EQ(scene.tasks.back().name, "handler");
  EXPECT_EQ(all(scene, Kind::kWake).size(), scene.tasks.size());
  EXPECT_EQ(all(scene, Kind::kReady).size(), scene.tasks.size());

  const std::string text = timeline(scene, false);
  EXPECT_TRUE(holds(text, "client N                          4000        4000        8000"));
  EXPECT_TRUE(holds(text, "One polls handler #2 → Ready"));
  EXPECT_LT(occurrences(text, "\n"), 50);
}

TEST(Model, EachRecordCountsTheWholeCrowd) {
  const Scene scene = crowd(4000);
  const Census first_wake = all(scene, Kind::kWake).front().census;
  EXPECT_EQ(first_wake, (Census{.tasks = {1, 0, 7999}, .timers = 0, .sockets = 4000}));
  EXPECT_EQ(all(scene, Kind::kTimerFired).front().census.timers, 3999);
  EXPECT_EQ(scene.totals.census, (Census{.tasks = {0, 0, 0, 8000}}));
}

TEST(Model, ASocketCallIsNoRemark) {
  Script script;
  script.spawn(1, "acceptor").poll(1).emit(Kind::kNote, 2, "accept", 3, 8);
  const Scene scene = script.emit(Kind::kNote, 2, "recv", 8, 26).pending(1).scene();
  EXPECT_TRUE(holds(timeline(scene, false), "main polls acceptor → Pending (accepts fd 8)"));
  EXPECT_FALSE(timeline(scene, false).contains("recv"));
  EXPECT_TRUE(holds(to_json({"demo", {scene}}),
                    R"({"kind":"socket_call","t":40.000,"thread":0,"task":0,"fd":8,"result":26,)"));
}

TEST(Model, ThreadsBeyondTheLimitShareALane) {
  Script script;
  for (ThreadId id = 1; id <= 100; ++id) {
    script.on(id).emit(Kind::kPark, 0, "sleep").emit(Kind::kResume, 0);
  }
  const Scene scene = script.scene();
  EXPECT_EQ(scene.threads.size(), Model::kThreads + 1);
  EXPECT_TRUE(holds(timeline(scene, false), "100 threads, 100 parks"));
}

TEST(Recorder, HearsEveryThreadUntilItIsStopped) {
  start_recording();
  {
    const auto work = [] {
      const int task = 0;
      emit(Kind::kSpawn, &task);
      for (int i = 0; i < 1000; ++i) {
        emit(Kind::kPoll, &task);
        emit(Kind::kPending, &task);
      }
    };
    const std::jthread threads[] = {std::jthread(work), std::jthread(work), std::jthread(work)};
  }
  stop_recording();
  note("unheard");
  const Scene scene = take_scene();
  EXPECT_EQ(scene.totals.threads, 3);
  EXPECT_EQ(scene.totals.events, 6003);
  for (const Task& task : scene.tasks) EXPECT_EQ(task.polls, 1000);
  for (std::size_t i = 1; i < scene.records.size(); ++i) {
    ASSERT_LE(scene.records[i - 1].time, scene.records[i].time);
  }
}

TEST(Timeline, OneSleep) {
  EXPECT_EQ(timeline(one_sleep(), false), R"(      ms   main  nap
    0.01   │     ○    main spawns nap
    0.02   │     ●    main polls nap → Pending (sets a timer: 10 ms)
    0.06   ▼     ┊    main parks
   10.07   ▲     ┊    main resumes (after 10 ms)
   10.09   ├────►│    a timer wakes nap
   10.11   │     ■    main polls nap → Ready

  │ can run  ┊ waits  ○ spawn  ● poll  ■ Ready  ▼ park  ▲ resume  ► wake
  1 thread, 1 task, 2 polls, 1 wake, 1 park in 10 ms.
)");
  EXPECT_TRUE(holds(timeline(one_sleep(), true), "\033[1;32m→ Ready\033[0m"));
}

TEST(Timeline, RepeatsAreFolded) {
  EXPECT_TRUE(holds(timeline(spin(50), false), "that row, 23 more times\n"));
  const std::string text = timeline(spin(30'000), false);
  EXPECT_TRUE(holds(text, "that row again and again: 14,998 more polls"));
  EXPECT_LT(occurrences(text, "\n"), 15);
}

TEST(Timeline, ANestedFutureWakesItsOwnerAndTheParkFindsTheToken) {
  Script script;
  script.spawn(1, "outer").poll(1).spawn(2, "inner").poll(2).wake(2).wake(1).emit(Kind::kUnpark, 9);
  script.pending(2).pending(1).emit(Kind::kPark, 9).emit(Kind::kResume, 9);
  const std::string text = timeline(script.scene(), false);
  EXPECT_TRUE(holds(text, "┃◄─────┤      inner wakes itself, and so outer"));
  EXPECT_TRUE(holds(text, "main parks and resumes at once"));
  EXPECT_FALSE(text.contains("spawns inner"));
}

TEST(Timeline, NamesALostWakeUp) {
  Script script;
  script.spawn(1, "lost").poll(1).pending(1).spawn(2, "ignored").poll(2).pending(2).wake(2);
  const std::string text = timeline(script.scene(), false);
  EXPECT_TRUE(holds(text, "lost is Pending and nobody holds its waker"));
  EXPECT_TRUE(holds(text, "ignored was woken, but not polled again"));
}

// A learner's executor may break any rule, and so emit events in any order.
TEST(Timeline, AnyEventsWithAnyNamesFitEightyColumns) {
  const std::string names[] = {"",
                               "a",
                               "\033[2J\r\n",
                               "异步异步异步异步异步异步异步异步异步",
                               "\xff\xc3",
                               "e\u0301 \"\\",
                               "read",
                               "slot",
                               "shared",
                               std::string(999, 'w')};
  for (unsigned seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const auto below = [&](unsigned limit) { return static_cast<int>(random() % limit); };
    Script script;
    for (unsigned i = 0; i < (seed == 59 ? 12'000 : 5 * seed); ++i) {
      script.on(1 + (random() % (1 + (seed % 13))));
      const int subject = below(1 + (seed % 7));
      const auto kind = static_cast<Kind>(below(22));
      const std::string& name = names[below(10)];
      script.emit(kind, subject, name, below(3), seed % 2 == 0 ? -1 : INT64_MAX);
    }
    const trace::Run run{"random", {script.scene()}};
    expect_fits_a_terminal(timeline(run.scenes[0], false));
    EXPECT_EQ(occurrences(to_json(run), R"({"kind":)") - occurrences(to_json(run), R"(:"gap")"),
              std::ssize(run.scenes[0].records));
  }
}

/// The queues that aren't empty, as in "worker 1: a b; moving: c".
std::string drawn(const Scene& scene, const QueuePictures& pictures) {
  std::string out;
  for (const auto& queue : *pictures) {
    if (queue->length == 0) continue;
    const auto [place, worker] = queue->line;
    if (!out.empty()) out += "; ";
    if (worker != kNobody) out += scene.threads[worker];
    constexpr const char* kPlaces[] = {"", "'s slot", "", "shared", "moving"};
    out.append(kPlaces[static_cast<std::size_t>(place)]).append(":");
    for (const Index task : queue->front) out += ' ' + scene.tasks[task].name;
  }
  return out;
}

/// Worker 1 queues the tasks 0 to 5, which are called a to f.
void queue_six(Script& script) {
  script.worker(1);
  for (int i = 0; i < 6; ++i) script.spawn(i, std::string_view("abcdef").substr(i, 1)).queue(i);
}

TEST(Queues, AStealIsOneRecordAndItsFirstTaskIsInNoQueue) {
  Script script;
  queue_six(script);
  const Scene scene = script.worker(2).steal(0).steal(1).steal(2).queue(1).queue(2).poll(0).scene();
  const auto steals = all(scene, Kind::kStolen);
  ASSERT_EQ(steals.size(), 1U);
  EXPECT_EQ(drawn(scene, steals[0].queues), "worker 1: d e f; worker 2: b c; moving: a");
  EXPECT_EQ(drawn(scene, scene.queues), "worker 1: d e f; worker 2: b c");
  EXPECT_EQ(scene.totals.dropped, 0);
  const std::string text = timeline(scene, false);
  EXPECT_TRUE(holds(text, "worker 2 steals 3 of worker 1's tasks: a, b, c"));
  EXPECT_TRUE(holds(text, "worker 1 spawns a (to worker 1's queue)"));
  EXPECT_TRUE(holds(text, "◆ steal"));
  EXPECT_TRUE(holds(text, "1 steal of 3 tasks in all."));
}

TEST(Queues, AVictimThatIsHeardBeforeItsThiefHasLostTheTasksAlready) {
  Script script;
  queue_six(script);
  script.poll(3).worker(2).steal(0).worker(1).ready(3).poll(4);
  const Scene scene = script.worker(2).steal(1).steal(2).queue(1).queue(2).poll(0).scene();
  EXPECT_EQ(drawn(scene, all(scene, Kind::kPoll)[0].queues), "worker 1: e f; moving: a b c");
  const auto steals = all(scene, Kind::kStolen);
  ASSERT_EQ(steals.size(), 1U);
  EXPECT_EQ(scene.threads[steals[0].peer], "worker 1");
  EXPECT_EQ(drawn(scene, scene.queues), "worker 1: f; worker 2: b c");
  EXPECT_TRUE(std::ranges::is_sorted(scene.records, {}, &Record::time));
}

TEST(Queues, AnOverflowComesBeforeWhatAnotherWorkerDoesWithItsTasks) {
  Script script;
  queue_six(script);
  script.queue(0, "shared").queue(1, "shared").queue(2, "shared");
  const Scene scene = script.worker(2).queue(1).poll(0).scene();
  EXPECT_EQ(drawn(scene, scene.queues), "worker 1: d e f; worker 2: b; shared: c");
  const std::string text = timeline(scene, false);
  EXPECT_TRUE(holds(text, "worker 1's queue overflows: 3 tasks go"));
  EXPECT_TRUE(holds(text, "worker 2 moves 1 task from the shared queue"));
  EXPECT_LT(text.find("queue overflows"), text.find("worker 2 moves"));
}

TEST(Queues, ASlotHoldsOneTaskAndACancelledTaskLeavesAlone) {
  Script script;
  queue_six(script);
  script.spawn(6, "x").queue(6, "slot").spawn(7, "y").queue(7, "slot").queue(6);
  const Scene scene = script.emit(Kind::kCancelled, 2).scene();
  EXPECT_EQ(drawn(scene, all(scene, Kind::kQueued)[7].queues),
            "worker 1's slot: y; worker 1: a b c d e f; moving: x");
  EXPECT_EQ(drawn(scene, scene.queues), "worker 1's slot: y; worker 1: a b d e f x");
  EXPECT_TRUE(holds(timeline(scene, false), "x is pushed out of the slot"));
}

TEST(Queues, AnotherExecutorsRunSaysNothingOfThem) {
  const std::string json = to_json({"demo", {one_sleep()}});
  for (const char* key : {"queues", "workers", "steals", R"("from")"}) {
    EXPECT_EQ(occurrences(json, key), 0) << key;
  }
}

TEST(Json, HasSlicesAndAnArrowFromTheWakeToThePoll) {
  const std::string json = to_json({"demo", {one_sleep()}});
  EXPECT_TRUE(json.starts_with(R"({"traceEvents":[)"));
  EXPECT_TRUE(holds(json, R"json("name":"park (parker)","cat":"rt","ts":60.000,)json"
                          R"("pid":1,"tid":1000,"dur":10010.000})"));
  EXPECT_TRUE(holds(json, R"({"ph":"s","name":"wake","cat":"rt","ts":10090.000,)"));
  EXPECT_TRUE(holds(json, R"({"ph":"f","name":"wake","cat":"rt","ts":10110.000,)"));
  EXPECT_TRUE(holds(json, R"("run":{"version":1,"program":"demo")"));
  EXPECT_TRUE(holds(json, R"({"kind":"wake","t":10090.000,"thread":0,"task":0,"state":"queued",)"
                          R"("wakers":1,"cause":"timer","timer":1})"));
}

TEST(Html, ANameCannotLeaveItsScript) {
  const std::string plain = to_html({"demo", {Script().spawn(1, "x").scene()}});
  const std::string page =
      to_html({"demo", {Script().spawn(1, "</script><!--{{JS}}\"\u2028\xff").scene()}});
  EXPECT_TRUE(holds(page, R"("name":"\u003c/script>\u003c!--{{JS}}\"\\u2028\\xff")"));
  EXPECT_EQ(occurrences(page, "<"), occurrences(plain, "<"));
  EXPECT_EQ(occurrences(plain, "{{CSS}}") + occurrences(plain, "{{TRACE}}"), 0);
  EXPECT_EQ(occurrences(plain, "{{JS}}"), 0);
}

}  // namespace
}  // namespace rt::trace
