// Exercise step05/handler: Serve one client
//
// Task
//   Serve one client, with the futures that you now have. Fill in `handle_client`, `admit` and
//   `refuse`. `reply` and `greet` are given: send everything through them.
//
//   g++ 12 miscompiles some coroutines. Give each `co_await` a statement of its own, never in a
//   condition or in braces, and name aggregates and lambdas on a line before. See
//   step04_executor/5-coroutines.md#the-g-12-traps.
//
// Contract
//   - A good request, of at most `config.max_bytes` of text, is logged as `"Received message: "`
//     and its `describe`, unless `config.log` is empty. After `config.delay`, `greet` it.
//   - Any other client gets `refusal(cause, stream.input(), config)`, with no delay and no
//     greeting. `refusal` does the logging, so call it once.
//   - The whole request has one `config.timeout` in which to arrive. The delay is no part of that.
//     When the time is up, the cause is `kTimedOut`, and right after the reply the handler shuts
//     down writing and ends.
//   - After any other refusal, shut down writing and `discard_input`, for at most one more
//     `config.timeout`.
//   - Nothing that a client does makes the handler throw.
//
// Check
//   ./bazelw test //tests/step05:handler
//
// Help
//   step05_server/5-one-connection.md#the-handler
//   ./bazelw run //:learn -- hint step05/handler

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
#include "tools/exercises/not_started.h"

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
  // TODO: Send the `refusal`, shut down writing, and discard the rest.
  rt::not_started();
}

/// Reads and logs the request, and is true if it is good. A bad one is refused.
/// A client whose time is up is told so, and not waited for any longer.
inline Async<bool> admit(TcpStream& stream, const ServerConfig& config) {
  const StopReading on_stop(stream, config.stop);
  // TODO: Read one request. The timeout is for all of it, not for each piece.
  rt::not_started();
}

/// Serves one connection. It closes when this coroutine is destroyed.
inline Async<> handle_client(TcpStream stream, const ServerConfig& config) {
  // TODO: Admit the request, wait the delay, and `greet`.
  rt::not_started();
}

}  // namespace rt

#endif  // STEP05_SERVER_HANDLER_H_
