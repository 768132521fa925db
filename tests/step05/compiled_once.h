// Keeps the runtime's templates out of the compile that follows each edit. `RT_ONCE class X<Y>;`
// has X<Y> compiled with a check's tests, and only declared in its adapter.
#ifndef TESTS_STEP05_COMPILED_ONCE_H_
#define TESTS_STEP05_COMPILED_ONCE_H_

#include <string>

#include "step04_executor/async.h"
#include "step04_executor/sleep.h"
#include "tests/kit/check.h"

#ifdef RT_IN_ADAPTER
#define RT_ONCE extern template
#else
#define RT_ONCE template
#endif

RT_ONCE class std::basic_string<char>;

namespace rt {

RT_ONCE class Async<>;
RT_ONCE class Awaiter<Sleep>;

}  // namespace rt

#endif  // TESTS_STEP05_COMPILED_ONCE_H_
