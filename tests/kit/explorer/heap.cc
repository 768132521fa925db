#include "tests/kit/explorer/heap.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "tests/kit/explorer/backstage.h"
#include "tests/kit/explorer/scheduler.h"
#include "tests/kit/explorer/transcript.h"
#include "tests/kit/journal.h"
#include "tests/kit/sanitizer.h"

extern "C" [[gnu::weak]] int __sanitizer_install_malloc_and_free_hooks(
    void (*)(const volatile void*, std::size_t), void (*)(const volatile void*));

namespace rt::kit::explorer {
namespace {

struct Block {
  const void* start;
  std::size_t size;
  bool freed;

  bool holds(const void* address) const {
    return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(start) <
           size;
  }
};

// Of a fixed size, since the hooks run inside malloc.
std::array<Block, 4096> blocks;
std::size_t block_count = 0;

Block* find(const void* address) {
  for (Block& block : std::span(blocks).first(block_count)) {
    if (block.holds(address)) return &block;
  }
  return nullptr;
}

void on_malloc(const volatile void* memory, std::size_t size) {
  if (!this_thread()) return;
  const void* const start = const_cast<const void*>(memory);
  if (Block* const earlier = find(start)) *earlier = blocks[--block_count];
  if (!following() || size == 0 || block_count == blocks.size()) return;
  blocks[block_count++] = {start, size, false};
  tell(Topic::kAllocation, start, "allocates what is never freed", size);
}

void on_free(const volatile void* memory) {
  Block* const block = this_thread() ? find(const_cast<const void*>(memory)) : nullptr;
  if (block == nullptr) return;
  tell(Topic::kFree, block->start, block->freed ? "frees it again" : "frees it", block->size);
  if (block->freed) {
    journal().culprit = block->start;
    fail_by_symptom(kDoubleFree, "Two owners freed the same memory.");
  }
  block->freed = true;
  forget_objects(block->start, block->size);
}

}  // namespace

void forget_blocks() {
  [[maybe_unused]] static const bool hooked =
      sees_atomics() && __sanitizer_install_malloc_and_free_hooks(on_malloc, on_free) != 0;
  block_count = 0;
}

const void* leaked_block() {
  for (const Block& block : std::span(blocks).first(block_count)) {
    if (!block.freed) return block.start;
  }
  return nullptr;
}

bool is_freed(const void* address) {
  const Block* const block = find(address);
  return block != nullptr && block->freed;
}

}  // namespace rt::kit::explorer
