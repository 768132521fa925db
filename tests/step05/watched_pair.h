// A stream over a real socket, for what a scripted one can't show: a system call made directly.
#ifndef TESTS_STEP05_WATCHED_PAIR_H_
#define TESTS_STEP05_WATCHED_PAIR_H_

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <string_view>

#include "step05_server/tcp_stream.h"
#include "tests/kit/check.h"

namespace rt::step05 {

class WatchedPair final : private SocketCalls {
 public:
  WatchedPair() {
    std::array<int, 2> ends{};
    EXPECT_EQ(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()), 0);
    stream = TcpStream(Socket(ends[0]));
    peer_ = Socket(ends[1]);
  }

  void peer_sends_and_leaves(std::string_view bytes) {
    kit::step("the peer closes its end of a real socket");
    EXPECT_EQ(::write(peer_.fd(), bytes.data(), bytes.size()), std::ssize(bytes));
    peer_ = Socket(-1);
  }

  void expect_through_the_stream(std::size_t bytes) const {
    kit::expect_equal(passed_, bytes, "the number of bytes that went through the stream",
                      {"the stream not used",
                       "Every byte goes through the stream's `poll_read` or `poll_write`."});
  }

  TcpStream stream{Socket(-1)};

 private:
  ssize_t count(ssize_t bytes) {
    passed_ += std::max<ssize_t>(bytes, 0);
    return bytes;
  }
  ssize_t recv(int fd, std::span<char> into) override { return count(SocketCalls::recv(fd, into)); }
  ssize_t send(int fd, std::string_view from) override {
    return count(SocketCalls::send(fd, from));
  }

  Socket peer_{-1};
  std::size_t passed_ = 0;
  Current<SocketCalls> current_{*this};
};

}  // namespace rt::step05

#endif  // TESTS_STEP05_WATCHED_PAIR_H_
