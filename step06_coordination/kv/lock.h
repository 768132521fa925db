// The place for a lock, for a program that runs its clients on several threads.
#ifndef STEP06_COORDINATION_KV_LOCK_H_
#define STEP06_COORDINATION_KV_LOCK_H_

namespace rt::kv {

/// The children of one task take turns anyway, so this one does nothing.
class Lock {
 public:
  virtual ~Lock() = default;
  virtual void lock() {}
  virtual void unlock() {}
};

inline Lock no_lock;

}  // namespace rt::kv

#endif  // STEP06_COORDINATION_KV_LOCK_H_
