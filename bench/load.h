#ifndef BENCH_LOAD_H_
#define BENCH_LOAD_H_

// The load generator: one thread on plain epoll, woken once for each request.

#include <netinet/in.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "bench/system.h"
#include "bench/text.h"
#include "bench/workload.h"
#include "step05_server/descriptor.h"

namespace rt::bench {

/// field1 = 1, field2 = 2, and 14 bytes of text.
inline constexpr std::string_view kRequest{"\1\0\0\0\2\0\16\0\0\0Hello, server!", 24};
inline constexpr std::string_view kGreeting = "Hello, client!";

/// What the generator saw. Each request is a latency, a failure or unanswered.
struct Load {
  std::vector<double> latencies_ms;             ///< Of right replies, from connect to close.
  std::map<std::string, std::size_t> failures;  ///< How many, by cause.
  std::size_t unanswered = 0;                   ///< When the time was up.
  std::size_t most_open = 0;                    ///< Requests under way at one moment.
  double wall_s = 0;
  double generator_cpu_s = 0;
};

/// One run of a workload against 127.0.0.1:`port`.
class LoadGenerator {
 public:
  /// Makes the first sockets now, before the clock starts.
  LoadGenerator(std::uint16_t port, Workload workload)
      : port_(port), workload_(std::move(workload)), slots_(workload_.at_a_time) {
    load_.latencies_ms.reserve(workload_.requests);
    for (Slot& slot : slots_) {
      slot.socket = make_socket();
      idle_.push_back(&slot);
    }
  }

  /// Sends every request and checks every reply, for at most `limit`.
  Load run(Clock::duration limit) && {
    const double cpu_before = thread_cpu_seconds();
    const Clock::time_point began = Clock::now();
    const Clock::time_point deadline = began + limit;
    while (finished_ < workload_.requests && Clock::now() < deadline) {
      // In batches, so that early replies are timed while a large burst is still connecting.
      for (int i = 0; i < kBatch && can_start(); ++i) start();
      if (finished_ < started_) handle_events(can_start() ? 0 : milliseconds_until(deadline));
    }
    load_.wall_s = Seconds(Clock::now() - began).count();
    load_.generator_cpu_s = thread_cpu_seconds() - cpu_before;
    load_.unanswered = workload_.requests - finished_;
    return std::move(load_);
  }

 private:
  static constexpr int kBatch = 64;
  static constexpr std::uint32_t kSourceAddresses = 16;

  struct Slot {
    Descriptor socket;
    Clock::time_point began;
    std::size_t sent = 0;
  };

  static double thread_cpu_seconds() {
    rusage usage{};
    checked(getrusage(RUSAGE_THREAD, &usage), "getrusage");
    return cpu_seconds(usage);
  }

  static sockaddr_in loopback(std::uint32_t offset, std::uint16_t port) {
    return {AF_INET, htons(port), {htonl(INADDR_LOOPBACK + offset)}, {}};
  }

  Descriptor make_socket() {
    Descriptor fd(socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), "socket");
    // Closing with a reset, once the server has closed, leaves no TIME_WAIT to slow the next run.
    const linger reset{1, 0};
    checked(setsockopt(fd.get(), SOL_SOCKET, SO_LINGER, &reset, sizeof reset), "SO_LINGER");
    // connect() searches ever longer for a port as one source address fills up, so use several.
    const int on = 1;
    checked(setsockopt(fd.get(), IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, &on, sizeof on),
            "IP_BIND_ADDRESS_NO_PORT");
    const sockaddr_in source = loopback(sockets_made_++ % kSourceAddresses, 0);
    checked(bind(fd.get(), reinterpret_cast<const sockaddr*>(&source), sizeof source), "bind");
    return fd;
  }

  bool can_start() const { return started_ < workload_.requests && !idle_.empty(); }

  void start() {
    Slot& slot = *idle_.back();
    idle_.pop_back();
    load_.most_open = std::max(load_.most_open, ++started_ - finished_);
    if (slot.socket.get() < 0) slot.socket = make_socket();
    slot.began = Clock::now();
    const sockaddr_in to = loopback(0, port_);
    const int result =
        connect(slot.socket.get(), reinterpret_cast<const sockaddr*>(&to), sizeof to);
    if (result < 0 && errno != EINPROGRESS) return fail(slot, errno);
    send_request(slot, EPOLL_CTL_ADD);  // On loopback the handshake is usually over already.
  }

  void send_request(Slot& slot, int epoll_operation) {
    const std::string_view rest = kRequest.substr(slot.sent);
    const ssize_t sent = send(slot.socket.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EAGAIN) return fail(slot, errno);
    if (sent > 0) slot.sent += static_cast<std::size_t>(sent);
    // Wait for the close, not for data: however a server splits its reply, the work is the same.
    epoll_event event{slot.sent < kRequest.size() ? EPOLLOUT : EPOLLRDHUP, {.ptr = &slot}};
    checked(epoll_ctl(epoll_.get(), epoll_operation, slot.socket.get(), &event), "epoll_ctl");
  }

  void handle_events(int timeout_ms) {
    std::array<epoll_event, 256> events;
    const int ready = epoll_wait(epoll_.get(), events.data(), events.size(), timeout_ms);
    if (ready < 0 && errno == EINTR) return;
    checked(ready, "epoll_wait");
    for (std::size_t i = 0; i < static_cast<std::size_t>(ready); ++i) {
      Slot& slot = *static_cast<Slot*>(events[i].data.ptr);
      if (slot.sent < kRequest.size()) {
        send_request(slot, EPOLL_CTL_MOD);
      } else {
        verify_reply(slot, (events[i].events & EPOLLERR) != 0);
      }
    }
  }

  void verify_reply(Slot& slot, bool reset) {
    if (reset) return fail(slot, ECONNRESET);
    std::array<char, 80> buffer;
    const ssize_t size = recv(slot.socket.get(), buffer.data(), buffer.size(), 0);
    if (size < 0) return fail(slot, errno);
    const std::string_view reply(buffer.data(), static_cast<std::size_t>(size));
    const Clock::duration latency = Clock::now() - slot.began;
    if (reply.empty()) return fail(slot, "empty reply");
    if (reply != kGreeting) return fail(slot, "wrong reply \"" + cli::printable(reply) + "\"");
    if (latency < workload_.delay) return fail(slot, "reply before the delay was over");
    load_.latencies_ms.push_back(Seconds(latency).count() * 1000);
    finish(slot);
  }

  void fail(Slot& slot, int error) { fail(slot, std::generic_category().message(error)); }

  void fail(Slot& slot, const std::string& cause) {
    ++load_.failures[cause];
    finish(slot);
  }

  void finish(Slot& slot) {
    slot = Slot{};
    idle_.push_back(&slot);
    ++finished_;
  }

  std::uint16_t port_;
  Workload workload_;
  Descriptor epoll_{epoll_create1(EPOLL_CLOEXEC), "epoll_create1"};
  std::vector<Slot> slots_;
  std::vector<Slot*> idle_;
  std::uint32_t sockets_made_ = 0;
  std::size_t started_ = 0;
  std::size_t finished_ = 0;
  Load load_;
};

}  // namespace rt::bench

#endif  // BENCH_LOAD_H_
