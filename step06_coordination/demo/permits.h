#ifndef STEP06_COORDINATION_DEMO_PERMITS_H_
#define STEP06_COORDINATION_DEMO_PERMITS_H_

namespace rt::scenes {

inline void two_at_a_time() {}
inline void turn_passed_on() {}

}  // namespace rt::scenes

#endif  // STEP06_COORDINATION_DEMO_PERMITS_H_
