// Plays made-up events to the model, on made-up threads and a made-up clock.
#ifndef TESTS_TRACE_SCRIPT_H_
#define TESTS_TRACE_SCRIPT_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "tools/trace/model.h"

namespace rt::trace {

class Script {
 public:
  static constexpr int kSubjects = 20'000;

  Script() { emit(Kind::kThreadName, 0, "main"); }

  /// Later events happen on this thread. Thread 1 is "main".
  Script& on(ThreadId thread) {
    thread_ = thread;
    return *this;
  }

  /// Each event takes 10 microseconds. Equal numbers are the same address.
  Script& emit(Kind kind, int subject, std::string_view text = {}, std::int64_t id = 0,
               std::int64_t value = 0) {
    model_.add({kind, &addresses_[subject], text, id, value}, thread_, now_);
    now_ += 10'000;
    return *this;
  }

  Script& spawn(int task, std::string_view name = {}) { return emit(Kind::kSpawn, task, name); }
  Script& poll(int task) { return emit(Kind::kPoll, task); }
  Script& pending(int task) { return emit(Kind::kPending, task); }
  Script& ready(int task) { return emit(Kind::kReady, task); }
  Script& wake(int task) { return emit(Kind::kWake, task); }
  Script& clone(int task) { return emit(Kind::kWakerCloned, task); }
  Script& drop(int task) { return emit(Kind::kWakerDropped, task); }
  Script& note(std::string_view text) { return emit(Kind::kNote, 0, text); }
  Script& set_timer(int id) { return emit(Kind::kTimerSet, 0, {}, id, 10'000'000); }
  Script& fire(int id) { return emit(Kind::kTimerFired, 0, {}, id); }
  Script& queue(int task, std::string_view place = "queue") {
    return emit(Kind::kQueued, task, place);
  }
  Script& steal(int task) { return emit(Kind::kStolen, task); }
  Script& worker(int number) {
    return on(1 + number).emit(Kind::kThreadName, 0, "worker " + std::to_string(number));
  }
  Script& wait_ms(std::int64_t ms) {
    now_ += ms * 1'000'000;
    return *this;
  }

  Scene scene() { return model_.take_scene(now_); }

 private:
  Model model_;
  ThreadId thread_ = 1;
  std::int64_t now_ = 0;
  char addresses_[kSubjects] = {};
};

/// One task sleeps for 10 ms on an executor that parks.
inline Scene one_sleep() {
  Script script;
  script.spawn(1, "nap").poll(1).clone(1).set_timer(7).pending(1);
  script.emit(Kind::kPark, 2, "parker").wait_ms(10).emit(Kind::kResume, 2);
  return script.fire(7).wake(1).drop(1).poll(1).ready(1).scene();
}

/// One task is polled over and over, with a remark half way.
inline Scene spin(int polls) {
  Script script;
  script.spawn(1, "busy");
  for (int i = 1; i < polls; ++i) {
    script.poll(1).pending(1);
    if (i == polls / 2) script.note("half way");
  }
  return script.poll(1).ready(1).scene();
}

/// Clients wait for sockets on one thread, and their handlers for timers on another.
inline Scene crowd(int clients) {
  Script script;
  for (int i = 1; i <= clients; ++i) {
    script.spawn(i, "client " + std::to_string(i)).poll(i).clone(i);
    script.emit(Kind::kSocketWait, 0, "read", i).pending(i);
  }
  script.on(2).emit(Kind::kThreadName, 0, "One");
  const int last = 2 * clients;
  for (int i = clients + 1; i <= last; ++i) {
    script.spawn(i, "handler").poll(i).clone(i).set_timer(i).pending(i);
    script.emit(Kind::kPark, 0, "epoll").emit(Kind::kResume, 0);
  }
  for (int i = clients + 1; i <= last; ++i) script.fire(i);
  for (int i = clients + 1; i <= last; ++i) script.wake(i).drop(i);
  for (int i = clients + 1; i <= last; ++i) script.poll(i).ready(i);
  script.on(1);
  for (int i = 1; i <= clients; ++i) {
    script.emit(Kind::kSocketReady, 0, {}, i).wake(i).drop(i).poll(i);
    script.emit(Kind::kSocketClosed, 0, {}, i).ready(i);
  }
  return script.scene();
}

}  // namespace rt::trace

#endif  // TESTS_TRACE_SCRIPT_H_
