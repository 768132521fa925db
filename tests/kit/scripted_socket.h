// One socket that exists only in the check, which plays both the kernel and the peer.
// A ScriptedNetwork makes them, and sends the system calls here.
#ifndef TESTS_KIT_SCRIPTED_SOCKET_H_
#define TESTS_KIT_SCRIPTED_SOCKET_H_

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <string_view>

#include "tests/kit/function.h"

namespace rt::kit {

/// Starts with nothing to read and endless room to write. Every call on it enters the step log.
/// A call after the close fails the check, and so do endless calls that get nowhere.
/// Use it from one thread at a time.
class ScriptedSocket {
 public:
  enum class Side : std::uint8_t { kRead, kWrite };
  static constexpr std::size_t kEndless = SIZE_MAX / 2;

  /// `on_ready` hears whenever a call that said EAGAIN may now say something else.
  ScriptedSocket(std::string name, int fd, Function<void(Side)> on_ready);
  ScriptedSocket(const ScriptedSocket&) = delete;
  ScriptedSocket& operator=(const ScriptedSocket&) = delete;
  ~ScriptedSocket();

  /// One read gives no more than one such piece.
  void arrive(std::string_view piece);
  /// After the pieces, reads give 0.
  void end_input();
  /// After the pieces, every read gives one byte, so that none ever has to wait.
  void flood();
  /// As on Linux: the pieces can still be read, and one call fails with ECONNRESET. From then on
  /// reads give 0 and writes fail with EPIPE.
  void reset();
  /// Runs `action` at the end of every read that gives bytes.
  void on_read(Function<void()> action);

  /// Writes take this many more bytes in all, and then say EAGAIN.
  void set_room(std::size_t bytes);
  /// No one write takes more than this.
  void limit_writes(std::size_t bytes) { write_limit_ = bytes; }
  /// Runs `action` at the end of every write that takes bytes.
  void on_write(Function<void()> action);

  /// One more call fails, such as with EINTR, before any succeeds. An accept counts as a read.
  void fail_next(Side side, int error);

  /// Makes this a listener, on which `connection` is waiting.
  void queue(ScriptedSocket& connection);
  /// Every accept fails, such as with EMFILE, until this is called with 0. As on Linux, the
  /// connections stay queued and no event announces the end.
  void fail_accepts(int error);

  /// A connect is in progress until `finish_connect`, which gives its error or 0.
  void stall_connect();
  void finish_connect(int error = 0);

  const std::string& name() const { return name_; }
  int fd() const { return fd_; }
  const std::string& written() const { return written_; }
  std::size_t unread() const;
  /// How many reads and accepts, or writes and connects, have been made, with any result.
  int calls(Side side) const { return side == Side::kRead ? reads_.calls : writes_.calls; }
  bool read_shut() const { return read_shut_; }
  bool write_shut() const { return write_shut_; }
  bool closed() const { return closed_; }

  // The system calls. Each fails with -1 and errno.
  ssize_t recv(std::span<char> buffer);
  ssize_t send(std::string_view bytes);
  int accept();
  int connect();
  int shutdown(int how);
  int close();

 private:
  struct Direction {
    std::deque<int> errors;
    int calls = 0;
  };

  int begin_call(std::string_view call, Direction& direction);
  void expect_open(std::string_view call) const;
  int succeed(std::string_view call, const std::string& result, std::size_t count);
  int fail_with(std::string_view call, int error);
  void count_fruitless(const std::string& line);
  void announce(const std::string& event, Side side);

  std::string name_;
  int fd_;
  Function<void(Side)> on_ready_;
  Function<void()> on_read_;
  Function<void()> on_write_;
  Direction reads_;
  Direction writes_;
  int fruitless_calls_ = 0;

  std::deque<std::string> pieces_;
  std::size_t taken_ = 0;  // Of the first piece.
  bool ended_ = false;
  bool read_shut_ = false;
  bool flooded_ = false;
  bool reset_unreported_ = false;
  bool was_reset_ = false;

  std::string written_;
  std::size_t room_ = kEndless;
  std::size_t write_limit_ = kEndless;
  bool write_shut_ = false;
  bool closed_ = false;

  std::deque<int> backlog_;
  int accept_error_ = 0;
  int connect_error_ = 0;
};

}  // namespace rt::kit

#endif  // TESTS_KIT_SCRIPTED_SOCKET_H_
