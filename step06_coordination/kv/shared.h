// What all connections borrow from the server.
#ifndef STEP06_COORDINATION_KV_SHARED_H_
#define STEP06_COORDINATION_KV_SHARED_H_

#include <optional>

#include "step06_coordination/cancellation_token.h"
#include "step06_coordination/kv/date.h"
#include "step06_coordination/kv/limits.h"
#include "step06_coordination/kv/lock.h"
#include "step06_coordination/kv/pubsub.h"
#include "step06_coordination/kv/store.h"
#include "step06_coordination/notify.h"

namespace rt::kv {

struct Shared {
  Shared(const Limits& chosen, Lock& borrowed) : limits(chosen), lock(borrowed) {}

  const Limits limits;
  std::optional<Calendar> calendar;  ///< Set before the first client comes.
  Lock& lock;                        ///< Held while the next two are used.
  Store store;
  Audiences audiences;
  Notify expiring;  ///< Tells the sweeper that some key has an expiry.
  CancellationToken stop;
};

}  // namespace rt::kv

#endif  // STEP06_COORDINATION_KV_SHARED_H_
