#ifndef TOOLS_LEARN_TERMINAL_H_
#define TOOLS_LEARN_TERMINAL_H_

// Colour, size, the progress line and single keys. Each falls away when there is no terminal.

#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>
#include <utility>

#include "tools/cli/text.h"
#include "tools/learn/layout.h"
#include "tools/learn/signals.h"
#include "tools/learn/text.h"

namespace rt::learn {

/// An environment variable's value, empty if it is not set.
inline std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// The one that Bazel uses.
inline std::string compiler() { return environment("CC").empty() ? "gcc" : environment("CC"); }

inline bool is_terminal(int fd) { return ::isatty(fd) == 1 && environment("TERM") != "dumb"; }

inline void write_now(std::FILE* stream, std::string_view text) {
  static_cast<void>(std::fwrite(text.data(), 1, text.size(), stream));
  static_cast<void>(std::fflush(stream));
}

inline void print(const Lines& rows) { write_now(stdout, join(rows, "\n") + "\n"); }

enum class Style : std::uint8_t { kBold = 1, kDim = 2, kRed = 31, kGreen = 32, kYellow = 33 };

/// `text` in a style, if standard output is a terminal and NO_COLOR doesn't object.
inline std::string styled(Style style, const std::string& text) {
  if (!cli::use_colour()) return text;
  return "\x1b[" + std::to_string(static_cast<int>(style)) + "m" + text + "\x1b[0m";
}

inline Lines styled_rows(Style style, Lines rows) {
  for (std::string& row : rows) row = styled(style, row);
  return rows;
}

struct Size {
  std::size_t width = 0;
  std::size_t height = 0;
};

inline constexpr Size kRoomForAnything{100'000, 100'000};

/// The size of the terminal on `fd`. A pipe has room for anything.
inline Size terminal_size(int fd = STDOUT_FILENO) {
  if (!is_terminal(fd)) return kRoomForAnything;
  winsize size{};
  if (::ioctl(fd, TIOCGWINSZ, &size) != 0 || size.ws_col == 0 || size.ws_row == 0) return {80, 24};
  return {size.ws_col, size.ws_row};
}

/// Says on standard error what is taking time. On a terminal that is one line, which updates itself
/// and is gone afterwards; in a log it is a new line every ten seconds.
class ProgressLine {
 public:
  explicit ProgressLine(std::string task) : task_(std::move(task)) {}
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() {
    if (live_) write_now(stderr, "\r\x1b[K");
  }

  void update(const std::string& detail) {
    const auto seconds = (std::chrono::steady_clock::now() - start_) / std::chrono::seconds(1);
    const std::string line =
        task_ + "... " + std::to_string(seconds) + " s" + (detail.empty() ? "" : ", " + detail);
    if (live_ && line != shown_) {
      const std::size_t room = terminal_size(STDERR_FILENO).width - 1;
      write_now(stderr, "\r" + line.substr(0, bytes_that_fit(line, room)) + "\x1b[K");
      shown_ = line;
    } else if (!live_ && seconds >= next_log_second_) {
      write_now(stderr, line + "\n");
      next_log_second_ = seconds + 10;
    }
  }

 private:
  std::string task_;
  std::string shown_;
  bool live_ = is_terminal(STDERR_FILENO);
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::int64_t next_log_second_ = 0;
};

/// While this lives, keys arrive one by one and aren't echoed. Ctrl-C still works.
class Keyboard {
 public:
  Keyboard()
      : active_(is_terminal(STDOUT_FILENO) && ::tcgetpgrp(STDIN_FILENO) == ::getpgrp() &&
                ::tcgetattr(STDIN_FILENO, &saved_) == 0) {
    stop_signals();
    claim();
  }
  Keyboard(const Keyboard&) = delete;
  Keyboard& operator=(const Keyboard&) = delete;
  ~Keyboard() {
    if (active_) ::tcsetattr(STDIN_FILENO, TCSAFLUSH, &saved_);
  }

  /// Sets the terminal's mode again, which a shell undoes at Ctrl-Z.
  void claim() const {
    termios mode = saved_;
    mode.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
    mode.c_cc[VMIN] = 1;
    mode.c_cc[VTIME] = 0;
    if (active_) ::tcsetattr(STDIN_FILENO, TCSANOW, &mode);
  }

  /// The descriptor to wait on, or -1 if there is no keyboard.
  int fd() const { return active_ ? STDIN_FILENO : -1; }

  /// The key that was pressed, or 0. A terminal that has gone away reads as 'q'.
  char take() const {
    if (!wait_readable({fd()}, 0)) return 0;
    char key = 0;
    return ::read(fd(), &key, 1) == 1 ? key : 'q';
  }

 private:
  termios saved_{};
  bool active_;
};

}  // namespace rt::learn

#endif  // TOOLS_LEARN_TERMINAL_H_
