// Noticing saves, also at the kernel's limits.

#include "tools/learn/saves.h"

#include <gtest/gtest.h>
#include <sys/resource.h>

#include <cerrno>
#include <cstddef>
#include <fstream>
#include <set>
#include <string>

#include "tests/learn/scratch.h"

namespace rt::learn {
namespace {

Exercises two_exercises(const Path& root) {
  Exercises exercises = {{"step03", "map", "", ""}, {"step03", "then", "", ""}};
  for (const Exercise& exercise : exercises) write_file(root / exercise.file(), "");
  return exercises;
}

TEST(Saves, TakesEveryFileForSavedOnceEventsAreLost) {
  const Path root = scratch_folder();
  const Exercises exercises = two_exercises(root);
  Saves saves(root, exercises);
  write_file(root / exercises[1].file(), "saved");
  EXPECT_EQ(saves.take(), std::set<std::size_t>{1});

  int room = 0;
  std::ifstream("/proc/sys/fs/inotify/max_queued_events") >> room;
  if (room > 100'000) GTEST_SKIP() << "this machine's queue takes too long to fill";
  // The kernel merges an event with the one before if they are equal.
  for (int i = 0; i <= room; ++i) {
    const std::ofstream other(root / "step03/exercises" / (i % 2 == 0 ? "a" : "b"), std::ios::app);
  }
  write_file(root / exercises[1].file(), "saved unnoticed");
  std::set<std::size_t> saved;
  while (wait_readable({saves.fd()}, 0)) saved.merge(saves.take());
  EXPECT_EQ(saved, (std::set<std::size_t>{0, 1}));
}

TEST(Saves, NamesTheLimitThatStandsInTheWay) {
  EXPECT_TRUE(inotify_limit(ENOSPC).contains("fs.inotify.max_user_watches"));
  EXPECT_TRUE(inotify_limit(EMFILE).contains("fs.inotify.max_user_instances"));
  rlimit usual{};
  ASSERT_EQ(::getrlimit(RLIMIT_NOFILE, &usual), 0);
  const rlimit none{0, usual.rlim_max};
  ASSERT_EQ(::setrlimit(RLIMIT_NOFILE, &none), 0);
  const std::string advice = inotify_limit(EMFILE);
  ASSERT_EQ(::setrlimit(RLIMIT_NOFILE, &usual), 0);
  EXPECT_TRUE(advice.contains("ulimit -n")) << advice;
}

}  // namespace
}  // namespace rt::learn
