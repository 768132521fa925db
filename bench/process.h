#ifndef BENCH_PROCESS_H_
#define BENCH_PROCESS_H_

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "bench/system.h"
#include "step05_server/descriptor.h"

namespace rt::bench {

/// A program and its arguments. No shell reads them.
using Command = std::vector<std::string>;

/// A child process whose output and errors are captured. It outlives neither this object nor the
/// thread that started it, however that ends: Ctrl-C and `kill -9` leave no server behind.
class Process {
 public:
  struct Exit {
    int status = 0;  ///< As a shell gives it: 127 for no such program, 128 + N for signal N.
    double cpu_s = 0;
    std::string output;
  };

  explicit Process(Command command) : name_(command.front()) {
    std::vector<char*> argv;
    for (std::string& argument : command) argv.push_back(argument.data());
    argv.push_back(nullptr);
    std::array<int, 2> ends{};
    checked(pipe2(ends.data(), O_CLOEXEC), "pipe2");
    pipe_ = Descriptor(ends[0], "pipe2");
    const Descriptor write_end(ends[1], "pipe2");

    const pid_t parent = getpid();
    pid_ = checked(fork(), "fork");
    if (pid_ > 0) return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(1);  // The parent died before the line above.
    dup2(write_end.get(), STDOUT_FILENO);
    dup2(write_end.get(), STDERR_FILENO);
    execvp(argv[0], argv.data());
    _exit(127);
  }

  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  ~Process() {
    if (pid_ == 0) return;
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

  pid_t pid() const { return pid_; }
  const std::string& output() const { return output_; }

  /// Adds to output(); false once the child has closed it. Throws at the deadline.
  bool read_more(Clock::time_point deadline) {
    pollfd readable{pipe_.get(), POLLIN, 0};
    if (Clock::now() >= deadline ||
        checked(poll(&readable, 1, milliseconds_until(deadline)), "poll") == 0) {
      throw std::runtime_error("gave up waiting for " + name_);
    }
    std::array<char, 4096> buffer;
    const ssize_t size = checked(read(pipe_.get(), buffer.data(), buffer.size()), "read");
    output_.append(buffer.data(), static_cast<std::size_t>(size));
    return size > 0;
  }

  /// Waits for the end, once. Throws after `limit`.
  Exit wait(Clock::duration limit) {
    const Clock::time_point deadline = Clock::now() + limit;
    while (read_more(deadline)) {
    }
    int status = 0;
    rusage usage{};
    checked(wait4(std::exchange(pid_, 0), &status, 0, &usage), "wait4");
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), cpu_seconds(usage),
            output_};
  }

 private:
  std::string name_;
  pid_t pid_ = 0;
  Descriptor pipe_;
  std::string output_;
};

}  // namespace rt::bench

#endif  // BENCH_PROCESS_H_
