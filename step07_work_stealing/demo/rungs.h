// The ways to set up a Runtime that lead from step 4's pool to the whole of it.
#ifndef STEP07_WORK_STEALING_DEMO_RUNGS_H_
#define STEP07_WORK_STEALING_DEMO_RUNGS_H_

#include <chrono>
#include <thread>

#include "step04_executor/clock.h"
#include "step07_work_stealing/tuning.h"

namespace rt::scenes {

using namespace std::chrono_literals;

// [region rungs]
inline constexpr Tuning kSleeping{.own_queues = false, .slot_cap = 0};
inline constexpr Tuning kOwnQueues{.stealing = false, .slot_cap = 0};
inline constexpr Tuning kStealing{.slot_cap = 0};
inline constexpr Tuning kSlot{};
// [endregion]

/// Stands for a computation. It keeps its worker as long, and needs no free core.
inline void hold_worker(Duration time) { std::this_thread::sleep_for(time); }

/// New workers look for work before they sleep. A picture is clearer without that.
inline void let_workers_settle() { std::this_thread::sleep_for(20ms); }

}  // namespace rt::scenes

#endif  // STEP07_WORK_STEALING_DEMO_RUNGS_H_
