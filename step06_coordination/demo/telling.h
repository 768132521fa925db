#ifndef STEP06_COORDINATION_DEMO_TELLING_H_
#define STEP06_COORDINATION_DEMO_TELLING_H_

namespace rt::scenes {

inline void lock_across_await() {}
inline void one_and_all() {}
inline void asked_to_stop() {}

}  // namespace rt::scenes

#endif  // STEP06_COORDINATION_DEMO_TELLING_H_
