// A reactor that one thread waits in while others poll its sockets.
//
//   worker 1: recv says EAGAIN ................................ leaves its waker
//   worker 2:                   hears the edge, finds no waker
//
// In step 5 one thread did both, so nothing could come between. An edge is
// reported once, so this reactor has to remember it.
#ifndef STEP07_WORK_STEALING_SHARED_REACTOR_H_
#define STEP07_WORK_STEALING_SHARED_REACTOR_H_

#include <chrono>
#include <cstdint>
#include <mutex>
#include <optional>
#include <thread>
#include <unordered_map>
#include <utility>

#include "step05_server/epoll.h"
#include "step05_server/io_driver.h"
#include "step07_work_stealing/crowd.h"

namespace rt::stealing {

/// Like Reactor, but any thread may call `wake_when_ready`, also during a `park`.
class SharedReactor final : public IoDriver {
 public:
  /// `gathering` and `crowd_` are no part of the exercise: see 7-server.md, "A nap for a crowd".
  explicit SharedReactor(bool gathering = false) {
    if (gathering) crowd_.emplace();
  }

  void wake_when_ready(int fd, Interest interest, const Waker& waker) override {
    const bool read = interest == Interest::kRead;
    std::optional<Waker> other = waker;  // Cloned and dropped while the lock is free.
    std::unique_lock lock(mutex_);
    Entry& entry = sockets_[fd];
    const std::uint32_t events = entry.events | (read ? EPOLLIN : EPOLLOUT) | EPOLLET;
    if (events != entry.events) epoll_.watch(fd, events);
    entry.events = events;
    const bool must_wait = (read ? entry.reader : entry.writer).wait(other);
    lock.unlock();
    if (!must_wait) waker.wake_by_ref();
  }

  void forget(int fd) override {
    std::unique_lock lock(mutex_);
    const auto entry = sockets_.extract(fd);
    lock.unlock();  // Before the entry's wakers are dropped.
  }

  void park(std::optional<Duration> timeout) override {
    const bool nap = crowd_ && crowd_->worth_a_nap(std::chrono::steady_clock::now());
    if (nap && timeout != Duration::zero()) std::this_thread::sleep_for(Crowd::kNap);
    epoll_.wait(timeout, [this](int fd, std::uint32_t events) {
      if (crowd_) crowd_->heard(fd);
      dispatch(fd, events);
    });
  }

  void unpark() override { epoll_.interrupt(); }

 private:
  /// One direction of one socket, where a waiter and an edge meet. Either may come
  /// first. The reactor's lock is held, so a waker may only be moved.
  class Direction {
   public:
    /// False if an edge has come that nobody has heard of: the caller then wakes
    /// the task at once. Otherwise keeps `waker`, and puts any earlier one in the argument.
    bool wait(std::optional<Waker>& waker) {
      // [exercise] A task is about to wait. It must not wait for what has already come.
      if (std::exchange(missed_, false)) return false;
      waker_.swap(waker);
      return true;
      // [end]
    }

    /// An edge has come. Gives the waker to wake, if one is kept.
    std::optional<Waker> notify() {
      // [exercise] See that a task hears of this edge, now or when it comes to wait.
      missed_ = !waker_;
      return std::exchange(waker_, std::nullopt);
      // [end]
    }

   private:
    // [exercise: members] Declare what a direction remembers.
    std::optional<Waker> waker_;
    bool missed_ = false;  // It may be old news. That costs one poll, which is allowed.
    // [end]
  };

  struct Entry {
    Direction reader;
    Direction writer;
    std::uint32_t events = 0;  // What epoll has been asked to watch.
  };

  void dispatch(int fd, std::uint32_t events) {
    constexpr std::uint32_t kBroken = EPOLLERR | EPOLLHUP;
    std::unique_lock lock(mutex_);
    const auto found = sockets_.find(fd);
    if (found == sockets_.end()) return;
    Entry& entry = found->second;
    auto reader = (events & (EPOLLIN | kBroken)) != 0 ? entry.reader.notify() : std::nullopt;
    auto writer = (events & (EPOLLOUT | kBroken)) != 0 ? entry.writer.notify() : std::nullopt;
    lock.unlock();
    if (reader) std::move(*reader).wake();
    if (writer) std::move(*writer).wake();
  }

  std::optional<Crowd> crowd_;
  Epoll epoll_;
  std::mutex mutex_;  // Guards `sockets_`.
  std::unordered_map<int, Entry> sockets_;
};

}  // namespace rt::stealing

#endif  // STEP07_WORK_STEALING_SHARED_REACTOR_H_
