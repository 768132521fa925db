// When a nap gathers the events of many sockets, and when it would only delay a few.
#ifndef TESTS_STEP07_GIVEN_CROWD_H_
#define TESTS_STEP07_GIVEN_CROWD_H_

#include <chrono>

#include "step07_work_stealing/crowd.h"
#include "tests/step07/given_support.h"

namespace rt::step07::given_test {
// NOLINTBEGIN(misc-definitions-in-headers)

/// Clients that take turns, one event a wait, in virtual time.
struct Clients {
  /// How many of a thousand waits begin with a nap.
  int naps(int sockets, Duration gap = std::chrono::microseconds(10)) {
    int count = 0;
    for (int wait = 0; wait < 1000; ++wait) {
      crowd.heard(wait % sockets);
      count += crowd.worth_a_nap(now += gap) ? 1 : 0;
    }
    return count;
  }

  stealing::Crowd crowd;
  Instant now{};
};

TEST(GivenRuntime, NapsOnlyWhileManySocketsAreBusy) {
  Clients clients;
  EXPECT_EQ(clients.naps(1), 0);
  EXPECT_EQ(clients.naps(31), 0);
  EXPECT_EQ(clients.naps(1000, std::chrono::milliseconds(1)), 0);
  clients.naps(32);
  EXPECT_EQ(clients.naps(32), 1000);
  clients.naps(1);
  EXPECT_EQ(clients.naps(1), 0);
}

TEST(GivenRuntime, DoesNotNapWhenItIsBehindOrTheCrowdHasGone) {
  Clients clients;
  clients.naps(50);
  EXPECT_FALSE(clients.crowd.worth_a_nap(clients.now)) << "the last wait brought nothing";
  for (int fd = 0; fd < 50; ++fd) clients.crowd.heard(fd);
  EXPECT_FALSE(clients.crowd.worth_a_nap(clients.now));
  clients.crowd.heard(0);
  EXPECT_FALSE(clients.crowd.worth_a_nap(clients.now + std::chrono::seconds(1)));
}

// NOLINTEND(misc-definitions-in-headers)

}  // namespace rt::step07::given_test

#endif  // TESTS_STEP07_GIVEN_CROWD_H_
