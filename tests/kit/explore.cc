#include "tests/kit/explore.h"

#include <sched.h>

#include <algorithm>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "tests/kit/explorer/backstage.h"
#include "tests/kit/explorer/heap.h"
#include "tests/kit/explorer/plan.h"
#include "tests/kit/explorer/scheduler.h"
#include "tests/kit/explorer/search.h"
#include "tests/kit/journal.h"
#include "tests/kit/sanitizer.h"
#include "tests/kit/test_waker.h"
#include "tests/kit/threads.h"
#include "tests/kit/verdict.h"

namespace rt::kit {
namespace {

using namespace explorer;

/// Only one thread runs at a time, and the turn passes several times faster within one core.
class OnOneCore {
 public:
  OnOneCore() {
    sched_getaffinity(0, sizeof all_, &all_);
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
  }
  ~OnOneCore() { sched_setaffinity(0, sizeof all_, &all_); }

 private:
  cpu_set_t all_{};
};

Run run_once(const Function<void()>& scenario, const Ticket& ticket) {
  begin_schedule(to_text(ticket));
  forget_blocks();
  const auto whole = [&] {
    const WakerScope wakers;
    scenario();
    wait_until_settled();  // For detached threads.
  };
  return run_scheduled(whole, ticket.schedule);
}

Run try_schedule(const Function<void()>& scenario, const Ticket& ticket) {
  Run run = run_once(scenario, ticket);
  // A static variable allocates the first time only. A leak happens again.
  if (leaked_block() != nullptr) run_once(scenario, ticket);
  if (const void* block = leaked_block()) {
    journal().culprit = block;
    fail_by_symptom(kLeak,
                    "The scenario is over, and something that it allocated was never freed.");
  }
  end_schedule();
  return run;
}

}  // namespace

int explore(const Function<void()>& scenario, Bounds bounds) {
  const Ticket first{std::string(journal().test.view()), ++journal().scenarios, sees_atomics(), {}};
  if (plan().plain) {
    scenario();
    return 0;
  }
  const OnOneCore on_one_core;
  std::thread([] {}).join();  // Until there has been a second thread, shared_ptr uses no atomics.
  if (const std::optional<Ticket>& replay = plan().replay) {
    if (replay->test != first.test || replay->scenario != first.scenario) return 0;
    try_schedule(scenario, *replay);
    return ++journal().schedules;
  }

  // Beside a program under ASan there is one under TSan, which sees more and does the search.
  if (under_asan()) bounds.preemptions = 0;
  Search search(bounds.preemptions, bounds.skip_equivalent);
  int tried = 0;
  for (Ticket ticket = first; const std::optional<Schedule> schedule = search.next(); ++tried) {
    if (tried == bounds.schedules) {
      remark(first.test + " stopped at its limit of " + std::to_string(tried) +
             " schedules. With fewer locks and atomic operations, all would be tried.");
      break;
    }
    ticket.schedule = *schedule;
    search.learn(try_schedule(scenario, ticket));
  }
  journal().schedules += tried;
  return tried;
}

void together(std::initializer_list<Part> parts) {
  std::vector<std::thread> threads;
  for (const Part& part : parts) {
    threads.emplace_back(std::cref(part.body));
    if (following()) name_newest_thread(part.thread);
  }
  // Or every end of a thread would let this one join it, in a schedule of its own.
  if (following()) wait_until_settled();
  for (std::thread& thread : threads) thread.join();
}

void in_one_order(const Function<void()>& part) {
  const bool before = following() && keep_to_one_order(true);
  part();
  settle();
  if (following()) keep_to_one_order(before);
}

void let_others_in() {
  static const char everyone = 0;
  touch(&everyone);
}

}  // namespace rt::kit
