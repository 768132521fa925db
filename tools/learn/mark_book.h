#ifndef TOOLS_LEARN_MARK_BOOK_H_
#define TOOLS_LEARN_MARK_BOOK_H_

// Remembers the mark of each text that has been checked, so that none is checked twice.

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "tools/learn/exercise.h"
#include "tools/learn/files.h"
#include "tools/learn/mark.h"

namespace rt::learn {

/// A lasting mark is a file in the folder: a line with the reason, which is empty for a pass, and
/// then the text. Any other is remembered only as long as this object lives.
class MarkBook {
 public:
  explicit MarkBook(Path folder) : folder_(std::move(folder)) {}

  std::optional<Mark> find(const Exercise& exercise, const std::string& code) const {
    if (const auto known = known_.find({exercise.id(), code}); known != known_.end()) {
      return known->second;
    }
    const std::string record = read_file(path(exercise, code)).value_or("");
    const std::size_t end = record.find('\n');
    if (end == std::string::npos || record.substr(end + 1) != code) return std::nullopt;
    return Mark{end == 0 ? State::kPassed : State::kFailing, record.substr(0, end)};
  }

  void enter(const Exercise& exercise, const std::string& code, const Mark& mark) {
    known_[{exercise.id(), code}] = mark;
    if (mark.lasting) write_file(path(exercise, code), mark.reason + "\n" + code);
  }

 private:
  Path path(const Exercise& exercise, const std::string& code) const {
    return folder_ / exercise.id() / std::to_string(std::hash<std::string>()(code));
  }

  Path folder_;
  std::map<std::pair<std::string, std::string>, Mark> known_;
};

}  // namespace rt::learn

#endif  // TOOLS_LEARN_MARK_BOOK_H_
