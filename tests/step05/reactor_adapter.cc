#include "tests/step05/reactor_adapter.h"

#include <memory>

#include "step05_server/reactor.h"

namespace rt::answer {

std::shared_ptr<IoDriver> make_reactor() { return std::make_shared<Reactor>(); }

}  // namespace rt::answer
