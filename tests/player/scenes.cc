// Plays scripted events through the real recorder, so that the player's tests
// know what each step must show.
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <string>
#include <string_view>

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
                        {"crash", "A poll aborts", crash, false}});
}
