#include "tools/trace/recorder.h"

#include <ctime>
#include <mutex>

#include "tools/trace/model.h"

namespace rt::trace {
namespace {

std::int64_t now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (time.tv_sec * 1'000'000'000) + time.tv_nsec;
}

struct Recorder {
  std::mutex mutex;
  Model model;
  std::int64_t scene_start = 0;
  ThreadId threads = 0;
};

Recorder& recorder() {
  // Never destroyed: a detached thread can emit while the process exits.
  static auto* const instance = new Recorder;
  return *instance;
}

thread_local ThreadId this_thread = 0;

struct ForgetAtThreadExit {
  ~ForgetAtThreadExit() {
    const std::lock_guard lock(recorder().mutex);
    recorder().model.forget(this_thread);
  }
};

/// An endless recursion would overflow the stack at its deepest point, which is in the model. The
/// lock would then stay held, and the trace could not be saved. So it overflows here first.
[[gnu::noinline, gnu::no_sanitize_address]] void touch_the_stack() {
  constexpr std::size_t kPage = 4096;
  [[maybe_unused]] volatile char room[4 * kPage];
  for (std::size_t end = sizeof room; end > 0; end -= kPage) room[end - kPage] = 0;
}

void hear(const Event& event) {
  touch_the_stack();
  Recorder& shared = recorder();
  // The clock is read under the lock, so that the order of events is the order of their times.
  const std::lock_guard lock(shared.mutex);
  if (this_thread == 0) {
    this_thread = ++shared.threads;
    thread_local const ForgetAtThreadExit forget;
  }
  shared.model.add(event, this_thread, now() - shared.scene_start);
}

}  // namespace

void start_recording() {
  take_scene();
  listener.store(hear, std::memory_order_release);
}

Scene take_scene() {
  Recorder& shared = recorder();
  const std::lock_guard lock(shared.mutex);
  Scene scene = shared.model.take_scene(now() - shared.scene_start);
  shared.scene_start = now();
  return scene;
}

void stop_recording() { listener.store(nullptr, std::memory_order_release); }

}  // namespace rt::trace
