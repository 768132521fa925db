// Counts the work that code does, which unlike its time is the same at every run.
//
// Include it only under `#ifdef RT_COUNT_WORK`. tools/bazel/check_recipe.bzl defines that for the
// checks in which the compiler reports every basic block, the standard containers' too.
#ifndef TESTS_KIT_WORK_H_
#define TESTS_KIT_WORK_H_

#include <cstddef>
#include <cstdint>

namespace rt::kit {

/// The basic blocks that this thread has run, and the bytes that it has shifted.
std::uint64_t work_done();

/// A memmove that counts its bytes as work.
void* shift_bytes(void* to, const void* from, std::size_t size);

// A vector shifts plain values with memmove, in which no block is reported. This takes its place
// in the including file alone.
[[gnu::used]] static void* own_memmove(void* to, const void* from, std::size_t size) asm("memmove");
static void* own_memmove(void* to, const void* from, std::size_t size) {
  return shift_bytes(to, from, size);
}

}  // namespace rt::kit

#endif  // TESTS_KIT_WORK_H_
