#ifndef BENCH_PROCESS_H_
#define BENCH_PROCESS_H_

#include <poll.h>

#include <csignal>
#include <stdexcept>
#include <string>

#include "bench/system.h"
#include "tools/process/child.h"

namespace rt::bench {

using process::Command;

/// A child process whose output is kept, and for which no wait is endless.
class Process {
 public:
  struct Exit {
    int status = 0;  ///< As a shell gives it: 127 for no such program, 128 + N for signal N.
    double cpu_s = 0;
    std::string output;
  };

  struct GaveUp : std::runtime_error {
    using std::runtime_error::runtime_error;
  };

  explicit Process(const Command& command) : name_(command.front()), child_(command) {}

  pid_t pid() const { return child_.pid(); }
  const std::string& output() const { return output_; }

  /// Adds to output(); false once the child has closed it. Throws GaveUp at the deadline.
  bool read_more(Clock::time_point deadline) {
    pollfd readable{child_.fd(), POLLIN, 0};
    if (Clock::now() >= deadline ||
        checked(poll(&readable, 1, milliseconds_until(deadline)), "poll") == 0) {
      throw GaveUp("gave up waiting for " + name_);
    }
    const std::string more = child_.read();
    output_ += more;
    return !more.empty();
  }

  /// Waits for the end. Throws GaveUp after `limit`.
  Exit wait(Clock::duration limit) {
    const Clock::time_point deadline = Clock::now() + limit;
    while (read_more(deadline)) {
    }
    const auto [status, usage] = child_.wait();
    return {status, cpu_seconds(usage), output_};
  }

 private:
  std::string name_;
  process::Child child_;
  std::string output_;
};

}  // namespace rt::bench

#endif  // BENCH_PROCESS_H_
