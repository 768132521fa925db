// Takes the place of the kernel's sockets and of the reactor, on this thread.
//
//   ScriptedNetwork network;
//   ScriptedSocket& socket = network.open("the socket");
//   TcpStream stream{Socket(socket.fd())};
//   Probe probe("the sender", TcpSender(stream, "hello"));
//   socket.set_room(2);
//   probe.expect_pending("three bytes have no room");
//
// Under an executor, in virtual time:
//
//   Executor executor(network.driver(virtual_driver), clock);
//   virtual_driver->at(1s, [&] { socket.arrive("late"); });
#ifndef TESTS_KIT_SCRIPTED_NETWORK_H_
#define TESTS_KIT_SCRIPTED_NETWORK_H_

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "step05_server/io_driver.h"
#include "step05_server/socket_calls.h"
#include "tests/kit/function.h"
#include "tests/kit/scripted_socket.h"
#include "tests/kit/verdict.h"

namespace rt::kit {

/// Declare it before every stream and executor that uses it.
class ScriptedNetwork final : private SocketCalls {
 public:
  using OnConnect = Function<void(ScriptedSocket&, std::uint16_t port)>;

  /// A new socket, for `TcpStream{Socket(fd)}`, `TcpListener(Socket(fd), port)` or `queue`.
  ScriptedSocket& open(std::string name) {
    const int fd = kFirstFd + static_cast<int>(sockets_.size());
    most_open_ = std::max(most_open_, ++open_);
    return sockets_.emplace_back(
        std::move(name), fd, [this, fd](ScriptedSocket::Side side) { wakers_->wake(fd, side); });
  }

  /// Runs `action` at the start of each socket's first connect. Left alone, that succeeds at once.
  void on_connect(OnConnect action) { on_connect_ = std::move(action); }

  /// While this many are open, making another socket fails with EMFILE.
  void limit_descriptors(int limit) { limit_ = limit; }

  /// For an executor: watches these sockets, and sleeps in `sleeper`, such as a VirtualDriver.
  std::shared_ptr<Driver> driver(std::shared_ptr<Driver> sleeper) {
    wakers_->sleeper = std::move(sleeper);
    return wakers_;
  }

  /// All that there have been, oldest first.
  std::deque<ScriptedSocket>& sockets() { return sockets_; }
  int open_now() const { return open_; }
  int most_open() const { return most_open_; }

 private:
  // Far from any real descriptor, so that a call which goes around SocketCalls harms nothing.
  static constexpr int kFirstFd = 1'000'000;

  struct Wakers final : IoDriver {
    void wake_when_ready(int fd, Interest interest, const Waker& waker) override {
      waiting.insert_or_assign(key(fd, interest == Interest::kRead), waker);
    }
    void forget(int fd) override {
      for (const bool read : {true, false}) waiting.erase(key(fd, read));
    }
    void park(std::optional<Duration> timeout) override { sleeper->park(timeout); }
    void unpark() override { sleeper->unpark(); }

    void wake(int fd, ScriptedSocket::Side side) {
      auto entry = waiting.extract(key(fd, side == ScriptedSocket::Side::kRead));
      if (entry) std::move(entry.mapped()).wake();
    }
    static int key(int fd, bool read) { return 2 * fd + (read ? 0 : 1); }

    std::map<int, Waker> waiting;
    std::shared_ptr<Driver> sleeper;
  };

  ScriptedSocket& at(int fd) { return sockets_.at(fd - kFirstFd); }

  int socket() override {
    if (open_ < limit_) return open("socket " + std::to_string(sockets_.size() + 1)).fd();
    step("making a socket says EMFILE");
    errno = EMFILE;
    return -1;
  }
  int connect(int fd, const sockaddr_in& to) override {
    const bool first = at(fd).calls(ScriptedSocket::Side::kWrite) == 0;
    if (first && on_connect_) on_connect_(at(fd), ntohs(to.sin_port));
    return at(fd).connect();
  }
  /// The peer is 127.0.0.1, and its port is 50000 plus the socket's place in `sockets()`.
  int accept(int fd, sockaddr_in& from) override {
    const int accepted = at(fd).accept();
    if (accepted < 0) return accepted;
    from.sin_family = AF_INET;
    from.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    from.sin_port = htons(50'000 + accepted - kFirstFd);
    return accepted;
  }
  ssize_t recv(int fd, std::span<char> buffer) override { return at(fd).recv(buffer); }
  ssize_t send(int fd, std::string_view bytes) override { return at(fd).send(bytes); }
  int shutdown(int fd, int how) override { return at(fd).shutdown(how); }
  int close(int fd) override {
    --open_;
    return at(fd).close();
  }

  std::deque<ScriptedSocket> sockets_;
  OnConnect on_connect_;
  int limit_ = kFirstFd;
  int open_ = 0;
  int most_open_ = 0;
  std::shared_ptr<Wakers> wakers_ = std::make_shared<Wakers>();
  Current<SocketCalls> current_calls_{*this};
  Current<Driver> current_driver_{*wakers_};  // For a probe, which has no executor.
};

}  // namespace rt::kit

#endif  // TESTS_KIT_SCRIPTED_NETWORK_H_
