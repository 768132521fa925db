// Leaves out its own header, which would replace the memmove that is called here.

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace rt::kit {
namespace {

thread_local std::uint64_t work = 0;

}  // namespace

std::uint64_t work_done() { return work; }

void* shift_bytes(void* to, const void* from, std::size_t size) {
  work += size;
  return std::memmove(to, from, size);
}

/// Under -fsanitize-coverage=trace-pc, every basic block calls this.
extern "C" void __sanitizer_cov_trace_pc() { ++work; }

}  // namespace rt::kit
