#include "step05_server/handler.h"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <exception>
#include <functional>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>

#include "tests/kit/check.h"
#include "tests/kit/coroutine_traps.h"
#include "tests/step05/virtual_world.h"

namespace rt::handler_test {

using namespace std::chrono_literals;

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
      executor.block_on(handle_client(TcpStream(Socket(socket.fd())), config));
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
  visit.send_at(1900ms, bytes.substr(13));
  visit.at(2s, [&] { visit.socket.end_input(); });
  visit.serve("sends a good request in three pieces");
  visit.expect_greeting(1900ms + kDelay);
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

TEST(Handler, WorksWithNoLog) {
  for (const std::string& bytes : {serialize(kRequest), kBadRequest}) {
    Visit visit;
    visit.config.log = nullptr;
    visit.socket.arrive(bytes);
    visit.socket.end_input();
    visit.serve("finds a quiet server");
    visit.expect_reply(bytes == kBadRequest ? error_reply(invalid_utf8().error().cause)
                                            : kGreeting);
  }
}

TEST(Handler, RefusesABadRequestAtOnce) {
  const std::string header = serialize({7, 8, std::string(kMaxBytes + 1, 'x')}).substr(0, 10);
  for (const auto& [bytes, error] : {std::pair{kBadRequest, invalid_utf8()},
                                     {header, too_long(kMaxBytes + 1, kMaxBytes)},
                                     {header.substr(0, 5), cut_short()}}) {
    Visit visit;
    visit.socket.arrive(bytes);
    visit.socket.end_input();
    visit.serve("sends a bad request");
    visit.expect_reply(error_reply(error.error().cause));
    kit::expect_time(visit.replied, 0s, "The refusal was sent", kWrongDelay);
    kit::expect_time(visit.now(), 0s, "The connection was closed", kWrongDelay);
    kit::expect_equal(visit.log, "Failed to decode message: " + error.error().cause + "\n",
                      "the log", kWrongLog);
  }
}

TEST(Handler, LetsARefusedClientFinishSending) {
  Visit visit;
  visit.socket.arrive(kBadRequest);
  visit.at(500ms, [&] {
    visit.expect_reply(error_reply(invalid_utf8().error().cause));
    kit::expect(visit.socket.write_shut(), kRefusalAtRisk,
                "The client reads until the reply ends, and writing has not been shut down.");
  });
  visit.send_at(1s, "more");
  visit.at(1500ms, [&] { visit.socket.end_input(); });
  visit.serve("sends a bad request, and then more");
  kit::expect_time(visit.now(), 1500ms, "The connection was closed", kRefusalAtRisk);
  kit::expect(visit.socket.unread() == 0, kRefusalAtRisk, "It was closed with input unread.");
}

TEST(Handler, DropsASilentOrDrippingClient) {
  for (const bool drips : {false, true}) {
    Visit visit;
    const std::string bytes = serialize(kRequest);
    for (int i = 0; drips && i < 20; ++i) visit.send_at(i * 700ms, bytes.substr(i, 1));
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

}  // namespace rt::handler_test
