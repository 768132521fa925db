// Gives a future a lane in the timeline. You can use it without reading it.
//
//   block_on(traced("counter", MyFuture{}));
#ifndef STEP02_FUTURE_TRACED_H_
#define STEP02_FUTURE_TRACED_H_

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "step02_future/borrowed_waker.h"
#include "step02_future/child.h"
#include "step02_future/future.h"
#include "trace/hook.h"

namespace rt {

/// The data of a waker that reports each use, then passes it to the real one. Its
/// clones share it, so that `will_wake` says of them what it would of the real ones.
struct WakerSpy : std::enable_shared_from_this<WakerSpy> {
  WakerSpy(std::shared_ptr<const std::string> lane, const Waker& lent)
      : lane(std::move(lane)), real(&lent) {}

  static WakerSpy& report(trace::Kind kind, void* data) {
    auto& spy = *static_cast<WakerSpy*>(data);
    trace::emit(kind, spy.lane.get());
    return spy;
  }
  static RawWaker clone(void* data) {
    WakerSpy& spy = report(trace::Kind::kWakerCloned, data);
    std::call_once(spy.cloned, [&] { spy.real = &spy.owned.emplace(*spy.real); });
    const std::lock_guard lock(spy.mutex);
    spy.shares.push_back(spy.shared_from_this());
    return {data, &kVTable};
  }
  static void wake(void* data) {
    wake_by_ref(data);
    drop(data);
  }
  static void wake_by_ref(void* data) {
    report(trace::Kind::kWake, data).real.load()->wake_by_ref();
  }
  static void drop(void* data) {
    const auto spy = report(trace::Kind::kWakerDropped, data).shared_from_this();
    const std::lock_guard lock(spy->mutex);
    spy->shares.pop_back();
  }
  static constexpr RawWakerVTable kVTable{clone, wake, wake_by_ref, drop};

  std::shared_ptr<const std::string> lane;
  std::atomic<const Waker*> real;  // The poll's own, until the first clone makes `owned`.
  std::optional<Waker> owned;
  std::once_flag cloned;
  std::mutex mutex;
  std::vector<std::shared_ptr<WakerSpy>> shares;  // One for each clone. `mutex` guards it.
};

template <class F>
class [[nodiscard]] Traced {
 public:
  using Output = OutputOf<F>;

  Traced(std::string name, F future)
      : lane_(std::make_shared<const std::string>(std::move(name))), future_(std::move(future)) {}
  Traced(Traced&&) = default;
  ~Traced() {
    if (lane_ && waiting_) trace::emit(trace::Kind::kCancelled, lane_.get());
  }

  Poll<Output> poll(Context& cx) {
    if (!trace::enabled() || !lane_) return future_.poll(cx);
    if (!std::exchange(waiting_, false)) trace::emit(trace::Kind::kSpawn, lane_.get(), *lane_);
    trace::emit(trace::Kind::kPoll, lane_.get());
    std::shared_ptr<WakerSpy> spy = spy_.lock();
    if (!spy || !spy->real.load()->will_wake(cx.waker())) {
      spy_ = spy = std::make_shared<WakerSpy>(lane_, cx.waker());
    }
    const BorrowedWaker waker({spy.get(), &WakerSpy::kVTable});
    Context spied(waker.get());
    try {
      Poll<Output> poll = future_.poll(spied);
      waiting_ = poll.is_pending();
      trace::emit(waiting_ ? trace::Kind::kPending : trace::Kind::kReady, lane_.get());
      return poll;
    } catch (...) {
      trace::emit(trace::Kind::kThrew, lane_.get());
      throw;
    }
  }

 private:
  std::shared_ptr<const std::string> lane_;  // Its address names the lane.
  std::weak_ptr<WakerSpy> spy_;
  bool waiting_ = false;
  Child<F> future_;
};

/// Behaves as `future` does, and reports its polls and wakes under `name`.
template <class F>
Traced<F> traced(std::string name, F future) {
  return Traced<F>(std::move(name), std::move(future));
}

}  // namespace rt

#endif  // STEP02_FUTURE_TRACED_H_
