// Saves one system call in three.
//
// A request costs a `recv`, a `send`, and a second `recv` that only says EAGAIN.
// With TCP_INQ the first one already tells whether anything is left.
#ifndef STEP06_COORDINATION_KV_SHORT_READS_H_
#define STEP06_COORDINATION_KV_SHORT_READS_H_

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <utility>

#include "step02_future/in_task.h"
#include "step04_executor/current.h"
#include "step05_server/socket_calls.h"

namespace rt::kv {

/// While it lives, this thread's sockets make their calls through it. A `recv` says
/// EAGAIN without asking, if in this same turn a read emptied the socket and a
/// write then worked.
///
/// Whatever has come since that read is a new edge, which the reactor keeps for the
/// waker that this turn leaves. Across two turns the edge could be lost.
class ShortReads final : private SocketCalls {
 private:
  struct Visit {
    int fd = -1;
    std::uint64_t turn = 0;
    bool operator==(const Visit&) const = default;
  };

  static Visit visit(int fd) { return {fd, InTask::turn()}; }

  int accept(int fd, sockaddr_in& from) override {
    const int accepted = SocketCalls::accept(fd, from);
    const int on = 1;  // Where this fails, no read is saved.
    if (accepted >= 0) ::setsockopt(accepted, IPPROTO_TCP, TCP_INQ, &on, sizeof on);
    return accepted;
  }

  ssize_t recv(int fd, std::span<char> buffer) override {
    emptied_ = {};
    if (std::exchange(answered_, {}) == visit(fd)) {
      errno = EAGAIN;
      return -1;
    }
    iovec piece{buffer.data(), buffer.size()};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> note{};
    msghdr message{};
    message.msg_iov = &piece;
    message.msg_iovlen = 1;
    message.msg_control = note.data();
    message.msg_controllen = note.size();
    const ssize_t count = ::recvmsg(fd, &message, 0);
    if (count <= 0 || CMSG_FIRSTHDR(&message) == nullptr) return count;
    int left = 0;  // The end of the stream counts as one byte.
    std::memcpy(&left, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof left);
    if (left == 0) emptied_ = visit(fd);
    return count;
  }

  // The read doesn't tell of a reset that came behind its bytes. A write does.
  ssize_t send(int fd, std::string_view bytes) override {
    const ssize_t count = SocketCalls::send(fd, bytes);
    if (count > 0 && emptied_ == visit(fd)) answered_ = emptied_;
    return count;
  }

  Visit emptied_;
  Visit answered_;
  Current<SocketCalls> current_{*this};
};

}  // namespace rt::kv

#endif  // STEP06_COORDINATION_KV_SHORT_READS_H_
