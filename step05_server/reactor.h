// Turns "this socket is ready" into "wake that task".
//
//   Executor executor(std::make_shared<Reactor>());
#ifndef STEP05_SERVER_REACTOR_H_
#define STEP05_SERVER_REACTOR_H_

#include <sys/epoll.h>

#include <cstdint>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <utility>

#include "step02_future/waker.h"
#include "step05_server/epoll.h"
#include "step05_server/io_driver.h"

namespace rt {

/// It has no thread of its own: the executor sleeps in it. It holds wakers, and
/// knows nothing of futures. The contracts are in IoDriver and Driver.
class Reactor final : public IoDriver {
 public:
  void wake_when_ready(int fd, Interest interest, const Waker& waker) override {
    // [exercise] Keep the waker, and have `epoll_` watch for this interest too.
    const bool read = interest == Interest::kRead;
    // A clone or a drop is foreign code, which may close a socket and so call
    // `forget`. Declared before the lock, this does both while it is free.
    std::optional<Waker> other = waker;
    const std::lock_guard lock(mutex_);
    Waiters& waiters = sockets_[fd];
    // Edge-triggered, so a socket that nobody waits on is silent. It can stay
    // registered, and a second wait costs no system call.
    const std::uint32_t events = waiters.events | (read ? EPOLLIN : EPOLLOUT) | EPOLLET;
    if (events != waiters.events) epoll_.watch(fd, events);
    waiters.events = events;
    (read ? waiters.reader : waiters.writer).swap(other);
    // [end]
  }

  void forget(int fd) override {
    // [exercise] Drop all that you know about `fd`.
    std::unique_lock lock(mutex_);
    const auto entry = sockets_.extract(fd);
    lock.unlock();  // Before the entry's wakers are dropped.
    // [end]
  }

  void park(std::optional<Duration> timeout) override {
    // [exercise] Wait in `epoll_`, and wake whoever each event concerns.
    epoll_.wait(timeout, [this](int fd, std::uint32_t events) { dispatch(fd, events); });
    // [end]
  }

  void unpark() override { epoll_.interrupt(); }

 private:
  Epoll epoll_;
  // [exercise: members] Declare who waits for which socket, and what guards that.
  struct Waiters {
    std::optional<Waker> reader;
    std::optional<Waker> writer;
    std::uint32_t events = 0;  // What epoll has been asked to watch.
  };

  void dispatch(int fd, std::uint32_t events) {
    constexpr std::uint32_t kBroken = EPOLLERR | EPOLLHUP;  // Both sides must hear of these.
    std::optional<Waker> reader;
    std::optional<Waker> writer;
    {
      const std::lock_guard lock(mutex_);
      // By number, not by pointer: the socket may have closed since the event. If
      // another has its number, that one gets a needless wake, which is allowed.
      const auto found = sockets_.find(fd);
      if (found == sockets_.end()) return;
      if ((events & (EPOLLIN | kBroken)) != 0) reader.swap(found->second.reader);
      if ((events & (EPOLLOUT | kBroken)) != 0) writer.swap(found->second.writer);
    }
    if (reader) std::move(*reader).wake();
    if (writer) std::move(*writer).wake();
  }

  std::mutex mutex_;
  std::unordered_map<int, Waiters> sockets_;
  // [end]
};

}  // namespace rt

#endif  // STEP05_SERVER_REACTOR_H_
