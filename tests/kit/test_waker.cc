#include "tests/kit/test_waker.h"

#include <array>
#include <cstddef>
#include <deque>
#include <mutex>
#include <string>
#include <utility>

#include "step02_future/raw_waker.h"
#include "tests/kit/explorer/backstage.h"
#include "tests/kit/explorer/scheduler.h"
#include "tests/kit/mistakes.h"
#include "tests/kit/verdict.h"

namespace rt::kit {

struct TestWaker::Account {
  std::string name;
  Log log = Log::kEveryCall;
  int shares = 0;
  std::array<int, 4> calls{};
  std::array<Function<void()>, 4> actions{};
  std::mutex mutex{};
};

namespace {

std::mutex accounts_mutex;
std::deque<TestWaker::Account> accounts;

/// Under the explorer, each look at an account and each entry in it is a single step.
class Opened {
 public:
  explicit Opened(TestWaker::Account& account) : lock_(account.mutex, std::defer_lock) {
    explorer::touch(&account);
    const explorer::Backstage backstage;
    lock_.lock();
  }
  ~Opened() {
    const explorer::Backstage backstage;
    lock_.unlock();
  }

 private:
  std::unique_lock<std::mutex> lock_;
};

std::size_t index(Call call) { return static_cast<std::size_t>(call); }
std::size_t action_index(Call call) { return index(call == Call::kWakeByRef ? Call::kWake : call); }

/// Returns the action that is due.
Function<void()> enter(Call call, TestWaker::Account& account) {
  constexpr std::array kVerbs{" is cloned", " is woken, which releases it",
                              " is woken by reference", " is dropped"};
  const bool wakes = call == Call::kWake || call == Call::kWakeByRef;
  const bool releases = call == Call::kWake || call == Call::kDrop;
  const Opened opened(account);
  if (account.log == TestWaker::Log::kEveryCall || account.shares == 0) {
    step(account.name + kVerbs[index(call)]);
  } else if (wakes) {
    step(account.name + " is woken");
  }
  if (account.shares == 0) {
    fail(releases ? kWakerFreedTwice : kWakerUsedAfterRelease,
         "Every share of " + account.name + " had already been given up.");
  }
  ++account.calls[index(call)];
  if (call == Call::kClone) ++account.shares;
  if (releases) --account.shares;
  return std::exchange(account.actions[action_index(call)], {});
}

void record(Call call, void* data) {
  if (const auto action = enter(call, *static_cast<TestWaker::Account*>(data))) action();
}

constexpr RawWakerVTable kVTable{
    .clone =
        [](void* data) {
          record(Call::kClone, data);
          return RawWaker{data, &kVTable};
        },
    .wake = [](void* data) { record(Call::kWake, data); },
    .wake_by_ref = [](void* data) { record(Call::kWakeByRef, data); },
    .drop = [](void* data) { record(Call::kDrop, data); },
};

}  // namespace

TestWaker::TestWaker(std::string name, Log log) {
  const explorer::Unseen unseen;
  const std::lock_guard lock(accounts_mutex);
  account_ = &accounts.emplace_back();
  account_->name = std::move(name);
  account_->log = log;
}

RawWaker TestWaker::raw() const {
  const Opened opened(*account_);
  ++account_->shares;
  return {account_, &kVTable};
}

const std::string& TestWaker::name() const { return account_->name; }

int TestWaker::calls(Call call) const {
  const Opened opened(*account_);
  return account_->calls[index(call)];
}

int TestWaker::shares() const {
  const Opened opened(*account_);
  return account_->shares;
}

void TestWaker::on_next(Call call, Function<void()> action) const {
  const Opened opened(*account_);
  account_->actions[action_index(call)].swap(action);
}

void expect_no_waker_leaked(std::size_t first) {
  const explorer::Unseen unseen;
  const std::lock_guard lock(accounts_mutex);
  for (std::size_t number = first; number < accounts.size(); ++number) {
    const TestWaker::Account& account = accounts[number];
    if (account.shares == 0) continue;
    fail(kWakerLeaked, "The test is over and all its objects are destroyed, but " + account.name +
                           " still has " + std::to_string(account.shares) + " share(s) out.");
  }
}

WakerScope::WakerScope() : first_(accounts.size()) {}

WakerScope::~WakerScope() {
  expect_no_waker_leaked(first_);
  const explorer::Unseen unseen;
  while (accounts.size() > first_) accounts.pop_back();
}

}  // namespace rt::kit
