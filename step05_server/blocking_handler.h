// `handle_client` without futures: every wait holds the whole thread.
#ifndef STEP05_SERVER_BLOCKING_HANDLER_H_
#define STEP05_SERVER_BLOCKING_HANDLER_H_

#include <poll.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <climits>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <thread>
#include <utility>

#include "step05_server/discard.h"
#include "step05_server/refusal.h"
#include "step05_server/stop_reading.h"
#include "trace/hook.h"

namespace rt::blocking {

inline constexpr Duration kDelayAfterStop = std::chrono::seconds(2);

using Buffer = std::array<char, 1024>;  // Small, since every thread has its own.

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

/// If the client's stream ends first, it notes that in `input`.
inline IoResult<Data> read_request(int fd, std::span<char> buffer, const ServerConfig& config,
                                   Input* input = nullptr) {
  const Instant deadline = deadline_for(config);
  Decoder decoder(config.max_bytes);
  while (true) {
    const IoResult<std::size_t> count = read(fd, buffer, deadline);
    if (!count) return std::unexpected(count.error());
    if (*count == 0) {
      if (input != nullptr) *input = Input::kEnded;
      return cut_short();
    }
    IoResult<std::optional<Data>> decoded = decoder.feed({buffer.data(), *count});
    if (!decoded) return std::unexpected(decoded.error());
    if (std::optional<Data>& data = *decoded) return std::move(*data);
  }
}

/// Reads until the client stops sending, or the timeout, and keeps nothing.
inline void discard_input(int fd, const ServerConfig& config) {
  Buffer buffer;
  const Instant deadline = deadline_for(config);
  while (real_clock().now() < deadline && read(fd, buffer, deadline).value_or(0) > 0) {
  }
}

inline bool admit(const TcpStream& stream, const ServerConfig& config) {
  const StopReading on_stop(stream, config.stop);
  Buffer buffer;
  Input input = Input::kOpen;
  const IoResult<Data> request = read_request(stream.fd(), buffer, config, &input);
  if (request) {
    if (config.log) config.log("Received message: " + describe(*request));
    return true;
  }
  const bool late = request.error().number == ETIMEDOUT;
  reply(stream.fd(), refusal(late ? kTimedOut : request.error().cause, input, config), config);
  stream.shutdown_write();
  if (!late) discard_input(stream.fd(), config);
  return false;
}

/// Sleeps for the delay, but for no more than kDelayAfterStop once a stop is requested.
inline void wait_delay(const ServerConfig& config) {
  const trace::Parked parked(&config, "sleep");
  if (config.delay > kDelayAfterStop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    const Instant end = after(real_clock().now(), config.delay - kDelayAfterStop);
    std::condition_variable_any().wait_until(lock, config.stop, end, [] { return false; });
  }
  std::this_thread::sleep_for(std::min(config.delay, kDelayAfterStop));
}

/// Ends our side before the close, which is a reset if the client has sent more.
inline void greet(const TcpStream& stream, const ServerConfig& config) {
  reply(stream.fd(), kGreeting, config);
  stream.shutdown_write();
  if (!discard_one_byte(stream)) return;
  const StopReading on_stop(stream, config.stop);
  discard_input(stream.fd(), config);
}

inline void handle_client(TcpStream stream, const ServerConfig& config) {
  if (!blocking::admit(stream, config)) return;
  wait_delay(config);
  blocking::greet(stream, config);
}

}  // namespace rt::blocking

#endif  // STEP05_SERVER_BLOCKING_HANDLER_H_
