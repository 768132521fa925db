// What all connections borrow from the server.
#ifndef STEP06_COORDINATION_KV_SHARED_H_
#define STEP06_COORDINATION_KV_SHARED_H_

#include "step06_coordination/cancellation_token.h"
#include "step06_coordination/kv/limits.h"
#include "step06_coordination/kv/pubsub.h"
#include "step06_coordination/kv/store.h"
#include "step06_coordination/notify.h"

namespace rt::kv {

struct Shared {
  Limits limits;
  Store store;
  Audiences audiences;
  Notify expiring;         ///< Tells the sweeper that some key has an expiry.
  CancellationToken stop;  ///< The only part that another thread may use.
};

}  // namespace rt::kv

#endif  // STEP06_COORDINATION_KV_SHARED_H_
