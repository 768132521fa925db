"""How a learner's check is compiled. tools/exercises/verify reads this file too, as Python."""

# Line numbers for a sanitizer's report, and a clear stop at `*optional` on an empty one.
CHECK_FLAGS = ["-g1", "-D_GLIBCXX_ASSERTIONS"]

# UBSan's tests of every pointer would be a third of the compile time, and ASan reports a null or
# stray pointer anyway.
SANITIZERS = {
    "asan": [
        "-fsanitize=address,undefined",
        "-fno-sanitize=alignment,null,pointer-overflow,vptr",
        "-fno-sanitize-recover=all",
    ],
    "tsan": ["-fsanitize=thread"],
}

def extra_flags(exercise, sanitizer):
    """Alignment is tested where an answer is likely to lay an object over raw bytes."""
    if sanitizer == "asan" and exercise in ["box_future", "codec"]:
        return ["-fsanitize=alignment"]
    return []

# Tells the test kit what its messages are about.
DESCRIPTION = """\
#define RT_EXERCISE "{name}"
#define RT_EXERCISE_FILE "{file}"
#define RT_EXERCISE_SECTION "{section}"
"""

# Forced in ahead of a check. The learner's file has the include guard of its reference, so
# everything else in the program is reference code that uses the learner's piece.
SUBSTITUTION = """\
#ifdef {guard}
#error "the reference {reference} was included before yours"
#endif
#if !__has_include("{file}")
#error "{file} is missing; to get the starter back: ./bazelw run //:learn -- reset {name}"
#endif
#include "{file}"
#define {guard}  // An emptied file must not fall back on the reference.
"""

# Lets tests/kit/race.cc hold a thread at a lock or at a wait on a condition variable.
KIT_LINK_FLAGS = [
    "-Wl,--wrap=pthread_mutex_lock",
    "-Wl,--wrap=pthread_cond_clockwait",
    "-Wl,--wrap=_ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE",
]
