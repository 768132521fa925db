// save_for_the_player() of story.h.
#include <array>
#include <cstdint>
#include <stdexcept>

#include "tests/kit/explorer/story.h"
#include "tests/kit/journal.h"
#include "tools/cli/flags.h"
#include "tools/trace/file.h"
#include "tools/trace/model.h"

namespace rt::kit::explorer {

std::string save_for_the_player(const std::vector<Line>& story, const std::string& title,
                                const std::string& path) {
  constexpr std::int64_t kTick = 1000;  // A schedule has an order, and no times.
  trace::Model model;
  std::int64_t time = 0;
  std::array<bool, kMostThreads> asleep{};
  const auto add = [&](std::size_t thread, trace::Kind kind, std::string_view text) {
    model.add({kind, &asleep[thread], text}, thread + 1, time += kTick);
  };
  for (const Line& line : story)
    add(line.thread, trace::Kind::kThreadName, thread_name(line.thread));
  for (const Line& line : story) {
    if (asleep[line.thread]) add(line.thread, trace::Kind::kResume, {});
    add(line.thread, trace::Kind::kNote, line.text);
    asleep[line.thread] = line.topic == Topic::kSleep;
    if (asleep[line.thread]) add(line.thread, trace::Kind::kPark, "wait");
  }
  trace::Scene scene = model.take_scene(time + kTick);
  scene.slug = "schedule";
  scene.title = title;
  try {
    const std::string copy =
        trace::save({std::string(exercise().name), {scene}}, cli::user_path(path));
    return "Saved:  " + path + (copy.empty() ? "" : " (the old one is now " + copy + ")") + "\n";
  } catch (const std::runtime_error& error) {
    return std::string("Not saved: ") + error.what() + "\n";
  }
}

}  // namespace rt::kit::explorer
