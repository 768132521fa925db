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

GCC_FLAGS = [
    # ASan makes the same tests, but in calls, which compile faster.
    "--param=asan-instrumentation-with-call-threshold=0",
    # Leaves gaps between functions. Where they touch, and an adapter shares some with its tests,
    # the sanitizers find no line numbers in what GNU's linkers make.
    "-falign-functions=256",
]

def extra_flags(exercise, sanitizer):
    """What only a few checks need, and the others should not wait for.

    Args:
      exercise: its name, such as "codec".
      sanitizer: "asan" or "tsan".

    Returns:
      Compiler flags.
    """

    # For tests/kit/work.h.
    if exercise == "timer_queue":
        return ["-fsanitize-coverage=trace-pc", "-DRT_COUNT_WORK"]

    # An answer to these is likely to lay an object over raw bytes.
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
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wtsan"  // The explorer stands in for fences.
#endif
#include "{file}"
#define {guard}  // An emptied file must not fall back on the reference.
// The text, in which the explorer finds the names of variables.
asm(".pushsection .rodata; .globl rt_learners_source; rt_learners_source:;"
    ".incbin \\"{file}\\"; .byte 0; .popsection");
"""

# The explorer passes the turn in a way that TSan must not see. Were the kit's templates not inlined,
# the linker would give it a check's instrumented copies of them.
KIT_FLAGS = ["-O1", "-fno-sanitize=thread"]

_ATOMIC_OPERATIONS = [
    "load",
    "store",
    "exchange",
    "fetch_add",
    "fetch_sub",
    "fetch_and",
    "fetch_or",
    "fetch_xor",
    "compare_exchange_strong",
    "compare_exchange_weak",
    "compare_exchange_val",
]

_TSAN_CALLS = ["atomic_thread_fence", "read1", "read4", "write1", "write4"] + [
    "atomic%d_%s" % (bits, operation)
    for bits in [8, 16, 32, 64, 128]
    for operation in _ATOMIC_OPERATIONS
]

_LIBRARY_WAITS = [
    "_ZNSt8__detail13__notify_implEPKvbRKNS_16__wait_args_baseE",
    "_ZNSt8__detail11__wait_implEPKvRNS_16__wait_args_baseE",
    "_ZNSt8__detail17__wait_until_implEPKvRNS_16__wait_args_baseERKNSt6chrono8durationIlSt5ratioILl1ELl1000000000EEEE",
]

# Sends them to tests/kit/explorer/atomics.cc.
KIT_LINK_FLAGS = ["-Wl,--wrap=" + name for name in ["__tsan_" + call for call in _TSAN_CALLS] + _LIBRARY_WAITS]
