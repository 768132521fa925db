// A driver that can also watch sockets.
#ifndef STEP05_SERVER_IO_DRIVER_H_
#define STEP05_SERVER_IO_DRIVER_H_

#include <cstdint>
#include <memory>
#include <stdexcept>

#include "step02_future/waker.h"
#include "step04_executor/current.h"
#include "step04_executor/driver.h"

namespace rt {

enum class Interest : std::uint8_t { kRead, kWrite };

class IoDriver : public Driver {
 public:
  /// Has `waker` woken once, when `fd` may be ready for `interest` or has
  /// failed. It replaces any earlier waker for the same two.
  ///
  /// Call it on a thread of the driver's executor, and only after a call has said
  /// EAGAIN. If that executor has several, the driver must allow for them.
  virtual void wake_when_ready(int fd, Interest interest, const Waker& waker) = 0;

  /// Drops the wakers of `fd`, whose number may soon mean another socket. Any
  /// thread may call it.
  virtual void forget(int fd) = 0;

  /// The driver of the executor that is polling on this thread.
  static std::shared_ptr<IoDriver> current() {
    Driver* const driver = Current<Driver>::find();
    if (dynamic_cast<IoDriver*>(driver) == nullptr) {
      throw std::logic_error(
          "a socket has to wait, but this thread has no reactor: poll it on an executor with one, "
          "such as Executor(std::make_shared<Reactor>())");
    }
    return std::static_pointer_cast<IoDriver>(driver->shared_from_this());
  }
};

}  // namespace rt

#endif  // STEP05_SERVER_IO_DRIVER_H_
