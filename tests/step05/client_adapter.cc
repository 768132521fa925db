#define RT_IN_ADAPTER
#include "tests/step05/client_adapter.h"

#include <cstdint>
#include <expected>
#include <memory>
#include <string>
#include <utility>

#include "step05_server/client.h"

namespace rt::answer {

static ClientConfig config_for(const Orders& orders) {
  return {orders.port, orders.requests, orders.at_once, orders.timeout, orders.on_result};
}

Data request_number(std::int64_t i) { return rt::request_number(i); }
std::unexpected<Error> no_reply_in_time() { return rt::no_reply_in_time(); }
std::unexpected<Error> not_a_greeting(const std::string& reply) {
  return rt::not_a_greeting(reply);
}

Async<Reply> send_data(std::uint16_t port, Data data) {
  return rt::send_data(port, std::move(data));
}

Async<> send_in_turn(const Orders& orders, std::int64_t started) {
  const auto run = std::make_shared<ClientRun>(config_for(orders));
  run->started = started;
  return rt::send_in_turn(run);
}

Async<Tally> run_client(const Orders& orders) { return rt::run_client(config_for(orders)); }

}  // namespace rt::answer
