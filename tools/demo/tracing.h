// --timeline and --trace, for a program with scenes or without:
//
//   rt::demo::Tracing tracing(flags);
//   flags.parse_or_exit(argc, argv);
//   tracing.start_or_exit();
//   serve();
//   return tracing.finish() ? 0 : 1;
#ifndef TOOLS_DEMO_TRACING_H_
#define TOOLS_DEMO_TRACING_H_

#include <memory>
#include <string>
#include <string_view>

#include "tools/cli/flags.h"

namespace rt::demo {

/// Does nothing unless one of its flags is given. One a process, used from one thread.
class Tracing {
 public:
  /// Adds the two flags.
  explicit Tracing(cli::Flags& flags);
  Tracing(const Tracing&) = delete;
  Tracing& operator=(const Tracing&) = delete;
  /// Finishes, if nobody has.
  ~Tracing();

  /// Starts to record; exits 2 if the file can't be written. From here on Ctrl-C,
  /// a crash or `exit` shows the run so far before it ends the process. A signal
  /// that the program blocks, to take it with sigwait, stays the program's.
  void start_or_exit();

  /// Each scene gets a timeline of its own. Without these calls the run is one scene.
  void begin_scene(std::string_view slug, std::string_view title);
  void end_scene();

  /// Draws what is not yet drawn and writes the file. If that fails, says why and returns false.
  bool finish();

 private:
  class Session;

  std::string program_;
  bool timeline_ = false;
  std::string file_;
  std::unique_ptr<Session> session_;
};

}  // namespace rt::demo

#endif  // TOOLS_DEMO_TRACING_H_
