// Step 7's demo: from step 4's pool to a work-stealing runtime, one change at a time.
#include <cstdint>

#include "step07_work_stealing/demo/blocking.h"
#include "step07_work_stealing/demo/burst.h"
#include "step07_work_stealing/demo/measuring.h"
#include "step07_work_stealing/demo/rally.h"
#include "step07_work_stealing/demo/rungs.h"
#include "step07_work_stealing/demo/uneven.h"
#include "step07_work_stealing/demo/watching.h"
#include "tools/cli/flags.h"
#include "tools/demo/demo.h"

int main(int argc, char** argv) {
  using namespace rt::scenes;

  std::int64_t workers = 2;
  rt::cli::Flags flags("step07_work_stealing", "A work-stealing runtime, one change at a time.");
  flags.number("--workers", workers, 1, 64, "The workers in the scene `rungs`.");
  return rt::demo::run(
      argc, argv, flags,
      {
          {"pool", "Three small jobs on step 4's pool", burst_on_the_pool},
          {"sleeping", "The same jobs, with a sleep protocol", burst_with_a_protocol},
          {"own-queues", "Six jobs in one worker's queue", [] { six_jobs(kOwnQueues); }},
          {"stealing", "The same jobs, with stealing", [] { six_jobs(kStealing); }},
          {"no-slot", "A rally through the queue", [] { rally(kStealing); }},
          {"slot", "The same rally, with a slot", [] { rally(rt::Tuning{.slot_cap = 3}); }},
          {"stranded", "A task wakes another, and then computes", stranded},
          {"sockets", "A slow request and a quick one", slow_and_quick},
          {"busy", "A timer on a worker that is never idle", never_idle},
          {"stalled", "A call that blocks, in a task", stalled},
          {"blocking", "The same call in spawn_blocking", sent_away},
          {"shutdown", "A runtime is destroyed with work to do", shutting_down},
          {"rungs", "What each rung buys", [&] { time_every_rung(static_cast<int>(workers)); }},
      });
}
