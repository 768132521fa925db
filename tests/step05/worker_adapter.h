// What the worker's tests see of the file that they check.
#ifndef TESTS_STEP05_WORKER_ADAPTER_H_
#define TESTS_STEP05_WORKER_ADAPTER_H_

#include <memory>

#include "step04_executor/spawner.h"
#include "step05_server/any_worker.h"
#include "tests/step05/compiled_once.h"

namespace rt::answer {

struct StartedWorker {
  std::unique_ptr<AnyWorker> worker;
  Spawner* executor;
};

/// It is called One.
StartedWorker start_worker(const ServerConfig& config, Handler handler);

}  // namespace rt::answer

#endif  // TESTS_STEP05_WORKER_ADAPTER_H_
