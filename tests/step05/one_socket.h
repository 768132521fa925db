// A stream over a scripted socket, for a future that borrows it.
#ifndef TESTS_STEP05_ONE_SOCKET_H_
#define TESTS_STEP05_ONE_SOCKET_H_

#include <cstddef>
#include <string_view>

#include "step03_combinators/by_ref.h"
#include "step05_server/tcp_stream.h"
#include "tests/kit/check.h"
#include "tests/kit/probe.h"
#include "tests/kit/scripted_network.h"

namespace rt::step05 {

inline constexpr kit::Mistake kSharedBuffer{
    "a buffer shared between threads",
    "Several threads read at once. A local buffer is each one's own, and a static one is not."};

inline constexpr kit::Mistake kStarvation{
    "other tasks starved",
    "Use only the stream's polls, and return when one is Pending: that is how a busy socket gives "
    "the other tasks and the timers their turn."};

struct OneSocket {
  using Side = kit::ScriptedSocket::Side;

  void expect_still_open() const {
    kit::expect(!socket.closed() && !socket.read_shut() && !socket.write_shut(),
                {"a borrowed stream ended", "The stream's owner decides when it ends."},
                "The future has closed the stream, or shut down one of its sides.");
  }

  /// Lets `future` run until it has to wait, and then has `event` end the wait. Each call has a
  /// probe of its own, since a probe gets slower with every poll.
  void wait_for(auto& future, auto event) {
    kit::Probe task("the future", by_ref(future));
    task.expect_pending("it has to wait for the socket");
    event();
    task.expect_woken("the socket is ready");
  }

  /// Has `bytes` arrive in pieces of `size`, five at a time, while `future` reads them.
  void trickle(auto& future, std::string_view bytes, std::size_t size) {
    for (std::size_t at = 0; at < bytes.size();) {
      wait_for(future, [&] {
        for (int i = 0; i < 5 && at < bytes.size(); ++i, at += size) {
          socket.arrive(bytes.substr(at, size));
        }
      });
    }
  }

  kit::ScriptedNetwork network;
  kit::ScriptedSocket& socket = network.open("the socket");
  TcpStream stream{Socket(socket.fd())};
};

}  // namespace rt::step05

#endif  // TESTS_STEP05_ONE_SOCKET_H_
