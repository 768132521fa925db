// What the executor's tests see of the file that they check.
#ifndef TESTS_STEP04_EXECUTOR_ADAPTER_H_
#define TESTS_STEP04_EXECUTOR_ADAPTER_H_

#include <cstdint>
#include <memory>

#include "step04_executor/driver.h"
#include "step04_executor/spawner.h"
#include "tests/kit/check.h"  // Tells the kit which exercise this is.
#include "tests/step04/compiled_once.h"
#include "tests/step04/polled.h"

namespace rt {
class Executor;
}

namespace rt::step04::executor_test {

/// Passes each call on to an rt::Executor.
class Executor {
 public:
  explicit Executor(std::shared_ptr<Driver> driver = std::make_shared<ParkerDriver>(),
                    const Clock& clock = real_clock());
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  ~Executor();

  Spawner& spawner();
  std::uint64_t polls() { return spawner().polls(); }
  void run();
  void block_on(Polled future);

 private:
  rt::Executor* real_;
};

}  // namespace rt::step04::executor_test

#endif  // TESTS_STEP04_EXECUTOR_ADAPTER_H_
