// Brings a task to the end of its budget, so that a check can see what a yield does.
#ifndef TESTS_STEP06_SPENDING_H_
#define TESTS_STEP06_SPENDING_H_

#include <string>
#include <tuple>

#include "step02_future/noop_waker.h"
#include "step06_coordination/budget.h"
#include "tests/kit/check.h"

namespace rt::step06 {

/// Uses up the running task's budget, but for `left`.
inline void spend_all_but(int left) {
  kit::step("the task may do " + std::to_string(left) + " more things before it has to yield");
  const Waker waker = noop_waker();
  Context cx(waker);
  for (int i = left; i < Budget::kPerTurn; ++i) std::ignore = cooperate().poll(cx);
}

}  // namespace rt::step06

#endif  // TESTS_STEP06_SPENDING_H_
