// A lock that a task may hold across a co_await.
//
//   AsyncMutex<Ledger> ledger;
//   auto guard = co_await ledger.lock();
//   co_await guard->save();
#ifndef STEP06_COORDINATION_ASYNC_MUTEX_H_
#define STEP06_COORDINATION_ASYNC_MUTEX_H_

#include <optional>
#include <stdexcept>
#include <utility>

#include "step03_combinators/map.h"
#include "step06_coordination/semaphore.h"

namespace rt {

/// A value that one task has at a time, in the order that they asked. Any thread
/// may lock and unlock. It must outlive its guards and waiters. A task that locks
/// it twice waits for itself.
template <class T>
class AsyncMutex {
 public:
  /// The way to the value. Destroying it unlocks.
  class Guard {
   public:
    Guard(Guard&& other) noexcept
        : permit_(std::move(other.permit_)), value_(std::exchange(other.value_, nullptr)) {}
    Guard& operator=(Guard other) noexcept {
      std::swap(permit_, other.permit_);
      std::swap(value_, other.value_);
      return *this;
    }

    T& operator*() const { return *operator->(); }
    T* operator->() const {
      if (value_ == nullptr) throw std::logic_error("a Guard was used after it was moved from");
      return value_;
    }

   private:
    friend class AsyncMutex;
    Guard(Semaphore::Permit permit, T& value) : permit_(std::move(permit)), value_(&value) {}

    Semaphore::Permit permit_;
    T* value_;
  };

  explicit AsyncMutex(T value = T()) : value_(std::move(value)) {}

  /// A future of the guard. Cancelled, it loses only its place in the line. But a
  /// task that is cancelled with the guard leaves the value as it stood, half changed.
  [[nodiscard]] auto lock() {
    return turn_.acquire() |
           map([this](Semaphore::Permit permit) { return Guard(std::move(permit), value_); });
  }

  std::optional<Guard> try_lock() {
    std::optional<Semaphore::Permit> permit = turn_.try_acquire();
    if (!permit) return std::nullopt;
    return Guard(std::move(*permit), value_);
  }

 private:
  Semaphore turn_{1};
  T value_;
};

}  // namespace rt

#endif  // STEP06_COORDINATION_ASYNC_MUTEX_H_
