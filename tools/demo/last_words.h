// Lets a run that hangs or crashes show its trace before the process ends.
#ifndef TOOLS_DEMO_LAST_WORDS_H_
#define TOOLS_DEMO_LAST_WORDS_H_

#include <functional>
#include <string_view>

namespace rt::demo {

/// While it lives, whatever ends the process first calls `say` on a thread of its
/// own, and then takes its usual course. `crash` is "SIGSEGV", "exit" or the like,
/// and empty for a request from outside, such as Ctrl-C; a second Ctrl-C doesn't wait.
/// A signal that the program blocks, to take it with sigwait, is not affected. One a process.
class LastWords {
 public:
  explicit LastWords(std::function<void(std::string_view crash)> say);
  LastWords(const LastWords&) = delete;
  LastWords& operator=(const LastWords&) = delete;
  ~LastWords();

 private:
  static void* watch(void* self);

  std::function<void(std::string_view)> say_;
};

}  // namespace rt::demo

#endif  // TOOLS_DEMO_LAST_WORDS_H_
