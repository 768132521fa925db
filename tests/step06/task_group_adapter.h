// What the task group's tests see of the file that they check.
#ifndef TESTS_STEP06_TASK_GROUP_ADAPTER_H_
#define TESTS_STEP06_TASK_GROUP_ADAPTER_H_

#include <memory>

#include "step02_future/box_future.h"
#include "step03_combinators/try_future.h"
#include "step04_executor/async.h"
#include "tests/kit/check.h"
#include "tests/kit/script.h"
#include "tests/kit/tracked.h"

namespace rt::step06::task_group_test {

using Ending = Result<Unit, kit::Tracked>;

/// Passes each call on to a TaskGroup whose errors are move-only.
class Group {
 public:
  Group();
  ~Group();

  void spawn(kit::ScriptedFuture<Ending> child);
  void spawn(Async<Ending> child);
  BoxFuture<Ending> wait();

 private:
  struct Real;
  std::unique_ptr<Real> real_;
};

}  // namespace rt::step06::task_group_test

#endif  // TESTS_STEP06_TASK_GROUP_ADAPTER_H_
