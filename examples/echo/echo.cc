// Sends every client its own bytes back, on three workers, until Enter is pressed.
#include <array>
#include <cstddef>
#include <iostream>
#include <string>
#include <utility>

#include "step02_future/poll_fn.h"
#include "step04_executor/timeout.h"
#include "step05_server/sender.h"
#include "step05_server/server.h"
#include "step05_server/stop_reading.h"

rt::Async<> echo(rt::TcpStream stream, const rt::ServerConfig& config) {
  const rt::StopReading on_stop(stream, config.stop);  // A shutdown ends a read that waits.
  std::array<char, 4096> buffer;
  while (!config.stop.stop_requested()) {
    auto read = rt::poll_fn([&](rt::Context& cx) { return stream.poll_read(cx, buffer); });
    const rt::IoResult<std::size_t> count = co_await read;
    if (!count || *count == 0) break;

    rt::TcpSender send(stream, std::string(buffer.data(), *count));
    const auto in_time = co_await rt::timeout(config.timeout, std::move(send));
    if (!in_time || !*in_time) break;
  }
}

int main() {
  rt::IoResult<rt::TcpListener> listener = rt::TcpListener::bind(0);  // Any free port.
  if (!listener) {
    std::cerr << listener.error().cause << '\n';
    return 1;
  }
  const auto port = listener->port();
  rt::Server server(std::move(*listener), rt::ServerConfig{}, echo);
  std::cout << "Echoing on port " << port << '\n' << std::flush;
  std::cin.get();
  std::cout << "Served " << server.stop().connections << " connections\n";
}
