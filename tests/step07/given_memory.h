// The reuse of the memory of tasks and frames. Under ASan, a block that goes astray is a leak.
#ifndef TESTS_STEP07_GIVEN_MEMORY_H_
#define TESTS_STEP07_GIVEN_MEMORY_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <set>
#include <vector>

#include "step07_work_stealing/spare_blocks.h"
#include "tests/step07/given_support.h"

namespace rt::step07::given_test {
// NOLINTBEGIN(misc-definitions-in-headers)

using stealing::SpareBlocks;

TEST(GivenRuntime, ReusesABlockOnlyForItsOwnSize) {
  SpareBlocks::Depot depot;
  SpareBlocks spare(depot);
  std::set<void*> blocks;
  for (std::size_t size = SpareBlocks::kStep; size < 512; size += SpareBlocks::kStep) {
    void* const block = spare.allocate(size);
    EXPECT_TRUE(blocks.insert(block).second);
    spare.free(block, size);
    EXPECT_EQ(spare.allocate(size), block);
    spare.free(block, size);
  }
  for (const std::size_t size : {1, 15, 511, 512, 4096}) {
    void* const block = spare.allocate(size);
    EXPECT_FALSE(blocks.contains(block));
    std::memset(block, 0, size);
    spare.free(block, size);
  }
}

TEST(GivenRuntime, PassesSpareBlocksToAnotherWorkerUpToALimit) {
  constexpr std::size_t kSize = 96;
  SpareBlocks::Depot depot;
  SpareBlocks victim(depot);
  SpareBlocks thief(depot);
  std::vector<void*> blocks(2 * SpareBlocks::kMostInDepot);
  for (void*& block : blocks) block = victim.allocate(kSize);
  for (void* block : blocks) thief.free(block, kSize);
  const auto& shelf = depot.shelves[kSize / SpareBlocks::kStep];
  EXPECT_EQ(shelf.size(), SpareBlocks::kMostInDepot);

  void* const again = victim.allocate(kSize);
  EXPECT_EQ(std::ranges::count(blocks, again), 1);
  EXPECT_EQ(shelf.size(), SpareBlocks::kMostInDepot - SpareBlocks::kBatch);
  ::operator delete(again);  // As a thread outside the runtime would.
}

struct alignas(128) WideFuture {
  using Output = int;
  Poll<int> poll(Context& /*cx*/) const {
    return Ready{static_cast<int>(reinterpret_cast<std::uintptr_t>(this) % alignof(WideFuture))};
  }
};

inline Async<int> twice(int number) { co_return 2 * number; }

/// Its last handles are left to the caller's thread, which has no recycler.
inline Async<> spawn_in_batches(Handles& handles) {
  for (int batch = 0; batch < 5; ++batch) {
    handles.clear();
    for (int i = 0; i < 1000; ++i) handles.push_back(spawn(twice(i)));
    JoinHandle<int> wide = spawn(WideFuture());
    const int misalignment = co_await wide;
    EXPECT_EQ(misalignment, 0);
    for (int i = 0; i < 1000; ++i) {
      const int result = co_await handles.at(i);
      EXPECT_EQ(result, 2 * i);
    }
  }
}

TEST(GivenRuntime, KeepsTasksApartWhoseMemoryGoesRound) {
  Handles handles;
  Runtime(3, Tuning{.recycling = true}).spawn(erased(spawn_in_batches(handles))).wait();
  EXPECT_EQ(handles.size(), 1000U);
}

// NOLINTEND(misc-definitions-in-headers)
}  // namespace rt::step07::given_test

#endif  // TESTS_STEP07_GIVEN_MEMORY_H_
