#define RT_IN_ADAPTER
#include "tests/step04/thread_pool_adapter.h"

#include <memory>

#include "step04_executor/thread_pool.h"

namespace rt::answer {

std::shared_ptr<Spawner> make_pool(int threads, const Clock& clock) {
  return std::make_shared<ThreadPool>(threads, clock);
}

}  // namespace rt::answer
