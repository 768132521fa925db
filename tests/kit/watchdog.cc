#include "tests/kit/watchdog.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <functional>
#include <new>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "tests/kit/journal.h"
#include "tests/kit/mistakes.h"
#include "tests/kit/procfs.h"
#include "tests/kit/report.h"
#include "tests/kit/sanitizer.h"

namespace rt::kit {
namespace {

constexpr std::chrono::milliseconds kTick{50};
constexpr double kTickSeconds = std::chrono::duration<double>(kTick).count();

constexpr Mistake kLockedTwice{"a thread that locks a mutex that it already holds",
                               "While you hold a std::mutex, call nothing that locks it again."};

/// How the tests ended, when no check named a mistake.
struct Symptom {
  Mistake mistake;
  std::string detail;
  bool hung = false;
  std::string unfollowed{};  // Under the explorer: what the thread with the turn may be waiting in.
};

/// Looks at the child once a tick, and adds up the evidence against its current test.
class Monitor {
 public:
  Monitor(int child, const Journal& journal, const Limits& limits)
      : child_(child), journal_(journal), limits_(limits) {}

  std::optional<Symptom> look(std::string_view output) {
    // Patience first: the next test's must not be applied to what the last test used.
    int patience = journal_.patience;
    if (const int test = journal_.tests_begun; test != test_) start_over(test, output.size());
    count_sleep();

    // A sanitizer needs time to look up the line numbers for its report.
    if (find_sanitizer_report(output) < output.size()) patience *= 5;
    if (output.size() - output_before_ > limits_.output_bytes * patience) {
      return Symptom{{"endless printing"}, "A loop that prints never ended, so it was stopped."};
    }
    if (resident_mebibytes(child_) - memory_before_ > limits_.memory_mebibytes * patience) {
      return Symptom{{"endless allocation"}, "Memory kept growing, so the test was stopped."};
    }
    if (cpu_seconds(child_) - cpu_before_ > limits_.cpu_seconds * patience) {
      return Symptom{{"an endless loop, or waiting by spinning", kSpinning.rule},
                     "The test kept a core busy without finishing, so it was stopped.",
                     true,
                     journal_.thread_with_the_turn != 0 && journal_.others_could_run
                         ? "a loop that waits without a lock or an atomic that it can see"
                         : ""};
    }
    if (const int thread = journal_.thread_with_the_turn;
        thread != 0 && still_seconds_ > limits_.blocked_seconds) {
      return Symptom{kDeadlock, "A thread is asleep where the explorer can't see.", true,
                     "a wait in " + system_call_of(child_, thread)};
    }
    if (blocked_seconds_ > limits_.blocked_seconds) {
      return Symptom{kDeadlock, "Every thread is asleep, and none is left to wake another.", true};
    }
    if (idle_seconds_ > limits_.idle_seconds * patience) {
      return Symptom{
          {"a wait that never ends"},
          "Every thread sat waiting for a timer or a descriptor, so the test was stopped.",
          true};
    }
    return std::nullopt;
  }

 private:
  void start_over(int test, std::size_t output_size) {
    test_ = test;
    output_before_ = output_size;
    memory_before_ = resident_mebibytes(child_);
    cpu_before_ = cpu_seconds(child_);
    idle_seconds_ = 0;
  }

  void count_sleep() {
    std::vector<ThreadState> threads = threads_of(child_);
    std::erase_if(threads,
                  [&](const ThreadState& t) { return journal_.is_sanitizer_thread(t.id); });
    const auto doing = [&](Activity activity) {
      return std::ranges::count(threads, activity, &ThreadState::activity);
    };
    // A test that waits for a process of its own is not idle.
    const bool idle = doing(Activity::kRunning) == 0 && !has_children(child_);
    const bool blocked = doing(Activity::kBlocked) == std::ssize(threads) && threads == threads_;
    if (idle) idle_seconds_ += kTickSeconds;
    still_seconds_ = idle && threads == threads_ ? still_seconds_ + kTickSeconds : 0;
    blocked_seconds_ = blocked ? blocked_seconds_ + kTickSeconds : 0;
    threads_ = std::move(threads);
  }

  int child_;
  const Journal& journal_;
  Limits limits_;
  int test_ = -1;
  std::size_t output_before_ = 0;
  std::int64_t memory_before_ = 0;
  double cpu_before_ = 0;
  double idle_seconds_ = 0;
  double blocked_seconds_ = 0;
  double still_seconds_ = 0;
  std::vector<ThreadState> threads_;
};

void check_call(bool succeeded, const char* call) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), call);
}

/// TSan starts a thread of its own after a fork, and one along with the program's first.
void note_sanitizer_threads(Journal& shared) {
  int first = 0;
  std::thread([&] { first = gettid(); }).join();
  std::size_t found = 0;
  for (const ThreadState& thread : threads_of(getpid())) {
    if (thread.id != getpid() && thread.id != first)
      shared.sanitizer_threads.at(found++) = thread.id;
  }
}

[[noreturn]] void be_child(const std::function<int()>& tests, Journal& shared, int output) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  std::setvbuf(stdout, nullptr, _IONBF, 0);  // Or a crash would take the last prints with it.
  use_journal(shared);
  shared.watched = true;
  note_sanitizer_threads(shared);
  int status = 0;
  try {
    status = tests();
  } catch (...) {
    std::terminate();  // Never unwind into the parent's callers.
  }
  shared.finished = true;
  std::exit(status);
}

/// Waits up to `timeout` for output and appends it. False if there was none.
bool read_output(int pipe, std::string& output, std::chrono::milliseconds timeout) {
  pollfd wanted{pipe, POLLIN, 0};
  if (::poll(&wanted, 1, static_cast<int>(timeout.count())) <= 0) return false;
  std::array<char, 65536> buffer{};
  const ssize_t size = read(pipe, buffer.data(), buffer.size());
  if (size > 0) output.append(buffer.data(), static_cast<std::size_t>(size));
  if (size == 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));  // It is exiting.
  return size > 0;
}

Symptom explain_exit(int status, std::string_view output) {
  if (output.contains("terminate called without an active exception")) {
    return {{"a thread never joined", "A std::thread is joined before it is destroyed."},
            "std::terminate was called, most likely by the destructor of a joinable thread."};
  }
  if (output.contains("terminate called after throwing")) {
    return {{"an exception that nobody caught"}, "It left a thread or a noexcept function."};
  }
  if (WIFSIGNALED(status)) {
    return {{"a crash"}, std::string("A signal ended the test: ") + strsignal(WTERMSIG(status))};
  }
  return {{"an early exit"},
          "The program ended with status " + std::to_string(WEXITSTATUS(status))};
}

/// The check's own suspicion, where it has one, says more than the symptom alone.
std::string report_symptom(const Journal& journal, const Symptom& symptom) {
  if (journal.suspect_count > 0) {
    const Finding& suspect = journal.suspects[journal.suspect_count - 1];
    // A lost wake explains a hang. A race that was found meanwhile is a fault of its own.
    if (suspect.mistake.name != kLostWake.name || symptom.mistake.name != kDataRace.name) {
      std::string detail = std::string(suspect.detail.view()) + "\n";
      if (suspect.mistake.name != symptom.mistake.name) {
        detail += "It showed as " + std::string(symptom.mistake.name) + ".\n";
      }
      return report(journal, suspect.mistake, detail + symptom.detail);
    }
  }
  if (symptom.hung && journal.polls_under_way > 0) {
    return report(journal, kBlockedExecutor, "The last poll never returned.\n" + symptom.detail);
  }
  if (symptom.hung && journal.executors_under_way > 0) {
    return report(journal, kBlockedExecutor,
                  "The executor never came back to its driver.\n" + symptom.detail);
  }
  return report(journal, symptom.mistake, symptom.detail);
}

Outcome conclude(const Journal& journal, int status, std::string_view output,
                 const std::optional<Symptom>& stopped_for) {
  if (const std::size_t start = find_sanitizer_report(output); start < output.size()) {
    const std::string_view found = output.substr(start);
    const auto [mistake, meaning] = interpret_sanitizer_report(found);
    std::string_view before = output.substr(0, start);
    before = before.substr(0, before.find_last_not_of("=\n") + 1);  // Without the report's ruler.
    return {false, abridged(before) + condense_sanitizer_report(found) +
                       report_symptom(journal, {mistake, std::string(meaning)})};
  }
  const std::string printed = abridged(output);
  // This comes first: whatever a check said of the sleeping thread was only the consequence.
  if (journal.locked_twice) {
    return {false, printed + report_symptom(
                                 journal, {kLockedTwice, "It waits for itself, and so for ever."})};
  }
  if (journal.failed) {
    const Symptom found{journal.finding.mistake, std::string(journal.finding.detail.view())};
    return {false, printed + (journal.by_symptom ? report_symptom(journal, found)
                                                 : report(journal, found.mistake, found.detail))};
  }
  if (stopped_for) return {false, printed + report_symptom(journal, *stopped_for)};
  if (journal.finished && status == 0) return {true, std::string(output)};
  if (output.contains(": not started\n")) return {false, printed};  // That explains itself.
  return {false, printed + report_symptom(journal, explain_exit(status, output))};
}

}  // namespace

Outcome watch(const std::function<int()>& tests, const Limits& limits) {
  void* const memory =
      mmap(nullptr, sizeof(Journal), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  check_call(memory != MAP_FAILED, "mmap");
  Journal& shared = *new (memory) Journal;
  std::array<int, 2> pipe{};
  check_call(pipe2(pipe.data(), O_CLOEXEC) == 0, "pipe2");
  std::fflush(nullptr);
  const int child = fork();
  check_call(child >= 0, "fork");
  if (child == 0) be_child(tests, shared, pipe[1]);
  close(pipe[1]);

  Monitor monitor(child, shared, limits);
  std::string output;
  std::optional<Symptom> stopped_for;
  int status = 0;
  auto next_look = std::chrono::steady_clock::now();
  while (waitpid(child, &status, stopped_for ? 0 : WNOHANG) != child) {
    if (const auto now = std::chrono::steady_clock::now(); now >= next_look) {
      next_look = now + kTick;
      stopped_for = monitor.look(output);
      if (stopped_for) kill(child, SIGKILL);
    }
    read_output(pipe[0], output, kTick);
  }
  while (read_output(pipe[0], output, {})) {
  }
  close(pipe[0]);

  Outcome outcome = conclude(shared, status, output, stopped_for);
  outcome.ticket = shared.ticket.view();
  outcome.unfollowed = stopped_for ? stopped_for->unfollowed : shared.unfollowed.view();
  munmap(memory, sizeof(Journal));
  return outcome;
}

}  // namespace rt::kit
