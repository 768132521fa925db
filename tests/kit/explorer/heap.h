// What a schedule has allocated and freed. TSan reports neither a leak nor a second free, but it
// does tell us of every malloc. Without a sanitizer nothing is known.
#ifndef TESTS_KIT_EXPLORER_HEAP_H_
#define TESTS_KIT_EXPLORER_HEAP_H_

namespace rt::kit::explorer {

/// Starts the record afresh.
void forget_blocks();

/// The first block that is still allocated, or null.
const void* leaked_block();

bool is_freed(const void* address);

}  // namespace rt::kit::explorer

#endif  // TESTS_KIT_EXPLORER_HEAP_H_
