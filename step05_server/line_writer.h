// Prints lines without ever making the caller wait for their reader.
//
//   LineWriter out(STDOUT_FILENO);
//   out.start();
//   out.print("from any thread");
//   std::uint64_t dropped = out.finish();
#ifndef STEP05_SERVER_LINE_WRITER_H_
#define STEP05_SERVER_LINE_WRITER_H_

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <climits>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <utility>

namespace rt {

/// A write to a full pipe blocks, and O_NONBLOCK would change that pipe for every
/// process that shares it. So a thread of its own does the writing, from a queue.
/// A line that finds the queue full is dropped, and a later line says so.
class LineWriter {
 public:
  static constexpr std::size_t kQueueBytes = std::size_t{1} << 20;
  static constexpr std::chrono::seconds kLongestFinish{1};

  explicit LineWriter(int fd) : fd_(fd) {}
  LineWriter(const LineWriter&) = delete;
  LineWriter& operator=(const LineWriter&) = delete;
  ~LineWriter() { finish(); }

  /// Begins to write: `first`, if there is one, and then what was printed so far.
  void start(const std::string& first = {}) {
    const std::lock_guard lock(shared_->mutex);
    if (!first.empty()) {
      shared_->queue.insert(0, first + '\n');
      ++shared_->unwritten;
    }
    thread_ = std::thread(write_queue, fd_, shared_);
  }

  /// Any thread may call it.
  void print(std::string_view line) {
    std::unique_lock lock(shared_->mutex);
    if (shared_->queue.size() >= kQueueBytes) {
      ++shared_->unwritten;
      ++gap_;
      return;
    }
    enqueue(line);
    lock.unlock();
    shared_->changed.notify_all();
  }

  /// Adds `last`, however full the queue is, and waits up to kLongestFinish for the
  /// reader. Gives the number of lines, over its whole life, that weren't written.
  std::uint64_t finish(std::string_view last = {}) {
    std::unique_lock lock(shared_->mutex);
    if (!thread_.joinable()) return shared_->unwritten;
    if (!last.empty()) enqueue(last);
    shared_->closed = true;
    shared_->changed.notify_all();
    if (shared_->changed.wait_for(lock, kLongestFinish, [this] { return shared_->ended; })) {
      thread_.join();
    } else {
      thread_.detach();  // It is stuck in a write, and ends with the process.
    }
    return shared_->unwritten;
  }

  /// As in "Dropped 3 lines".
  static std::string dropped(std::uint64_t count) {
    return "Dropped " + std::to_string(count) + (count == 1 ? " line" : " lines");
  }

 private:
  struct Shared {
    std::mutex mutex;  // Never held during a write.
    std::condition_variable changed;
    std::string queue;
    std::uint64_t unwritten = 0;  // Lines that are dropped, queued or being written.
    bool closed = false;
    bool ended = false;
  };

  void enqueue(std::string_view line) {
    if (const std::uint64_t count = std::exchange(gap_, 0); count > 0) {
      append(dropped(count) + " here");
    }
    append(line);
  }

  void append(std::string_view line) {
    shared_->queue.append(line) += '\n';
    shared_->unwritten += 1 + std::ranges::count(line, '\n');
  }

  static void write_queue(int fd, const std::shared_ptr<Shared>& shared) {
    std::unique_lock lock(shared->mutex);
    while (true) {
      shared->changed.wait(lock, [&] { return !shared->queue.empty() || shared->closed; });
      if (shared->queue.empty()) break;
      const std::string batch = std::exchange(shared->queue, {});
      for (std::string_view rest = batch; !rest.empty();) {
        lock.unlock();
        const std::string_view written = write_some(fd, rest);
        lock.lock();
        if (written.empty()) break;  // The reader has left, or the disk is full.
        shared->unwritten -= std::ranges::count(written, '\n');
        rest.remove_prefix(written.size());
      }
    }
    shared->ended = true;
    shared->changed.notify_all();
  }

  /// Gives the part that was written. A pipe takes PIPE_BUF bytes whole or not at
  /// all, so with no more than that, no line is cut or mixed with another writer's.
  static std::string_view write_some(int fd, std::string_view text) {
    const std::size_t line_end = text.rfind('\n', PIPE_BUF - 1);
    if (line_end != std::string_view::npos) text = text.substr(0, line_end + 1);
    while (true) {
      const ssize_t count = ::write(fd, text.data(), text.size());
      if (count >= 0) return text.substr(0, count);
      if (errno != EAGAIN && errno != EINTR) return {};
      pollfd room{fd, POLLOUT, 0};
      ::poll(&room, 1, -1);
    }
  }

  int fd_;
  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
  std::uint64_t gap_ = 0;  // Lines dropped since the last that was queued. Under the mutex.
  std::thread thread_;
};

}  // namespace rt

#endif  // STEP05_SERVER_LINE_WRITER_H_
