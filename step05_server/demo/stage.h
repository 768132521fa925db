// Another path to scaffolding.h, and another name for its executor, for scenes that use these.
#ifndef STEP05_SERVER_DEMO_STAGE_H_
#define STEP05_SERVER_DEMO_STAGE_H_

#include "step05_server/demo/scaffolding.h"  // IWYU pragma: export

namespace rt::scenes {

using Stage = SceneExecutor;

}  // namespace rt::scenes

#endif  // STEP05_SERVER_DEMO_STAGE_H_
