#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstddef>
#include <exception>
#include <functional>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "step05_server/codec.h"
#include "tests/kit/check.h"
#include "tests/kit/coroutine_traps.h"
#include "tests/step05/handler_adapter.h"
#include "tests/step05/virtual_world.h"

namespace rt::handler_test {

using namespace std::chrono_literals;
using Side = kit::ScriptedSocket::Side;

constexpr kit::Mistake kNoDeadline{
    "a wait with no deadline",
    "Every wait for a client has a timeout, or one silent client holds its socket for ever."};
constexpr kit::Mistake kWrongDeadline{
    "a deadline in the wrong place",
    "One timeout covers the whole request, and not the delay. After it, the client is told and "
    "dropped at once."};
constexpr kit::Mistake kWrongDelay{
    "a reply at the wrong time",
    "A good request waits `config.delay` from its last byte, in `sleep`. A bad one doesn't wait."};
constexpr kit::Mistake kWrongReply{
    "a wrong reply",
    "A good request gets the greeting, a bad one its refusal, and none gets both."};
constexpr kit::Mistake kRefusalAtRisk{
    "a refusal that the client may never read",
    "A close with unread input sends a reset, which can destroy the reply. So shut down writing, "
    "and read on until the client ends."};
constexpr kit::Mistake kWrongLog{"a wrong log",
                                 "A request gets one line, and only if `config.log` isn't empty."};

// The delay is the longer, so that a timeout which counts it runs out.
constexpr Duration kTimeout = 2s;
constexpr Duration kDelay = 3s;
constexpr std::size_t kMaxBytes = 100;

const Data kRequest{7, 8, "Hello, server!"};
const std::string kBadRequest = serialize({7, 8, "\xFF"});
const std::string kLongHeader =
    serialize({7, 8, std::string(kMaxBytes + 1, 'x')}).substr(0, kHeaderBytes);

std::string error_reply(std::string_view cause) { return std::string(kErrorPrefix).append(cause); }

/// One client's connection. Script it, then call `serve`.
struct Visit : kit::VirtualWorld {
  Visit() {
    config.log = [this](const std::string& line) {
      kit::step("the log says: " + line);
      log += line + "\n";
    };
    socket.limit_writes(10);
    socket.on_write([this] { replied = now(); });
  }

  void send_at(Duration time, const std::string& bytes) {
    at(time, [this, bytes] { socket.arrive(bytes); });
  }

  /// `client` says what it does: "sends nothing".
  void serve(const std::string& client) {
    kit::step("a client connects, and " + client);
    expect_an_end(kNoDeadline,
                  "An hour on, the handler still waits for a client that " + client + ".");
    try {
      executor.block_on(answer::handle_client(TcpStream(Socket(socket.fd())), config));
    } catch (const std::bad_function_call&) {
      kit::fail(kWrongLog, "The handler called `config.log`, which is empty in a quiet server.");
    } catch (const std::exception& error) {
      kit::fail({"an exception from the handler", "A client's mistake is a result to handle."},
                "For a client that " + client + ", it threw: " + error.what());
    }
    kit::expect(socket.closed(), kit::kNotDestroyed, "The handler ended, and its socket is open.");
  }

  void expect_reply(std::string_view text, const kit::Mistake& mistake = kWrongReply) const {
    kit::expect_equal(socket.written(), std::string(text), "what the client received", mistake);
  }

  void expect_greeting(Duration time) const {
    kit::expect(!socket.written().contains(kTimedOut) && (now() >= time || replied >= 0s),
                kWrongDeadline, "The handler gave up on a request that had arrived in time.");
    expect_reply(kGreeting);
    kit::expect_time(replied, time, "The greeting was sent", kWrongDelay);
    kit::expect_time(now(), time, "The connection was closed", kWrongDelay);
  }

  kit::ScriptedSocket& socket = network.open("the client's socket");
  ServerConfig config{.delay = kDelay, .timeout = kTimeout, .max_bytes = kMaxBytes};
  std::string log;
  Duration replied = -1s;
};

TEST(Handler, GreetsAfterTheDelay) {
  Visit visit;
  visit.socket.arrive(serialize(kRequest));
  visit.serve("sends a good request");
  visit.expect_greeting(kDelay);
  kit::expect_equal(visit.log, "Received message: " + describe(kRequest) + "\n", "the log",
                    kWrongLog);
}

TEST(Handler, WaitsForARequestInPieces) {
  Visit visit;
  const std::string bytes = serialize(kRequest);
  visit.send_at(500ms, bytes.substr(0, 4));
  visit.send_at(1s, bytes.substr(4, 9));
  visit.send_at(kTimeout - 1ns, bytes.substr(13));
  visit.at(2s, [&] { visit.socket.end_input(); });
  visit.serve("sends a good request in three pieces");
  visit.expect_greeting(kTimeout - 1ns + kDelay);
}

TEST(Handler, TakesAnyTextUpToTheLimit) {
  for (const std::size_t size : {std::size_t{0}, kMaxBytes, std::size_t{70'000}}) {
    Visit visit;
    if (size > kMaxBytes) visit.config.max_bytes = std::size_t{1} << 32;
    visit.socket.arrive(serialize({0, 0, std::string(size, 'x')}));
    visit.serve("sends a text of " + std::to_string(size) + " bytes, where the limit is " +
                std::to_string(visit.config.max_bytes));
    visit.expect_greeting(kDelay);
  }
}

TEST(Handler, KeepsToAnyDelayAndTimeout) {
  for (const auto& [delay, limit] :
       {std::pair<Duration, Duration>{0s, Duration::max()}, {1500ns, 2500ns}, {50min, 5min}}) {
    Visit visit;
    visit.config.delay = delay;
    visit.config.timeout = limit;
    kit::step("the delay is " + kit::to_text(delay) + ", and the timeout " + kit::to_text(limit));
    const Duration sent = std::min<Duration>(limit - 1ns, 5min);
    visit.send_at(sent, serialize(kRequest));
    visit.serve("sends a good request in time");
    visit.expect_greeting(sent + delay);
  }
}

TEST(Handler, GreetsAClientThatSendsMore) {
  // It sends more at 1 s, and ends when it likes, or never.
  for (const Duration ends : {Duration(kDelay + 500ms), Duration(1min)}) {
    Visit visit;
    visit.socket.arrive(serialize(kRequest));
    visit.send_at(1s, "more");
    visit.at(ends, [&] { visit.socket.end_input(); });
    visit.serve("sends a good request, and then more");
    visit.expect_reply(kGreeting);
    kit::expect_time(visit.replied, kDelay, "The greeting was sent", kWrongDelay);
    if (visit.socket.write_shut() && visit.socket.unread() == 0) {
      kit::expect(visit.now() <= std::min(ends, kDelay + kTimeout), kWrongDeadline,
                  "The connection stayed open until " + kit::to_text(visit.now()) + ".");
    } else {
      kit::remark(
          "A client that sends a byte more after its request loses the greeting to a reset: after "
          "the greeting, shut down writing and discard what has come, as the reference's `greet` "
          "does.");
    }
  }
}

TEST(Handler, RefusesABadRequestAtOnce) {
  for (const auto& [bytes, error] : {std::pair{kBadRequest, invalid_utf8()},
                                     {kLongHeader, too_long(kMaxBytes + 1, kMaxBytes)},
                                     {kLongHeader.substr(0, 5), cut_short()},
                                     {"", cut_short()},
                                     {"", system_failure("recv", ETIMEDOUT)}}) {
    Visit visit;
    if (const int number = error.error().number) visit.socket.fail_next(Side::kRead, number);
    visit.socket.arrive(bytes);
    visit.socket.end_input();
    visit.serve("sends no good request");
    kit::expect(!visit.socket.written().empty(), kWrongReply, "The client was told nothing.");
    visit.expect_reply(error_reply(error.error().cause));
    kit::expect_time(visit.replied, 0s, "The refusal was sent", kWrongDelay);
    kit::expect_time(visit.now(), 0s, "The connection was closed", kWrongDelay);
    kit::expect_equal(visit.log, "Failed to decode message: " + error.error().cause + "\n",
                      "the log", kWrongLog);
    kit::expect(visit.socket.write_shut(), kRefusalAtRisk, "Writing was never shut down.");
  }
}

TEST(Handler, LetsARefusedClientFinishSending) {
  for (const std::string& bytes : {kBadRequest, kLongHeader}) {
    Visit visit;
    visit.socket.arrive(bytes);
    visit.at(500ms, [&] {
      kit::expect(visit.socket.write_shut(), kRefusalAtRisk,
                  "The client reads until the reply ends, and writing has not been shut down.");
    });
    visit.send_at(1s, std::string(std::size_t{2} << 20, 'x'));
    visit.at(1500ms, [&] { visit.socket.end_input(); });
    visit.serve("sends a bad request, and then more");
    kit::expect_time(visit.now(), 1500ms, "The connection was closed", kRefusalAtRisk);
    kit::expect(visit.socket.unread() == 0, kRefusalAtRisk, "It was closed with input unread.");
  }
}

TEST(Handler, DropsASilentOrDrippingClient) {
  for (const bool drips : {false, true}) {
    Visit visit;
    const std::string bytes = serialize(kRequest);
    for (int i = 0; drips && i < 20; ++i) visit.send_at((i + 1) * 700ms, bytes.substr(i, 1));
    const std::string client = drips ? "sends a byte every 700 ms" : "sends nothing";
    visit.serve(client);
    kit::expect_time(visit.now(), kTimeout, "A client that " + client + " was dropped",
                     kWrongDeadline);
    visit.expect_reply(error_reply(kTimedOut));
    if (!visit.socket.write_shut()) {
      kit::remark(
          "Shut down writing after telling a client that it is late, or its next byte can turn "
          "the close into a reset.");
    }
    kit::expect_equal(visit.log, "Failed to decode message: " + std::string(kTimedOut) + "\n",
                      "the log", kWrongLog);
  }
}

TEST(Handler, DropsARefusedClientThatNeverEnds) {
  for (const bool drips : {false, true}) {
    Visit visit;
    visit.send_at(1s, kBadRequest);
    for (int i = 0; drips && i < 20; ++i) visit.send_at(1500ms + i * 700ms, "x");
    visit.serve(drips ? "is refused, and keeps sending" : "is refused, and never closes");
    visit.expect_reply(error_reply(invalid_utf8().error().cause));
    kit::expect_time(visit.now(), 1s + kTimeout, "The connection was closed",
                     {kWrongDeadline.name, "A refused client gets one timeout in which to end."});
  }
}

TEST(Handler, WorksWithNoLog) {
  for (const auto& [bytes, reply] : {std::pair{serialize(kRequest), std::string(kGreeting)},
                                     {kBadRequest, error_reply(invalid_utf8().error().cause)},
                                     {"", error_reply(kTimedOut)}}) {
    Visit visit;
    visit.config.log = nullptr;
    visit.socket.arrive(bytes);
    visit.serve("finds a quiet server");
    visit.expect_reply(reply);
  }
}

TEST(Handler, WaitsForRoomForEveryReply) {
  for (const auto& [bytes, reply] : {std::pair{serialize(kRequest), std::string(kGreeting)},
                                     {kBadRequest, error_reply(invalid_utf8().error().cause)},
                                     {"", error_reply(kTimedOut)}}) {
    Visit visit;
    visit.socket.set_room(3);
    visit.socket.on_write([&] {
      visit.at(visit.now() + 1s, [&] { visit.socket.set_room(kit::ScriptedSocket::kEndless); });
    });
    visit.socket.arrive(bytes);
    visit.serve("takes a second to read its reply");
    visit.expect_reply(reply);
  }
}

TEST(Handler, DropsAClientThatNeverReads) {
  for (const std::string& bytes : {serialize(kRequest), kBadRequest, std::string()}) {
    Visit visit;
    visit.socket.set_room(3);
    visit.socket.arrive(bytes);
    visit.serve("never reads its reply");
    kit::expect(visit.now() <= kDelay + kTimeout, kWrongDeadline,
                "The handler waited for room to write until " + kit::to_text(visit.now()) + ".");
  }
}

TEST(Handler, EndsQuietlyAfterAReset) {
  for (const std::string& bytes : {serialize(kRequest), kBadRequest, std::string()}) {
    Visit visit;
    visit.socket.arrive(bytes);
    visit.at(1s, [&] { visit.socket.reset(); });
    visit.serve("resets its connection");
  }
}

TEST(Handler, AnswersWhatHasArrivedAtAShutdown) {
  for (const bool arrived : {true, false}) {
    std::stop_source stopping;
    Visit visit;
    visit.config.stop = stopping.get_token();
    if (arrived) visit.socket.arrive(serialize(kRequest));
    visit.at(1s, [&] { stopping.request_stop(); });
    visit.serve("is there when the server shuts down");
    visit.expect_reply(arrived ? kGreeting : error_reply(kShuttingDown));
  }
}

TEST(Handler, DoesNotBlameAShutdownForABadRequest) {
  std::stop_source stopping;
  stopping.request_stop();
  Visit visit;
  visit.config.stop = stopping.get_token();
  visit.socket.arrive(kBadRequest);
  visit.serve("has sent a bad request when the server shuts down");
  visit.expect_reply(error_reply(invalid_utf8().error().cause));
}

TEST(Handler, ServesManyClientsAtOnce) {
  constexpr kit::Mistake kShared{"something that all clients share",
                                 "What belongs to one client is a local or a parameter."};
  const std::vector<std::pair<std::string, std::string>> kinds{
      {serialize(kRequest), std::string(kGreeting)},
      {kBadRequest, error_reply(invalid_utf8().error().cause)},
      {kLongHeader, error_reply(too_long(kMaxBytes + 1, kMaxBytes).error().cause)},
      {"", error_reply(kTimedOut)}};
  const ServerConfig config{.delay = kDelay, .timeout = kTimeout, .max_bytes = kMaxBytes};
  kit::VirtualWorld world;
  for (std::size_t i = 0; i < 12; ++i) {
    kit::ScriptedSocket& socket = world.network.open("client " + std::to_string(i + 1));
    socket.set_room(3);
    world.at(1s + i * 1ms, [&, i] { socket.arrive(kinds[i % kinds.size()].first); });
    world.at(2500ms, [&] { socket.set_room(kit::ScriptedSocket::kEndless); });
    world.executor.spawn_detached(answer::handle_client(TcpStream(Socket(socket.fd())), config),
                                  [](const Outcome<Unit>& /*outcome*/) {});
  }
  world.executor.run();
  for (std::size_t i = 0; const kit::ScriptedSocket& socket : world.network.sockets()) {
    kit::expect_equal(socket.written(), kinds[i++ % kinds.size()].second,
                      "what " + socket.name() + " received", kShared);
  }
}

}  // namespace rt::handler_test
