// One select loop, on a reader that loses bytes when it is cancelled and on one that does not.
#ifndef STEP06_COORDINATION_DEMO_HALF_A_MESSAGE_H_
#define STEP06_COORDINATION_DEMO_HALF_A_MESSAGE_H_

#include <cstddef>
#include <cstdio>
#include <optional>
#include <string>
#include <utility>
#include <variant>

#include "step04_executor/sleep.h"
#include "step05_server/demo/scaffolding.h"
#include "step05_server/sender.h"
#include "step06_coordination/buf_reader.h"
#include "step06_coordination/select.h"
#include "trace/hook.h"

namespace rt::scenes {

/// Right for as long as every `read_line` is awaited to its end.
class HastyReader {
 public:
  explicit HastyReader(TcpStream& stream) : input_(stream) {}

  Async<IoResult<std::optional<std::string>>> read_line(std::size_t limit) {
    std::string line;
    while (line.size() < limit) {
      if (input_.buffered().empty()) {
        const std::size_t count = co_await must(input_.fill());
        if (count == 0) co_return std::nullopt;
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
    const std::optional<std::string> line = must(std::get<0>(first));
    if (!line) co_return;
    std::printf("The server obeys: \"%s\"\n", line->c_str());
  }
}

/// A network may hold up any part of a message.
inline Async<> give_orders(TcpStream stream) {
  co_await must(TcpSender(stream, "tidy up\ndo not "));
  co_await sleep(120ms);
  co_await must(TcpSender(stream, "delete the backups\n"));
}

template <class Reader>
void orders_through() {
  auto [near, far] = connected_pair();
  SceneExecutor executor;
  executor.spawn(obey_lines<Reader>(std::move(far)), "server");
  executor.spawn(give_orders(std::move(near)), "client");
  executor.run();
}

inline void half_a_line() { orders_through<HastyReader>(); }
inline void whole_line() { orders_through<BufReader>(); }

}  // namespace rt::scenes

#endif  // STEP06_COORDINATION_DEMO_HALF_A_MESSAGE_H_
