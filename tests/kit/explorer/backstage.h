// Keeps the kit's own work out of a schedule.
#ifndef TESTS_KIT_EXPLORER_BACKSTAGE_H_
#define TESTS_KIT_EXPLORER_BACKSTAGE_H_

namespace rt::kit::explorer {

/// Until the end of the scope this thread keeps its turn, and what it allocates is no leak. So it
/// runs no code under test, and takes only locks that are never held in any other way.
class Backstage {
 public:
  Backstage();
  Backstage(const Backstage&) = delete;
  Backstage& operator=(const Backstage&) = delete;
  ~Backstage();

  static bool entered();
};

/// Backstage, and hidden from TSan too. Threads take turns in a way that TSan can't see, so that it
/// still finds the program's races. It would find the explorer's own data racing as well.
class Unseen {
 public:
  Unseen();
  Unseen(const Unseen&) = delete;
  Unseen& operator=(const Unseen&) = delete;
  ~Unseen();

 private:
  Backstage backstage_;
};

/// Whether this program is built with TSan, which turns each atomic operation into a call.
bool sees_atomics();
bool under_asan();

/// The function that ours of the same name stands in front of: a sanitizer's, or the C library's.
void* find_real(const char* name);

}  // namespace rt::kit::explorer

// Looked up at the first call. A guarded static would take a lock, which may be what is looked up.
#define RT_REAL(name)                                                         \
  (*[] {                                                                      \
    static void* found = nullptr;                                             \
    void* real = __atomic_load_n(&found, __ATOMIC_RELAXED);                   \
    if (real == nullptr) {                                                    \
      real = rt::kit::explorer::find_real(#name);                             \
      __atomic_store_n(&found, real, __ATOMIC_RELAXED);                       \
    }                                                                         \
    return reinterpret_cast<decltype(&::name)>(real); /* NOLINT(*-macro-*) */ \
  }())

#endif  // TESTS_KIT_EXPLORER_BACKSTAGE_H_
