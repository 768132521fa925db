#ifndef BENCH_SCHEDULER_SCRAMBLE_H_
#define BENCH_SCHEDULER_SCRAMBLE_H_

// Work for a task. Each step needs the one before, so C++ and Rust take the same time over it.

#include <cstdint>

namespace rt::bench {

inline std::uint64_t scramble(std::uint64_t bits, std::uint64_t steps) {
  for (std::uint64_t i = 0; i < steps; ++i) bits = (bits ^ (bits >> 29)) * 0x9e3779b97f4a7c15;
  return bits;
}

inline constexpr std::uint64_t kCosts = 7;

/// What the uneven load's task with this number works out, in 1000 to 64,000 steps.
inline std::uint64_t uneven_work(std::uint64_t number) {
  return scramble(1, std::uint64_t{1000} << (number % kCosts));
}

}  // namespace rt::bench

#endif  // BENCH_SCHEDULER_SCRAMBLE_H_
