// One of the real programs, as a child process that a test can watch.
#ifndef TESTS_SERVER_PROGRAM_H_
#define TESTS_SERVER_PROGRAM_H_

#include <gtest/gtest.h>
#include <sys/resource.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdint>
#include <fstream>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "tools/process/child.h"

namespace rt::server_test {

/// Waits for something that another process does. False after a whole minute.
template <class Condition>
bool eventually(Condition condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

inline int occurrences(const std::string& text, const std::string& part) {
  int count = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

inline int number_after(const std::string& text, const std::string& words) {
  const std::size_t at = text.find(words);
  if (at == std::string::npos) throw std::runtime_error("no \"" + words + "\" in: " + text);
  return std::stoi(text.substr(at + words.size()));
}

/// Descriptors for a program to print to. What isn't sent elsewhere is in its `output`.
struct Redirect {
  int out = -1;
  int err = -1;
};

class Program {
 public:
  Program(const std::string& name, std::vector<std::string> arguments,
          std::optional<rlimit> descriptors = {}, Redirect to = {})
      : child_(command(name, std::move(arguments)),
               {.descriptors = descriptors, .out = to.out, .err = to.err}) {}
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program() {
    if (running()) signal(SIGKILL);
    wait();
  }

  bool running() const { return reader_.joinable(); }
  void signal(int number) const { kill(child_.pid(), number); }

  /// The exit code, or 128 and the signal. One that is still running after a minute is killed.
  int wait() {
    if (running()) {
      if (!eventually([&] { return child_.has_ended(); })) signal(SIGKILL);
      reader_.join();
    }
    return child_.wait().status;
  }

  /// Both streams, so far.
  std::string output() const {
    const std::lock_guard lock(mutex_);
    return output_;
  }

  /// Waits until `text` has been printed `times` times.
  testing::AssertionResult prints(const std::string& text, int times = 1) const {
    const auto printed = [&] { return occurrences(output(), text) >= times; };
    if (running() ? eventually(printed) : printed()) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "no \"" << text << "\" in:\n" << output().substr(0, 3000);
  }

  int descriptors() const {
    int count = 0;
    for (int fd = 0; fd < 256; ++fd) {
      if (access(proc("fdinfo/" + std::to_string(fd)).c_str(), F_OK) == 0) ++count;
    }
    return count;
  }

  /// The memory it has asked for, touched or not.
  std::int64_t data_kib() const { return status_number("VmData:"); }

  /// How many descriptors the kernel's table has room for.
  std::int64_t descriptor_slots() const { return status_number("FDSize:"); }

  std::int64_t status_number(const std::string& label) const {
    std::ifstream status(proc("status"));
    std::string word;
    while (status >> word && word != label) {
    }
    status >> word;
    return std::stoll(word);
  }

  /// The share of one core that it uses, watched for a third of a second.
  double cpu_share() const {
    constexpr std::chrono::duration<double> kWindow(1.0 / 3);
    const double before = cpu_seconds();
    const auto start = std::chrono::steady_clock::now();
    std::this_thread::sleep_for(kWindow);
    const double used = cpu_seconds() - before;
    return used / std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

 private:
  std::string proc(const std::string& file) const {
    return "/proc/" + std::to_string(child_.pid()) + "/" + file;
  }

  double cpu_seconds() const {
    clockid_t clock{};
    timespec time{};
    if (clock_getcpuclockid(child_.pid(), &clock) != 0 || clock_gettime(clock, &time) != 0) {
      throw std::runtime_error("the program has gone");
    }
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
  }

  static process::Command command(const std::string& name, process::Command arguments) {
    arguments.insert(arguments.begin(), "step05_server/" + name);
    return arguments;
  }

  void collect() {
    for (std::string more; !(more = child_.read()).empty();) {
      const std::lock_guard lock(mutex_);
      output_ += more;
    }
  }

  process::Child child_;
  mutable std::mutex mutex_;
  std::string output_;
  std::thread reader_{&Program::collect, this};
};

/// The server on a free port, with no delay and a timeout that no test reaches,
/// unless `flags` say otherwise. At the end it must stop cleanly.
class RunningServer : public Program {
 public:
  explicit RunningServer(std::vector<std::string> flags = {},
                         std::optional<rlimit> descriptors = {})
      : Program("server", with_defaults(std::move(flags)), descriptors) {
    const std::string ready = "Server listening on port ";
    if (!prints(ready)) throw std::runtime_error("the server didn't start: " + output());
    port_ = static_cast<std::uint16_t>(number_after(output(), ready));
  }
  ~RunningServer() {
    if (running()) signal(SIGTERM);
    EXPECT_EQ(wait(), 0) << output().substr(0, 3000);
  }

  std::uint16_t port() const { return port_; }

 private:
  static std::vector<std::string> with_defaults(std::vector<std::string> flags) {
    flags.insert(flags.begin(), {"--port=0", "--delay-ms=0", "--timeout-ms=3600000"});
    return flags;
  }

  std::uint16_t port_ = 0;
};

}  // namespace rt::server_test

#endif  // TESTS_SERVER_PROGRAM_H_
