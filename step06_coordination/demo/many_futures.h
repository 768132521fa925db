#ifndef STEP06_COORDINATION_DEMO_MANY_FUTURES_H_
#define STEP06_COORDINATION_DEMO_MANY_FUTURES_H_

namespace rt::scenes {

inline void one_wake_one_poll() {}
inline void first_error() {}

}  // namespace rt::scenes

#endif  // STEP06_COORDINATION_DEMO_MANY_FUTURES_H_
