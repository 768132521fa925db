#include <cerrno>
#include <csignal>
#include <cstddef>
#include <random>
#include <string>

#include "tests/kit/bytes.h"
#include "tests/kit/check.h"
#include "tests/kit/probe.h"
#include "tests/step05/one_socket.h"
#include "tests/step05/sender_adapter.h"
#include "tests/step05/verdicts.h"
#include "tests/step05/watched_pair.h"

namespace rt::step05::sender_test {

constexpr std::size_t kEndless = kit::ScriptedSocket::kEndless;

struct Scene : OneSocket {
  explicit Scene(std::size_t size) : message(kit::distinct_bytes(size)) {
    kit::step("a new sender has " + std::to_string(size) + " bytes to send");
  }

  void expect_waiting() { probe.expect_pending("some of its bytes have no room"); }

  void make_room(std::size_t bytes) {
    socket.set_room(bytes);
    probe.expect_woken("there is room again");
  }

  void expect_all_sent() {
    const IoResult<Unit> output = probe.expect_ready("there is room for all that is left");
    expect_success(output, "no write has failed");
    kit::expect_bytes(socket.written(), message, "what the peer got");
    probe.destroy();
    expect_still_open();
  }

  std::string message;
  kit::Probe<answer::Sender> probe{"the sender", answer::make_sender(stream, message)};
};

volatile std::sig_atomic_t got_sigpipe = 0;

// On a real socket, since only the kernel raises the signal.
TEST(Sender, APeerThatHasLeftRaisesNoSignal) {
  WatchedPair pair;
  pair.peer_sends_and_leaves("");

  const auto before = std::signal(SIGPIPE, [](int) { got_sigpipe = 1; });
  kit::Probe probe("the sender", answer::make_sender(pair.stream, kit::distinct_bytes(40)));
  const IoResult<Unit> output = probe.expect_ready("the write has failed");
  std::signal(SIGPIPE, before);
  kit::expect(
      got_sigpipe == 0,
      {"a write that raises SIGPIPE",
       "Write through `poll_write`, which asks for an error in place of the signal."},
      "By default that signal ends the process: one client that left would kill the server.");
  expect_failure(output, system_failure("send", EPIPE));
}

TEST(Sender, WritesOnlyThroughTheStream) {
  WatchedPair pair;
  kit::Probe probe("the sender", answer::make_sender(pair.stream, kit::distinct_bytes(40)));
  expect_success(probe.expect_ready("there is room"), "no write has failed");
  pair.expect_through_the_stream(40);
}

TEST(Sender, MayBeMovedBeforeItsFirstPoll) {
  const kit::Suspect suspect(
      {"a view that a move left behind",
       "A short string lives inside its object. Keep an index, not a pointer."},
      "The sender was moved, and the old one destroyed, before the first poll.");
  OneSocket link;
  kit::Probe probe("the sender", answer::make_sender(link.stream, "short"));
  expect_success(probe.expect_ready("there is room"), "no write has failed");
  kit::expect_bytes(link.socket.written(), "short", "what the peer got");
}

TEST(Sender, SendsAMessageThatFits) {
  Scene(40).expect_all_sent();
  Scene second(50);
  expect_success(second.probe.expect_ready("there is room"), "no write has failed");
  kit::expect_equal(second.socket.written().size(), second.message.size(),
                    "the number of bytes that the second sender wrote",
                    {"a count that all senders share",
                     "Each sender starts at its own first byte: its count is a member, and not "
                     "static."});
}

TEST(Sender, GoesOnAfterAShortWrite) {
  Scene scene(40);
  scene.socket.limit_writes(12);
  scene.expect_all_sent();
}

TEST(Sender, SendsAnyBytes) {
  OneSocket link;
  const std::string message = kit::distinct_bytes(20) + std::string("a\0b\xFF\0", 5);
  link.socket.limit_writes(22);
  kit::Probe probe("the sender", answer::make_sender(link.stream, message));
  expect_success(probe.expect_ready("a short write is no reason to wait"), "no write has failed");
  kit::expect_bytes(link.socket.written(), message, "what the peer got");
}

TEST(Sender, GoesOnWhereItHadToWait) {
  Scene scene(40);
  scene.socket.set_room(15);
  scene.expect_waiting();
  scene.make_room(kEndless);
  scene.expect_all_sent();
}

TEST(Sender, WaitsMoreThanOnce) {
  Scene scene(60);
  scene.socket.set_room(0);
  scene.expect_waiting();
  for (const std::size_t room : {15, 10}) {
    scene.make_room(room);
    scene.expect_waiting();
  }
  scene.expect_waiting();  // A poll that nothing asked for.
  scene.make_room(kEndless);
  scene.expect_all_sent();
}

TEST(Sender, NeedsNoRoomAfterItsLastByte) {
  Scene scene(40);
  scene.socket.set_room(39);
  scene.expect_waiting();
  scene.make_room(1);
  scene.expect_all_sent();
}

TEST(Sender, IsReadyInThePollThatSendsItsLastByte) {
  Scene scene(40);
  while (scene.probe.poll().is_pending()) {
    kit::expect(scene.socket.written() != scene.message, kit::kNotReady,
                "The last byte has been taken, and the sender asks for another poll.");
  }
}

TEST(Sender, ASocketThatIsAlwaysReadyStarvesNobody) {
  Scene scene(500);
  scene.socket.limit_writes(1);
  kit::expect(scene.probe.poll().is_pending(), kStarvation, "One poll made 500 writes.");
  scene.probe.expect_woken("there is room for more");
  scene.expect_all_sent();
}

TEST(Sender, KeepsItsPlaceWhileAnotherSends) {
  Scene slow(40);
  slow.socket.set_room(15);
  slow.expect_waiting();
  Scene(30).expect_all_sent();
  kit::step("back to the first sender");
  slow.make_room(kEndless);
  slow.expect_all_sent();
}

TEST(Sender, SendsOneByteOrNone) {
  for (const std::size_t size : {1, 0}) Scene(size).expect_all_sent();
}

TEST(Sender, StopsAtTheFirstError) {
  for (const int error : {ECONNRESET, EPIPE, ETIMEDOUT, ENOBUFS}) {
    Scene scene(40);
    scene.socket.set_room(15);
    scene.expect_waiting();
    scene.socket.fail_next(Scene::Side::kWrite, error);  // Once: another try would succeed.
    scene.make_room(kEndless);
    expect_failure(scene.probe.expect_ready("a write has failed"), system_failure("send", error));
    scene.expect_still_open();
  }
}

TEST(Sender, StopsAtAnErrorRightAfterAShortWrite) {
  for (const auto& [size, sent] : {std::pair(40, 15), {40, 39}, {70'001, 70'000}}) {
    Scene scene(size);
    scene.socket.limit_writes(sent);
    scene.socket.on_write([&] { scene.socket.reset(); });
    expect_failure(scene.probe.expect_ready("a write has failed"),
                   system_failure("send", ECONNRESET));
  }
}

TEST(Sender, LeavesTheStreamAloneWhenCancelled) {
  Scene scene(40);
  scene.socket.set_room(15);
  scene.expect_waiting();
  scene.probe.destroy();
  scene.expect_still_open();
}

TEST(Sender, SurvivesAnyMixOfShortWritesSignalsAndWaits) {
  std::mt19937 dice(5);
  for (int round = 0; round < 20; ++round) {
    Scene scene(300);
    scene.socket.limit_writes(1 + dice() % 30);
    scene.socket.set_room(0);
    scene.expect_waiting();
    for (int wait = 0; wait < 5; ++wait) {
      if (dice() % 2 == 0) scene.socket.fail_next(Scene::Side::kWrite, EINTR);
      scene.make_room(1 + dice() % 50);
      scene.expect_waiting();
    }
    scene.make_room(kEndless);
    scene.expect_all_sent();
  }
}

TEST(Sender, SendsMoreThanAnyBufferHolds) {
  Scene scene(200'000);
  scene.socket.set_room(70'000);
  scene.expect_waiting();
  scene.make_room(kEndless);
  scene.expect_all_sent();
}

TEST(Sender, LastsForThousandsOfWrites) {
  Scene scene(5000);
  scene.socket.limit_writes(1);
  scene.socket.set_room(0);
  for (int wait = 0; wait < 1000; ++wait) {
    scene.wait_for(scene.probe.get(), [&] { scene.socket.set_room(5); });
  }
  scene.expect_all_sent();
}

}  // namespace rt::step05::sender_test
