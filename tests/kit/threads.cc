#include "tests/kit/threads.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <climits>
#include <condition_variable>
#include <ctime>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "tests/kit/explorer/backstage.h"
#include "tests/kit/explorer/scheduler.h"
#include "tests/kit/journal.h"
#include "tests/kit/mistakes.h"
#include "tests/kit/procfs.h"
#include "tests/kit/verdict.h"
#include "trace/hook.h"

namespace rt::kit {
namespace {

using explorer::Backstage;
using explorer::following;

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

using Hook = Function<void(const trace::Event&)>;
std::mutex hook_mutex;
std::shared_ptr<Hook> current_hook;

void set_hook(std::shared_ptr<Hook> hook) {
  const Backstage backstage;
  const std::lock_guard lock(hook_mutex);
  current_hook.swap(hook);
}

void hear(const trace::Event& event) {
  thread_local bool inside = false;
  if (inside) return;
  std::shared_ptr<Hook> hook;
  // TSan can't see this file's reference counts, but it does see the lock.
  const auto hold = [&](bool wanted) {
    const Backstage backstage;
    const std::lock_guard lock(hook_mutex);
    hook = wanted ? current_hook : nullptr;
    inside = wanted;
  };
  hold(true);
  if (hook) (*hook)(event);
  hold(false);
}

}  // namespace

void settle() {
  if (following()) return explorer::wait_until_settled();
  settled_threads();
}

bool sleeps_with_a_timeout(std::optional<std::chrono::nanoseconds> left) {
  if (!following()) {
    return std::ranges::any_of(settled_threads(), [](const ThreadState& thread) {
      return thread.activity == Activity::kBlockedForAWhile;
    });
  }
  settle();
  const std::optional<explorer::Time> first = explorer::time_to_first_timeout();
  return first && (!left || std::chrono::abs(*first - *left) <= std::chrono::milliseconds(1));
}

struct Thread::State {
  struct Progress {
    int id = 0;
    std::size_t number = 0;  // In the scenario.
    bool done = false;
  };

  void note(bool done) {
    const Backstage backstage;
    const std::lock_guard lock(mutex);
    progress = {gettid(), explorer::this_thread().value_or(0), done};
  }

  Progress look() {
    const Backstage backstage;
    const std::lock_guard lock(mutex);
    return progress;
  }

  std::string name;
  std::mutex mutex;
  Progress progress;
  std::thread thread;
};

Thread::Thread(std::string name, Function<void()> body) : state_(std::make_unique<State>()) {
  state_->name = std::move(name);
  state_->thread = std::thread([&state = *state_, body = std::move(body)] {
    state.note(false);
    body();
    state.note(true);
  });
  if (following()) explorer::name_newest_thread(state_->name);
}

Thread::~Thread() { state_->thread.join(); }

bool Thread::done() const {
  settle();
  return state_->look().done;
}

void Thread::expect_done(const Mistake& mistake, std::string_view detail) const {
  const bool finished = done();
  step(state_->name + (finished ? " has finished" : " is asleep"));
  expect(finished, mistake, detail);
}

void Thread::expect_blocked(const Mistake& mistake, std::string_view detail) const {
  std::vector<ThreadState> threads;
  if (following()) {
    settle();
  } else {
    threads = settled_threads();
  }
  const State::Progress progress = state_->look();
  step(state_->name + (progress.done ? " has finished" : " is asleep"));
  expect(!progress.done, mistake, detail);
  const auto dozes = [&](const ThreadState& thread) {
    return thread.id == progress.id && thread.activity == Activity::kBlockedForAWhile;
  };
  expect(following() ? !explorer::waits_with_a_timeout(progress.number)
                     : std::ranges::none_of(threads, dozes),
         kSpinning, state_->name + " sleeps with a timeout, so it keeps waking up to look.");
}

struct Gate::State {
  std::mutex mutex;
  std::condition_variable opened;
  bool open = false;
};

Gate::Gate() : state_(std::make_unique<State>()) {}
Gate::~Gate() = default;

// Under the explorer each of these is one step, and no wait ends for no reason.
void Gate::open() {
  explorer::touch(this);
  if (following()) explorer::notify(this, INT_MAX);
  const Backstage backstage;
  const std::lock_guard lock(state_->mutex);
  state_->open = true;
  state_->opened.notify_all();
}

void Gate::wait() {
  explorer::touch(this);
  if (following() && !state_->open) {
    explorer::await_notify({explorer::Act::kSleep, this}, {explorer::Act::kRead, this});
  }
  const Backstage backstage;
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
