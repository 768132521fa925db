#include "tests/kit/scripted_socket.h"

#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "tests/kit/mistakes.h"
#include "tests/kit/verdict.h"

namespace rt::kit {
namespace {

constexpr int kMostFruitlessCalls = 5000;

constexpr Mistake kUsedAfterClose{"a socket used after it was closed",
                                  "A stream lives for as long as any future that borrows it."};

std::string in_words(std::size_t bytes) {
  return std::to_string(bytes) + (bytes == 1 ? " byte" : " bytes");
}

}  // namespace

ScriptedSocket::ScriptedSocket(std::string name, int fd, Function<void(Side)> on_ready)
    : name_(std::move(name)), fd_(fd), on_ready_(std::move(on_ready)) {}

ScriptedSocket::~ScriptedSocket() = default;

void ScriptedSocket::arrive(std::string_view piece) {
  if (piece.empty()) return;
  pieces_.emplace_back(piece);
  announce("the peer sends " + in_words(piece.size()), Side::kRead);
}

void ScriptedSocket::end_input() {
  ended_ = true;
  announce("the peer stops sending", Side::kRead);
}

void ScriptedSocket::flood() {
  flooded_ = true;
  announce("the peer starts to send without end", Side::kRead);
}

void ScriptedSocket::reset() {
  ended_ = was_reset_ = reset_unreported_ = true;
  announce("the peer resets the connection", Side::kRead);
  on_ready_(Side::kWrite);
}

void ScriptedSocket::on_read(Function<void()> action) { on_read_ = std::move(action); }

void ScriptedSocket::set_room(std::size_t bytes) {
  room_ = bytes;
  if (bytes == 0) return step(name_ + ": there is no room to write");
  announce("there is room for " + (bytes == kEndless ? "everything" : in_words(bytes)),
           Side::kWrite);
}

void ScriptedSocket::on_write(Function<void()> action) { on_write_ = std::move(action); }

void ScriptedSocket::fail_next(Side side, int error) {
  (side == Side::kRead ? reads_ : writes_).errors.push_back(error);
  on_ready_(side);
}

void ScriptedSocket::queue(ScriptedSocket& connection) {
  backlog_.push_back(connection.fd());
  announce(connection.name() + " is waiting", Side::kRead);
}

void ScriptedSocket::fail_accepts(int error) {
  accept_error_ = error;
  step(name_ + (error == 0 ? ": accepts work again" : ": accepts start to fail"));
}

void ScriptedSocket::stall_connect() { connect_error_ = EINPROGRESS; }

void ScriptedSocket::finish_connect(int error) {
  connect_error_ = error;
  announce(error == 0 ? "the handshake is over" : "the handshake fails", Side::kWrite);
}

std::size_t ScriptedSocket::unread() const {
  std::size_t total = 0;
  for (const std::string& piece : pieces_) total += piece.size();
  return total - taken_;
}

ssize_t ScriptedSocket::recv(std::span<char> buffer) {
  if (const int error = begin_call("recv", reads_)) return fail_with("recv", error);
  if (buffer.empty()) return succeed("recv", "gives 0, for its buffer is empty", 0);
  if (pieces_.empty() && flooded_ && !ended_) pieces_.emplace_back("x");
  if (!pieces_.empty()) {
    const std::size_t count = pieces_.front().copy(buffer.data(), buffer.size(), taken_);
    taken_ += count;
    if (taken_ == pieces_.front().size()) {
      pieces_.pop_front();
      taken_ = 0;
    }
    const int result = succeed("recv", "gives " + in_words(count), count);
    if (on_read_) on_read_();
    return result;
  }
  if (std::exchange(reset_unreported_, false)) return fail_with("recv", ECONNRESET);
  return ended_ ? succeed("recv", "gives 0: the end", 0) : fail_with("recv", EAGAIN);
}

ssize_t ScriptedSocket::send(std::string_view bytes) {
  if (const int error = begin_call("send", writes_)) return fail_with("send", error);
  if (std::exchange(reset_unreported_, false)) return fail_with("send", ECONNRESET);
  if (was_reset_ || write_shut_) return fail_with("send", EPIPE);
  if (room_ == 0 && !bytes.empty()) return fail_with("send", EAGAIN);
  const std::size_t count = std::min({bytes.size(), room_, write_limit_});
  written_.append(bytes.substr(0, count));
  room_ -= count;
  const int result =
      succeed("send", "takes " + std::to_string(count) + " of " + in_words(bytes.size()), count);
  if (on_write_ && count > 0) on_write_();
  return result;
}

int ScriptedSocket::accept() {
  if (const int error = begin_call("accept", reads_)) return fail_with("accept", error);
  if (accept_error_ != 0) return fail_with("accept", accept_error_);
  if (backlog_.empty()) return fail_with("accept", EAGAIN);
  const int accepted = backlog_.front();
  backlog_.pop_front();
  return succeed("accept", "gives a connection", accepted);
}

int ScriptedSocket::connect() {
  if (const int error = begin_call("connect", writes_)) return fail_with("connect", error);
  if (connect_error_ == 0) return succeed("connect", "succeeds", 0);
  const int error = connect_error_;
  if (error == EINPROGRESS) connect_error_ = EALREADY;
  return fail_with("connect", error);
}

int ScriptedSocket::shutdown(int how) {
  expect_open("shutdown");
  if (how != SHUT_RD) {
    write_shut_ = true;
    announce("its writing side is shut down", Side::kWrite);
  }
  if (how != SHUT_WR) {
    ended_ = read_shut_ = true;
    announce("its reading side is shut down", Side::kRead);
  }
  return 0;
}

int ScriptedSocket::close() {
  expect_open("close");
  closed_ = true;
  step(name_ + " is closed" + (pieces_.empty() ? "" : " with " + in_words(unread()) + " unread"));
  return 0;
}

/// The error that this call has been told to fail with, or 0.
int ScriptedSocket::begin_call(std::string_view call, Direction& direction) {
  expect_open(call);
  ++direction.calls;
  if (direction.errors.empty()) return 0;
  const int error = direction.errors.front();
  direction.errors.pop_front();
  return error;
}

void ScriptedSocket::expect_open(std::string_view call) const {
  if (closed_)
    fail(kUsedAfterClose, name_ + " is closed, yet " + std::string(call) + " is called.");
}

int ScriptedSocket::succeed(std::string_view call, const std::string& result, std::size_t count) {
  const std::string line = name_ + ": " + std::string(call) + " " + result;
  if (count == 0) {
    count_fruitless(line);
  } else {
    step(line);
    fruitless_calls_ = 0;
  }
  return static_cast<int>(count);
}

int ScriptedSocket::fail_with(std::string_view call, int error) {
  count_fruitless(name_ + ": " + std::string(call) + " says " + ::strerrorname_np(error));
  errno = error;
  return -1;
}

void ScriptedSocket::count_fruitless(const std::string& line) {
  step(line);
  if (++fruitless_calls_ < kMostFruitlessCalls) return;
  fail(kSpinning,
       std::to_string(kMostFruitlessCalls) + " calls in a row got nowhere. The last, on " + line);
}

void ScriptedSocket::announce(const std::string& event, Side side) {
  step(name_ + ": " + event);
  fruitless_calls_ = 0;
  on_ready_(side);
}

}  // namespace rt::kit
