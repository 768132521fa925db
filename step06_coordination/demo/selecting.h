#ifndef STEP06_COORDINATION_DEMO_SELECTING_H_
#define STEP06_COORDINATION_DEMO_SELECTING_H_

namespace rt::scenes {

inline void select_in_a_loop() {}
inline void race_and_select() {}

}  // namespace rt::scenes

#endif  // STEP06_COORDINATION_DEMO_SELECTING_H_
