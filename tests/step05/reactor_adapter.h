// What the reactor's tests see of the file that they check.
#ifndef TESTS_STEP05_REACTOR_ADAPTER_H_
#define TESTS_STEP05_REACTOR_ADAPTER_H_

#include <memory>

#include "step05_server/io_driver.h"
#include "tests/kit/check.h"  // Tells the kit which exercise this is.

namespace rt::answer {

std::shared_ptr<IoDriver> make_reactor();

}  // namespace rt::answer

#endif  // TESTS_STEP05_REACTOR_ADAPTER_H_
