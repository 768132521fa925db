#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <thread>

#include "step05_server/protocol.h"
#include "tests/kit/bytes.h"
#include "tests/kit/check.h"
#include "tests/kit/probe.h"
#include "tests/step05/one_socket.h"
#include "tests/step05/receiver_adapter.h"
#include "tests/step05/verdicts.h"
#include "tests/step05/watched_pair.h"

namespace rt::step05::receiver_test {

using answer::empty_reply;
using answer::reply_too_long;

constexpr kit::Mistake kEmptyReply{
    "an empty reply taken for success",
    "A server that dies closes its sockets too. Without one byte, the end is no reply."};
constexpr kit::Mistake kLimit{
    "the limit misjudged",
    "A reply may have `max_bytes` bytes in all its pieces. One more is an error at once."};
constexpr kit::Mistake kCString{
    "bytes taken for a C string",
    "A reply may contain the byte 0, which ends nothing. Append as many as the read counted."};

struct Scene : OneSocket {
  explicit Scene(std::size_t max_bytes = kDefaultMaxBytes)
      : probe("the receiver", answer::make_receiver(stream, max_bytes)) {}

  void expect_waiting() { probe.expect_pending("the peer has not closed, and may send more"); }
  IoResult<std::string> output() { return probe.expect_ready("the peer has closed"); }

  void expect_reply(std::string_view reply) {
    kit::expect_bytes(expect_success(output(), "the peer replied and closed"), reply, "the reply");
    probe.destroy();
    expect_still_open();
  }

  void arrive_later(std::string_view piece) {
    expect_waiting();
    socket.arrive(piece);
    probe.expect_woken("more has arrived");
  }

  kit::Probe<answer::Receiver> probe;
};

TEST(Receiver, ReadsAReplyThatIsAlreadyThere) {
  Scene scene;
  scene.socket.arrive(kGreeting);
  scene.socket.end_input();
  scene.expect_reply(kGreeting);
}

TEST(Receiver, AShortReadIsNotTheEnd) {
  Scene scene;
  for (const char* piece : {"Hel", "lo, cli", "ent!"}) scene.socket.arrive(piece);
  scene.socket.end_input();
  scene.expect_reply(kGreeting);
}

TEST(Receiver, KeepsWhatItHasWhileItWaits) {
  Scene scene;
  for (const char* piece : {"Hello, ", "client!"}) scene.arrive_later(piece);
  scene.expect_waiting();
  scene.expect_waiting();  // A poll that nothing asked for.
  scene.socket.end_input();
  scene.probe.expect_woken("the peer has closed");
  scene.expect_reply(kGreeting);
}

TEST(Receiver, AZeroByteIsNotTheEnd) {
  const std::string reply("ab\0cd", 5);
  Scene scene;
  scene.socket.arrive(reply);
  scene.socket.end_input();
  kit::expect_equal(expect_success(scene.output(), "the peer replied and closed"), reply,
                    "the reply", kCString);
}

TEST(Receiver, ReadsAnyBytesAndAnyAmount) {
  for (const std::string& reply : {std::string("\0a\0\xFF", 4), kit::distinct_bytes(kReadBytes),
                                   kit::distinct_bytes(2 * kReadBytes + 5), std::string(" \r\n")}) {
    Scene scene;
    scene.socket.fail_next(Scene::Side::kRead, EINTR);
    scene.socket.arrive(reply);
    scene.socket.end_input();
    scene.expect_reply(reply);
  }
}

TEST(Receiver, NothingAtAllIsAnError) {
  for (const bool waits_first : {false, true}) {
    Scene scene;
    if (waits_first) scene.expect_waiting();
    scene.socket.end_input();
    expect_failure(scene.output(), empty_reply(), kEmptyReply);
    scene.expect_still_open();
  }
}

TEST(Receiver, AResetIsNoEnd) {
  for (const char* so_far : {"Hello, cl", ""}) {
    Scene scene;
    scene.socket.arrive(so_far);
    scene.expect_waiting();
    scene.socket.reset();
    scene.probe.expect_woken("the connection was reset");
    expect_failure(scene.probe.expect_ready("a read has failed"),
                   system_failure("recv", ECONNRESET));
  }
}

TEST(Receiver, PassesOnAnErrorOfAnyKind) {
  for (const int error : {ETIMEDOUT, ENOTCONN, ENOMEM}) {
    Scene scene;
    scene.arrive_later("Hello, ");
    scene.expect_waiting();
    scene.socket.fail_next(Scene::Side::kRead, error);  // Once: another try would succeed.
    scene.socket.end_input();
    expect_failure(scene.probe.expect_ready("a read has failed"), system_failure("recv", error));
    scene.expect_still_open();
  }
}

TEST(Receiver, PassesOnAnErrorRightAfterSomeBytes) {
  for (const std::string& bytes : {std::string("x"), std::string(kGreeting),
                                   kit::distinct_bytes(kReadBytes), kit::distinct_bytes(70'000)}) {
    Scene scene;
    scene.socket.arrive(bytes);
    scene.socket.reset();
    expect_failure(scene.probe.expect_ready("a read has failed"),
                   system_failure("recv", ECONNRESET));
  }
}

TEST(Receiver, AReplyMayReachTheLimit) {
  Scene scene(kGreeting.size());
  scene.socket.arrive(kGreeting);
  if (auto poll = scene.probe.run(); poll.is_ready()) {
    kit::fail(kLimit,
              "The receiver is Ready with exactly `max_bytes` bytes, before the peer closed.");
  }
  scene.socket.end_input();
  scene.expect_reply(kGreeting);
}

TEST(Receiver, GivesUpOneBytePastTheLimit) {
  for (const std::size_t first : {11, 6}) {
    const std::string reply = kit::distinct_bytes(11);
    Scene scene(10);
    scene.socket.arrive(reply.substr(0, first));
    scene.socket.arrive(reply.substr(first));
    auto poll = scene.probe.run();
    kit::expect(poll.is_ready(), kLimit, "The limit is 10 bytes. After 11, it waits for more.");
    expect_failure(poll.take(), reply_too_long(10), kLimit);
  }
}

TEST(Receiver, TheLimitIsForAllItsPollsTogether) {
  for (const std::size_t limit : {std::size_t{0}, std::size_t{10}, kReadBytes, 4 * kReadBytes}) {
    for (const bool ends : {false, true}) {
      kit::step("a new receiver has a limit of " + std::to_string(limit) + " bytes");
      Scene scene(limit);
      scene.trickle(scene.probe.get(), kit::distinct_bytes(limit), 1000);
      scene.arrive_later("x");
      if (ends) scene.socket.end_input();
      auto poll = scene.probe.run();
      kit::expect(poll.is_ready(), kLimit, "One byte past the limit, it waits for more.");
      expect_failure(poll.take(), reply_too_long(limit), kLimit);
      scene.expect_still_open();
    }
  }
}

TEST(Receiver, TheLimitMayBeAnySize) {
  const kit::Suspect suspect(kLimit, "A limit may be far more than the machine's memory.");
  for (const std::size_t limit : {SIZE_MAX, std::size_t{1} << 32, std::size_t{1} << 31}) {
    kit::step("a new receiver has a limit of " + std::to_string(limit) + " bytes");
    Scene scene(limit);
    scene.socket.arrive(kGreeting);
    scene.socket.end_input();
    kit::expect_bytes(expect_success(scene.output(), "the reply is far below the limit", kLimit),
                      kGreeting, "the reply");
  }
}

TEST(Receiver, LastsForThousandsOfReads) {
  const std::string reply = kit::distinct_bytes(70'000);
  Scene scene;
  scene.trickle(scene.probe.get(), reply, 14);
  scene.socket.end_input();
  scene.expect_reply(reply);
}

TEST(Receiver, KeepsWhatItHasWhileAnotherReads) {
  Scene slow;
  slow.arrive_later("mine");
  slow.expect_waiting();
  constexpr kit::Mistake kShared{"a reply that all receivers share",
                                 "What a receiver has read is a member, and not static."};
  {
    Scene quick;
    quick.socket.arrive("theirs");
    quick.socket.end_input();
    kit::expect_equal(quick.output().value_or(""), "theirs", "the second one's reply", kShared);
  }
  slow.socket.end_input();
  kit::expect_equal(slow.output().value_or(""), "mine", "the first one's reply", kShared);
}

TEST(Receiver, ReadsOnlyThroughTheStream) {
  WatchedPair pair;
  pair.peer_sends_and_leaves(kGreeting);
  kit::Probe probe("the receiver", answer::make_receiver(pair.stream, kDefaultMaxBytes));
  expect_success(probe.expect_ready("the peer has closed"), "the peer replied and closed");
  pair.expect_through_the_stream(kGreeting.size());
}

TEST(Receiver, ASocketThatIsAlwaysReadyStarvesNobody) {
  constexpr std::size_t kMaxBytes = 500;
  Scene scene(kMaxBytes);
  scene.socket.flood();
  const bool gave_way = scene.probe.poll().is_pending();
  kit::expect(gave_way, kStarvation,
              "One poll read from an endless peer " +
                  std::to_string(scene.socket.calls(Scene::Side::kRead)) + " times.");
  scene.probe.expect_woken("there is more to read");
  expect_failure(scene.probe.expect_ready("the reply is over the limit"), reply_too_long(kMaxBytes),
                 kLimit);
}

TEST(Receiver, AnotherThreadMayReadAtTheSameTime) {
  const auto read_another = [] {
    kit::step("another thread reads another reply");
    Scene other;
    other.socket.arrive("theirs");
    other.socket.end_input();
    other.expect_reply("theirs");
  };
  Scene scene;
  scene.socket.on_read([&] { std::thread(read_another).join(); });
  scene.socket.arrive("mine");
  scene.socket.end_input();
  kit::expect_equal(scene.output().value_or(""), "mine", "the reply", kSharedBuffer);
}

}  // namespace rt::step05::receiver_test
