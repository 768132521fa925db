// Picks from a transcript what the learner needs to see, and puts it into words.
#ifndef TESTS_KIT_EXPLORER_STORY_H_
#define TESTS_KIT_EXPLORER_STORY_H_

#include <cstddef>
#include <string>
#include <vector>

#include "tests/kit/explorer/transcript.h"

namespace rt::kit::explorer {

struct Line {
  std::size_t thread;
  Topic topic;
  std::string text;  // "parker.h:31 reads token_: false"
};

/// The steps of the learner's own lines, the check's step log, and every sleep, wake and
/// preemption. `culprit` is in the block that was leaked, or used or freed too late, if there is
/// one.
std::vector<Line> story_of_transcript(const void* culprit);

/// Whether a thread wakes for no reason, and goes on without waiting again.
bool believes_a_spurious_wake(const std::vector<Line>& story);

/// A column for each thread.
std::string to_table(const std::vector<Line>& story);

/// Saves it for the player, and returns a sentence that says where, or why not.
std::string save_for_the_player(const std::vector<Line>& story, const std::string& title,
                                const std::string& path);

}  // namespace rt::kit::explorer

#endif  // TESTS_KIT_EXPLORER_STORY_H_
