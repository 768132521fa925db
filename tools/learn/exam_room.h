#ifndef TOOLS_LEARN_EXAM_ROOM_H_
#define TOOLS_LEARN_EXAM_ROOM_H_

// A second Bazel workspace in which to check other people's files. It links to all that a check
// needs of the checkout, and has exercises/ folders of its own.

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <filesystem>
#include <functional>
#include <set>
#include <stdexcept>
#include <string>

#include "step05_server/descriptor.h"
#include "tools/learn/checkout.h"
#include "tools/learn/files.h"
#include "tools/learn/process.h"
#include "tools/learn/terminal.h"
#include "tools/learn/text.h"

namespace rt::learn {

class ExamRoom {
 public:
  /// Makes it in `folder`, with no exercise files. Throws if it is in use.
  ExamRoom(const Checkout& original, const Path& folder)
      : lock_(lock(folder)), checkout_{folder, original.exercises} {
    for (const auto& entry : std::filesystem::directory_iterator(original.root)) {
      const std::string name = entry.path().filename().string();
      if (kShared.contains(name)) shared_.insert(name);
      if (!name.starts_with("step") || !std::filesystem::exists(entry.path() / "BUILD")) continue;
      for (const auto& inner : std::filesystem::directory_iterator(entry)) {
        if (inner.path().filename() != "exercises") shared_.insert(name / inner.path().filename());
      }
    }
    // The folder itself stays, since a Bazel server may be running in it.
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      std::filesystem::remove_all(entry);
    }
    for (const Path& name : shared_) {
      std::filesystem::create_directories((folder / name).parent_path());
      std::filesystem::create_symlink(original.root / name, folder / name);
    }
  }

  const Checkout& checkout() const { return checkout_; }

  /// A name that changes with the compiler, and with any file that a check can depend on.
  std::string edition() const {
    std::set<Path> files;
    for (const Path& name : shared_) {
      files.insert(checkout_.root / name);
      if (!std::filesystem::is_directory(checkout_.root / name)) continue;
      for (const auto& entry :
           std::filesystem::recursive_directory_iterator(checkout_.root / name)) {
        files.insert(entry.path());
      }
    }
    std::string all = run_program({compiler(), "--version"}, checkout_.root, [] {}).output;
    for (const Path& file : files) {
      if (std::filesystem::is_regular_file(file)) all += read_file(file).value_or("");
    }
    return std::to_string(std::hash<std::string>()(all));
  }

 private:
  static inline const std::set<std::string> kShared = {
      ".bazelignore", ".bazelrc", ".bazelversion", "BUILD", "MODULE.bazel", "WORKSPACE",
      "bazelw",       "tests",    "third_party",   "tools", "trace",        "user.bazelrc"};

  /// Two at once would swap each other's files.
  static Descriptor lock(const Path& folder) {
    std::filesystem::create_directories(folder);
    Descriptor opened(::open(folder.c_str(), O_RDONLY | O_CLOEXEC), "open");
    if (::flock(opened.get(), LOCK_EX | LOCK_NB) == 0) return opened;
    if (errno != EWOULDBLOCK) throw_errno("cannot lock " + folder.string());
    throw std::runtime_error("another `grade` is running in this checkout. Wait for it to end.");
  }

  Descriptor lock_;
  Checkout checkout_;
  std::set<Path> shared_;  ///< What is linked, from the top of either workspace.
};

}  // namespace rt::learn

#endif  // TOOLS_LEARN_EXAM_ROOM_H_
