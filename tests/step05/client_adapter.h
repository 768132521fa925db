// What the client's tests see of the file that they check.
#ifndef TESTS_STEP05_CLIENT_ADAPTER_H_
#define TESTS_STEP05_CLIENT_ADAPTER_H_

#include <cstdint>
#include <expected>
#include <functional>
#include <string>
#include <string_view>

#include "step04_executor/spawner.h"
#include "step04_executor/timeout.h"
#include "step05_server/receiver.h"
#include "step05_server/sender.h"
#include "step05_server/tally.h"
#include "tests/step05/compiled_once.h"

namespace rt {

namespace answer {

using Reply = IoResult<std::string>;

/// The fields of a ClientConfig.
struct Orders {
  std::uint16_t port = 0;
  std::int64_t requests = 0;
  std::int64_t at_once = 0;
  Duration timeout{};
  std::function<void(const Reply&)> on_result;
};

Data request_number(std::int64_t i);
std::unexpected<Error> no_reply_in_time();
std::unexpected<Error> not_a_greeting(const std::string& reply);

Async<Reply> send_data(std::uint16_t port, Data data);
/// In a run that has started `started` requests already.
Async<> send_in_turn(const Orders& orders, std::int64_t started);
Async<Tally> run_client(const Orders& orders);

}  // namespace answer

RT_ONCE class Async<Tally>;
RT_ONCE class Async<answer::Reply>;
RT_ONCE class Async<IoResult<TcpStream>>;
RT_ONCE struct Promise<Tally>;
RT_ONCE struct Promise<answer::Reply>;
RT_ONCE struct Promise<IoResult<TcpStream>>;
RT_ONCE class Timeout<Async<answer::Reply>>;
RT_ONCE class JoinHandle<Unit>;
RT_ONCE class Awaiter<Timeout<Async<answer::Reply>>>;
RT_ONCE class Awaiter<Async<IoResult<TcpStream>>>;
RT_ONCE class Awaiter<TcpSender>;
RT_ONCE class Awaiter<TcpReceiver>;
RT_ONCE class Awaiter<JoinHandle<Unit>>;
RT_ONCE JoinHandle<Unit> spawn(Async<>, std::string_view);

}  // namespace rt

#endif  // TESTS_STEP05_CLIENT_ADAPTER_H_
