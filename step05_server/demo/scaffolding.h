// What the small scenes stand on: a connection with both ends in hand, and a thread for tasks.
#ifndef STEP05_SERVER_DEMO_SCAFFOLDING_H_
#define STEP05_SERVER_DEMO_SCAFFOLDING_H_

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <cerrno>
#include <chrono>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "step03_combinators/map.h"
#include "step04_executor/executor.h"
#include "step05_server/reactor.h"
#include "step05_server/tcp_stream.h"

namespace rt::scenes {

using namespace std::chrono_literals;

/// The value. An error fails the scene.
template <class T>
T must(IoResult<T> result) {
  if (!result) throw std::runtime_error(result.error().cause);
  return std::move(*result);
}

/// The same for a future's output.
auto must(Future auto future) {
  return std::move(future) | map([](auto result) { return must(std::move(result)); });
}

/// Both ends of one TCP connection over loopback. It is made with blocking
/// calls, so that a scene's timeline has no task for it.
inline std::pair<TcpStream, TcpStream> connected_pair() {
  const auto checked = [](int result) {
    if (result < 0) throw std::system_error(errno, std::system_category(), "connected_pair");
    return result;
  };
  sockaddr_in address = loopback(0);
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  const Socket listener(checked(::socket(AF_INET, SOCK_STREAM, 0)));
  checked(::bind(listener.fd(), generic, size));
  checked(::listen(listener.fd(), 1));
  checked(::getsockname(listener.fd(), generic, &size));

  Socket client(checked(::socket(AF_INET, SOCK_STREAM, 0)));
  const int room = 64 << 10;  // Left alone it grows to megabytes, and few writes would be short.
  checked(::setsockopt(client.fd(), SOL_SOCKET, SO_SNDBUF, &room, sizeof room));
  checked(::connect(client.fd(), generic, size));
  checked(::fcntl(client.fd(), F_SETFL, O_NONBLOCK));
  Socket server(checked(socket_calls().accept(listener.fd(), address)));
  return {TcpStream(std::move(client)), TcpStream(std::move(server))};
}

/// An executor whose `run` throws if a task did.
class SceneExecutor {
 public:
  explicit SceneExecutor(std::shared_ptr<Driver> driver = std::make_shared<Reactor>())
      : executor_(std::move(driver)) {}

  void spawn(Async<> task, std::string_view name) {
    handles_.push_back(executor_.spawn(std::move(task), name));
  }

  void run() {
    executor_.run();
    for (JoinHandle<Unit>& handle : std::exchange(handles_, {})) handle.wait();
  }

  std::uint64_t polls() const { return executor_.polls(); }

 private:
  Executor executor_;
  std::vector<JoinHandle<Unit>> handles_;
};

}  // namespace rt::scenes

#endif  // STEP05_SERVER_DEMO_SCAFFOLDING_H_
