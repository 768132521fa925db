#ifndef STEP06_COORDINATION_DEMO_FAIRNESS_H_
#define STEP06_COORDINATION_DEMO_FAIRNESS_H_

namespace rt::scenes {

inline void steady_ticks() {}
inline void always_ready() {}
inline void own_signal() {}

}  // namespace rt::scenes

#endif  // STEP06_COORDINATION_DEMO_FAIRNESS_H_
