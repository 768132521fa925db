// Another path to trace/hook.h, for files that include it by this one.
#ifndef TOOLS_TRACE_TRACE_H_
#define TOOLS_TRACE_TRACE_H_

#include "trace/hook.h"  // IWYU pragma: export

#endif  // TOOLS_TRACE_TRACE_H_
