#ifndef STEP06_COORDINATION_DEMO_KEY_VALUE_H_
#define STEP06_COORDINATION_DEMO_KEY_VALUE_H_

namespace rt::scenes {

inline void conversation() {}
inline void publishing() {}

}  // namespace rt::scenes

#endif  // STEP06_COORDINATION_DEMO_KEY_VALUE_H_
