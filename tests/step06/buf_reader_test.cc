#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "step02_future/in_task.h"
#include "step03_combinators/map.h"
#include "step06_coordination/budget.h"
#include "tests/kit/allocations.h"
#include "tests/kit/bytes.h"
#include "tests/kit/check.h"
#include "tests/kit/probe.h"
#include "tests/kit/scripted_network.h"
#include "tests/step06/buf_reader_adapter.h"
#include "tests/step06/spending.h"

// Null unless the program is built with a sanitizer, as every learner's is.
extern "C" [[gnu::weak]] std::size_t __sanitizer_get_current_allocated_bytes();

namespace rt::step06::buf_reader_test {

constexpr kit::Mistake kLostByCancelling{
    "bytes lost with a cancelled future",
    "A future may be destroyed whenever it is Pending, and the next must find every byte."};
constexpr kit::Mistake kOutsideTheBuffer{
    "bytes kept outside the buffer",
    "Any call may come after a cancelled one, so what was not given out is in `buffered()`."};
constexpr kit::Mistake kSharedState{"state shared between readers",
                                    "Each connection has a reader, and each reader its own bytes."};
constexpr kit::Mistake kLostByError{"bytes lost with an error",
                                    "A call that fails consumes nothing."};
constexpr kit::Mistake kWrongShare{
    "too much or too little consumed",
    "A read may bring several messages. Consume just the one that you give out."};
constexpr kit::Mistake kNeedlessRead{
    "a read that wasn't needed",
    "Look in the buffer first: the peer may send no more until it has had its answer."};
constexpr kit::Mistake kWrongEnding{
    "a line cut in the wrong place",
    R"(A line ends at "\n". One "\r" just before that goes too, and every other byte stays.)"};
constexpr kit::Mistake kEndMisread{
    "the end of the stream misread",
    "An end where a line would start gives nothing. Any other end is `ended_early()`."};
constexpr kit::Mistake kLimitMissed{
    "the limit not kept",
    R"(A line is `too_long` just when its first `limit` bytes hold no "\n", however they arrive.)"};
constexpr kit::Mistake kErrorLost{"an error lost",
                                  "The error of a read is the output, just as it came."};
constexpr kit::Mistake kClaimBelieved{
    "memory taken for a claim",
    "The size may be a stranger's word. Take memory only for the bytes that have come."};

/// Fits the outputs of both functions.
using Output = IoResult<std::optional<std::string>>;
using Side = kit::ScriptedSocket::Side;

Output bytes(std::string_view text) { return std::optional<std::string>(text); }
Output nothing() { return std::optional<std::string>(); }
Output ended_early() { return failure("the stream ended in a message"); }
Output too_long(std::size_t limit) {
  return failure("a line is longer than " + std::to_string(limit) + " bytes");
}

std::string quote(std::string_view text) {
  if (text.size() <= 40) return testing::PrintToString(std::string(text));
  return quote(text.substr(0, 20)) + "... (" + std::to_string(text.size()) + " bytes)";
}

std::string describe(const Output& output) {
  if (!output) return "the error \"" + output.error().cause + "\"";
  return *output ? quote(**output) : "nothing (the end)";
}

struct Call {
  bool is_line;
  std::size_t number;

  std::string name() const {
    return (is_line ? "read_line(" : "read_exact(") + std::to_string(number) + ")";
  }
};

Call line(std::size_t limit = 80) { return {true, limit}; }
Call exact(std::size_t size) { return {false, size}; }

/// One call on a reader, in a task of its own.
class Reading : public kit::Probe<BoxFuture<Output>> {
 public:
  Reading(Reader& reader, Call call) : Probe(call.name(), start(reader, call)) {}

  void expect(const Output& expected, const kit::Mistake& mistake) {
    judge_output(run(), expected, mistake);
  }

  void judge_output(Poll<Output> poll, const Output& expected, const kit::Mistake& mistake) const {
    const std::string should = ", but should give " + describe(expected) + ".";
    kit::expect(poll.is_ready(), mistake, name() + " is Pending" + should);
    const Output output = poll.take();
    const bool same =
        output ? expected && *output == *expected : !expected && output.error() == expected.error();
    kit::expect(same, mistake, name() + " gives " + describe(output) + should);
  }

 private:
  static BoxFuture<Output> start(Reader& reader, Call call) {
    if (call.is_line) return reader.read_line(call.number);
    return boxed(reader.read_exact(call.number) | map([](IoResult<std::string> output) {
                   return output ? bytes(*output) : Output(std::unexpect, output.error());
                 }));
  }
};

struct Scene {
  explicit Scene(std::string_view first = "") {
    kit::step("a new reader, on a new socket");
    send(first);
  }

  void send(std::string_view piece) {
    if (!piece.empty()) kit::step("the peer's next bytes are " + quote(piece));
    socket.arrive(piece);
  }

  void expect(Call call, const Output& expected, const kit::Mistake& mistake = kit::kWrongResult) {
    Reading(reader, call).expect(expected, mistake);
  }

  /// The call has to wait, until `rest` arrives.
  void expect_after(std::string_view rest, Call call, const Output& expected,
                    const kit::Mistake& mistake = kit::kWrongResult) {
    Reading reading(reader, call);
    reading.expect_pending("the rest is still on its way");
    reading.expect_pending("nothing more has arrived");
    send(rest);
    reading.expect_woken("more has arrived");
    reading.expect(expected, mistake);
  }

  /// Does to a call what a select does to a loser.
  void cancel(Call call) {
    Reading reading(reader, call);
    reading.expect_pending("the rest is still on its way");
    reading.destroy();
  }

  void expect_buffered(std::string_view expected, const kit::Mistake& mistake) const {
    kit::expect(
        reader.buffered() == expected, mistake,
        "buffered() is " + quote(reader.buffered()) + ", but should be " + quote(expected) + ".");
  }

  std::size_t fill() {
    return kit::Probe("fill()", reader.fill()).expect_ready("a read need not wait").value();
  }

  kit::ScriptedNetwork network;
  kit::ScriptedSocket& socket = network.open("the socket");
  TcpStream stream{Socket(socket.fd())};
  Reader reader{stream};
};

TEST(BufReaderLines, TakesOneLineAndLeavesTheRest) {
  Scene scene("one\ntwo\r\nthr");
  scene.expect(line(), bytes("one"));
  scene.expect_buffered("two\r\nthr", kWrongShare);
  scene.send("ee\n");
  Reading second(scene.reader, line());
  second.expect(bytes("two"), kWrongEnding);
  scene.expect_buffered("thr", scene.socket.unread() == 0 ? kNeedlessRead : kWrongShare);
  scene.expect(line(), bytes("three"));
}

TEST(BufReaderLines, WaitsOutAPauseAtAnyByte) {
  constexpr std::string_view kSent = "hello\r\n";
  for (std::size_t cut = 0; cut < kSent.size(); ++cut) {
    Scene scene(kSent.substr(0, cut));
    scene.expect_after(kSent.substr(cut), line(), bytes("hello"));
    scene.expect_buffered("", kWrongShare);
  }
}

TEST(BufReaderLines, ASelectLoopLosesNothing) {
  Scene scene("do not ");
  scene.cancel(line());
  scene.send("delete the backups\n");
  scene.expect(line(), bytes("do not delete the backups"), kLostByCancelling);
  for (const char& byte : std::string_view("again\r\n")) {
    scene.cancel(line());
    scene.send({&byte, 1});
  }
  scene.expect(line(), bytes("again"), kLostByCancelling);
}

TEST(BufReaderLines, KeepsItsPlaceWhileAnotherReads) {
  Scene slow("half a ");
  slow.cancel(line());
  Scene("b\n").expect(line(), bytes("b"), kSharedState);
  kit::step("back to the first reader");
  slow.send("line\n");
  slow.expect(line(), bytes("half a line"), kSharedState);
}

TEST(BufReaderLines, AnyCallMayFollowACancelledOne) {
  Scene scene("abcdef");
  scene.cancel(line());
  scene.expect_buffered("abcdef", kOutsideTheBuffer);
  scene.expect(line(4), too_long(4), kLimitMissed);
  scene.expect_buffered("abcdef", kLostByError);
  scene.cancel(line());
  scene.expect(exact(4), bytes("abcd"), kOutsideTheBuffer);
  scene.send("\nlater\n");
  scene.fill();
  scene.expect(line(), bytes("ef"),
               {"a line's end overlooked",
                "How far a cancelled call had searched means nothing once bytes are consumed."});
}

TEST(BufReaderLines, DropsOnlyTheEnding) {
  const std::string odd("\r a\rb\0\xFF \r", 9);
  Scene scene("\n\r\n" + odd + "\r\n\r\n");
  scene.expect(line(), bytes(""), kWrongEnding);
  scene.expect(line(), bytes(""), kWrongEnding);
  scene.expect(line(), bytes(odd), kWrongEnding);
  scene.expect(exact(1), bytes("\r"));
  scene.expect(line(), bytes(""), kWrongEnding);
}

TEST(BufReaderLines, TellsACleanEndFromACutLine) {
  for (const std::string_view tail : {"", "tw", "\r"}) {
    const Output ending = tail.empty() ? nothing() : ended_early();
    Scene scene("one\n" + std::string(tail));
    scene.expect(line(), bytes("one"));
    {
      Reading reading(scene.reader, line());
      reading.expect_pending("the stream has not ended");
      scene.socket.end_input();
      reading.expect_woken("the stream has ended");
      reading.expect(ending, kEndMisread);
    }
    scene.expect_buffered(tail, kLostByError);
    scene.expect(line(), ending, kEndMisread);

    Scene at_once(tail);
    at_once.socket.end_input();
    at_once.expect(line(), ending, kEndMisread);
  }
}

TEST(BufReaderLines, KeepsTheLimitHoweverTheBytesArrive) {
  const std::pair<std::string_view, Output> cases[] = {
      {"abc\n", bytes("abc")},   {"ab\r\n", bytes("ab")}, {"abcd\n", too_long(4)},
      {"abc\r\n", too_long(4)},  {"abcd", too_long(4)},   {"abc\r", too_long(4)},
      {"a\nbcdefgh", bytes("a")}};
  for (const auto& [sent, expected] : cases) {
    for (std::size_t cut = 0; cut < sent.size(); ++cut) {
      Scene scene("ok\n" + std::string(sent.substr(0, cut)));
      scene.send(sent.substr(cut));
      scene.expect(line(4), bytes("ok"), kLimitMissed);
      scene.expect(line(4), expected, kLimitMissed);
    }
  }
  Scene("abc").expect_after("\n", line(4), bytes("abc"), kLimitMissed);
  Scene("\n").expect(line(1), bytes(""), kLimitMissed);
  for (const char* sent : {"", "\n"}) Scene(sent).expect(line(0), too_long(0), kLimitMissed);

  Scene endless;
  endless.socket.flood();
  endless.expect(line(200), too_long(200), kLimitMissed);
}

TEST(BufReaderLines, ALineThatWasTooLongIsStillThere) {
  Scene scene("a\nrather long\n");
  scene.expect(line(SIZE_MAX), bytes("a"), kLimitMissed);
  scene.expect(line(4), too_long(4), kLimitMissed);
  scene.expect_buffered("rather long\n", kLostByError);
  scene.expect(line(SIZE_MAX), bytes("rather long"), kLimitMissed);
}

TEST(BufReaderExact, TakesThatManyAndLeavesTheRest) {
  Scene scene;
  scene.expect(exact(0), bytes(""), kNeedlessRead);
  const std::string odd("a\r\n\0\n", 5);
  scene.send(odd + "xyz");
  scene.expect(exact(5), bytes(odd));
  scene.expect_buffered("xyz", kWrongShare);
  scene.send("more");
  scene.expect(exact(3), bytes("xyz"));
  scene.expect_buffered("", scene.socket.unread() == 0 ? kNeedlessRead : kWrongShare);
}

TEST(BufReaderExact, ReadsAsOftenAsItTakes) {
  Scene scene("a");
  scene.send("b");
  scene.send("c");
  scene.expect_after("defg", exact(6), bytes("abcdef"));
  scene.expect_buffered("g", kWrongShare);
}

TEST(BufReaderExact, ASelectLoopLosesNothing) {
  Scene scene("abc");
  scene.cancel(exact(5));
  scene.send("d");
  scene.cancel(exact(5));
  scene.send("ef");
  scene.expect(exact(5), bytes("abcde"), kLostByCancelling);
  scene.cancel(exact(5));
  scene.expect_buffered("f", kOutsideTheBuffer);
  scene.send("\n");
  scene.expect(line(), bytes("f"), kOutsideTheBuffer);
}

TEST(BufReaderExact, AnyEndBeforeTheLastByteIsAnError) {
  Scene scene("abc");
  scene.socket.end_input();
  scene.expect(exact(4), ended_early(), kEndMisread);
  scene.expect_buffered("abc", kLostByError);
  scene.expect(exact(3), bytes("abc"), kEndMisread);
  scene.expect(exact(1), ended_early(), kEndMisread);
  scene.expect(exact(0), bytes(""), kEndMisread);
}

TEST(BufReaderExact, AClaimCostsNoMemory) {
  for (const std::size_t claim : {std::size_t{1} << 24, (std::size_t{1} << 32) + 1, SIZE_MAX}) {
    Scene scene("a\nbcd");
    scene.expect(line(), bytes("a"));
    std::optional<kit::MemoryBudget> budget;
    budget.emplace(1 << 20, kClaimBelieved, "With a few bytes of the message");
    Reading reading(scene.reader, exact(claim));
    for (int piece = 0; piece < 8; ++piece) {
      reading.expect_pending("the rest is still on its way");
      scene.send("e");
    }
    kit::step("enough for five more reads arrives");
    budget.emplace(3 << 20, kClaimBelieved, "With a small part of the message");
    scene.socket.arrive(std::string(5 * kReadBytes, 'f'));
    reading.expect_pending("the rest is still on its way");
  }
}

TEST(BufReaderBoth, PassOnTheErrorOfARead) {
  for (const Call call : {line(), exact(3)}) {
    for (const std::string_view first : {"", "ab"}) {
      Scene scene(first);
      {
        Reading reading(scene.reader, call);
        reading.expect_pending("the rest is still on its way");
        scene.socket.fail_next(Side::kRead, ETIMEDOUT);  // Once: another try would succeed.
        scene.send("c\n");
        reading.expect(system_failure("recv", ETIMEDOUT), kErrorLost);
      }
      scene.expect_buffered(first, kLostByError);
      scene.expect(line(), bytes(std::string(first) + "c"), kLostByError);
    }
  }
}

// Waiting for the socket is not the only Pending: a task also yields when its budget is spent.
TEST(BufReaderBoth, MayBeCancelledWhereverTheyYield) {
  for (const Call call : {line(), exact(3)}) {
    for (const int left : {Budget::kPerTurn, 4, 3, 2, 1, 0}) {
      for (int polls = 1; polls <= 3; ++polls) {
        Scene scene("ab");
        scene.send("c\n");
        bool finished = false;
        {
          const InTask turn;
          spend_all_but(left);
          Reading reading(scene.reader, call);
          while (!finished && reading.polls() < polls) {
            Poll<Output> poll = reading.poll();
            finished = poll.is_ready();
            if (finished) reading.judge_output(std::move(poll), bytes("abc"), kit::kWrongResult);
          }
          reading.destroy();
        }
        if (!finished) scene.expect(call, bytes("abc"), kLostByCancelling);
      }
    }
  }
}

TEST(BufReaderBoth, AFullBufferStarvesNobody) {
  for (const Call call : {line(), exact(1)}) {
    Scene scene("\n");
    scene.fill();
    const InTask turn;
    spend_all_but(0);
    kit::expect(Reading(scene.reader, call).poll().is_pending(),
                {"other tasks starved", "Keep the `co_await cooperate()` that was given."},
                call.name() + " is Ready, although its task has had its turn.");
  }
}

TEST(BufReaderBoth, ReadMessagesOfAnySize) {
  for (const std::size_t size : {kReadBytes - 2, kReadBytes - 1, kReadBytes, std::size_t{70'000}}) {
    const std::string text = kit::distinct_bytes(size);
    Scene scene(text + "\r\n" + text + "last\n");
    scene.expect(line(size + 2), bytes(text));
    scene.expect(exact(size), bytes(text));
    scene.expect(line(), bytes("last"));
  }
}

TEST(BufReaderBoth, LastForHundredsOfMessages) {
  constexpr int kMessages = 300;
  std::string sent;
  for (int i = 0; i < kMessages; ++i) sent += std::to_string(i) + "\r\n" + kit::distinct_bytes(i);
  Scene scene;
  for (std::size_t at = 0; at < sent.size(); at += 97) scene.socket.arrive(sent.substr(at, 97));
  scene.socket.end_input();
  for (int i = 0; i < kMessages; ++i) {
    scene.expect(line(5), bytes(std::to_string(i)));
    scene.expect(exact(i), bytes(kit::distinct_bytes(i)));
  }
  scene.expect(line(), nothing(), kEndMisread);
}

TEST(BufReaderGiven, FillAddsOneReadAndConsumeForgets) {
  Scene scene("abc");
  scene.send("de");
  scene.socket.end_input();
  kit::expect_equal(scene.fill(), 3U, "the size of the first read");
  scene.reader.consume(1);
  kit::expect_equal(scene.fill(), 2U, "the size of the second read");
  scene.expect_buffered("bcde", kit::kWrongResult);
  scene.reader.consume(SIZE_MAX);
  kit::expect_equal(scene.fill(), 0U, "the size of a read at the end");
  scene.expect_buffered("", kit::kWrongResult);
}

TEST(BufReaderGiven, AnIdleReaderIsSmallAgain) {
  const auto in_use = [] {
    const auto measure = __sanitizer_get_current_allocated_bytes;
    return measure != nullptr ? measure() : 0;
  };
  constexpr std::size_t kSize = 1 << 20;
  const std::size_t before = in_use();
  Scene scene(std::string(kSize, 'x'));
  scene.expect(exact(kSize - 2), bytes(std::string(kSize - 2, 'x')));
  scene.cancel(line());
  scene.expect_buffered("xx", kOutsideTheBuffer);
  kit::expect(in_use() < before + kSize / 2, {"a large buffer kept"},
              "The reader waits with two bytes, and still holds the memory of a large message.");
}

}  // namespace rt::step06::buf_reader_test
