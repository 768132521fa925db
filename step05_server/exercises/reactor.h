// Exercise step05/reactor: Turn readiness into wakes
//
// Task
//   Write the piece that lets one thread wait for thousands of sockets. Fill in `wake_when_ready`,
//   `forget` and `park`, and declare what they share. `Epoll`, in epoll.h, makes the system calls.
//
// Contract
//   - A descriptor has at most one waker for reading and one for writing. A new one replaces the
//     old. Both may wait at once, and each `epoll_.watch` replaces the descriptor's events.
//   - `park` waits once in `epoll_`, with the timeout that it is given. For each event it wakes the
//     reader at EPOLLIN, the writer at EPOLLOUT, and both at EPOLLERR or EPOLLHUP. A waker is woken
//     once, and is then gone.
//   - A ready socket that nobody waits for doesn't keep `park` from sleeping. Watching it
//     edge-triggered, with EPOLLET, sees to that.
//   - `forget` drops the descriptor's wakers, if it has any. Its event may still be in the batch
//     that `park` is handling, and its number may come back as a new socket, which epoll isn't
//     watching.
//   - Only the executor's thread calls `wake_when_ready` and `park`. But any thread may call
//     `forget`, even during a `park`, and a wake may call back into the reactor. So hold no lock
//     while you sleep or wake.
//   - Cloning or dropping a waker may call back too. It is best to do neither under a lock.
//
// Check
//   ./bazelw test //tests/step05:reactor
//
// Help
//   step05_server/2-sockets.md#the-reactor
//   ./bazelw run //:learn -- hint step05/reactor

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
#include "tools/exercises/not_started.h"

namespace rt {

/// It has no thread of its own: the executor sleeps in it. It holds wakers, and
/// knows nothing of futures. The contracts are in IoDriver and Driver.
class Reactor final : public IoDriver {
 public:
  void wake_when_ready(int fd, Interest interest, const Waker& waker) override {
    // TODO: Keep the waker, and have `epoll_` watch for this interest too.
    rt::not_started();
  }

  void forget(int fd) override {
    // TODO: Drop all that you know about `fd`.
    rt::not_started();
  }

  void park(std::optional<Duration> timeout) override {
    // TODO: Wait in `epoll_`, and wake whoever each event concerns.
    rt::not_started();
  }

  void unpark() override { epoll_.interrupt(); }

 private:
  Epoll epoll_;
  // TODO: Declare who waits for which socket, and what guards that.
};

}  // namespace rt

#endif  // STEP05_SERVER_REACTOR_H_
