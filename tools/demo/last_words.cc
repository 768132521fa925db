#include "tools/demo/last_words.h"

#include <poll.h>
#include <pthread.h>
#include <semaphore.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <system_error>
#include <utility>

// Null unless the program has a sanitizer, which ends it with neither a signal nor `exit`.
extern "C" [[gnu::weak]] void __sanitizer_set_death_callback(void (*callback)());

namespace rt::demo {
namespace {

struct Ending {
  int signal = 0;
  const char* crash = "";
};

constexpr Ending kSignals[] = {{SIGINT},
                               {SIGTERM},
                               {SIGHUP},
                               {SIGQUIT},
                               {SIGSEGV, "SIGSEGV"},
                               {SIGABRT, "SIGABRT"},
                               {SIGBUS, "SIGBUS"},
                               {SIGFPE, "SIGFPE"},
                               {SIGILL, "SIGILL"},
                               {SIGTRAP, "SIGTRAP"},
                               {SIGPIPE, "SIGPIPE"}};
constexpr Ending kExit{0, "exit"};
constexpr Ending kSanitizer{0, "a sanitizer"};

// The thread that crashed may hold a lock that the last words need, such as malloc's.
constexpr int kPatienceMs = 10'000;

sem_t bell;  // Posting one is among the few things that a signal handler may do.
sem_t over;  // The watcher has no more use for its LastWords.
std::atomic<const Ending*> ending{nullptr};  // The first, if there are several.
std::atomic<bool> listening{false};          // Until the last words are said, or not wanted.
std::array<struct sigaction, NSIG> before;
std::array<char, 1U << 17U> spare_stack;  // For the handler, after the main stack has overflowed.

void wait_for(sem_t& semaphore) {
  while (sem_wait(&semaphore) != 0) {
  }
}

void ring(const Ending& how) {
  const Ending* none = nullptr;
  if (listening && ending.compare_exchange_strong(none, &how)) sem_post(&bell);
}

void ring_and_wait(const Ending& how) {
  ring(how);
  for (int waited = 0; listening && waited < kPatienceMs; waited += 10) poll(nullptr, 0, 10);
  listening = false;
}

void on_signal(int signal, siginfo_t* info, void* /*context*/) {
  const Ending* how = kSignals;
  while (how->signal != signal) ++how;
  // A request may arrive while this thread holds any lock, so it goes on. The watcher ends it.
  if (*how->crash == '\0') return ring(*how);

  ring_and_wait(*how);
  sigaction(signal, &before[signal], nullptr);
  // A faulting instruction runs again, and so a debugger or a sanitizer sees the true place.
  if (info->si_code <= 0 || signal == SIGTRAP) std::raise(signal);
}

void catch_signal(const Ending& how) {
  sigaction(how.signal, nullptr, &before[how.signal]);
  // As under nohup. But a script's background job ignores SIGINT without having asked to.
  if (before[how.signal].sa_handler == SIG_IGN && how.signal != SIGINT) return;
  struct sigaction action{};
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
  if (*how.crash == '\0') action.sa_flags |= static_cast<int>(SA_RESETHAND);
  sigaction(how.signal, &action, nullptr);
}

void release_signal(int signal) {
  struct sigaction now{};
  sigaction(signal, nullptr, &now);
  if (now.sa_sigaction == on_signal) sigaction(signal, &before[signal], nullptr);
}

/// Dying of the signal, and not by exit, tells a shell to stop its script too.
void die_of(int signal) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  std::signal(signal, SIG_DFL);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  std::raise(signal);
}

}  // namespace

LastWords::LastWords(std::function<void(std::string_view)> say) : say_(std::move(say)) {
  sem_init(&bell, 0, 0);
  sem_init(&over, 0, 0);

  // The watcher inherits a full mask, so it never takes a signal that another thread waits for.
  sigset_t all;
  sigset_t mask;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &mask);
  pthread_t watcher{};
  const int error = pthread_create(&watcher, nullptr, watch, this);
  pthread_sigmask(SIG_SETMASK, &mask, nullptr);
  if (error != 0) throw std::system_error(error, std::generic_category(), "can't start a thread");
  pthread_detach(watcher);  // After `exit`, nobody would join it.
  listening = true;

  if (stack_t stack{}; sigaltstack(nullptr, &stack) == 0 && stack.ss_flags == SS_DISABLE) {
    stack = {.ss_sp = spare_stack.data(), .ss_flags = 0, .ss_size = spare_stack.size()};
    sigaltstack(&stack, nullptr);
  }
  for (const Ending& how : kSignals) catch_signal(how);
  std::atexit([] { ring_and_wait(kExit); });
  if (__sanitizer_set_death_callback != nullptr) {
    __sanitizer_set_death_callback([] { ring_and_wait(kSanitizer); });
  }
}

LastWords::~LastWords() {
  for (const Ending& how : kSignals) release_signal(how.signal);
  sem_post(&bell);
  wait_for(over);
}

void* LastWords::watch(void* self) {
  wait_for(bell);
  if (const Ending* how = ending) {
    static_cast<LastWords*>(self)->say_(how->crash);
    if (*how->crash == '\0') die_of(how->signal);
  }
  listening = false;
  sem_post(&over);
  return nullptr;
}

}  // namespace rt::demo
