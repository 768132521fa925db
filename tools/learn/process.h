#ifndef TOOLS_LEARN_PROCESS_H_
#define TOOLS_LEARN_PROCESS_H_

// Runs another program while the guide goes on listening for keys, saves and Ctrl-C.

#include <functional>
#include <string>

#include "tools/learn/files.h"
#include "tools/learn/signals.h"
#include "tools/learn/text.h"
#include "tools/process/child.h"

namespace rt::learn {

struct Finished {
  int exit_code = 0;
  std::string output;
};

/// Runs `command` in `folder` to its end. Throws Interrupted. `meanwhile` is called at least ten
/// times a second, and may throw to stop the program, which lets Bazel cancel its build.
inline Finished run_program(const Lines& command, const Path& folder,
                            const std::function<void()>& meanwhile) {
  stop_signals();
  process::Child child(command, {.folder = folder.string(), .interrupt_first = true});
  std::string output;
  while (true) {
    if (wait_readable({child.fd()}, 100)) {
      const std::string more = child.read();
      if (more.empty()) return {child.wait().status, output};
      output += more;
    }
    meanwhile();
  }
}

}  // namespace rt::learn

#endif  // TOOLS_LEARN_PROCESS_H_
