#ifndef STEP06_COORDINATION_DEMO_CHANNELS_H_
#define STEP06_COORDINATION_DEMO_CHANNELS_H_

namespace rt::scenes {

inline void three_senders() {}
inline void slow_receiver() {}

}  // namespace rt::scenes

#endif  // STEP06_COORDINATION_DEMO_CHANNELS_H_
