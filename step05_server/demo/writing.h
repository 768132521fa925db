// A message that is bigger than the kernel's buffer.
#ifndef STEP05_SERVER_DEMO_WRITING_H_
#define STEP05_SERVER_DEMO_WRITING_H_

#include <cstdio>
#include <string>
#include <utility>

#include "step02_future/poll_fn.h"
#include "step05_server/demo/scaffolding.h"
#include "step05_server/receiver.h"
#include "step05_server/sender.h"

namespace rt::scenes {

/// The wrong way to send.
inline Async<> write_once(TcpStream stream, std::string message) {
  auto write = poll_fn([&](Context& cx) { return stream.poll_write(cx, message); });
  co_await must(write);
  std::puts("The write succeeded");
}

inline Async<> write_all(TcpStream stream, std::string message) {
  co_await must(TcpSender(stream, std::move(message)));
  std::puts("The sender has finished");
}

inline Async<> count_bytes(TcpStream stream) {
  const std::string received = co_await must(TcpReceiver(stream));
  std::printf("Received: %zu bytes\n", received.size());
}

inline void long_message(Async<> (*write)(TcpStream, std::string)) {
  auto [near, far] = connected_pair();
  SceneExecutor executor;
  executor.spawn(write(std::move(near), std::string(500'000, 'x')), "writer");
  executor.spawn(count_bytes(std::move(far)), "reader");
  executor.run();
}

}  // namespace rt::scenes

#endif  // STEP05_SERVER_DEMO_WRITING_H_
