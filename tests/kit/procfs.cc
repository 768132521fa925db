#include "tests/kit/procfs.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <string>
#include <string_view>
#include <vector>

namespace rt::kit {
namespace {

/// Empty if the thread or process has just gone.
std::string read_file(const std::string& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return "";
  std::array<char, 4096> buffer{};
  const ssize_t size = read(file, buffer.data(), buffer.size());
  close(file);
  return {buffer.data(), size > 0 ? static_cast<std::size_t>(size) : 0};
}

std::string folder_of(int process) { return "/proc/" + std::to_string(process) + "/"; }

std::string folder_of(int process, int thread) {
  return folder_of(process) + "task/" + std::to_string(thread) + "/";
}

std::vector<int> thread_ids(int process) {
  std::vector<int> ids;
  DIR* const folder = opendir((folder_of(process) + "task").c_str());
  if (folder == nullptr) return ids;
  while (const dirent* entry = readdir(folder)) {
    const auto id = static_cast<int>(std::strtol(entry->d_name, nullptr, 10));
    if (id > 0) ids.push_back(id);
  }
  closedir(folder);
  return ids;
}

std::int64_t number_after(const std::string& status, std::string_view label) {
  const std::size_t start = status.find(label);
  return start == std::string::npos ? 0 : std::strtoll(&status[start + label.size()], nullptr, 10);
}

bool is_epoll_wait(std::uint64_t number) {
#ifdef SYS_epoll_wait
  if (number == SYS_epoll_wait) return true;
#endif
  return number == SYS_epoll_pwait;
}

/// `call` is "running", or the number of a system call and its arguments.
Activity activity_in(const std::string& call) {
  if (call.starts_with("running")) return Activity::kRunning;
  std::array<std::uint64_t, 5> words{};
  const char* next = call.c_str();
  for (std::uint64_t& word : words) {
    char* end = nullptr;
    word = std::strtoull(next, &end, 0);
    next = end;
  }
  const std::uint64_t number = words[0];
  const std::uint64_t timeout = words[4];  // Of a futex, and of epoll.
  if (number == SYS_nanosleep || number == SYS_clock_nanosleep) return Activity::kNapping;
  if (is_epoll_wait(number) && static_cast<int>(timeout) >= 0) return Activity::kBlockedForAWhile;
  if (number != SYS_futex) return Activity::kWaiting;
  return timeout == 0 ? Activity::kBlocked : Activity::kBlockedForAWhile;
}

}  // namespace

std::vector<ThreadState> threads_of(int process) {
  std::vector<ThreadState> threads;
  for (const int id : thread_ids(process)) {
    const std::string folder = folder_of(process, id);
    const std::string status = read_file(folder + "status");
    const bool asleep = status.contains("\nState:\tS");
    threads.push_back({id, asleep ? activity_in(read_file(folder + "syscall")) : Activity::kRunning,
                       number_after(status, "\nvoluntary_ctxt_switches:")});
  }
  return threads;
}

std::string system_call_of(int process, int thread) {
  const long number =
      std::strtol(read_file(folder_of(process, thread) + "syscall").c_str(), nullptr, 10);
  switch (number) {
    case SYS_read:
      return "read";
    case SYS_recvfrom:
      return "recv";
#ifdef SYS_poll
    case SYS_poll:
#endif
    case SYS_ppoll:
      return "poll";
    case SYS_pselect6:
      return "select";
    case SYS_epoll_pwait:
      return "epoll_pwait";
    case SYS_clock_nanosleep:
      return "clock_nanosleep";
    case SYS_futex:
      return "futex";
    default:
      return "system call " + std::to_string(number);
  }
}

bool has_children(int process) {
  std::string children;
  for (const int id : thread_ids(process)) {
    children += read_file(folder_of(process, id) + "children");
  }
  return !children.empty();
}

double cpu_seconds(int process) {
  clockid_t clock{};
  timespec used{};
  if (clock_getcpuclockid(process, &clock) == 0) clock_gettime(clock, &used);
  return static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) / 1e9;
}

std::int64_t resident_mebibytes(int process) {
  return number_after(read_file(folder_of(process) + "status"), "\nVmRSS:") / 1024;
}

bool has_debugger(int process) {
  return number_after(read_file(folder_of(process) + "status"), "\nTracerPid:") != 0;
}

}  // namespace rt::kit
