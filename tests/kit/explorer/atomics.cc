// Under -fsanitize=thread the compiler makes a call of every atomic operation, and of every plain
// read and write. The linker's --wrap sends those calls here: see KIT_LINK_FLAGS.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "tests/kit/explorer/backstage.h"
#include "tests/kit/explorer/scheduler.h"
#include "tests/kit/explorer/transcript.h"

extern "C" {
[[gnu::weak]] void __tsan_func_entry(void* caller);
[[gnu::weak]] void __tsan_func_exit();
[[gnu::weak]] void __tsan_acquire(const volatile void* address);
}

namespace {

using namespace rt::kit::explorer;

/// Keeps the caller's line in TSan's reports, which would otherwise show only ours.
class CalledFrom {
 public:
  explicit CalledFrom(void* caller) { __tsan_func_entry(caller); }
  ~CalledFrom() { __tsan_func_exit(); }
};

// TSan ignores fences, and would find races in correct code. So an acquire fence acquires what the
// thread has lately read, and after a release fence all its writes release.
thread_local std::array<const volatile void*, 8> lately_read{};
thread_local std::size_t reads = 0;
thread_local bool past_a_release_fence = false;

bool acquires(int order) { return order != __ATOMIC_RELAXED && order != __ATOMIC_RELEASE; }
bool releases(int order) { return order >= __ATOMIC_RELEASE; }

int for_a_write(int order) {
  if (!past_a_release_fence || releases(order)) return order;
  return acquires(order) ? __ATOMIC_ACQ_REL : __ATOMIC_RELEASE;
}

enum class Kind : std::uint8_t { kLoad, kStore, kUpdate };

template <class T>
T peek(const volatile T* atomic) {
  if constexpr (sizeof(T) > sizeof(std::uint64_t)) {
    return *atomic;
  } else {
    return __atomic_load_n(atomic, __ATOMIC_RELAXED);
  }
}

/// Brackets one atomic operation.
template <class T>
class Operation {
 public:
  Operation(Kind kind, const volatile T* atomic, void* caller)
      : from_(caller), kind_(kind), atomic_(const_cast<const T*>(atomic)) {
    if (kind != Kind::kStore) lately_read[reads++ % lately_read.size()] = atomic;
    if (!following()) return;
    await_turn({kind == Kind::kLoad ? Act::kRead : Act::kWrite, atomic_});
    before_ = peek(atomic_);
  }

  ~Operation() {
    if (!following()) return;
    const T after = peek(atomic_);
    if (after == before_) changed_nothing();
    if (!recording()) return;
    const Unseen unseen;
    std::string text = kind_ == Kind::kStore ? "writes {}: " : "reads {}: ";
    if (kind_ == Kind::kUpdate && after != before_) text = "changes {}: " + show(before_) + " to ";
    tell(Topic::kAtomic, atomic_, text + show(after));
  }

 private:
  static std::string show(T value) { return show_value(&value, sizeof value); }

  CalledFrom from_;
  Kind kind_;
  const T* atomic_;
  T before_{};
};

__extension__ using Int128 = __int128;

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define RT_WRAP(Result, name, kind, parameters, arguments)            \
  extern "C" [[gnu::weak]] Result __real___tsan_##name parameters;    \
  extern "C" Result __wrap___tsan_##name parameters {                 \
    const Operation operation(kind, at, __builtin_return_address(0)); \
    return __real___tsan_##name arguments;                            \
  }

#define RT_WRAP_UPDATE(T, name)                                          \
  RT_WRAP(T, name, Kind::kUpdate, (volatile T * at, T value, int order), \
          (at, value, for_a_write(order)))

#define RT_WRAP_COMPARE(Result, T, Expected, name)                                     \
  RT_WRAP(Result, name, Kind::kUpdate,                                                 \
          (volatile T * at, Expected expected, T value, int order, int failure_order), \
          (at, expected, value, for_a_write(order), failure_order))

#define RT_WRAP_ALL(T, atomic)                                                           \
  RT_WRAP(T, atomic##_load, Kind::kLoad, (const volatile T* at, int order), (at, order)) \
  RT_WRAP(void, atomic##_store, Kind::kStore, (volatile T * at, T value, int order),     \
          (at, value, for_a_write(order)))                                               \
  RT_WRAP_UPDATE(T, atomic##_exchange)                                                   \
  RT_WRAP_UPDATE(T, atomic##_fetch_add)                                                  \
  RT_WRAP_UPDATE(T, atomic##_fetch_sub)                                                  \
  RT_WRAP_UPDATE(T, atomic##_fetch_and)                                                  \
  RT_WRAP_UPDATE(T, atomic##_fetch_or)                                                   \
  RT_WRAP_UPDATE(T, atomic##_fetch_xor)                                                  \
  RT_WRAP_COMPARE(int, T, T*, atomic##_compare_exchange_strong)                          \
  RT_WRAP_COMPARE(int, T, T*, atomic##_compare_exchange_weak)                            \
  RT_WRAP_COMPARE(T, T, T, atomic##_compare_exchange_val)

// These are no scheduling points. A replay only notes them, to show what a flag or a count held.
#define RT_WRAP_PLAIN(name, size, writes)                                     \
  extern "C" [[gnu::weak]] void __real___tsan_##name(void* at);               \
  extern "C" void __wrap___tsan_##name(void* at) {                            \
    void* const caller = __builtin_return_address(0);                         \
    const CalledFrom from(caller);                                            \
    if (recording() && following()) tell_of_access(at, size, writes, caller); \
    __real___tsan_##name(at);                                                 \
  }
// NOLINTEND(bugprone-macro-parentheses)

RT_WRAP_ALL(std::int8_t, atomic8)
RT_WRAP_ALL(std::int16_t, atomic16)
RT_WRAP_ALL(std::int32_t, atomic32)
RT_WRAP_ALL(std::int64_t, atomic64)
RT_WRAP_ALL(Int128, atomic128)

RT_WRAP_PLAIN(read1, 1, false)
RT_WRAP_PLAIN(read4, 4, false)
RT_WRAP_PLAIN(write1, 1, true)
RT_WRAP_PLAIN(write4, 4, true)

extern "C" void __wrap___tsan_atomic_thread_fence(int order) {
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  if (releases(order)) past_a_release_fence = true;
  if (!acquires(order)) return;
  for (const volatile void* atomic : lately_read) {
    if (atomic != nullptr) __tsan_acquire(atomic);
  }
}

// From g++ 16 on, the load that ends an atomic::wait is in the shared library, where TSan can't see
// it. Either function takes up to three pointers, and returns what fits in two registers.
#define RT_WRAP_WAIT(name)                                                                  \
  extern "C" [[gnu::weak]] Int128 __real_##name(const void*, void*, const void*);           \
  extern "C" Int128 __wrap_##name(const void* atomic, void* arguments, const void* until) { \
    const Int128 result = __real_##name(atomic, arguments, until);                          \
    if (sees_atomics()) __tsan_acquire(atomic);                                             \
    return result;                                                                          \
  }

RT_WRAP_WAIT(_ZNSt8__detail11__wait_implEPKvRNS_16__wait_args_baseE)
RT_WRAP_WAIT(
    _ZNSt8__detail17__wait_until_implEPKvRNS_16__wait_args_baseERKNSt6chrono8durationIlSt5ratioILl1ELl1000000000EEEE)

// So is a notify's look for waiters, which must be a step even if it finds none. The atomic is the
// step's `also`, since it may have been freed.
#define RT_WRAP_NOTIFY(name)                                                           \
  extern "C" [[gnu::weak]] void __real_##name(const void*, bool, const void*);         \
  extern "C" void __wrap_##name(const void* atomic, bool all, const void* arguments) { \
    if (following()) await_turn({Act::kWrite, nullptr, atomic});                       \
    __real_##name(atomic, all, arguments);                                             \
  }

RT_WRAP_NOTIFY(_ZNSt8__detail13__notify_implEPKvbRKNS_16__wait_args_baseE)
