#ifndef TOOLS_LEARN_REQUEST_H_
#define TOOLS_LEARN_REQUEST_H_

// Reads the guide's command line.

#include <algorithm>
#include <cstddef>
#include <stdexcept>
#include <string>

#include "tools/learn/text.h"

namespace rt::learn {

struct Request {
  std::string command;  ///< Empty for none.
  Lines names;          ///< Of exercises and steps. Only `grade` has more than one.
  Lines folders;
  bool json = false;
};

/// Throws unless `request` has a command, and what that takes.
inline void validate(const Request& request) {
  const Lines commands = {"watch", "list",  "check", "hint", "solution",
                          "reset", "setup", "grade", "help"};
  const std::string& command = request.command;
  if (std::ranges::find(commands, command) == commands.end()) {
    throw std::runtime_error("there is no command '" + command + "'. Did you mean " +
                             commands[nearest(command, commands)] + "? `help` shows them all.");
  }
  if (command == "grade") {
    if (!request.folders.empty()) return;
    throw std::runtime_error("grade needs a folder or more, as in: grade ../class/*");
  }
  if (request.json && command != "list") {
    throw std::runtime_error("--json goes with list or grade, not with " + command + ".");
  }
  const std::size_t most = command == "setup" ? 0 : 1;
  if (request.names.size() > most) {
    throw std::runtime_error("'" + request.names[most] + "' is one word too many for " + command +
                             ".");
  }
  if (request.names.empty() && (command == "solution" || command == "reset")) {
    throw std::runtime_error(command + " needs an exercise's name, as in: " + command +
                             " step03/map");
  }
}

inline Request parse_request(const Lines& words) {
  if (words.empty()) return {};
  Request request;
  request.command = words[0];
  const bool grading = request.command == "grade";
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string& word = words[at];
    if (word == "--help" || word == "-h" || (word == "help" && !grading)) return {"help", {}, {}};
    if (at == 0) continue;
    if (word == "--json") {
      request.json = true;
    } else if (grading && word == "--only") {
      if (++at == words.size())
        throw std::runtime_error("--only needs a name, as in: --only step03");
      request.names.push_back(words[at]);
    } else if (word.starts_with("--")) {
      throw std::runtime_error("there is no flag '" + word + "' here. `help` shows them all.");
    } else {
      (grading ? request.folders : request.names).push_back(word);
    }
  }
  validate(request);
  return request;
}

}  // namespace rt::learn

#endif  // TOOLS_LEARN_REQUEST_H_
