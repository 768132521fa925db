// What the handler's tests see of the file that they check.
#ifndef TESTS_STEP05_HANDLER_ADAPTER_H_
#define TESTS_STEP05_HANDLER_ADAPTER_H_

#include <utility>

#include "step04_executor/timeout.h"
#include "step05_server/discard.h"
#include "step05_server/request_reader.h"
#include "step05_server/sender.h"
#include "step05_server/server_config.h"
#include "tests/step05/compiled_once.h"

namespace rt {

namespace answer {

Async<> handle_client(TcpStream stream, const ServerConfig& config);

using Discard = decltype(discard_input(std::declval<TcpStream&>()));

}  // namespace answer

RT_ONCE class Async<bool>;
RT_ONCE class Awaiter<Async<>>;
RT_ONCE class Awaiter<Async<bool>>;
RT_ONCE class Timeout<TcpSender>;
RT_ONCE class Timeout<RequestReader>;
RT_ONCE class Timeout<answer::Discard>;
RT_ONCE class Awaiter<Timeout<TcpSender>>;
RT_ONCE class Awaiter<Timeout<RequestReader>>;
RT_ONCE class Awaiter<Timeout<answer::Discard>>;

}  // namespace rt

#endif  // TESTS_STEP05_HANDLER_ADAPTER_H_
