// Another path to task.h, for files that include it by this one.
#ifndef STEP04_EXECUTOR_TASK_SET_H_
#define STEP04_EXECUTOR_TASK_SET_H_

#include "step04_executor/task.h"  // IWYU pragma: export

#endif  // STEP04_EXECUTOR_TASK_SET_H_
