// The system calls that sockets make, behind one interface. A check swaps in its
// own with `Current<SocketCalls>`, to script a short write or a reset.
#ifndef STEP05_SERVER_SOCKET_CALLS_H_
#define STEP05_SERVER_SOCKET_CALLS_H_

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <span>
#include <string_view>

#include "step04_executor/current.h"

namespace rt {

/// Each fails as the real call does: with -1, and the reason in errno.
class SocketCalls {
 public:
  virtual ~SocketCalls() = default;

  virtual int socket() { return ::socket(AF_INET, SOCK_STREAM | kFlags, 0); }
  virtual int connect(int fd, const sockaddr_in& to) {
    return ::connect(fd, reinterpret_cast<const sockaddr*>(&to), sizeof to);
  }
  virtual int accept(int fd, sockaddr_in& from) {
    socklen_t size = sizeof from;
    return ::accept4(fd, reinterpret_cast<sockaddr*>(&from), &size, kFlags);
  }
  virtual ssize_t recv(int fd, std::span<char> buffer) {
    return ::recv(fd, buffer.data(), buffer.size(), 0);
  }
  // The first send to a peer that has left succeeds, or gives ECONNRESET if it left with a
  // reset. A later one gives EPIPE, and without MSG_NOSIGNAL kills the process by SIGPIPE.
  virtual ssize_t send(int fd, std::string_view bytes) {
    return ::send(fd, bytes.data(), bytes.size(), MSG_NOSIGNAL);
  }
  /// A `send` whose bytes may be kept back until more follow, or the end.
  virtual ssize_t send_more(int fd, std::string_view bytes) { return send(fd, bytes); }
  virtual int shutdown(int fd, int how) { return ::shutdown(fd, how); }
  virtual int close(int fd) { return ::close(fd); }

 private:
  // An accepted socket doesn't inherit these. Asking at once saves two fcntl calls.
  static constexpr int kFlags = SOCK_NONBLOCK | SOCK_CLOEXEC;
};

/// The real calls, unless this thread has been given others.
inline SocketCalls& socket_calls() {
  // Here, so that whoever replaces `send` alone still sees every write.
  static struct : SocketCalls {
    ssize_t send_more(int fd, std::string_view bytes) override {
      return ::send(fd, bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_MORE);
    }
  } real;
  SocketCalls* const scripted = Current<SocketCalls>::find();
  return scripted != nullptr ? *scripted : real;
}

}  // namespace rt

#endif  // STEP05_SERVER_SOCKET_CALLS_H_
