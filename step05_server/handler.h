// One client, from its first byte to the close.
//
// These are several small coroutines, not one big one, to save memory. A frame
// has room for every future that its body ever awaits. This way a connection
// that is sitting out the delay holds only the frame of `handle_client`.
#ifndef STEP05_SERVER_HANDLER_H_
#define STEP05_SERVER_HANDLER_H_

#include <string>
#include <utility>

#include "step04_executor/async.h"
#include "step04_executor/sleep.h"
#include "step04_executor/timeout.h"
#include "step05_server/discard.h"
#include "step05_server/refusal.h"
#include "step05_server/request_reader.h"
#include "step05_server/sender.h"
#include "step05_server/server_config.h"
#include "step05_server/stop_reading.h"

namespace rt {

/// Sends `text`, giving up after the timeout. If the client has left, there is
/// nobody to tell, so that is no error.
inline Async<> reply(TcpStream& stream, std::string text, const ServerConfig& config) {
  co_await timeout(config.timeout, TcpSender(stream, std::move(text)));
}

/// Sends the greeting, and makes sure that the client gets to read it.
///
/// A close is a reset if the client has sent more than its request. With our side
/// ended first, that comes too late to matter, unless the client is still sending.
/// So only a client that has sent more is waited for.
inline Async<> greet(TcpStream& stream, const ServerConfig& config) {
  stream.cork();
  co_await reply(stream, std::string(kGreeting), config);
  stream.shutdown_write();
  if (!discard_one_byte(stream)) co_return;
  const StopReading on_stop(stream, config.stop);
  co_await timeout(config.timeout, discard_input(stream));
}

/// Tells the client why its request is bad, and makes sure that it gets to read
/// that: ends our side, then discards its input until it ends too, or the timeout.
inline Async<> refuse(TcpStream& stream, std::string cause, const ServerConfig& config) {
  // [exercise] Send the `refusal`, shut down writing, and discard the rest.
  co_await reply(stream, refusal(cause, stream.input(), config), config);
  stream.shutdown_write();
  co_await timeout(config.timeout, discard_input(stream));
  // [end]
}

/// Reads and logs the request, and is true if it is good. A bad one is refused.
/// A client whose time is up is told so, and not waited for any longer.
inline Async<bool> admit(TcpStream& stream, const ServerConfig& config) {
  const StopReading on_stop(stream, config.stop);
  // [exercise] Read one request. The timeout is for all of it, not for each piece.
  const Result<IoResult<Data>, TimedOut> in_time =
      co_await timeout(config.timeout, RequestReader(stream, config.max_bytes));
  if (in_time && *in_time) {
    if (config.log) config.log("Received message: " + describe(**in_time));
    co_return true;
  }
  if (in_time) {
    co_await refuse(stream, in_time->error().cause, config);
  } else {
    co_await reply(stream, refusal(kTimedOut, stream.input(), config), config);
    stream.shutdown_write();  // Or a byte that comes just now makes the close a reset.
  }
  co_return false;
  // [end]
}

/// Serves one connection. It closes when this coroutine is destroyed.
inline Async<> handle_client(TcpStream stream, const ServerConfig& config) {
  // [exercise] Admit the request, wait the delay, and `greet`.
  const bool admitted = co_await admit(stream, config);
  if (!admitted) co_return;
  co_await sleep(config.delay);
  co_await greet(stream, config);
  // [end]
}

}  // namespace rt

#endif  // STEP05_SERVER_HANDLER_H_
