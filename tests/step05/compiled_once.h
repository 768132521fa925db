// What the adapter of a coroutine need not compile.
#ifndef TESTS_STEP05_COMPILED_ONCE_H_
#define TESTS_STEP05_COMPILED_ONCE_H_

#include "step04_executor/async.h"
#include "step04_executor/sleep.h"
#include "tests/kit/check.h"
#include "tests/kit/compiled_once.h"

namespace rt {

RT_ONCE class Async<>;
RT_ONCE class Awaiter<Sleep>;

}  // namespace rt

#endif  // TESTS_STEP05_COMPILED_ONCE_H_
