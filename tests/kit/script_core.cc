#include "tests/kit/script_core.h"

#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include "tests/kit/journal.h"
#include "tests/kit/mistakes.h"
#include "tests/kit/verdict.h"

namespace rt::kit {

/// Wakers are woken and dropped outside the lock, since both run the code under test.
struct ScriptState {
  struct Outcome {
    AnyValue value;
    bool last;
    std::string answer;
  };

  std::string name;
  std::mutex mutex;
  std::deque<Outcome> outcomes;
  std::exception_ptr exception;
  Function<void()> wake;
  Function<void()> during_poll;
  int polls = 0;
  int polls_without_news = 0;
  int yields = 0;
  bool made = false;
  bool alive = false;
  bool finished = false;
  bool may_be_cancelled = false;
};

namespace {

constexpr int kMostPollsWithoutNews = 10'000;

void wake_after_unlock(ScriptState& state, std::unique_lock<std::mutex> lock) {
  state.polls_without_news = 0;
  const Function<void()> wake = std::exchange(state.wake, {});
  lock.unlock();
  if (wake) wake();
}

}  // namespace

ScriptCore::ScriptCore(std::string name) : state_(std::make_shared<ScriptState>()) {
  state_->name = std::move(name);
}

int ScriptCore::polls() const {
  const std::lock_guard lock(state_->mutex);
  return state_->polls;
}

bool ScriptCore::alive() const {
  const std::lock_guard lock(state_->mutex);
  return state_->alive;
}

void ScriptCore::expect_alive(std::string_view why) const {
  expect(alive(), kDroppedTooSoon, state_->name + " is gone, although " + std::string(why) + ".");
}

void ScriptCore::expect_destroyed(std::string_view why) const {
  expect(!alive(), kNotDestroyed,
         state_->name + " still exists, although " + std::string(why) + ".");
}

void ScriptCore::remark_if_kept() const {
  if (!alive()) return;
  remark(
      "A finished future or stream lives on inside its parent, and so would a sender or a socket "
      "that it owns. Child and ChildStream destroy it as it finishes.");
}

void ScriptCore::may_be_cancelled() const {
  const std::lock_guard lock(state_->mutex);
  state_->may_be_cancelled = true;
}

void ScriptCore::yield(int times) const {
  const std::lock_guard lock(state_->mutex);
  state_->yields += times;
}

void ScriptCore::wake() const {
  step(state_->name + " wakes its task, though it has nothing new");
  wake_after_unlock(*state_, std::unique_lock(state_->mutex));
}

void ScriptCore::throw_next(std::exception_ptr exception) const {
  step(state_->name + " is set to throw");
  std::unique_lock lock(state_->mutex);
  state_->exception = std::move(exception);
  wake_after_unlock(*state_, std::move(lock));
}

void ScriptCore::during_next_poll(Function<void()> action) const {
  const std::lock_guard lock(state_->mutex);
  state_->during_poll.swap(action);
}

void ScriptCore::supply(AnyValue value, bool last, std::string_view event,
                        std::string answer) const {
  step(state_->name + " " + std::string(event));
  std::unique_lock lock(state_->mutex);
  state_->outcomes.push_back({std::move(value), last, std::move(answer)});
  wake_after_unlock(*state_, std::move(lock));
}

ScriptedCore::ScriptedCore(const ScriptCore& script) : state_(script.state_) {
  const std::lock_guard lock(state_->mutex);
  expect(!state_->made, {"a future made twice", kDroppedTooSoon.rule, kContractSection},
         state_->name + " was made a second time, so its work would start over.");
  state_->made = state_->alive = true;
}

ScriptedCore::ScriptedCore(ScriptedCore&& other) noexcept { *this = std::move(other); }

ScriptedCore& ScriptedCore::operator=(ScriptedCore&& other) noexcept {
  release();
  state_ = std::move(other.state_);
  if (!state_) return *this;
  const std::lock_guard lock(state_->mutex);
  if (state_->polls > 0) fail(kMovedAfterPoll, state_->name + " was polled, and then moved.");
  return *this;
}

ScriptedCore::~ScriptedCore() { release(); }

void ScriptedCore::release() {
  const std::shared_ptr<ScriptState> state = std::move(state_);
  if (!state) return;
  Function<void()> wake;
  const std::lock_guard lock(state->mutex);
  wake.swap(state->wake);
  state->alive = false;
  if (state->finished) return;
  step(state->name + " is destroyed before it has finished");
  expect(state->polls == 0 || state->may_be_cancelled || !PollUnderWay::on_this_thread(),
         kDroppedTooSoon, state->name + " returned Pending, and was destroyed in spite of that.");
}

AnyValue ScriptedCore::poll(Function<void()> wake) {
  expect(state_ != nullptr, kUsedAfterMove, "A future was polled after it had been moved from.");
  ScriptState& state = *state_;
  std::unique_lock lock(state.mutex);
  ++state.polls;
  if (state.finished) {
    step("  " + state.name + " is polled again");
    fail(kPollAfterReady, state.name + " had already finished, and was polled again.");
  }
  if (state.yields > 0) {
    --state.yields;
    lock.unlock();
    step("  " + state.name + " is polled: it wakes itself and is Pending");
    wake();
    return {nullptr, nullptr};
  }
  state.wake.swap(wake);
  if (state.outcomes.empty() && !state.exception) {
    step("  " + state.name + " is polled: Pending");
    expect(++state.polls_without_news < kMostPollsWithoutNews, kSpinning,
           state.name + " is polled over and over, though it has not woken anyone.");
    const Function<void()> action = std::exchange(state.during_poll, {});
    lock.unlock();
    if (action) action();
    return {nullptr, nullptr};
  }

  const Function<void()> unused_wake = std::exchange(state.wake, {});
  if (state.outcomes.empty()) {
    step("  " + state.name + " is polled: it throws");
    state.finished = true;
    const std::exception_ptr exception = std::exchange(state.exception, {});
    lock.unlock();
    std::rethrow_exception(exception);
  }
  step("  " + state.name + " is polled: " + state.outcomes.front().answer);
  ScriptState::Outcome outcome = std::move(state.outcomes.front());
  state.outcomes.pop_front();
  state.finished = outcome.last;
  lock.unlock();
  return std::move(outcome.value);
}

}  // namespace rt::kit
