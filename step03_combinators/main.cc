// Step 3's demo: big futures made from small ones, streams and sinks.
#include "step03_combinators/demo/back_pressure.h"
#include "step03_combinators/demo/chains.h"
#include "step03_combinators/demo/errand.h"
#include "step03_combinators/demo/failing.h"
#include "step03_combinators/demo/sinks.h"
#include "step03_combinators/demo/streams.h"
#include "step03_combinators/demo/two_waits.h"
#include "tools/cli/flags.h"
#include "tools/demo/demo.h"

int main(int argc, char** argv) {
  using namespace rt::scenes;

  rt::cli::Flags flags("step03_combinators", "Big futures from small ones, streams and sinks.");
  return rt::demo::run(
      argc, argv, flags,
      {
          {"map", "map changes an output", mapped},
          {"then", "then goes on with another future", chained},
          {"sequence", "Two waits with then", in_sequence},
          {"sizes", "A chain is one plain object", sizes},
          {"map-err", "map_err changes only an error", mapped_error},
          {"and-then", "and_then goes on only after a success", users_and_files},
          {"join", "Two waits with join", joined},
          {"race", "Two waits with race", raced},
          {"chain", "An errand of several steps", quoted},
          {"next", "A stream, item by item", item_by_item},
          {"pipeline", "filter, map and fold", pipeline},
          {"sink", "A sink with a buffer of three", buffered_sink},
          {"roomy", "A channel with room for 100", [] { through_a_channel(100); }},
          {"back-pressure", "A channel with room for 2", [] { through_a_channel(2); }},
      });
}
