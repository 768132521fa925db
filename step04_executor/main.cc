// Step 4's demo: three executors, timers and coroutines.
#include "step04_executor/demo/computing.h"
#include "step04_executor/demo/coroutines.h"
#include "step04_executor/demo/counting.h"
#include "step04_executor/demo/giving_up.h"
#include "step04_executor/demo/handles.h"
#include "step04_executor/demo/naps.h"
#include "step04_executor/demo/poll_counts.h"
#include "step04_executor/demo/state_machines.h"
#include "step04_executor/executor.h"
#include "step04_executor/round_robin.h"
#include "step04_executor/sleep.h"
#include "tools/cli/flags.h"
#include "tools/demo/demo.h"

int main(int argc, char** argv) {
  using namespace rt::scenes;

  rt::cli::Flags flags("step04_executor", "Three executors, timers and coroutines.");
  return rt::demo::run(
      argc, argv, flags,
      {
          {"counting", "Two CountingFutures take turns", two_counters},
          {"handles", "Three tasks and their handles", three_handles},
          {"blocking", "Three naps that block the thread", [] { three_naps(blocking_sleep); }},
          {"timers", "Three naps on timers", [] { three_naps(rt::sleep); }},
          {"turns", "A cook and two guests, round-robin", kitchen<rt::RoundRobinExecutor>},
          {"woken", "A cook and two guests, wake-driven", kitchen<rt::Executor>},
          {"crowd-turns", "4000 sleeps of a second, round-robin", crowd<rt::RoundRobinExecutor>},
          {"crowd-woken", "4000 sleeps of a second, wake-driven", crowd<rt::Executor>},
          {"no-wake", "A future that never wakes, on both executors", missing_wake},
          {"outside", "A spawn from another thread", spawn_from_outside},
          {"timeout", "Two requests with a limit of 200 ms", two_timeouts},
          {"cancel", "Cancelling tasks", cancelling},
          {"by-hand", "A state machine written by hand", duet_by_hand},
          {"coroutine", "The same, written by the compiler", duet_of_coroutines},
          {"await", "co_await works on any future", awaiting},
          {"retry", "A request that works at the third try", third_time_lucky},
          {"depth", "A poll goes through every level", cost_of_depth},
          {"capture", "A lambda's captures are not in the frame", capture_and_parameter},
          {"yield", "A long computation beside an alarm", hogging},
          {"one-thread", "Four computations on one thread", on_one_thread},
          {"pool", "Four computations on a pool of two", on_a_pool},
      });
}
