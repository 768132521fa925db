#include <cerrno>
#include <cstddef>
#include <string>
#include <string_view>
#include <thread>

#include "step05_server/codec.h"
#include "tests/kit/bytes.h"
#include "tests/kit/check.h"
#include "tests/kit/probe.h"
#include "tests/step05/one_socket.h"
#include "tests/step05/request_reader_adapter.h"
#include "tests/step05/verdicts.h"
#include "tests/step05/watched_pair.h"

// Null unless the program is built with a sanitizer, as every learner's is.
extern "C" [[gnu::weak]] std::size_t __sanitizer_get_current_allocated_bytes();

namespace rt::step05::request_reader_test {

constexpr kit::Mistake kPauseTakenForEnd{
    "a pause taken for the end",
    "Pending means that nothing more has arrived yet. Only the length says where a request ends."};
constexpr kit::Mistake kEndMissed{
    "the end of input missed",
    "A read of 0 bytes means that no more will ever come: an unfinished request is `cut_short()`."};
constexpr kit::Mistake kNeverRead{
    "bytes decoded that the read didn't bring",
    "A read fills only the start of the buffer. Feed the decoder as many bytes as it counted, "
    "once."};

const Data kRequest{7, 8, "héllo"};

struct Scene : OneSocket {
  explicit Scene(std::size_t max_bytes = kDefaultMaxBytes)
      : probe("the reader", answer::make_reader(stream, max_bytes)) {}

  void expect_waiting() {
    kit::expect(probe.run().is_pending(), kPauseTakenForEnd,
                "The reader is Ready, although the rest of the request is still on its way.");
  }

  void arrive_later(std::string_view piece) {
    expect_waiting();
    socket.arrive(piece);
    probe.expect_woken("more has arrived");
  }

  void expect_request(const Data& expected = kRequest) {
    constexpr std::string_view kWhy = "the whole request has arrived";
    const Data request = expect_success(probe.expect_ready(kWhy), kWhy);
    kit::expect(request == expected, kit::kWrongResult,
                "The output is " + describe(request) + ",\nbut should be " + describe(expected));
    probe.destroy();
    expect_still_open();
  }

  const std::string bytes = serialize(kRequest);
  kit::Probe<answer::Reader> probe;
};

TEST(RequestReader, DoesNotWaitForTheClientToClose) {
  Scene scene;
  scene.socket.arrive(scene.bytes);
  scene.expect_request();
}

TEST(RequestReader, ReadsOnAfterAShortRead) {
  Scene scene;
  scene.socket.arrive(scene.bytes.substr(0, 4));
  scene.socket.arrive(scene.bytes.substr(4, 8));
  scene.socket.arrive(scene.bytes.substr(12));
  scene.socket.fail_next(Scene::Side::kRead, EINTR);
  const IoResult<Data> output = scene.probe.expect_ready("the whole request has arrived");
  kit::expect(output != cut_short(), kPauseTakenForEnd,
              "The reader gave up after a short read, although more was there.");
  kit::expect(output == kRequest, kNeverRead,
              "The request came in three short reads, and the output is " +
                  (output ? describe(*output) : "the error \"" + output.error().cause + "\"") +
                  ",\nbut should be " + describe(kRequest));
}

TEST(RequestReader, WaitsOutAPauseAtAnyByte) {
  for (std::size_t cut = serialize(kRequest).size(); cut-- > 0;) {
    Scene scene;
    scene.socket.arrive(scene.bytes.substr(0, cut));
    scene.arrive_later(scene.bytes.substr(cut));
    scene.expect_request();
  }
}

TEST(RequestReader, WaitsOutAPauseAtEveryByte) {
  Scene scene;
  for (const char& byte : scene.bytes) {
    scene.expect_waiting();  // The poll after this one is one that nothing asked for.
    scene.arrive_later({&byte, 1});
  }
  scene.expect_request();
}

TEST(RequestReader, ReadsARequestOfAnySize) {
  for (const std::size_t size : {std::size_t{0}, kReadBytes - kHeaderBytes, 2 * kReadBytes + 5}) {
    const Data request{1, 2, kit::distinct_bytes(size)};
    Scene scene(size);
    scene.socket.arrive(serialize(request));
    scene.expect_request(request);
  }
}

TEST(RequestReader, NothingAfterTheRequestMatters) {
  for (const auto next : {&kit::ScriptedSocket::end_input, &kit::ScriptedSocket::reset,
                          &kit::ScriptedSocket::flood}) {
    for (const std::size_t size : {kHeaderBytes, kHeaderBytes + 5, kReadBytes, 4 * kReadBytes}) {
      const Data request{1, 2, kit::distinct_bytes(size - kHeaderBytes)};
      Scene scene;
      scene.socket.arrive(serialize(request));
      (scene.socket.*next)();
      scene.expect_request(request);
    }
  }
  Scene scene;
  scene.socket.arrive(scene.bytes + "\xFF and more in the same piece");
  scene.expect_request();
}

TEST(RequestReader, AnEndAtAnyByteCutsItShort) {
  for (std::size_t cut = serialize(kRequest).size(); cut-- > 0;) {
    Scene scene;
    scene.socket.arrive(scene.bytes.substr(0, cut));
    scene.expect_waiting();
    scene.socket.end_input();
    scene.probe.expect_woken("the client has stopped sending");
    scene.probe.allow_no_wake();  // So that a Pending gets the diagnosis below.
    auto poll = scene.probe.poll();
    kit::expect(poll.is_ready(), kEndMissed, "The reader is Pending after a read gave 0.");
    expect_failure(poll.take(), cut_short(), kEndMissed);
  }
}

TEST(RequestReader, AnEndRightAfterSomeBytesCutsItShort) {
  Scene scene;
  scene.socket.arrive(scene.bytes.substr(0, 12));
  scene.socket.end_input();
  expect_failure(scene.probe.expect_ready("a read has given 0"), cut_short(), kEndMissed);
  scene.expect_still_open();
}

TEST(RequestReader, PassesOnTheErrorOfARead) {
  for (const std::size_t size : {std::size_t{12}, kReadBytes, std::size_t{70'000}}) {
    Scene scene;
    scene.socket.arrive(serialize({1, 2, kit::distinct_bytes(size)}).substr(0, size));
    scene.socket.reset();
    expect_failure(scene.probe.expect_ready("a read has failed"),
                   system_failure("recv", ECONNRESET));
  }
  for (const int error : {ECONNRESET, ETIMEDOUT, ENOMEM}) {
    Scene other;
    other.socket.fail_next(Scene::Side::kRead, error);  // Once: another try would succeed.
    other.socket.arrive(other.bytes);
    expect_failure(other.probe.expect_ready("a read has failed"), system_failure("recv", error));
    other.expect_still_open();
  }
}

TEST(RequestReader, PassesOnTheErrorsOfTheDecoder) {
  {
    Scene scene(3);
    scene.socket.arrive(scene.bytes.substr(0, kHeaderBytes));
    expect_failure(scene.probe.expect_ready("the header claims more than the limit"),
                   too_long(kRequest.field3.size(), 3));
  }
  Scene scene;
  scene.socket.arrive(serialize({1, 2, "\xFF"}));
  scene.socket.reset();
  expect_failure(scene.probe.expect_ready("the text is not UTF-8"), invalid_utf8());
  scene.expect_still_open();
}

TEST(RequestReader, HoldsNoBufferWhileItWaits) {
  Scene scene;
  scene.socket.arrive(scene.bytes.substr(0, 4));
  scene.expect_waiting();
  std::size_t held = answer::kReaderBytes;
  if (__sanitizer_get_current_allocated_bytes != nullptr) {
    held = __sanitizer_get_current_allocated_bytes();
    scene.probe.destroy();
    held -= __sanitizer_get_current_allocated_bytes();
  }
  kit::expect(held < 512,
              {"a buffer for each connection",
               "Nothing in the buffer has to outlast a poll, so it is a local and not a member."},
              "Each waiting reader takes " + std::to_string(held) + " bytes.");
  scene.expect_still_open();
}

TEST(RequestReader, ReadsOnlyThroughTheStream) {
  WatchedPair pair;
  pair.peer_sends_and_leaves(serialize(kRequest));
  kit::Probe probe("the reader", answer::make_reader(pair.stream, kDefaultMaxBytes));
  expect_success(probe.expect_ready("the request has arrived"), "the request has arrived");
  pair.expect_through_the_stream(serialize(kRequest).size());
}

TEST(RequestReader, ASocketThatIsAlwaysReadyStarvesNobody) {
  const Data request{1, 2, std::string(500, 'x')};
  Scene scene;
  scene.socket.arrive(serialize(request).substr(0, kHeaderBytes));
  scene.socket.flood();
  kit::expect(scene.probe.poll().is_pending(), kStarvation, "One poll made 500 reads.");
  scene.probe.expect_woken("there is more to read");
  scene.expect_request(request);
}

TEST(RequestReader, LastsForThousandsOfReads) {
  const Data request{1, 2, kit::distinct_bytes(70'000)};
  Scene scene;
  scene.trickle(scene.probe.get(), serialize(request), 14);
  scene.expect_request(request);
}

TEST(RequestReader, KeepsItsPlaceWhileAnotherReads) {
  Scene slow;
  slow.socket.arrive(slow.bytes.substr(0, 7));
  slow.expect_waiting();
  {
    Scene quick;
    quick.socket.arrive(quick.bytes);
    quick.expect_request();
  }
  kit::step("back to the first reader");
  slow.socket.arrive(slow.bytes.substr(7));
  slow.expect_request();
}

TEST(RequestReader, AnotherThreadMayReadAtTheSameTime) {
  const auto read_another = [] {
    kit::step("another thread reads another request");
    const Data request{1, 2, "theirs"};
    Scene other;
    other.socket.arrive(serialize(request));
    other.expect_request(request);
  };
  Scene scene;
  scene.socket.on_read([&] { std::thread(read_another).join(); });
  scene.socket.arrive(scene.bytes);
  kit::expect(scene.probe.expect_ready("the whole request has arrived") == kRequest, kSharedBuffer,
              "The output is made of bytes that the other thread read.");
}

}  // namespace rt::step05::request_reader_test
