// Sockets and timers are served while workers are busy.
#ifndef STEP07_WORK_STEALING_DEMO_WATCHING_H_
#define STEP07_WORK_STEALING_DEMO_WATCHING_H_

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <latch>
#include <system_error>
#include <utility>

#include "step04_executor/async.h"
#include "step04_executor/sleep.h"
#include "step04_executor/yield_now.h"
#include "step05_server/tcp_stream.h"
#include "step06_coordination/buf_reader.h"
#include "step07_work_stealing/demo/rungs.h"
#include "step07_work_stealing/runtime.h"
#include "trace/hook.h"

namespace rt::scenes {

/// Two sockets that are connected to each other.
inline std::array<int, 2> socket_pair() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()) < 0) {
    throw std::system_error(errno, std::system_category(), "socketpair");
  }
  return ends;
}

inline void send_request(int fd) {
  trace::note("sends a request");
  if (::send(fd, "\n", 1, MSG_NOSIGNAL) < 0) {
    throw std::system_error(errno, std::system_category(), "send");
  }
}

inline Async<> serve(const char* name, TcpStream stream, Duration work, std::latch& begun) {
  BufReader reader(stream);
  co_await reader.read_line(80);
  std::printf("%s has its request\n", name);
  begun.count_down();
  hold_worker(work);
  std::printf("%s is done\n", name);
}

inline void slow_and_quick() {
  const auto [slow_in, slow_out] = socket_pair();
  const auto [quick_in, quick_out] = socket_pair();
  const std::array clients{Socket(slow_out), Socket(quick_out)};  // To close them.
  std::latch slow_has_begun(1);
  std::latch quick_has_begun(1);
  Runtime runtime(2);
  auto slow =
      runtime.spawn(serve("slow", TcpStream(Socket(slow_in)), 80ms, slow_has_begun), "slow");
  auto quick =
      runtime.spawn(serve("quick", TcpStream(Socket(quick_in)), 0ms, quick_has_begun), "quick");
  let_workers_settle();

  send_request(slow_out);
  slow_has_begun.wait();
  let_workers_settle();
  send_request(quick_out);
  slow.wait();
  quick.wait();
}

inline Async<> ring_soon(bool& rang) {
  co_await sleep(10ms);
  rang = true;
}

inline Async<int> yield_until_the_alarm() {
  bool rang = false;
  spawn(ring_soon(rang), "alarm");
  co_await yield_now();  // The alarm sets its timer.
  hold_worker(20ms);     // Now it is overdue.
  int yields = 0;
  while (!rang) {  // NOLINT(bugprone-infinite-loop): the other task sets it.
    co_await yield_now();
    ++yields;
  }
  co_return yields;
}

inline void never_idle() {
  Runtime runtime(1);
  const int yields = runtime.spawn(yield_until_the_alarm(), "spinner").wait();
  std::printf("The overdue alarm rings after %d more yields\n", yields);
}

}  // namespace rt::scenes

#endif  // STEP07_WORK_STEALING_DEMO_WATCHING_H_
