#include "tests/kit/referee.h"

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "step02_future/raw_waker.h"
#include "tests/kit/journal.h"
#include "tests/kit/mistakes.h"
#include "tests/kit/test_waker.h"
#include "tests/kit/verdict.h"

namespace rt::kit {
namespace {

constexpr int kMostSelfWakes = 1000;

std::string although(std::string_view why) { return ", although " + std::string(why) + "."; }

}  // namespace

Referee::Referee(std::string name) : name_(std::move(name)) { add_waker(); }

void Referee::add_waker() {
  wakers_.emplace_back("waker " + std::to_string(wakers_.size() + 1) + " of " + name_,
                       TestWaker::Log::kWakesOnly);
}

void Referee::judge(const Function<bool(RawWaker)>& poll, std::string_view operation) {
  if (polls() > 0) wakes_before_.push_back(0);
  for (std::size_t old = 0; old < wakes_before_.size(); ++old) {
    wakes_before_[old] = wakers_[old].wakes();
  }
  add_waker();
  const std::string polled = operation.empty() ? name_ : name_ + "'s " + std::string(operation);
  step((operation.empty() ? "the check polls " : "the check calls ") + polled + " with waker " +
       std::to_string(polls()));
  const PollUnderWay under_way;
  const bool ready = poll(last_waker().raw());
  step(polled + (ready ? " returns Ready" : " returns Pending"));
  if (ready) self_wakes_ = 0;
  if (!ready && needs_wake_) expect_wake_arranged();
}

void Referee::expect_wake_arranged() const {
  // Shares first: another thread's wake is counted no later than it releases the share.
  if (last_waker().shares() > 0 || woken()) return;
  for (std::size_t old = wakes_before_.size(); old-- > 0;) {
    if (wakers_[old].shares() == 0 && wakers_[old].wakes() == wakes_before_[old]) continue;
    fail(kOldWaker, name_ + " returned Pending and ignored this poll's waker. It relies on waker " +
                        std::to_string(old + 1) + ", whose wake no longer reaches the task.");
  }
  fail(kNoWakeArranged, name_ +
                            " returned Pending, but nothing woke its waker or kept a copy of it.\n"
                            "An executor would never poll it again.");
}

void Referee::expect_woken(std::string_view why) const {
  if (woken()) return;
  for (std::size_t old = 0; old < wakes_before_.size(); ++old) {
    if (wakers_[old].wakes() == wakes_before_[old]) continue;
    fail(kOldWaker, "The wake went to " + wakers_[old].name() + ", but its latest is waker " +
                        std::to_string(polls()) + ".");
  }
  fail(kLostWake, "Nothing woke " + name_ + although(why));
}

void Referee::expect_not_woken(std::string_view why) const {
  expect(!woken(), kSpinning, name_ + " was woken" + although(why));
}

void Referee::expect_wakers_released(std::string_view why) const {
  for (const TestWaker& waker : wakers_) {
    expect(waker.shares() == 0, kWakerLeaked,
           "Something still holds " + waker.name() + although(why));
  }
}

bool Referee::wants_another_poll() {
  if (!woken()) {
    self_wakes_ = 0;
    return false;
  }
  expect(++self_wakes_ < kMostSelfWakes, kSpinning,
         name_ + " wakes itself at every poll and gets nowhere, so its executor can never sleep.");
  return true;
}

void Referee::fail_not_ready(std::string_view why) const {
  fail(kNotReady, name_ + " is Pending" + although(why));
}

void Referee::fail_ready_too_soon(std::string_view why) const {
  fail(kReadyTooSoon, name_ + " is Ready" + although(why));
}

}  // namespace rt::kit
