// What each thread did in one schedule, and where. It is slow to take, so the search takes none,
// and the watchdog replays a schedule that failed.
#ifndef TESTS_KIT_EXPLORER_TRANSCRIPT_H_
#define TESTS_KIT_EXPLORER_TRANSCRIPT_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "tests/kit/explorer/search.h"
#include "tests/kit/journal.h"

namespace rt::kit::explorer {

enum class Topic : std::uint8_t {
  kStory,  // A line of the check's step log.
  kAtomic,
  kPlainRead,
  kPlainWrite,
  kLock,
  kCondition,
  kCall,
  kAllocation,
  kFree,
  kSleep,
  kWake,
  kTurn,
  kSurprise,
  kEnd,
};

struct Moment {
  std::size_t thread;
  Topic topic;
  const void* object;
  std::size_t size;
  Text<160> text;               // "{}" stands for the object's name.
  std::array<void*, 32> stack;  // Innermost first, and null after the last.
};

/// Starts a transcript, in memory that a child process would share with this one.
void start_recording();
void stop_recording();
bool recording();
void clear_transcript();

/// Adds a moment of the calling thread, if there is a transcript.
void tell(Topic topic, const void* object, std::string_view text, std::size_t size = 0);
void tell_of_access(const void* address, std::size_t size, bool writes, void* caller);

void name_thread(std::size_t thread, std::string_view name);
std::string thread_name(std::size_t thread);
std::span<const Moment> transcript();

/// Guesses at the type: one byte that is 0 or 1 is a bool, and a huge number is a pointer.
std::string show_value(const void* value, std::size_t size);

}  // namespace rt::kit::explorer

#endif  // TESTS_KIT_EXPLORER_TRANSCRIPT_H_
