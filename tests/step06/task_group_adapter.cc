#include "tests/step06/task_group_adapter.h"

#include <memory>
#include <utility>

#include "step06_coordination/task_group.h"

namespace rt::step06::task_group_test {

struct Group::Real {
  TaskGroup<kit::Tracked> group;
};

Group::Group() : real_(std::make_unique<Real>()) {}

Group::~Group() {
  const kit::Suspect suspect(
      {"a destructor that doesn't return",
       "A destructor can't wait for a task: that task needs this thread, so a handle's `wait` "
       "throws, and an exception from a destructor ends the program."},
      "The group was being destroyed.");
  real_.reset();
}

void Group::spawn(kit::ScriptedFuture<Ending> child) { real_->group.spawn(std::move(child)); }
void Group::spawn(Async<Ending> child) { real_->group.spawn(std::move(child)); }
BoxFuture<Ending> Group::wait() { return boxed(real_->group.wait()); }

}  // namespace rt::step06::task_group_test
