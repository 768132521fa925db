#include "step07_work_stealing/shared_reactor.h"

#include <sys/socket.h>

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "step05_server/descriptor.h"
#include "tests/kit/check.h"
#include "tests/kit/explore.h"
#include "tests/kit/test_waker.h"

namespace rt::step07::shared_reactor_test {

using kit::TestWaker;

constexpr std::string_view kSection = "step07_work_stealing/5-sockets.md#the-shared-reactor";

constexpr kit::Mistake kEdgeLost{
    "an edge lost", "An edge is reported once, so one that finds no waker is kept for the next.",
    kSection};
constexpr kit::Mistake kNeedlessWake{
    "a wake with no cause", "An edge is good for one wake, in its own direction of its own socket.",
    kSection};
constexpr kit::Mistake kUnderLock{
    "a waker's code run under the lock",
    "A clone, a wake or a drop may call the reactor. Under its lock, a waker is only moved.",
    kSection};

/// A real socket, and its peer.
class Wire {
 public:
  int fd() const { return near_.get(); }

  void arrive() const {
    kit::step("a byte arrives on descriptor " + std::to_string(fd()));
    ::send(far_.get(), "x", 1, MSG_NOSIGNAL);
  }

  void hang_up() const {
    kit::step("the peer of descriptor " + std::to_string(fd()) + " hangs up");
    ::shutdown(far_.get(), SHUT_RDWR);
  }

  /// Reads until EAGAIN, and says whether there was anything.
  bool read() const {
    std::array<char, 512> bytes{};
    const bool any = ::recv(fd(), bytes.data(), bytes.size(), 0) > 0;
    kit::step(any ? "reads all that has arrived" : "reads, and gets EAGAIN");
    return any;
  }

 private:
  static std::array<int, 2> open() {
    std::array ends{-1, -1};
    ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends.data());
    return ends;
  }

  std::array<int, 2> ends_ = open();
  Descriptor near_{ends_[0], "socketpair"};
  Descriptor far_{ends_[1], "socketpair"};
};

void expect_woken(const TestWaker& waker, const std::string& why,
                  const kit::Mistake& mistake = kit::kLostWake) {
  kit::expect(waker.wakes() > 0, mistake,
              "Nothing woke " + waker.name() + ", although " + why + ".");
  kit::expect(waker.wakes() == 1, kNeedlessWake, waker.name() + " waited once, and woke twice.");
  kit::expect(waker.shares() == 0, kit::kWakerLeaked,
              "The reactor still holds " + waker.name() + ", although it has woken it.");
}

void expect_quiet(const TestWaker& waker, const std::string& why) {
  kit::expect(waker.wakes() == 0, kNeedlessWake,
              "The reactor woke " + waker.name() + ", although " + why + ".");
}

struct Scene {
  TestWaker wait(const Wire& on, const std::string& name, Interest interest = Interest::kRead) {
    const TestWaker waker(name, TestWaker::Log::kWakesOnly);
    kit::step(name + " waits to " + (interest == Interest::kRead ? "read" : "write") +
              " descriptor " + std::to_string(on.fd()));
    reactor.wake_when_ready(on.fd(), interest, Waker::from_raw(waker.raw()));
    return waker;
  }

  void look() {
    kit::step("parks with a timeout of zero");
    reactor.park(Duration::zero());
  }

  void edge(const Wire& on) {
    on.arrive();
    look();
  }

  /// A wait that has to last until the next edge, and no longer.
  void wait_for_an_edge(const Wire& on, const std::string& name, const std::string& why) {
    on.read();
    const TestWaker waker = wait(on, name);
    look();
    expect_quiet(waker, why);
    edge(on);
    expect_woken(waker, "a byte has arrived");
    on.read();
  }

  /// Epoll is silent about a socket until its first wait.
  void watch(const Wire& on) { wait_for_an_edge(on, "the first reader", "nothing has arrived"); }

  stealing::SharedReactor reactor;
  Wire wire;
};

TEST(SharedReactor, WakesAWaiterAtEachEdge) {
  Scene scene;
  scene.watch(scene.wire);
  for (const char* name : {"waker A", "waker B"}) {
    scene.wait_for_an_edge(scene.wire, name, "the last edge has had its wake");
  }
}

TEST(SharedReactor, WakesTheLatestWaker) {
  Scene scene;
  const TestWaker first = scene.wait(scene.wire, "waker A");
  const TestWaker second = scene.wait(scene.wire, "waker B");
  const TestWaker latest = scene.wait(scene.wire, "waker C");
  expect_quiet(latest, "nothing has arrived");
  scene.edge(scene.wire);
  kit::expect(first.wakes() + second.wakes() == 0, kit::kOldWaker,
              "A waker was woken, although waker C had replaced it.");
  expect_woken(latest, "a byte has arrived");
}

TEST(SharedReactor, RemembersAnEdgeThatCameFirst) {
  Scene scene;
  scene.watch(scene.wire);
  for (const int edges : {1, 1, 2, 3, 256}) {
    kit::step("a task has got EAGAIN, and has yet to leave its waker");
    for (int edge = 0; edge < edges; ++edge) {
      if (edge % 16 == 15) scene.wire.read();  // A socket holds only so many writes.
      scene.edge(scene.wire);
    }
    scene.look();
    expect_woken(scene.wait(scene.wire, "the late waker"), "an edge came before it", kEdgeLost);
    scene.wait_for_an_edge(scene.wire, "the next waker", "the late waker has used the edge up");
  }
}

TEST(SharedReactor, KeepsSocketsAndDirectionsApart) {
  Scene scene;
  const Wire other;
  scene.watch(scene.wire);
  scene.edge(scene.wire);
  scene.wait_for_an_edge(other, "the other socket's reader", "the edge was another socket's");
  const TestWaker writer = scene.wait(scene.wire, "the writer", Interest::kWrite);
  expect_quiet(writer, "the edge was for a reader");
  expect_woken(scene.wait(scene.wire, "the reader"), "an edge came before it", kEdgeLost);
  scene.look();
  expect_woken(writer, "its socket has room");
}

TEST(SharedReactor, TakesWaitsAndEdgesInAnyOrder) {
  constexpr unsigned kCalls = 6;
  for (unsigned edges = 0; edges < 1U << kCalls; ++edges) {
    kit::step("the check makes a new reactor");
    Scene scene;
    scene.watch(scene.wire);
    std::optional<TestWaker> kept;
    bool missed = false;
    for (unsigned call = 0; call < kCalls; ++call) {
      if ((edges >> call) % 2 == 1) {
        scene.edge(scene.wire);
        missed = !kept;
        if (kept) expect_woken(*std::exchange(kept, std::nullopt), "a byte has arrived");
      } else if (std::exchange(missed, false)) {
        expect_woken(scene.wait(scene.wire, "a late waker"), "an edge came before it", kEdgeLost);
      } else {
        kept = scene.wait(scene.wire, "a waker");
        expect_quiet(*kept, "every edge has had its wake");
      }
    }
  }
}

TEST(SharedReactor, RemembersAnEdgeBeforeItsFirstWait) {
  Scene scene;
  scene.watch(scene.wire);
  scene.wire.hang_up();
  scene.look();
  expect_woken(scene.wait(scene.wire, "the first writer", Interest::kWrite),
               "the hang-up was an edge in both directions", kEdgeLost);
}

TEST(SharedReactor, OnlyMovesWakersUnderItsLock) {
  Scene scene;
  const kit::Suspect suspect(kUnderLock, "A waker called forget, and the reactor was locked.");
  const auto call_back = [&] { scene.reactor.forget(-1); };
  std::vector<Waker> own;  // Kept to the end, so that every drop before it is the reactor's.
  const auto wait = [&](const TestWaker& waker) {
    const int clones = waker.calls(kit::Call::kClone);
    own.push_back(Waker::from_raw(waker.raw()));
    waker.on_next(kit::Call::kWake, call_back);
    waker.on_next(kit::Call::kDrop, call_back);
    kit::step(waker.name() + " waits");
    scene.reactor.wake_when_ready(scene.wire.fd(), Interest::kRead, own.back());
    // The one clone is that of wake_when_ready, before it locks.
    kit::expect(waker.calls(kit::Call::kClone) == clones + 1, kUnderLock,
                "wait cloned " + waker.name() + ".");
    waker.on_next(kit::Call::kClone, call_back);
  };
  const TestWaker again("waker B");
  wait(TestWaker("waker A"));
  wait(again);
  wait(again);
  scene.edge(scene.wire);
  scene.edge(scene.wire);
  wait(TestWaker("waker C"));
}

TEST(SharedReactor, LosesNoEdgeWhileATaskBeginsToWait) {
  kit::explore([] {
    Scene scene;
    scene.watch(scene.wire);
    std::optional<TestWaker> waker;
    const auto poll = [&] {
      if (!scene.wire.read()) waker = scene.wait(scene.wire, "the task");
    };
    kit::together({{"the task's worker", poll}, {"the watcher", [&] { scene.edge(scene.wire); }}});
    if (waker) expect_woken(*waker, "a byte arrived after its EAGAIN", kEdgeLost);
  });
}

}  // namespace rt::step07::shared_reactor_test
