// Tells when the events of many sockets are worth gathering, as a network card gathers interrupts.
//
// A server that keeps up with its clients is woken for each request, and a wake
// costs both sides about as much as the answer. After a nap it finds several.
#ifndef STEP07_WORK_STEALING_CROWD_H_
#define STEP07_WORK_STEALING_CROWD_H_

#include <bitset>
#include <chrono>
#include <cstddef>
#include <utility>

#include "step04_executor/clock.h"

namespace rt::stealing {

/// For one thread at a time.
class Crowd {
 public:
  static constexpr Duration kNap = std::chrono::microseconds(20);  ///< Linux adds up to 50.

  /// A crowd is this many sockets within a window. A few clients that each wait for
  /// their answer would all stand still during a nap.
  static constexpr std::size_t kSockets = 32;
  static constexpr Duration kWindow = std::chrono::milliseconds(2);
  static constexpr int kFullBatch = 8;  ///< With so many events at once, we are behind already.

  void heard(int fd) {
    sockets_.set(static_cast<std::size_t>(fd) % sockets_.size());
    ++batch_;
  }

  /// Ask before each wait.
  bool worth_a_nap(Instant now) {
    if (now - began_ >= kWindow) {
      crowded_ = sockets_.count() >= kSockets && now - began_ < 2 * kWindow;
      sockets_.reset();
      began_ = now;
    }
    const int batch = std::exchange(batch_, 0);
    return crowded_ && batch > 0 && batch < kFullBatch;
  }

 private:
  std::bitset<256> sockets_;  // Those of the window that began at `began_`.
  Instant began_{};
  bool crowded_ = false;  // The window before had a crowd.
  int batch_ = 0;
};

}  // namespace rt::stealing

#endif  // STEP07_WORK_STEALING_CROWD_H_
