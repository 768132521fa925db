#include "tests/kit/explorer/story.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "tests/kit/explorer/source.h"

namespace rt::kit::explorer {
namespace {

bool is_plain(Topic topic) { return topic == Topic::kPlainRead || topic == Topic::kPlainWrite; }

bool holds(const Moment& block, const void* address) {
  return reinterpret_cast<std::uintptr_t>(address) -
             reinterpret_cast<std::uintptr_t>(block.object) <
         block.size;
}

/// The transcript without the plain variables that one thread has to itself, and without the blocks
/// that are not to blame.
std::vector<const Moment*> shared_moments(const void* culprit) {
  std::map<const void*, std::set<std::size_t>> users;
  const Moment* allocation = nullptr;
  for (const Moment& moment : transcript()) {
    if (is_plain(moment.topic)) users[moment.object].insert(moment.thread);
    if (moment.topic == Topic::kAllocation && holds(moment, culprit)) allocation = &moment;
  }
  const auto frees_culprit = [&](const Moment& moment) {
    return moment.topic == Topic::kFree && holds(moment, culprit) && &moment > allocation;
  };
  const bool leaked = std::ranges::none_of(transcript(), frees_culprit);
  std::vector<const Moment*> moments;
  for (const Moment& moment : transcript()) {
    if (is_plain(moment.topic) && users[moment.object].size() < 2) continue;
    if (moment.topic == Topic::kAllocation && (&moment != allocation || !leaked)) continue;
    if (moment.topic == Topic::kFree && !frees_culprit(moment)) continue;
    moments.push_back(&moment);
  }
  // A schedule that spins has thousands, and a table shows only its two ends.
  constexpr int kAtEachEnd = 800;
  if (std::ssize(moments) > 2L * kAtEachEnd) {
    moments.erase(moments.begin() + kAtEachEnd, moments.end() - kAtEachEnd);
  }
  return moments;
}

/// What each object is called in the learner's file: the one variable of its type that all the
/// lines that use it mention.
class Names {
 public:
  void learn(const Moment& moment, int line) {
    std::set<std::string> named;
    if (moment.topic == Topic::kAtomic)
      named = variables_on(line, {"atomic", "semaphore", "latch"});
    if (moment.topic == Topic::kLock) named = variables_on(line, {"mutex"});
    if (moment.topic == Topic::kCondition) named = variables_on(line, {"condition_variable"});
    if (is_plain(moment.topic)) {
      named = variables_on(line, {"int", "unsigned"});
      if (moment.size == 1) named = variables_on(line, {"bool"});
    }
    if (named.empty()) return;
    const auto [known, is_new] = candidates_.try_emplace(moment.object, named);
    std::erase_if(known->second, [&](const std::string& name) { return !named.contains(name); });
  }

  /// Empty if it can't be told.
  std::string of(const void* object) const {
    const auto known = candidates_.find(object);
    return known != candidates_.end() && known->second.size() == 1 ? *known->second.begin() : "";
  }

 private:
  std::map<const void*, std::set<std::string>> candidates_;
};

const char* nameless(Topic topic) {
  if (topic == Topic::kAtomic) return "an atomic";
  return topic == Topic::kCondition ? "a condition variable" : "a mutex";
}

bool worth_showing(const Moment& moment, const Place& place, bool named) {
  switch (moment.topic) {
    case Topic::kPlainRead:
    case Topic::kPlainWrite:
      return place.direct && named;
    case Topic::kAtomic:
      return place.direct && !place.plumbing;
    case Topic::kLock:
    case Topic::kCondition:
      return place.direct;
    case Topic::kCall:
      return place.learners_line != 0;
    case Topic::kSleep:
      return !place.text.empty() || !moment.text.view().contains("a thread to end");
    default:
      return true;
  }
}

}  // namespace

std::vector<Line> story_of_transcript(const void* culprit) {
  std::vector<std::pair<const Moment*, Place>> placed;
  Names names;
  for (const Moment* moment : shared_moments(culprit)) {
    const bool has_place = moment->topic != Topic::kStory && moment->topic != Topic::kEnd;
    const Place& place =
        placed.emplace_back(moment, has_place ? place_of(*moment) : Place{}).second;
    if (place.direct && !place.plumbing) names.learn(*moment, place.learners_line);
  }

  std::vector<Line> story;
  for (const auto& [moment, place] : placed) {
    const std::string name = names.of(moment->object);
    if (!worth_showing(*moment, place, !name.empty())) continue;
    if (story.empty() && moment->topic == Topic::kPlainWrite) continue;  // A constructor's.
    std::string text(moment->text.view());
    if (const std::size_t slot = text.find("{}");
        slot != std::string::npos && moment->topic != Topic::kStory) {
      text.replace(slot, 2, name.empty() ? nameless(moment->topic) : name);
    }
    if (!place.text.empty()) text = place.text + " " + text;
    if (!story.empty() && story.back().thread == moment->thread && story.back().text == text)
      continue;
    story.push_back({moment->thread, moment->topic, std::move(text)});
  }
  return story;
}

bool believes_a_spurious_wake(const std::vector<Line>& story) {
  std::set<std::size_t> surprised;
  for (const Line& line : story) {
    if (line.topic == Topic::kSurprise) surprised.insert(line.thread);
    if (line.topic == Topic::kCondition && line.text.contains("waits"))
      surprised.erase(line.thread);
    if (line.topic == Topic::kStory && surprised.contains(line.thread)) return true;
  }
  return !surprised.empty();
}

}  // namespace rt::kit::explorer
