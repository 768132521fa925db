// Memory that one worker frees and another needs, passed on in batches.
//
// A stolen task was allocated by its victim. To free it, the thief would write to
// the very lists of malloc from which the victim is allocating the next.
#ifndef STEP07_WORK_STEALING_SPARE_BLOCKS_H_
#define STEP07_WORK_STEALING_SPARE_BLOCKS_H_

#include <array>
#include <cstddef>
#include <new>
#include <span>
#include <vector>

#include "step04_executor/recyclable.h"
#include "step07_work_stealing/shared_queue.h"

namespace rt::stealing {

/// One worker's freed blocks, on a shelf for each size. Only that worker uses it.
class SpareBlocks final : public Recycler {
 public:
  static constexpr std::size_t kStep = 8;  ///< It keeps the multiples of this, below 512.
  static constexpr std::size_t kShelves = 64;
  static constexpr std::size_t kBatch = 64;
  static constexpr std::size_t kMostInDepot = 16'384;  ///< Of one size.

  /// Where all workers leave their surplus.
  struct Depot {
    ~Depot() {
      for (SharedQueue<void>& shelf : shelves) discard(shelf.take(shelf.size()));
    }
    std::array<SharedQueue<void>, kShelves> shelves;
  };

  /// It borrows the depot.
  explicit SpareBlocks(Depot& depot) : depot_(depot) {}
  SpareBlocks(const SpareBlocks&) = delete;
  SpareBlocks& operator=(const SpareBlocks&) = delete;
  ~SpareBlocks() {
    for (const std::vector<void*>& shelf : shelves_) discard(shelf);
  }

  void* allocate(std::size_t size) override {
    if (!has_shelf(size)) return ::operator new(size);
    std::vector<void*>& shelf = shelves_[size / kStep];
    if (shelf.empty()) shelf = depot_.shelves[size / kStep].take(kBatch);
    if (shelf.empty()) return ::operator new(size);
    void* const block = shelf.back();
    shelf.pop_back();
    if (!shelf.empty()) prefetch(shelf.back(), size);
    return block;
  }

  void free(void* block, std::size_t size) noexcept override try {
    if (!has_shelf(size)) return ::operator delete(block);
    std::vector<void*>& shelf = shelves_[size / kStep];
    if (shelf.size() == 2 * kBatch) {
      SharedQueue<void>& shared = depot_.shelves[size / kStep];
      const std::vector<void*> surplus(shelf.begin() + kBatch, shelf.end());
      shelf.resize(kBatch);  // First, so that a push that fails leaves no block in two places.
      shared.size() < kMostInDepot ? shared.push(surplus) : discard(surplus);
    }
    shelf.push_back(block);
  } catch (const std::bad_alloc&) {
    ::operator delete(block);
  }

 private:
  static bool has_shelf(std::size_t size) { return size % kStep == 0 && size / kStep < kShelves; }

  static void discard(std::span<void* const> blocks) {
    for (void* block : blocks) ::operator delete(block);
  }

  /// The block may still be in another core's cache. This has it fetched before it is needed.
  static void prefetch(const void* block, std::size_t size) {
    constexpr std::size_t kCacheLine = 64;
    const auto* const bytes = static_cast<const char*>(block);
    for (std::size_t at = 0; at < size; at += kCacheLine) __builtin_prefetch(bytes + at, 1);
    __builtin_prefetch(bytes + size - 1, 1);
  }

  Depot& depot_;
  std::array<std::vector<void*>, kShelves> shelves_;
};

}  // namespace rt::stealing

#endif  // STEP07_WORK_STEALING_SPARE_BLOCKS_H_
