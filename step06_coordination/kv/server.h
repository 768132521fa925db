// The key-value server: one task, whose children accept, sweep and serve.
//
//   Server server(Limits{});
//   executor.block_on(server.run(std::move(listener)));  // Until `server.stop()`.
#ifndef STEP06_COORDINATION_KV_SERVER_H_
#define STEP06_COORDINATION_KV_SERVER_H_

#include <chrono>
#include <cstddef>
#include <functional>
#include <mutex>
#include <new>
#include <optional>
#include <tuple>
#include <utility>

#include "step04_executor/async.h"
#include "step04_executor/sleep.h"
#include "step04_executor/timeout.h"
#include "step05_server/discard.h"
#include "step05_server/listener.h"
#include "step05_server/sender.h"
#include "step06_coordination/interval.h"
#include "step06_coordination/kv/backlog.h"
#include "step06_coordination/kv/connection.h"
#include "step06_coordination/kv/shared.h"
#include "step06_coordination/kv/watch.h"
#include "step06_coordination/no_delay.h"
#include "step06_coordination/select.h"
#include "step06_coordination/semaphore.h"
#include "step06_coordination/task_group.h"

namespace rt::kv {

/// It must outlive the future of `run`.
class Server {
 public:
  static constexpr Duration kSweepPeriod = std::chrono::milliseconds(100);
  static constexpr Duration kSweepRest = std::chrono::milliseconds(1);
  static constexpr std::size_t kSweepKeys = 1000;

  /// None gives an error, which would cancel the others: a client's trouble is its own.
  using Child = Async<IoResult<Unit>>;
  /// Is given each client's future, and gives the child that stands for it.
  using Start = std::function<Child(Child)>;

  /// It borrows the lock.
  explicit Server(const Limits& limits, Lock& lock = no_lock)
      : shared_(limits, lock), seats_(limits.clients) {}

  /// Serves until `stop`, and then finishes the replies that it owes. False if some
  /// client hadn't taken them when the grace ran out. Cancelled, it closes all at once.
  Async<bool> run(TcpListener listener, Start start = std::identity()) {
    shared_.calendar.emplace();
    TaskGroup<Error> group;
    group.spawn(admit_clients(std::move(listener), group, start));
    group.spawn(sweep_until_stop());
    co_await select(group.wait(), Watch(shared_.stop));
    // The children have heard the token too. Those that outstay the grace go with the group.
    const auto in_time = co_await timeout(shared_.limits.grace, group.wait());
    co_return in_time.has_value();
  }

  /// Any thread may call it.
  void stop() const { shared_.stop.cancel(); }

  const Store& store() const { return shared_.store; }

 private:
  static constexpr Duration kPause = std::chrono::milliseconds(25);

  Child admit_clients(TcpListener listener, TaskGroup<Error>& group, const Start& start) {
    while (!shared_.stop.is_cancelled()) {
      auto first = co_await select(listener.accept(), shared_.stop.cancelled());
      if (first.index() == 1) break;
      if (auto& client = std::get<0>(first)) {
        group.spawn(start(serve(std::move(client->stream))));
      } else {
        co_await sleep(kPause);  // Out of descriptors, and no event tells of a free one.
      }
    }
    // Those that are waiting to be accepted may have sent commands already.
    for (int count = 0; count <= TcpListener::kBacklog; ++count) {
      auto client = listener.try_accept();
      if (!client) break;
      group.spawn(start(serve(std::move(client->stream))));
    }
    co_return Unit{};
  }

  Child serve(TcpStream stream) {
    try {
      Duration patience = kPause;  // One that is refused must soon give its descriptor back.
      if (const std::optional<Semaphore::Permit> seat = seats_.try_acquire()) {
        std::ignore = set_no_delay(stream);  // Without it the client is only slower.
        Connection connection(stream, shared_);
        co_await connection.run();
        patience = shared_.limits.grace;
      } else {
        TcpSender refusal(stream, "-ERR max number of clients reached\r\n");
        co_await refusal;
      }
      co_await timeout(patience, hang_up(stream));
    } catch (const std::bad_alloc&) {  // It costs this one connection.
    }
    co_return Unit{};
  }

  /// Closing while the client still sends makes a reset, which destroys the replies
  /// on their way. So it waits for the client's end, or in a shutdown for their arrival.
  Async<> hang_up(TcpStream& stream) const {
    stream.shutdown_write();
    while (true) {
      const auto ended = co_await timeout(kPause, discard_input(stream));
      if (ended || (shared_.stop.is_cancelled() && all_delivered(stream))) co_return;
    }
  }

  Child sweep_until_stop() {
    co_await select(sweep(), shared_.stop.cancelled());
    co_return Unit{};
  }

  Async<> sweep() {
    while (true) {
      co_await shared_.expiring.notified();  // With nothing to expire, no timer is set.
      Interval interval(kSweepPeriod);
      while (has_expiries()) {
        co_await interval.tick();
        // A mere yield would do on one thread. But it is over before a thread that
        // waits for the lock has woken.
        while (sweep_some()) co_await sleep(kSweepRest);
      }
    }
  }

  bool has_expiries() const {
    const std::lock_guard lock(shared_.lock);
    return shared_.store.has_expiries();
  }

  bool sweep_some() {
    const std::lock_guard lock(shared_.lock);
    return shared_.store.sweep(shared_.calendar->now(), kSweepKeys);
  }

  Shared shared_;
  Semaphore seats_;
};

}  // namespace rt::kv

#endif  // STEP06_COORDINATION_KV_SERVER_H_
