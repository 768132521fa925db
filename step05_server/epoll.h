// Linux's way to sleep until any of many sockets is ready, thinly wrapped.
#ifndef STEP05_SERVER_EPOLL_H_
#define STEP05_SERVER_EPOLL_H_

#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <climits>
#include <cstdint>
#include <optional>
#include <span>
#include <system_error>

#include "step04_executor/clock.h"
#include "step05_server/descriptor.h"
#include "trace/hook.h"

namespace rt {

class Epoll {
 public:
  Epoll() {
    // Each write to an eventfd is a new edge, so ours never has to be read.
    watch(bell_.get(), EPOLLIN | EPOLLET);
  }

  /// Sets which events of `fd` to report, such as `EPOLLIN | EPOLLET`. Those that
  /// hold already are reported too, and EPOLLERR and EPOLLHUP always are.
  /// Closing `fd` ends the watch.
  void watch(int fd, std::uint32_t events) const {
    epoll_event event{.events = events, .data = {.fd = fd}};
    if (::epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, fd, &event) == 0) return;
    if (errno == EEXIST && ::epoll_ctl(epoll_.get(), EPOLL_CTL_MOD, fd, &event) == 0) return;
    throw std::system_error(errno, std::system_category(), "epoll_ctl");
  }

  /// Sleeps until there are events, or `interrupt`, a signal or the timeout. Then
  /// calls `on_event(fd, events)` for each. One thread waits at a time.
  template <class OnEvent>
  void wait(std::optional<Duration> timeout, OnEvent on_event) {
    for (const epoll_event& event : collect(timeout)) {
      const int fd = event.data.fd;
      if (fd == bell_.get()) continue;
      trace::socket(trace::Kind::kSocketReady, fd);
      on_event(fd, std::uint32_t{event.events});
    }
  }

  /// Ends the wait that is under way, or else the next. Any thread may call it.
  void interrupt() const {
    trace::emit(trace::Kind::kUnpark, this);
    ::eventfd_write(bell_.get(), 1);
  }

 private:
  std::span<const epoll_event> collect(std::optional<Duration> timeout) {
    int milliseconds = -1;
    if (timeout) {
      // Up, or the last fraction of a millisecond would be spent spinning.
      const auto rounded = std::chrono::ceil<std::chrono::milliseconds>(*timeout);
      milliseconds = static_cast<int>(std::clamp<std::int64_t>(rounded.count(), 0, INT_MAX));
    }
    std::optional<trace::Parked> parked;
    if (milliseconds != 0) parked.emplace(this, "epoll");
    const int count = ::epoll_wait(epoll_.get(), events_.data(), kBatch, milliseconds);
    if (count >= 0) return std::span(events_).first(count);
    if (errno == EINTR) return {};
    throw std::system_error(errno, std::system_category(), "epoll_wait");
  }

  static constexpr int kBatch = 256;

  Descriptor epoll_{::epoll_create1(EPOLL_CLOEXEC), "epoll_create1"};
  Descriptor bell_{::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd"};
  std::array<epoll_event, kBatch> events_{};
};

}  // namespace rt

#endif  // STEP05_SERVER_EPOLL_H_
