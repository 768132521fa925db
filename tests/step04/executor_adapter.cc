#define RT_IN_ADAPTER
#include "tests/step04/executor_adapter.h"

#include <memory>
#include <utility>

#include "step04_executor/executor.h"

namespace rt::step04::executor_test {

Executor::Executor(std::shared_ptr<Driver> driver, const Clock& clock)
    : real_(new rt::Executor(std::move(driver), clock)) {}
Executor::~Executor() { delete real_; }

Spawner& Executor::spawner() { return *real_; }
void Executor::run() { real_->run(); }
void Executor::block_on(Polled future) { real_->block_on(std::move(future)); }

}  // namespace rt::step04::executor_test
