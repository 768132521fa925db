#ifndef STEP06_COORDINATION_DEMO_GROUPS_H_
#define STEP06_COORDINATION_DEMO_GROUPS_H_

namespace rt::scenes {

inline void one_child_fails() {}
inline void parent_cancelled() {}

}  // namespace rt::scenes

#endif  // STEP06_COORDINATION_DEMO_GROUPS_H_
