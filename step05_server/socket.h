// A non-blocking descriptor, and the rule for all async I/O: try first, and wait
// only if the kernel says EAGAIN.
#ifndef STEP05_SERVER_SOCKET_H_
#define STEP05_SERVER_SOCKET_H_

#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <utility>

#include "step02_future/future.h"
#include "step05_server/error.h"
#include "step05_server/io_driver.h"
#include "step05_server/socket_calls.h"
#include "step05_server/wait_list.h"
#include "trace/hook.h"

namespace rt {

/// Owns the descriptor. It may move between executors, but one uses it at a time.
/// Any number of that executor's tasks may poll it and wait on it, on any of its threads.
class Socket {
 public:
  explicit Socket(int fd) : fd_(fd) {}
  Socket(Socket&& other) noexcept
      : driver_(std::move(other.driver_)),
        claimed_by_(driver_.get()),
        readers_(std::move(other.readers_)),
        writers_(std::move(other.writers_)),
        fd_(std::exchange(other.fd_, -1)) {}
  Socket& operator=(Socket other) noexcept {  // `other` closes what this one held.
    std::swap(driver_, other.driver_);
    claimed_by_ = driver_.get();
    std::swap(readers_, other.readers_);
    std::swap(writers_, other.writers_);
    std::swap(fd_, other.fd_);
    other.readers_.wake_all();  // Whoever waited here must ask the new descriptor.
    other.writers_.wake_all();
    return *this;
  }
  ~Socket() {
    if (fd_ < 0) return;
    if (driver_) driver_->forget(fd_);  // First: once closed, the number is anyone's.
    trace::socket(trace::Kind::kSocketClosed, fd_);
    socket_calls().close(fd_);
  }

  /// -1 after a move.
  int fd() const { return fd_; }

  /// The descriptor, for a system call. Throws after a move.
  int open_fd() const {
    if (fd_ >= 0) return fd_;
    throw std::logic_error("a TcpStream or TcpListener was used after it was moved from");
  }

  /// Makes a poll of a system call. `call` returns a count, or -1 and errno.
  template <class Call>
  Poll<IoResult<std::size_t>> poll_io(Context& cx, Interest interest, const char* name, Call call) {
    // A peer that is always ready must not keep the whole executor to itself.
    if (lengthen_streak() > kLongestStreak) {
      end_streak();
      cx.waker().wake_by_ref();
      return Pending{};
    }
    const std::uint32_t wakes_before = waiters(interest).wakes();
    while (true) {
      const auto count = call();
      if (count >= 0) {
        trace::emit(trace::Kind::kNote, this, name, fd_, count);
        return Ready{static_cast<std::size_t>(count)};
      }
      if (errno == EAGAIN) break;
      if (errno != EINTR) return Ready{system_failure(name, errno)};
    }
    end_streak();
    wait_for(interest, cx.waker(), wakes_before);
    return Pending{};
  }

 private:
  static constexpr int kLongestStreak = 64;

  // Relaxed, and not in one step: if two threads count at once, a yield only comes a call late.
  int lengthen_streak() {
    const int streak = streak_.load(std::memory_order_relaxed) + 1;
    streak_.store(streak, std::memory_order_relaxed);
    return streak;
  }
  void end_streak() { streak_.store(0, std::memory_order_relaxed); }

  WaitList& waiters(Interest interest) { return interest == Interest::kRead ? readers_ : writers_; }

  // A socket that never has to wait never meets the reactor, and so needs none.
  void wait_for(Interest interest, const Waker& waker, std::uint32_t wakes_before) {
    IoDriver& driver = current_driver();
    trace::socket(trace::Kind::kSocketWait, fd_, interest == Interest::kRead ? "read" : "write");
    const Waker everyone = waiters(interest).add(waker);
    // Since our call, another thread may have given the news to those who waited then. It comes
    // only once, and they may have lost interest.
    if (waiters(interest).wakes() != wakes_before) waker.wake_by_ref();
    driver.wake_when_ready(fd_, interest, everyone);
  }

  IoDriver& current_driver() {
    IoDriver* const known = claimed_by_;
    if (known != nullptr && known == Current<Driver>::find()) return *known;
    const std::shared_ptr<IoDriver> driver = IoDriver::current();
    if (claimed_by_.exchange(driver.get()) != driver.get()) {
      // It may have moved to another executor. Whoever still waits there must ask again.
      if (const auto old = std::exchange(driver_, driver)) old->forget(fd_);
      readers_.wake_all();
      writers_.wake_all();
    }
    return *driver;
  }

  std::shared_ptr<IoDriver> driver_;
  // The same driver. Of two threads that bring a new one, the first to put it here sets `driver_`.
  std::atomic<IoDriver*> claimed_by_ = nullptr;
  WaitList readers_;
  WaitList writers_;
  int fd_;
  std::atomic<int> streak_ = 0;  // Calls since it was last Pending.
};

}  // namespace rt

#endif  // STEP05_SERVER_SOCKET_H_
