// One select loop, on a reader that loses bytes when it is cancelled and on one that does not.
#ifndef STEP06_COORDINATION_DEMO_HALF_A_MESSAGE_H_
#define STEP06_COORDINATION_DEMO_HALF_A_MESSAGE_H_

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <cstddef>
#include <cstdio>
#include <expected>
#include <memory>
#include <optional>
#include <string>
#include <system_error>
#include <variant>

#include "step04_executor/executor.h"
#include "step04_executor/sleep.h"
#include "step05_server/reactor.h"
#include "step05_server/sender.h"
#include "step06_coordination/buf_reader.h"
#include "step06_coordination/select.h"
#include "trace/hook.h"

namespace rt::scenes {

using namespace std::chrono_literals;

/// Right for as long as every `read_line` is awaited to its end.
class HastyReader {
 public:
  explicit HastyReader(TcpStream& stream) : input_(stream) {}

  Async<IoResult<std::optional<std::string>>> read_line(std::size_t limit) {
    std::string line;
    while (line.size() < limit) {
      if (input_.buffered().empty()) {
        const IoResult<std::size_t> count = co_await input_.fill();
        if (!count) co_return std::unexpected(count.error());
        if (*count == 0) co_return std::nullopt;
      }
      const char byte = input_.buffered().front();
      input_.consume(1);
      if (byte == '\n') co_return line;
      line += byte;
    }
    co_return failure("the line is too long");
  }

 private:
  BufReader input_;
};

/// Obeys each line, and does its chores whenever 100 ms pass without one.
template <class Reader>
Async<> obey_lines(TcpStream stream) {
  Reader reader(stream);
  while (true) {
    auto first = co_await select(reader.read_line(80), sleep(100ms));
    if (first.index() == 1) {
      std::puts("The server does its chores");
      trace::note("chores");
      continue;
    }
    const std::optional<std::string> line = std::get<0>(first).value();
    if (!line) co_return;
    std::printf("The server obeys: \"%s\"\n", line->c_str());
  }
}

/// A network may hold up any part of a message.
inline Async<IoResult<Unit>> give_orders(TcpStream stream) {
  IoResult<Unit> begun = co_await TcpSender(stream, "do not ");
  if (!begun) co_return begun;
  co_await sleep(120ms);
  IoResult<Unit> sent = co_await TcpSender(stream, "delete the backups\ntidy up\n");
  co_return sent;
}

template <class Reader>
void orders_through() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()) < 0) {
    throw std::system_error(errno, std::system_category(), "socketpair");
  }
  Executor executor(std::make_shared<Reactor>());
  auto server = executor.spawn(obey_lines<Reader>(TcpStream(Socket(ends[0]))), "server");
  auto client = executor.spawn(give_orders(TcpStream(Socket(ends[1]))), "client");
  executor.run();
  server.wait();
  client.wait().value();
}

inline void half_a_line() { orders_through<HastyReader>(); }
inline void whole_line() { orders_through<BufReader>(); }

}  // namespace rt::scenes

#endif  // STEP06_COORDINATION_DEMO_HALF_A_MESSAGE_H_
