"""Measures the time from an edit to its verdict, against that of an empty GoogleTest file.

Works in a scratch clone, with each exercise solved by its reference. Fails if the median over the
exercises takes over 1.4 times the empty file's time, or the slowest over 2.5 times.

What no edit changes is built beforehand, as it is when a learner first runs a starter: the kit, the
precompiled headers, tools/explain, and the tests of each check that has an adapter.
"""

import argparse
import statistics
import time
import uuid

from tools.exercises.course import ROOT, CourseError, Exercise, load_exercises, read, select
from tools.exercises.scratch import Clone, scratch_clone

MAX_MEDIAN = 1.4
MAX_SLOWEST = 2.5

_EMPTY_TEST = "#include <gtest/gtest.h>\nTEST(Empty, Test) {}\n"
_EMPTY_BUILD = """\
load("//tools/bazel:sanitized.bzl", "sanitized_binary")
sanitized_binary("empty", "asan", ["empty.cc"], ["@googletest//:gtest_main"])
"""


def seconds_after_edit(clone: Clone, file: str, text: str, command: list[str]) -> float:
    # After a mere comment the object would be the same, and Bazel would skip the link and the run.
    clone.write(file, f"{text}int edit_{uuid.uuid4().hex};\n")
    start = time.monotonic()
    done = clone.bazel(*command)
    if done.returncode != 0:
        raise CourseError(f"./bazelw {' '.join(command)} failed:\n{done.stdout}")
    return time.monotonic() - start


def built_once(exercises: list[Exercise]) -> list[str]:
    """Targets that between them build all that no edit changes."""
    targets = [f"//tools/bazel:precompiled_{kind}" for kind in ("asan", "tsan")]
    targets += [f"//tests/{e.step}:support" for e in exercises]
    for exercise in exercises:
        if (ROOT / exercise.adapter).exists():
            kinds = ("asan", "tsan") if exercise.threaded else ("asan",)
            targets += [f"//tests/{exercise.step}:{exercise.twin}_tests_{kind}" for kind in kinds]
    # Only a check asks for tools/explain in the configuration that checks use.
    return [*targets, f"//tests/{exercises[0].step}:{exercises[0].name}"]


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="tools/exercises/latency", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="step03 or step03/map")
    names = parser.parse_args(arguments).names
    exercises = load_exercises(ROOT)
    learner: list[float] = []
    empty: list[float] = []
    try:
        chosen = [e for name in names for e in select(exercises, name)] or exercises
        with scratch_clone() as clone:
            clone.write("empty/BUILD", _EMPTY_BUILD)
            clone.write("empty/empty.cc", _EMPTY_TEST)
            clone.bazel("build", "//empty", *built_once(chosen))
            for number, exercise in enumerate(chosen):
                if number % 4 == 0:  # Taken in turn, so that both meet the same load.
                    run = ["run", "//empty"]
                    empty.append(seconds_after_edit(clone, "empty/empty.cc", _EMPTY_TEST, run))
                test = ["test", f"//tests/{exercise.step}:{exercise.name}"]
                answer = read(clone.root / exercise.reference)
                learner.append(seconds_after_edit(clone, exercise.starter, answer, test))
                print(f"{learner[-1]:5.1f} s  {exercise.id}", flush=True)
    except CourseError as error:
        parser.exit(1, f"{error}\n")
    baseline = statistics.median(empty)
    median, slowest = statistics.median(learner) / baseline, max(learner) / baseline
    print(f"empty file {baseline:.1f} s; median {median:.2f} times that, slowest {slowest:.2f}")
    return 0 if median <= MAX_MEDIAN and slowest <= MAX_SLOWEST else 1
