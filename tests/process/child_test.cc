#include "tools/process/child.h"

#include <gtest/gtest.h>

#include <csignal>
#include <optional>
#include <string>
#include <thread>

namespace rt::process {
namespace {

std::string all_output(const Child& child) {
  std::string output;
  for (std::string more; !(more = child.read()).empty();) output += more;
  return output;
}

TEST(Child, GetsItsWordsFolderAndLimitAndNoInput) {
  Child child({"sh", "-c", "cat; pwd; ulimit -n; echo \"$0\" >&2; exit 3", "a $b 中"},
              {.folder = "/", .descriptors = rlimit{64, 64}});
  EXPECT_EQ(all_output(child), "/\n64\na $b 中\n");
  EXPECT_EQ(child.wait().status, 3);
  EXPECT_EQ(child.wait().status, 3);
}

TEST(Child, SaysWhyItCouldNotStart) {
  Child child({"no such program"});
  EXPECT_EQ(all_output(child), "cannot run no such program: No such file or directory\n");
  EXPECT_EQ(child.wait().status, 127);
}

TEST(Child, DoesNotOutliveItsThread) {
  std::optional<Child> child;
  std::thread([&] {
    child.emplace(Command{"sh", "-c", "echo; exec sleep 100"});
    EXPECT_EQ(child->read(), "\n");
  }).join();
  EXPECT_EQ(child->wait().status, 128 + SIGKILL);
}

TEST(Child, CanBeInterruptedFirstSoThatItTidiesUp) {
  const std::string note = testing::TempDir() + "/tidied";
  {
    const Child child({"sh", "-c", "trap ': >\"$0\"; exit' INT; echo; while :; do :; done", note},
                      {.interrupt_first = true});
    EXPECT_EQ(child.read(), "\n");
  }
  EXPECT_EQ(::unlink(note.c_str()), 0);
}

TEST(Child, IsInterruptedAgainIfItGoesOn) {
  const std::string note = testing::TempDir() + "/heard";
  {
    const char* script = R"(trap 'trap ": >\"\$0\"; exit" INT' INT; echo; while :; do :; done)";
    const Child child({"sh", "-c", script, note}, {.interrupt_first = true});
    EXPECT_EQ(child.read(), "\n");
  }
  EXPECT_EQ(::unlink(note.c_str()), 0);
}

}  // namespace
}  // namespace rt::process
