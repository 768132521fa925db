// Runs another program, with no shell in between, and never leaves it behind.
#ifndef TOOLS_PROCESS_CHILD_H_
#define TOOLS_PROCESS_CHILD_H_

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstddef>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "step05_server/descriptor.h"

namespace rt::process {

/// A program and its arguments.
using Command = std::vector<std::string>;

struct Options {
  std::string folder = ".";
  std::optional<rlimit> descriptors = std::nullopt;
  int out = -1;  ///< A descriptor to take its standard output in place of the pipe.
  int err = -1;
  /// Stop it with SIGINT, again every two seconds, and kill it only after four of those. Bazel's
  /// client can miss one, and ends its server at the third: killed, it would leave that building.
  /// It gets a process group of its own, so that it hears of Ctrl-C only from us.
  bool interrupt_first = false;
};

/// A program with no input, and both its outputs in one pipe. It outlives neither this object nor
/// the thread that started it, however that ends.
class Child {
 public:
  struct Exit {
    int status = 0;  ///< As a shell gives it: 127 if it could not start, 128 + N for signal N.
    rusage usage{};
  };

  explicit Child(Command command, const Options& options = {})
      : interrupt_first_(options.interrupt_first) {
    std::vector<char*> argv;
    for (std::string& word : command) argv.push_back(word.data());
    argv.push_back(nullptr);
    std::array<int, 2> ends{-1, -1};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) fail("pipe2");
    output_ = Descriptor(ends[0], "pipe2");
    const Descriptor writer(ends[1], "pipe2");

    const pid_t parent = ::getpid();
    pid_ = ::fork();
    if (pid_ < 0) fail("fork");
    if (interrupt_first_) ::setpgid(pid_, pid_);  // On both sides, since either may run first.
    if (pid_ == 0) become(argv.data(), options, writer.get(), parent);
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  ~Child() {
    if (exit_) return;
    for (int waited_ms = 0; interrupt_first_ && waited_ms < 8000; waited_ms += 10) {
      if (waited_ms % 2000 == 0) ::kill(-pid_, SIGINT);
      if (has_ended()) return;
      ::usleep(10'000);
    }
    ::kill(interrupt_first_ ? -pid_ : pid_, SIGKILL);
    wait();
  }

  pid_t pid() const { return pid_; }

  /// Readable when read() would not block.
  int fd() const { return output_.get(); }

  /// Waits for more of its output. Empty at the end. May run beside wait(), on another thread.
  std::string read() const {
    std::array<char, 16384> buffer{};
    while (true) {
      const ssize_t size = ::read(fd(), buffer.data(), buffer.size());
      if (size >= 0) return {buffer.data(), static_cast<std::size_t>(size)};
      if (errno != EINTR) fail("read");
    }
  }

  /// Doesn't block.
  bool has_ended() { return reap(WNOHANG); }

  /// Waits for the end. A later call gives the same answer.
  Exit wait() {
    while (!reap(0)) {
    }
    return *exit_;
  }

 private:
  bool reap(int flags) {
    if (exit_) return true;
    int status = 0;
    rusage usage{};
    const pid_t ended = ::wait4(pid_, &status, flags, &usage);
    if (ended == 0 || (ended < 0 && errno == EINTR)) return false;
    const int code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    exit_ = Exit{ended < 0 ? -1 : code, usage};
    return true;
  }

  [[noreturn]] static void fail(const char* call) {
    throw std::system_error(errno, std::generic_category(), call);
  }

  /// The child's side of the fork. Another thread may have held any lock, so nothing here takes
  /// one.
  [[noreturn]] static void become(char** argv, const Options& options, int output, pid_t parent) {
    sigset_t none;
    sigemptyset(&none);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
    std::signal(SIGINT, SIG_DFL);
    ::prctl(PR_SET_PDEATHSIG, options.interrupt_first ? SIGINT : SIGKILL);
    if (::getppid() != parent) ::_exit(1);  // The parent died before the line above.
    ::dup2(options.out < 0 ? output : options.out, STDOUT_FILENO);
    ::dup2(options.err < 0 ? output : options.err, STDERR_FILENO);
    ::dup2(::open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    const bool limited =
        !options.descriptors || ::setrlimit(RLIMIT_NOFILE, &*options.descriptors) == 0;
    if (limited && ::chdir(options.folder.c_str()) == 0) ::execvp(argv[0], argv);
    const std::array<std::string_view, 5> complaint{"cannot run ", argv[0], ": ",
                                                    ::strerrordesc_np(errno), "\n"};
    for (const std::string_view piece : complaint) {
      if (::write(output, piece.data(), piece.size()) < 0) break;
    }
    ::_exit(127);
  }

  bool interrupt_first_;
  pid_t pid_ = 0;
  Descriptor output_;
  std::optional<Exit> exit_;
};

}  // namespace rt::process

#endif  // TOOLS_PROCESS_CHILD_H_
