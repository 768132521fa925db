// A stand-in for a task, for the checks of the channels.
#ifndef TESTS_STEP06_CHANNEL_TASK_H_
#define TESTS_STEP06_CHANNEL_TASK_H_

#include "step02_future/future.h"
#include "tests/kit/check.h"
#include "tests/kit/function.h"

namespace rt::step06 {

/// Costs far less than a probe, and brings the same waker to every poll. It outlives the channel,
/// and is for one thread.
class ChannelTask {
 public:
  /// Its waker calls this whenever it is cloned, woken or dropped.
  kit::Function<void()> use_channel;

  /// Whether it has been woken since its latest poll began.
  bool woken() const { return woken_; }

  template <class Fn>
  auto poll(Fn fn) {
    const Waker waker = Waker::from_raw({this, &kVTable});
    Context cx(waker);
    woken_ = false;
    return fn(cx);
  }

 private:
  static constexpr kit::Mistake kCopiedUnderLock{
      "a waker cloned or dropped with a lock held",
      "Cloning or dropping a waker runs other people's code, so do both with the mutex unlocked."};

  static void call_back(void* data, const kit::Mistake& mistake) {
    const ChannelTask& task = *static_cast<ChannelTask*>(data);
    if (!task.use_channel) return;
    const kit::Suspect suspect(mistake, "The waker used the channel, whose mutex was locked.");
    task.use_channel();
  }
  static RawWaker clone(void* data) {
    call_back(data, kCopiedUnderLock);
    return {data, &kVTable};
  }
  static void wake(void* data) {
    static_cast<ChannelTask*>(data)->woken_ = true;
    call_back(data, kit::kWakeUnderLock);
  }
  static void drop(void* data) { call_back(data, kCopiedUnderLock); }
  static constexpr RawWakerVTable kVTable{clone, wake, wake, drop};

  bool woken_ = false;
};

}  // namespace rt::step06

#endif  // TESTS_STEP06_CHANNEL_TASK_H_
