// One of the real programs, as a child process that a test can watch.
#ifndef TESTS_SERVER_PROGRAM_H_
#define TESTS_SERVER_PROGRAM_H_

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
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
          std::optional<rlimit> descriptors = {}, Redirect to = {}) {
    arguments.insert(arguments.begin(), "step05_server/" + name);
    std::vector<char*> argv;
    argv.reserve(arguments.size() + 1);
    for (std::string& argument : arguments) argv.push_back(argument.data());
    argv.push_back(nullptr);
    std::array<int, 2> ends{};
    pid_ = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
    if (pid_ < 0) throw std::runtime_error("cannot start " + name);
    if (pid_ == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      dup2(to.out < 0 ? ends[1] : to.out, STDOUT_FILENO);
      dup2(to.err < 0 ? ends[1] : to.err, STDERR_FILENO);
      if (descriptors) setrlimit(RLIMIT_NOFILE, &*descriptors);
      execv(argv[0], argv.data());
      _exit(127);
    }
    close(ends[1]);
    reader_ = std::thread(&Program::collect, this, ends[0]);
  }
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program() {
    if (running()) signal(SIGKILL);
    wait();
  }

  bool running() const { return reader_.joinable(); }
  void signal(int number) const { kill(pid_, number); }

  /// The exit code, or 128 and the signal. One that is still running after a minute is killed.
  int wait() {
    if (running()) {
      if (!eventually([&] { return waitpid(pid_, &status_, WNOHANG) != 0; })) {
        signal(SIGKILL);
        waitpid(pid_, &status_, 0);
      }
      reader_.join();
    }
    return WIFEXITED(status_) ? WEXITSTATUS(status_) : 128 + WTERMSIG(status_);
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
  std::int64_t data_kib() const {
    std::ifstream status(proc("status"));
    std::string word;
    while (status >> word && word != "VmData:") {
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
    return "/proc/" + std::to_string(pid_) + "/" + file;
  }

  double cpu_seconds() const {
    clockid_t clock{};
    timespec time{};
    if (clock_getcpuclockid(pid_, &clock) != 0 || clock_gettime(clock, &time) != 0) {
      throw std::runtime_error("the program has gone");
    }
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
  }

  void collect(int fd) {
    std::array<char, 4096> buffer{};
    for (ssize_t count = 0; (count = read(fd, buffer.data(), buffer.size())) > 0;) {
      const std::lock_guard lock(mutex_);
      output_.append(buffer.data(), count);
    }
    close(fd);
  }

  pid_t pid_ = -1;
  int status_ = 0;
  mutable std::mutex mutex_;
  std::string output_;
  std::thread reader_;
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
