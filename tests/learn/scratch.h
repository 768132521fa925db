// A folder for one test.
#ifndef TESTS_LEARN_SCRATCH_H_
#define TESTS_LEARN_SCRATCH_H_

#include <gtest/gtest.h>

#include <filesystem>

#include "tools/learn/files.h"

namespace rt::learn {

/// Empty, and with a name as awkward as a learner's may be.
inline Path scratch_folder() {
  Path folder = Path(testing::TempDir()) / "我的 course" /
                testing::UnitTest::GetInstance()->current_test_info()->name();
  std::filesystem::remove_all(folder);
  std::filesystem::create_directories(folder);
  return folder;
}

}  // namespace rt::learn

#endif  // TESTS_LEARN_SCRATCH_H_
