#ifndef STEP06_COORDINATION_DEMO_HALF_A_MESSAGE_H_
#define STEP06_COORDINATION_DEMO_HALF_A_MESSAGE_H_

namespace rt::scenes {

inline void half_a_line() {}
inline void whole_line() {}

}  // namespace rt::scenes

#endif  // STEP06_COORDINATION_DEMO_HALF_A_MESSAGE_H_
