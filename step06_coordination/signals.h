// Ctrl-C as a future.
//
//   Signals signals{SIGINT, SIGTERM};
//   const int number = co_await signals.next();
#ifndef STEP06_COORDINATION_SIGNALS_H_
#define STEP06_COORDINATION_SIGNALS_H_

#include <pthread.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <system_error>
#include <thread>

#include "step02_future/poll_fn.h"
#include "step04_executor/outcome.h"
#include "step04_executor/poll_guard.h"
#include "step05_server/socket.h"

namespace rt {

/// While it lives, these signals don't end the program: they wait in a descriptor,
/// which the reactor watches like a socket. Two of a kind that wait count as one.
///
/// It blocks them on the thread that makes it, which must also destroy it. New
/// threads inherit that, so make it before any other thread. A program has one at a time.
/// A signal for one thread, as from `raise`, is seen only by a poll on that thread.
class Signals {
 public:
  Signals(std::initializer_list<int> numbers) {
    if (numbers.size() == 0) throw std::invalid_argument("a Signals needs a signal to wait for");
    sigset_t set;
    sigemptyset(&set);
    for (const int number : numbers) {
      if (number == SIGKILL || number == SIGSTOP || sigaddset(&set, number) < 0) {
        throw std::invalid_argument("signal " + std::to_string(number) + " can't be awaited");
      }
    }
    const int fd = ::signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
    if (fd < 0) throw std::system_error(errno, std::system_category(), "signalfd");
    socket_ = Socket(fd);
    // Two would take each other's signals, and undo each other's blocking.
    if (exists_.exchange(true)) throw std::logic_error("there is a Signals already: share it");
    ::pthread_sigmask(SIG_BLOCK, &set, &before_);
  }
  Signals(const Signals&) = delete;
  Signals& operator=(const Signals&) = delete;

  /// From here on a signal has its usual effect, as has one that was never taken.
  ~Signals() {
    if (maker_ != std::this_thread::get_id()) {
      abort_with("a Signals was destroyed by another thread than the one that made it");
    }
    ::pthread_sigmask(SIG_SETMASK, &before_, nullptr);
    exists_ = false;
  }

  /// A future of the next signal's number. It borrows this. Cancelled, it loses nothing.
  [[nodiscard]] auto next() {
    return poll_fn([this, guard = PollGuard()](Context& cx) mutable {
      return guard.run("Signals::next()", [&] { return poll_signal(cx); });
    });
  }

 private:
  Poll<int> poll_signal(Context& cx) {
    signalfd_siginfo info{};
    const auto read = [&] { return ::read(socket_.fd(), &info, sizeof info); };
    auto poll = socket_.poll_io(cx, Interest::kRead, "read", read);
    if (poll.is_pending()) return Pending{};
    if (const auto count = poll.take(); !count) throw std::runtime_error(count.error().cause);
    return Ready{static_cast<int>(info.ssi_signo)};
  }

  static inline std::atomic<bool> exists_ = false;
  std::thread::id maker_ = std::this_thread::get_id();
  Socket socket_{-1};
  sigset_t before_{};
};

}  // namespace rt

#endif  // STEP06_COORDINATION_SIGNALS_H_
