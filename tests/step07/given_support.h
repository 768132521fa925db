// What the tests of the whole runtime share.
#ifndef TESTS_STEP07_GIVEN_SUPPORT_H_
#define TESTS_STEP07_GIVEN_SUPPORT_H_

#include <array>
#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <thread>
#include <utility>
#include <vector>

#include "step04_executor/async.h"
#include "step04_executor/sleep.h"
#include "step05_server/tcp_stream.h"
#include "step07_work_stealing/runtime.h"
#include "tests/kit/check.h"
#include "tests/kit/threads.h"
#include "tests/step04/polled.h"
#include "tests/step05/socket_pair.h"

namespace rt::step07::given_test {

using namespace std::chrono_literals;
using kit::SocketPair;
using step04::busy;
using step04::once;
using step04::Polled;
using Action = std::function<void()>;
using Handles = std::vector<JoinHandle<int>>;

/// From one shared queue up to the whole runtime, an idea at a time.
inline constexpr std::array kRungs{
    Tuning{.own_queues = false, .stealing = false, .slot_cap = 0},
    Tuning{.stealing = false, .slot_cap = 0},
    Tuning{.slot_cap = 0},
    Tuning{},
};

inline void wait_for_all(Handles& handles) {
  for (JoinHandle<int>& handle : handles) handle.wait();
}

/// Any future as the one type that these tests spawn. Its output is dropped.
template <class F>
Polled erased(F future) {
  return Polled([kept = std::make_shared<F>(std::move(future))](Context& cx) -> Poll<int> {
    if (kept->poll(cx).is_pending()) return Pending{};
    return Ready{0};
  });
}

/// Never Ready. Its first poll leaves its waker, and each later one calls `woken`.
inline Polled waiting(std::optional<Waker>& waker, Action woken) {
  return Polled([&waker, woken = std::move(woken)](Context& cx) -> Poll<int> {
    if (waker) {
      woken();
    } else {
      waker = cx.waker();
    }
    return Pending{};
  });
}

/// Waits for `future`, and then calls `action` in the same poll.
inline Polled followed_by(Polled future, Action action) {
  return Polled([future = std::move(future), action = std::move(action)](Context& cx) mutable {
    Poll<int> poll = future.poll(cx);
    if (poll.is_ready()) action();
    return poll;
  });
}

/// Polls `future` on another worker each time. To get away it has a task block the worker that
/// it was on, so the runtime needs one worker more than it has of these.
inline Polled roaming(Polled future) {
  return Polled([future = std::move(future), last = std::thread::id(),
                 gone = std::shared_ptr<kit::Gate>()](Context& cx) mutable -> Poll<int> {
    if (gone) std::exchange(gone, nullptr)->open();
    if (std::exchange(last, std::this_thread::get_id()) != std::this_thread::get_id()) {
      return future.poll(cx);
    }
    gone = std::make_shared<kit::Gate>();
    spawn(once([last, gone] {
      if (std::this_thread::get_id() == last) gone->wait();
    }));
    cx.waker().wake_by_ref();
    return Pending{};
  });
}

/// Runs the coroutines side by side, each roaming, until all have ended.
template <class... Bodies>
void roam(Bodies... bodies) {
  Runtime runtime(sizeof...(bodies) + 1);
  Handles handles;
  (handles.push_back(runtime.spawn(roaming(erased(std::move(bodies))))), ...);
  wait_for_all(handles);
}

inline TcpStream near_end(SocketPair& pair) {
  return TcpStream(Socket(std::exchange(pair.near, -1)));
}

/// Ready with the size of one read.
inline Polled reading(TcpStream& stream) {
  return Polled([&stream](Context& cx) -> Poll<int> {
    std::array<char, 4096> buffer{};
    auto poll = stream.poll_read(cx, buffer);
    if (poll.is_pending()) return Pending{};
    return Ready{static_cast<int>(poll.take().value())};
  });
}

/// Hears what the scheduler does. Declare it before the runtime.
class Traffic {
 public:
  struct Counts {
    int slot = 0;
    int queue = 0;
    int shared = 0;
    int stolen = 0;
    std::set<std::thread::id> resumed;  // The threads that came out of a sleep.
  };

  /// What has happened since the last call.
  Counts take() {
    const std::lock_guard lock(mutex_);
    return std::exchange(counts_, {});
  }

 private:
  void hear(const trace::Event& event) {
    const std::lock_guard lock(mutex_);
    if (event.kind == trace::Kind::kStolen) ++counts_.stolen;
    if (event.kind == trace::Kind::kResume) counts_.resumed.insert(std::this_thread::get_id());
    if (event.kind != trace::Kind::kQueued) return;
    ++(event.text == "slot"    ? counts_.slot
       : event.text == "queue" ? counts_.queue
                               : counts_.shared);
  }

  std::mutex mutex_;
  Counts counts_;
  kit::OnTrace hook_{[this](const trace::Event& event) { hear(event); }};
};

/// Returns once no thread has a timeout. The deputy may first have a patrol to finish.
inline void expect_deep_sleep() {
  for (int look = 0; kit::sleeps_with_a_timeout(); ++look) {
    kit::expect(look < 1000, kit::kSpinning, "A runtime with nothing to do keeps waking to look.");
    std::this_thread::sleep_for(1ms);
  }
}

}  // namespace rt::step07::given_test

#endif  // TESTS_STEP07_GIVEN_SUPPORT_H_
