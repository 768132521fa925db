// What the adapter of an executor need not compile.
#ifndef TESTS_STEP04_COMPILED_ONCE_H_
#define TESTS_STEP04_COMPILED_ONCE_H_

#include <deque>
#include <memory>
#include <vector>

#include "step04_executor/spawner.h"
#include "tests/kit/compiled_once.h"

RT_ONCE class std::deque<rt::TaskRef>;
RT_ONCE class std::vector<rt::TaskRef>;
RT_ONCE std::shared_ptr<rt::Timers> std::make_shared<rt::Timers>(const rt::Clock&);

#endif  // TESTS_STEP04_COMPILED_ONCE_H_
