// Step 6's demo: tasks that wait for each other, and a key-value server.
#include "step06_coordination/demo/channels.h"
#include "step06_coordination/demo/fairness.h"
#include "step06_coordination/demo/groups.h"
#include "step06_coordination/demo/half_a_message.h"
#include "step06_coordination/demo/key_value.h"
#include "step06_coordination/demo/many_futures.h"
#include "step06_coordination/demo/permits.h"
#include "step06_coordination/demo/selecting.h"
#include "step06_coordination/demo/telling.h"
#include "tools/cli/flags.h"
#include "tools/demo/demo.h"

int main(int argc, char** argv) {
  using namespace rt::scenes;

  rt::cli::Flags flags("step06_coordination", "Tasks that work together, and a key-value server.");
  return rt::demo::run(argc, argv, flags,
                       {
                           {"select", "A select in a loop", select_in_a_loop},
                           {"fair", "Two busy sources, by race and by select", race_and_select},
                           {"half", "A select loop that loses half a line", half_a_line},
                           {"whole", "The same loop on a BufReader", whole_line},
                           {"unordered", "A wake polls one child", one_wake_one_poll},
                           {"try-join", "The first error cancels the other", first_error},
                           {"semaphore", "Four tasks and two permits", two_at_a_time},
                           {"pass-on", "A cancelled waiter passes its turn on", turn_passed_on},
                           {"mutex", "A lock held across a co_await", lock_across_await},
                           {"notify", "Telling one, and telling all", one_and_all},
                           {"token", "Tasks that are asked to stop", asked_to_stop},
                           {"mpsc", "Three senders and room for one", three_senders},
                           {"broadcast", "A quick receiver and a slow one", slow_receiver},
                           {"group", "One child fails", one_child_fails},
                           {"group-timeout", "A group under a timeout", parent_cancelled},
                           {"interval", "Ticks around a long piece of work", steady_ticks},
                           {"budget", "A channel that is always ready", always_ready},
                           {"signal", "A signal as a future", own_signal},
                           {"kv", "A conversation with the key-value server", conversation},
                           {"publish", "One message for two subscribers", publishing},
                       });
}
