// Something to wait for, until step 4 brings timers.
#ifndef STEP03_COMBINATORS_DEMO_SLOW_H_
#define STEP03_COMBINATORS_DEMO_SLOW_H_

#include <chrono>
#include <cstdio>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>
#include <utility>

#include "step01_threads/parker.h"
#include "step02_future/completion.h"
#include "step02_future/traced.h"
#include "trace/hook.h"

namespace rt::scenes {

/// Ready with its name, some time after its first poll. A thread stands in for
/// a distant server; destroying the future stops it.
class Slow {
 public:
  using Output = std::string;

  Slow(std::string name, std::chrono::milliseconds time) : name_(std::move(name)), time_(time) {}

  Poll<std::string> poll(Context& cx) {
    if (!done_) start();
    if (done_->poll(cx).is_pending()) return Pending{};
    std::printf("%s: done\n", name_.c_str());
    return Ready{name_};
  }

 private:
  void start() {
    std::printf("%s: started\n", name_.c_str());
    auto [completer, done] = completion<Unit>();
    done_.emplace(std::move(done));
    thread_ = std::jthread(serve, name_, time_, std::move(completer));
  }

  static void serve(const std::stop_token& stop, const std::string& name,
                    std::chrono::milliseconds time, Completer<Unit> completer) {
    trace::name_thread(name + " thread");
    Parker parker;
    const std::stop_callback on_stop(stop, [&parker] { parker.unpark(); });
    if (parker.park_for(time)) {
      std::printf("%s: cancelled\n", name.c_str());
    } else {
      completer.complete(Unit{});
    }
  }

  std::string name_;
  std::chrono::milliseconds time_;
  std::jthread thread_;
  std::optional<Completion<Unit>> done_;  // Destroyed first, so a cancelled thread wakes nobody.
};

inline Traced<Slow> slow(const std::string& name, int milliseconds) {
  return traced(name, Slow(name, std::chrono::milliseconds(milliseconds)));
}

}  // namespace rt::scenes

#endif  // STEP03_COMBINATORS_DEMO_SLOW_H_
