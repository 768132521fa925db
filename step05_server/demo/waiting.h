// One task waits for another's bytes.
#ifndef STEP05_SERVER_DEMO_WAITING_H_
#define STEP05_SERVER_DEMO_WAITING_H_

#include <array>
#include <cerrno>
#include <cinttypes>
#include <cstdio>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "step02_future/poll_fn.h"
#include "step04_executor/sleep.h"
#include "step05_server/demo/scaffolding.h"
#include "step05_server/sender.h"
#include "tools/demo/measure.h"

namespace rt::scenes {

/// A future of one read: whatever has arrived, as soon as anything has.
inline auto read_some(TcpStream& stream) {
  return poll_fn([&stream](Context& cx) -> Poll<std::string> {
    std::array<char, kReadBytes> buffer;
    auto poll = stream.poll_read(cx, buffer);
    if (poll.is_pending()) return Pending{};
    return Ready{std::string(buffer.data(), must(poll.take()))};
  });
}

inline Async<> talk(TcpStream stream) {
  co_await must(TcpSender(stream, "ping"));
  co_await sleep(200ms);
  co_await must(TcpSender(stream, "pong"));
}

inline Async<> hear_twice(TcpStream stream) {
  for (int i = 0; i < 2; ++i) {
    const std::string text = co_await read_some(stream);
    std::printf("The reader has \"%s\"\n", text.c_str());
  }
}

/// Plays the two tasks on an executor that sleeps in `driver`.
inline void ping_pong(std::shared_ptr<Driver> driver) {
  auto [near, far] = connected_pair();
  const demo::Stopwatch watch;
  SceneExecutor executor(std::move(driver));
  executor.spawn(talk(std::move(near)), "talker");
  executor.spawn(hear_twice(std::move(far)), "reader");
  executor.run();
  std::printf("Polls: %" PRIu64 ", in %.0f ms and %.0f ms of CPU\n", executor.polls(),
              watch.wall_ms(), watch.cpu_ms());
}

/// The real calls, with a line for each `recv`.
class NarratedCalls final : public SocketCalls {
 public:
  ssize_t recv(int fd, std::span<char> buffer) override {
    const ssize_t count = SocketCalls::recv(fd, buffer);
    const int number = errno;
    if (count >= 0) std::printf("  recv gives %zd bytes\n", count);
    if (count < 0 && number == EAGAIN) std::puts("  recv says EAGAIN");
    errno = number;
    return count;
  }
};

inline void narrated_ping_pong() {
  NarratedCalls calls;
  const Current<SocketCalls> narrated(calls);
  ping_pong(std::make_shared<Reactor>());
}

}  // namespace rt::scenes

#endif  // STEP05_SERVER_DEMO_WAITING_H_
