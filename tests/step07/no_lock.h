// Shows that a call takes no lock, without knowing what the locks are called.
#ifndef TESTS_STEP07_NO_LOCK_H_
#define TESTS_STEP07_NO_LOCK_H_

#include <cstddef>
#include <functional>
#include <mutex>
#include <span>
#include <string>

#include "tests/kit/explorer/scheduler.h"
#include "tests/kit/verdict.h"

namespace rt::step07 {

/// Runs `call` while the explorer takes every mutex inside `object` for held by another thread, so
/// that to lock one fails the check with `mistake`. Use it in a scenario of one thread.
template <class T>
void expect_no_lock(const T& object, const kit::Mistake& mistake, const std::string& what,
                    const std::function<void()>& call) {
  const auto mark = [bytes = std::as_bytes(std::span(&object, 1))](kit::explorer::Holders holders) {
    if (!kit::explorer::following()) return;
    for (std::size_t at = 0; at < bytes.size(); at += alignof(std::mutex)) {
      kit::explorer::holders_of(&bytes[at]) = holders;
    }
  };
  kit::step("holds every lock, and calls " + what);
  const kit::Suspect suspect(mistake, what + " asked for a lock.");
  mark({.owner = 1, .count = 1});
  call();
  mark({});
}

}  // namespace rt::step07

#endif  // TESTS_STEP07_NO_LOCK_H_
