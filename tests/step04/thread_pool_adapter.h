// What the thread pool's tests see of the file that they check.
#ifndef TESTS_STEP04_THREAD_POOL_ADAPTER_H_
#define TESTS_STEP04_THREAD_POOL_ADAPTER_H_

#include <memory>

#include "step04_executor/spawner.h"
#include "tests/kit/check.h"  // Tells the kit which exercise this is.
#include "tests/step04/compiled_once.h"

namespace rt::answer {

std::shared_ptr<Spawner> make_pool(int threads, const Clock& clock);

}  // namespace rt::answer

#endif  // TESTS_STEP04_THREAD_POOL_ADAPTER_H_
