#ifndef TOOLS_LEARN_SIGNALS_H_
#define TOOLS_LEARN_SIGNALS_H_

// Signals as a descriptor, so that one poll() can wait for them beside everything else.

#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <initializer_list>
#include <vector>

#include "step05_server/descriptor.h"
#include "tools/learn/files.h"

namespace rt::learn {

/// From its construction on, these signals have no effect but to queue up here.
class Signals {
 public:
  explicit Signals(std::initializer_list<int> numbers) : fd_(open(numbers), "signalfd") {}

  int fd() const { return fd_.get(); }

  /// The next signal that has arrived, or 0.
  int take() const {
    signalfd_siginfo info{};
    return ::read(fd(), &info, sizeof info) > 0 ? static_cast<int>(info.ssi_signo) : 0;
  }

 private:
  static int open(std::initializer_list<int> numbers) {
    sigset_t set;
    sigemptyset(&set);
    for (const int number : numbers) sigaddset(&set, number);
    pthread_sigmask(SIG_BLOCK, &set, nullptr);
    return signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
  }

  Descriptor fd_;
};

/// Ctrl-C and its kin, as an exception: unwinding stops Bazel and restores the terminal.
struct Interrupted {
  int signal = 0;
};

/// The signals that end the guide. Call this before doing anything that must be undone.
inline const Signals& stop_signals() {
  static const Signals kStop({SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE});
  return kStop;
}

/// Waits until one of `fds` is readable, and says whether one is. A negative descriptor is
/// ignored and a negative timeout means none. Throws Interrupted.
inline bool wait_readable(std::initializer_list<int> fds, int timeout_ms) {
  const Signals& stop = stop_signals();
  std::vector<pollfd> waits = {{stop.fd(), POLLIN, 0}};
  for (const int fd : fds) waits.push_back({fd, POLLIN, 0});
  const int ready = ::poll(waits.data(), waits.size(), timeout_ms);
  if (ready < 0 && errno != EINTR) throw_errno("poll");
  if (const int signal = stop.take(); signal != 0) throw Interrupted{signal};
  return ready > 0;
}

}  // namespace rt::learn

#endif  // TOOLS_LEARN_SIGNALS_H_
