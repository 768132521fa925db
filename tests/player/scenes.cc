// Plays scripted events through the real recorder, so that the player's tests
// know what each step must show. The last scenes steer step 7's real runtime instead.
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <functional>
#include <latch>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "step02_future/future.h"
#include "step07_work_stealing/runtime.h"
#include "tools/cli/flags.h"
#include "tools/demo/demo.h"
#include "trace/hook.h"

namespace {

using rt::trace::emit;
using enum rt::trace::Kind;

// Only their addresses matter.
const std::array<char, 4000> tasks{};
const char timers{};

void finish(const char& task) {
  emit(kWake, &task);
  emit(kWakerDropped, &task);
  emit(kPoll, &task);
  emit(kReady, &task);
}

void wait_for_socket(const char& task, int fd) {
  emit(kPoll, &task);
  emit(kWakerCloned, &task);
  rt::trace::socket(kSocketWait, fd, "read");
  emit(kPending, &task);
}

void waits() {
  const char& sleeper = tasks[0];
  const char& reader = tasks[1];
  emit(kSpawn, &sleeper, "sleeper");
  emit(kSpawn, &reader, "reader");
  emit(kPoll, &sleeper);
  emit(kWakerCloned, &sleeper);
  emit(kTimerSet, &timers, {}, 1, 60'000'000'000);
  emit(kPending, &sleeper);
  wait_for_socket(reader, 7);
  {
    const rt::trace::Parked parked(&timers, "epoll");
  }
  rt::trace::socket(kSocketReady, 7);
  finish(reader);
  emit(kTimerFired, &timers, {}, 1);
  finish(sleeper);
}

void lost() {
  emit(kSpawn, tasks.data(), "forgetful");
  emit(kPoll, tasks.data());
  emit(kPending, tasks.data());
}

void cancelled() {
  emit(kSpawn, tasks.data(), "loser");
  wait_for_socket(tasks[0], 7);
  emit(kWakerDropped, tasks.data());
  emit(kCancelled, tasks.data());
}

void markup() {
  constexpr std::string_view kName = "</script><img src=x onerror=document.title=1><!--{{JS}}";
  rt::trace::name_thread(kName);
  emit(kSpawn, tasks.data(), kName);
  rt::trace::note(std::string(300, 'w'));
  rt::trace::name_thread("main");
}

void crowd() {
  int number = 0;
  for (const char& task : tasks) emit(kSpawn, &task, "client " + std::to_string(++number));
  number = 0;
  for (const char& task : tasks) wait_for_socket(task, ++number);
  number = 0;
  for (const char& task : tasks) {
    rt::trace::socket(kSocketReady, ++number);
    finish(task);
  }
}

void hang() {
  lost();
  const rt::trace::Parked parked(&timers, "parker");
  std::raise(SIGINT);
  for (;;) pause();
}

void crash() {
  emit(kSpawn, tasks.data(), "doomed");
  emit(kPoll, tasks.data());
  std::abort();
}

/// Calls a function at each poll, and is Ready once that returns true.
struct Steps {
  using Output = int;
  std::function<bool(rt::Context&)> step;

  rt::Poll<int> poll(rt::Context& cx) const {
    if (step(cx)) return rt::Ready{0};
    return rt::Pending{};
  }
};

void start(rt::Runtime& runtime, const std::string& name, const std::function<void()>& body) {
  const auto step = [body](rt::Context&) {
    body();
    return true;
  };
  (void)runtime.spawn(Steps{step}, name);
}

/// One worker queues all jobs while the others are held up, and then runs none of them.
void rob(int workers, int jobs) {
  std::latch held(workers - 1);
  std::latch queued(1);
  std::latch done(jobs);
  rt::Runtime runtime(workers);
  for (int i = 1; i < workers; ++i) {
    start(runtime, "hold " + std::to_string(i), [&] {
      held.count_down();
      queued.wait();
    });
  }
  held.wait();
  start(runtime, "boss", [&] {
    for (int i = 1; i <= jobs; ++i) {
      start(runtime, "job " + std::to_string(i), [&] { done.count_down(); });
    }
    queued.count_down();
    done.wait();
  });
  done.wait();
}

/// One task wakes two, so the second pushes the first out of the slot.
void slot() {
  std::optional<rt::Waker> first;
  std::optional<rt::Waker> second;
  std::latch asleep(2);
  std::latch done(2);
  const auto sleeper = [&](std::optional<rt::Waker>& kept) {
    return Steps{[&](rt::Context& cx) {
      const bool woken = std::exchange(kept, cx.waker()).has_value();
      (woken ? done : asleep).count_down();
      return woken;
    }};
  };
  rt::Runtime runtime(1);
  (void)runtime.spawn(sleeper(first), "first");
  (void)runtime.spawn(sleeper(second), "second");
  asleep.wait();
  start(runtime, "alarm", [&] {
    first.value().wake_by_ref();
    second.value().wake_by_ref();
  });
  done.wait();
}

}  // namespace

int main(int argc, char** argv) {
  rt::cli::Flags flags("scenes", "Scripted runs for the player's tests.");
  return rt::demo::run(argc, argv, flags,
                       {{"waits", "A timer and a socket", waits},
                        {"lost", "A lost wake-up", lost},
                        {"cancelled", "A cancelled task", cancelled},
                        {"markup", "<b>Names</b> stay text", markup},
                        {"crowd", "4000 tasks", crowd},
                        {"empty", "Nothing happens", [] {}},
                        {"hang", "Ctrl-C ends a hang", hang, false},
                        {"crash", "A poll aborts", crash, false},
                        {"steal", "A worker steals", [] { rob(2, 6); }, false},
                        {"overflow", "300 tasks on 8 workers", [] { rob(8, 300); }, false},
                        {"slot", "Two tasks and one slot", slot, false}});
}
