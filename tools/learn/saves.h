#ifndef TOOLS_LEARN_SAVES_H_
#define TOOLS_LEARN_SAVES_H_

// Notices when the learner saves an exercise.

#include <fcntl.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstring>
#include <map>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>

#include "step05_server/descriptor.h"
#include "tools/learn/exercise.h"
#include "tools/learn/files.h"
#include "tools/learn/signals.h"

namespace rt::learn {

/// What inotify means by ENOSPC, which is no full disk, or by EMFILE, which stands for two limits.
inline std::string inotify_limit(int error) {
  if (error == EMFILE) {
    const int spare = ::open("/", O_PATH | O_CLOEXEC);
    if (spare < 0) return "this shell allows too few open files. Raise `ulimit -n`.";
    ::close(spare);
  }
  const std::string things = error == EMFILE ? "instances" : "watches";
  return "your programs have used up their inotify " + things +
         ".\nClose an editor, or raise fs.inotify.max_user_" + things + " with sysctl.";
}

/// Watches folders, not files: many editors save by renaming a new file over the old one, and a
/// watch on a file would stay with the old one.
class Saves {
 public:
  Saves(Path root, Exercises exercises) : root_(std::move(root)), exercises_(std::move(exercises)) {
    watch_folders();
  }

  int fd() const { return inotify_.get(); }

  /// The positions in the list of the exercises written, replaced or deleted since the last call.
  /// All of them, if the kernel has dropped events.
  std::set<std::size_t> take() {
    std::set<std::size_t> saved;
    // One save can be several events, with the file missing in between: let the burst end.
    for (int round = 0; round < 20 && wait_readable({fd()}, saved.empty() ? 0 : 50); ++round) {
      const std::set<std::string> paths = read_events();
      for (std::size_t i = 0; i < exercises_.size(); ++i) {
        const Exercise& exercise = exercises_[i];
        if (paths.contains(exercise.file()) || paths.contains(exercise.folder + "/exercises") ||
            paths.contains(kAnything)) {
          saved.insert(i);
        }
      }
      watch_folders();
    }
    return saved;
  }

 private:
  static constexpr const char* kAnything = "*";

  /// What an inotify call returned, unless it ran into a limit.
  static int within_limits(int result) {
    if (result >= 0 || (errno != EMFILE && errno != ENOSPC)) return result;
    throw std::runtime_error("cannot watch for saves: " + inotify_limit(errno) +
                             "\n`check` works all the same.");
  }

  /// The step's own folder is watched too, in case exercises/ is deleted and comes back.
  void watch_folders() {
    for (const Exercise& exercise : exercises_) {
      watch(exercise.folder, IN_CREATE | IN_MOVE);
      watch(exercise.folder + "/exercises", IN_CLOSE_WRITE | IN_MOVE | IN_DELETE);
    }
  }

  void watch(const std::string& folder, unsigned events) {
    const int id = within_limits(inotify_add_watch(fd(), (root_ / folder).c_str(), events));
    if (id >= 0) folders_[id] = folder;
    if (id < 0 && errno != ENOENT) throw_errno("cannot watch " + folder + " with inotify");
  }

  std::set<std::string> read_events() {
    std::array<char, 65536> buffer{};
    const ssize_t size = ::read(fd(), buffer.data(), buffer.size());
    std::set<std::string> paths;
    for (std::size_t at = 0; std::cmp_less(at, size);) {
      inotify_event event{};
      std::memcpy(&event, &buffer.at(at), sizeof event);
      if ((event.mask & IN_Q_OVERFLOW) != 0) paths.insert(kAnything);
      if (event.len > 0) paths.insert(folders_[event.wd] + "/" + &buffer.at(at + sizeof event));
      at += sizeof event + event.len;
    }
    return paths;
  }

  Path root_;
  Exercises exercises_;
  Descriptor inotify_{within_limits(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)), "inotify_init1"};
  std::map<int, std::string> folders_;
};

}  // namespace rt::learn

#endif  // TOOLS_LEARN_SAVES_H_
