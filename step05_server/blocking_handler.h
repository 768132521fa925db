// `handle_client` without futures: every wait holds the whole thread.
#ifndef STEP05_SERVER_BLOCKING_HANDLER_H_
#define STEP05_SERVER_BLOCKING_HANDLER_H_

#include <poll.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <thread>
#include <utility>

#include "step05_server/refusal.h"
#include "step05_server/stop_reading.h"
#include "trace/hook.h"

namespace rt::blocking {

inline Instant deadline_for(const ServerConfig& config) {
  return after(real_clock().now(), config.timeout);
}

/// Repeats `call` until it needn't wait. It waits no later than the deadline,
/// and then fails with ETIMEDOUT.
template <class Call>
IoResult<std::size_t> retry(pollfd socket, Instant deadline, const char* name, Call call) {
  while (true) {
    const auto count = call();
    if (count >= 0) return static_cast<std::size_t>(count);
    if (errno != EAGAIN && errno != EINTR) return system_failure(name, errno);
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - real_clock().now());
    if (left.count() <= 0) return system_failure(name, ETIMEDOUT);
    const trace::Parked parked(&socket, "socket");
    ::poll(&socket, 1, static_cast<int>(std::min<std::int64_t>(left.count(), INT_MAX)));
  }
}

inline IoResult<std::size_t> read(int fd, std::span<char> buffer, Instant deadline) {
  return retry({fd, POLLIN, 0}, deadline, "recv", [&] { return socket_calls().recv(fd, buffer); });
}

inline void reply(int fd, std::string_view text, const ServerConfig& config) {
  const Instant deadline = deadline_for(config);
  while (!text.empty()) {
    const IoResult<std::size_t> count =
        retry({fd, POLLOUT, 0}, deadline, "send", [&] { return socket_calls().send(fd, text); });
    if (!count) return;
    text.remove_prefix(*count);
  }
}

inline IoResult<Data> read_request(int fd, std::span<char> buffer, const ServerConfig& config) {
  const Instant deadline = deadline_for(config);
  Decoder decoder(config.max_bytes);
  while (true) {
    const IoResult<std::size_t> count = read(fd, buffer, deadline);
    if (!count) return std::unexpected(count.error());
    if (*count == 0) return cut_short();
    IoResult<std::optional<Data>> decoded = decoder.feed({buffer.data(), *count});
    if (!decoded) return std::unexpected(decoded.error());
    if (std::optional<Data>& data = *decoded) return std::move(*data);
  }
}

inline bool admit(const TcpStream& stream, const ServerConfig& config) {
  const StopReading on_stop(stream, config.stop);
  std::array<char, 1024> buffer;  // Small, since every thread has its own.
  const IoResult<Data> request = read_request(stream.fd(), buffer, config);
  if (request) {
    if (config.log) config.log("Received message: " + describe(*request));
    return true;
  }
  if (request.error().number == ETIMEDOUT) {
    reply(stream.fd(), refusal(kTimedOut, config), config);
    return false;
  }
  reply(stream.fd(), refusal(request.error().cause, config), config);
  stream.shutdown_write();
  const Instant deadline = deadline_for(config);
  while (real_clock().now() < deadline && read(stream.fd(), buffer, deadline).value_or(0) > 0) {
  }
  return false;
}

inline void handle_client(TcpStream stream, const ServerConfig& config) {
  if (!blocking::admit(stream, config)) return;
  {
    const trace::Parked parked(&stream, "sleep");
    std::this_thread::sleep_for(config.delay);
  }
  reply(stream.fd(), kGreeting, config);
}

}  // namespace rt::blocking

#endif  // STEP05_SERVER_BLOCKING_HANDLER_H_
