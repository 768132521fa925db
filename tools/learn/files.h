#ifndef TOOLS_LEARN_FILES_H_
#define TOOLS_LEARN_FILES_H_

// Reading and writing whole files. Every failure throws, naming the file and the cause.

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

namespace rt::learn {

using Path = std::filesystem::path;

/// Throws `what`, followed by what errno means.
[[noreturn]] inline void throw_errno(const std::string& what) {
  throw std::system_error(errno, std::generic_category(), what);
}

struct CloseFile {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

/// The file's bytes, or nothing if there is no such file.
inline std::optional<std::string> read_file(const Path& path) {
  const File file(std::fopen(path.c_str(), "rbe"));
  if (!file && errno == ENOENT) return std::nullopt;
  if (!file) throw_errno("cannot read " + path.string());
  std::string text;
  std::array<char, 4096> buffer{};
  for (std::size_t size = buffer.size(); size == buffer.size();) {
    size = std::fread(buffer.data(), 1, buffer.size(), file.get());
    text.append(buffer.data(), size);
  }
  if (std::ferror(file.get()) != 0) throw_errno("cannot read " + path.string());
  return text;
}

/// Replaces the file in one step, so that a full disk can't leave half of it.
inline void write_file(const Path& path, std::string_view text) {
  std::filesystem::create_directories(path.parent_path());
  const Path draft = path.string() + ".learn-draft";
  const File file(std::fopen(draft.c_str(), "wbe"));
  if (!file || std::fwrite(text.data(), 1, text.size(), file.get()) != text.size() ||
      std::fflush(file.get()) != 0) {
    throw_errno("cannot write " + path.string());
  }
  std::filesystem::rename(draft, path);
}

/// An empty file with a name of its own, which is removed with this object.
class TemporaryFile {
 public:
  TemporaryFile() : path_(std::filesystem::temp_directory_path() / "poll-by-poll.XXXXXX") {
    const int fd = ::mkstemp(path_.data());
    if (fd < 0) throw_errno("cannot create " + path_);
    ::close(fd);
  }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() { ::unlink(path_.c_str()); }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

/// Copies `file` into `folder` under the first free name of map.1.h, map.2.h, ... and returns it.
inline Path keep_copy(const Path& file, const Path& folder) {
  std::filesystem::create_directories(folder);
  for (std::size_t number = 1;; ++number) {
    Path copy = folder / file.stem();
    copy += "." + std::to_string(number) + file.extension().string();
    if (std::filesystem::copy_file(file, copy, std::filesystem::copy_options::skip_existing)) {
      return copy;
    }
  }
}

}  // namespace rt::learn

#endif  // TOOLS_LEARN_FILES_H_
