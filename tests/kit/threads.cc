#include "tests/kit/threads.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <ctime>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "tests/kit/journal.h"
#include "tests/kit/mistakes.h"
#include "tests/kit/procfs.h"
#include "tests/kit/verdict.h"
#include "trace/hook.h"

namespace rt::kit {
namespace {

constexpr double kSpinSeconds = 0.5;
constexpr int kNapsSeen = 500;

double cpu_seconds_of_others() {
  timespec own{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &own);
  return cpu_seconds(getpid()) - static_cast<double>(own.tv_sec) -
         static_cast<double>(own.tv_nsec) / 1e9;
}

std::vector<ThreadState> other_threads() {
  std::vector<ThreadState> threads = threads_of(getpid());
  std::erase_if(threads, [](const ThreadState& thread) { return thread.id == gettid(); });
  return threads;
}

/// Two equal looks prove that there was a moment at which all the threads slept at once.
std::vector<ThreadState> settled_threads() {
  const double cpu_before = cpu_seconds_of_others();
  const int patience = journal().patience;
  for (int naps_seen = 0;;) {
    std::vector<ThreadState> threads = other_threads();
    const bool running = std::ranges::any_of(
        threads, [](const ThreadState& thread) { return thread.activity == Activity::kRunning; });
    const bool napping = std::ranges::any_of(threads, [](const ThreadState& thread) {
      return thread.activity == Activity::kNapping && !journal().is_sanitizer_thread(thread.id);
    });
    if (!running && !napping && threads == other_threads()) return threads;

    expect(cpu_seconds_of_others() - cpu_before < kSpinSeconds * patience, kSpinning,
           "A thread that has nothing to do keeps a core busy instead of going to sleep.");
    if (napping && !running) ++naps_seen;
    expect(naps_seen < kNapsSeen * patience, kSpinning,
           "A thread that has nothing to do sleeps by the clock, where no wake can reach it.");
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

using Hook = std::function<void(const trace::Event&)>;
std::mutex hook_mutex;
std::shared_ptr<Hook> current_hook;

void set_hook(std::shared_ptr<Hook> hook) {
  const std::lock_guard lock(hook_mutex);
  current_hook.swap(hook);
}

void hear(const trace::Event& event) {
  thread_local bool inside = false;
  if (inside) return;
  std::unique_lock lock(hook_mutex);
  std::shared_ptr<Hook> hook = current_hook;
  lock.unlock();
  inside = true;
  if (hook) (*hook)(event);
  inside = false;
  lock.lock();  // TSan can't see this file's reference counts, but it does see the lock.
  hook.reset();
}

}  // namespace

void settle() { settled_threads(); }

struct Thread::State {
  std::string name;
  std::mutex mutex;
  int id = 0;
  bool done = false;
  std::jthread thread;
};

Thread::Thread(std::string name, std::function<void()> body) : state_(std::make_unique<State>()) {
  state_->name = std::move(name);
  state_->thread = std::jthread([&state = *state_, body = std::move(body)] {
    std::unique_lock lock(state.mutex);
    state.id = gettid();
    lock.unlock();
    body();
    lock.lock();
    state.done = true;
  });
}

Thread::~Thread() = default;

bool Thread::done() const {
  settle();
  const std::lock_guard lock(state_->mutex);
  return state_->done;
}

void Thread::expect_done(const Mistake& mistake, std::string_view detail) const {
  const bool finished = done();
  step(state_->name + (finished ? " has finished" : " is asleep"));
  expect(finished, mistake, detail);
}

void Thread::expect_blocked(const Mistake& mistake, std::string_view detail) const {
  const std::vector<ThreadState> threads = settled_threads();
  const std::lock_guard lock(state_->mutex);
  step(state_->name + (state_->done ? " has finished" : " is asleep"));
  expect(!state_->done, mistake, detail);
  for (const ThreadState& thread : threads) {
    expect(thread.id != state_->id || thread.activity != Activity::kBlockedForAWhile, kSpinning,
           state_->name + " sleeps with a timeout, so it keeps waking up to look.");
  }
}

struct Gate::State {
  std::mutex mutex;
  std::condition_variable opened;
  bool open = false;
};

Gate::Gate() : state_(std::make_unique<State>()) {}
Gate::~Gate() = default;

void Gate::open() {
  const std::lock_guard lock(state_->mutex);
  state_->open = true;
  state_->opened.notify_all();
}

void Gate::wait() {
  std::unique_lock lock(state_->mutex);
  state_->opened.wait(lock, [&] { return state_->open; });
}

OnTrace::OnTrace(Hook hook) {
  set_hook(std::make_shared<Hook>(std::move(hook)));
  trace::listener = hear;
}

OnTrace::~OnTrace() {
  trace::listener = nullptr;
  set_hook(nullptr);
}

}  // namespace rt::kit
