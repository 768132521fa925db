// What the worker's tests see of the file that they check.
#ifndef TESTS_STEP05_WORKER_ADAPTER_H_
#define TESTS_STEP05_WORKER_ADAPTER_H_

#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "step02_future/completion.h"
#include "step04_executor/executor.h"
#include "step05_server/any_worker.h"
#include "step05_server/reactor.h"
#include "tests/step05/compiled_once.h"

namespace rt::answer {

struct StartedWorker {
  std::unique_ptr<AnyWorker> worker;
  Spawner* executor;
};

/// It is called One.
StartedWorker start_worker(const ServerConfig& config, Handler handler);

}  // namespace rt::answer

RT_ONCE std::shared_ptr<rt::Reactor> std::make_shared<rt::Reactor>();
RT_ONCE std::shared_ptr<rt::Timers> std::make_shared<rt::Timers>(const rt::Clock&);

namespace rt {

RT_ONCE class Completer<Unit>;
RT_ONCE class Completion<Unit>;
RT_ONCE std::pair<Completer<Unit>, Completion<Unit>> completion<Unit>();
RT_ONCE std::optional<Unit> Executor::block_on(Completion<Unit>, std::string_view);

}  // namespace rt

#endif  // TESTS_STEP05_WORKER_ADAPTER_H_
