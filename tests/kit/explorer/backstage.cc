#include "tests/kit/explorer/backstage.h"

#include <dlfcn.h>

#include <array>
#include <cstdio>

// Each is null unless the program is built with its sanitizer.
extern "C" {
[[gnu::weak]] void __tsan_ignore_thread_begin();
[[gnu::weak]] void __tsan_ignore_thread_end();
[[gnu::weak]] void __asan_init();
}

namespace rt::kit::explorer {
namespace {

thread_local int backstage_depth = 0;
thread_local int unseen_depth = 0;

}  // namespace

Backstage::Backstage() { ++backstage_depth; }
Backstage::~Backstage() { --backstage_depth; }
bool Backstage::entered() { return backstage_depth > 0; }

Unseen::Unseen() {
  if (unseen_depth++ == 0 && sees_atomics()) __tsan_ignore_thread_begin();
}

Unseen::~Unseen() {
  if (--unseen_depth == 0 && sees_atomics()) __tsan_ignore_thread_end();
}

bool sees_atomics() { return __tsan_ignore_thread_begin != nullptr; }
bool under_asan() { return __asan_init != nullptr; }

void* find_real(const char* name) {
  const Unseen unseen;
  std::array<char, 64> interceptor{};
  std::snprintf(interceptor.data(), interceptor.size(), "__interceptor_%s", name);
  if (void* real = dlsym(RTLD_DEFAULT, interceptor.data())) return real;
  // Before glibc 2.36, dlsym gives the condition variables of 2002.
  if (void* real = dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2")) return real;
  return dlsym(RTLD_NEXT, name);
}

}  // namespace rt::kit::explorer
