#define RT_IN_ADAPTER
#include "tests/step05/worker_adapter.h"

#include <memory>
#include <utility>

#include "step05_server/worker.h"

namespace rt::answer {

StartedWorker start_worker(const ServerConfig& config, Handler handler) {
  auto* const worker = new Worker("One", config, std::move(handler));
  return {std::unique_ptr<AnyWorker>(worker), &worker->executor()};
}

}  // namespace rt::answer
