"""Tests the checks: right answers pass, starters fail, wrong answers are rejected as expected."""

import argparse
import os
import tempfile
import textwrap
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tools.exercises.builder import Builder, CompileError
from tools.exercises.course import ROOT, CourseError, Exercise, load_exercises, read, select
from tools.exercises.holes import PLACEHOLDER
from tools.exercises.patches import load_patch
from tools.exercises.running import OUTPUT_LIMIT, Run, cpu_load, run_check
from tools.exercises.starters import make_starter

MIN_WRONG_ANSWERS = 3


class WrongVerdictError(Exception):
    """A check did not do what it should. Holds the reason and the check's output."""


@dataclass(frozen=True)
class Case:
    name: str
    kind: str
    verify: Callable[[], Run | None]


def _require_texts(run: Run, expected: list[str]) -> None:
    """Each text must be in the output, however it is wrapped."""
    for text in expected:
        if " ".join(text.split()) not in " ".join(run.output.split()):
            raise WrongVerdictError(f"the check ends without saying '{text}'", run.output)


def require_pass(run: Run, expected: list[str]) -> None:
    if not run.passed:
        raise WrongVerdictError("the check refuses it", run.output)
    _require_texts(run, expected)


def require_rejection(run: Run, expected: list[str]) -> None:
    if run.passed:
        raise WrongVerdictError("the check accepts it", run.output)
    if len(run.output.encode()) >= OUTPUT_LIMIT:
        raise WrongVerdictError("the check floods the terminal", run.output)
    _require_texts(run, expected)


class Verifier:
    def __init__(self, root: Path, repeat: int) -> None:
        self._root = root
        self._repeat = repeat
        self._exercises = load_exercises(root)
        self._builder = Builder(root, self._exercises)

    def cases(self, name: str | None) -> list[Case]:
        """The cases of a step, an exercise or one answer; with None, all."""
        if name is None:
            return [case for exercise in self._exercises for case in self._cases_of(exercise)]
        step, _, rest = name.partition("/")
        if rest in ("given", "unity"):
            holes = [e for e in select(self._exercises, step) if not e.is_repair]
            checks = [e.check for e in holes]
            checks += [e.adapter for e in holes if (self._root / e.adapter).exists()]
            sources = [*(checks if rest == "unity" else []), f"tests/{step}/given_test.cc"]
            return [Case(name, "reference", partial(self._together, name, sources))]
        exercises = select(self._exercises, "/".join(name.split("/")[:2]))
        cases = [case for exercise in exercises for case in self._cases_of(exercise)]
        if "/" in rest and not (cases := [case for case in cases if case.name == name]):
            raise CourseError(f"there is no answer called '{name}'")
        return cases

    def cases_in(self, folder: Path) -> list[Case]:
        """Whole files, each at right/STEP/SLUG/NAME.h or wrong/STEP/SLUG/NAME.h."""
        cases = []
        for kind, verify in (("right", self._right), ("wrong", self._wrong)):
            for path in sorted(folder.glob(f"{kind}/*/*/*.h")):
                [exercise] = select(self._exercises, f"{path.parts[-3]}/{path.stem}")
                name = f"{exercise.id}/{path.parent.name}"
                cases.append(Case(name, kind, partial(verify, exercise, path)))
        if not cases:
            raise CourseError(f"{folder} has no right/STEP/SLUG/NAME.h or wrong/STEP/SLUG/NAME.h")
        return cases

    def _cases_of(self, exercise: Exercise) -> Iterator[Case]:
        if not exercise.is_repair:
            reference = partial(self._right, exercise, self._root / exercise.reference)
            yield Case(f"{exercise.id}/reference", "reference", reference)
        yield Case(f"{exercise.id}/starter", "starter", partial(self._starter, exercise))
        wrong = sorted((self._root / exercise.wrong_answers).glob("*.patch"))
        for path in wrong:
            yield Case(f"{exercise.id}/{path.stem}", "wrong", partial(self._wrong, exercise, path))
        for path in sorted((self._root / exercise.right_answers).glob("*")):
            yield Case(f"{exercise.id}/{path.stem}", "right", partial(self._right, exercise, path))
        if len(wrong) < MIN_WRONG_ANSWERS:
            yield Case(exercise.id, "wrong", partial(self._too_few, exercise))

    def _answer(self, exercise: Exercise, path: Path, faulty: bool) -> tuple[str, list[str]]:
        """The file that `path` is or, as a patch, makes; and what its check must print."""
        if path.suffix != ".patch":
            return read(path), []
        patch = load_patch(path, faulty)
        return patch.apply(read(self._root / exercise.reference)), patch.expect

    def _runs(self, exercise: Exercise, answer: str, strict: bool) -> Iterator[Run]:
        """Each attempt's verdict. The second program is built only if the first passes."""
        sanitizers = ("asan", "tsan") if exercise.threaded else ("asan",)
        with tempfile.TemporaryDirectory() as folder:
            for _ in range(self._repeat):
                output = ""
                for sanitizer in sanitizers:
                    program = Path(folder, sanitizer)
                    if not program.exists():
                        self._builder.check(program, exercise, answer, sanitizer, strict)
                    run = run_check(program)
                    output += run.output
                    if not run.passed:
                        break
                yield Run(run.passed, output)

    def _together(self, name: str, sources: list[str]) -> Run:
        with tempfile.TemporaryDirectory() as folder:
            for sanitizer in ("asan", "tsan"):
                program = self._builder.together(Path(folder, sanitizer), name, sources, sanitizer)
                require_pass(run := run_check(program), [])
        return run

    def _right(self, exercise: Exercise, path: Path) -> Run:
        answer, expected = self._answer(exercise, path, faulty=False)
        for run in self._runs(exercise, answer, strict=path == self._root / exercise.reference):
            require_pass(run, expected)
        return run

    def _wrong(self, exercise: Exercise, path: Path) -> Run:
        answer, expected = self._answer(exercise, path, faulty=True)
        for run in self._runs(exercise, answer, strict=False):
            require_rejection(run, expected)
        return run

    def _starter(self, exercise: Exercise) -> Run:
        starter = make_starter(self._root, exercise)
        expected = ["not started", "This is expected"]
        if exercise.is_repair:
            expected = load_patch(self._root / exercise.repair_patch).expect
        for run in self._runs(exercise, starter, strict=True):
            require_rejection(run, expected)
        lines = enumerate(starter.splitlines(), 1)
        holes = [f"{exercise.starter}:{n}:" for n, line in lines if line.strip() == PLACEHOLDER]
        if holes and not any(hole in run.output for hole in holes):
            raise WrongVerdictError("the failure names no hole's file and line", run.output)
        return run

    def _too_few(self, exercise: Exercise) -> None:
        raise CourseError(f"{exercise.wrong_answers} needs at least {MIN_WRONG_ANSWERS} patches")


def _report(case: Case, verbose: bool) -> bool:
    """Verifies one case and prints the outcome."""
    start = time.monotonic()
    problem, output = "", ""
    try:
        run = case.verify()
        output = run.output if run and verbose else ""
    except CourseError as error:
        problem = str(error)
    except CompileError as error:
        problem, output = "it does not compile", str(error)
    except WrongVerdictError as error:
        problem, output = error.args
    lines = output.splitlines()
    if len(lines) > 60 and not verbose:
        lines = [*lines[:30], f"... {len(lines) - 60} lines more with -v ...", *lines[-30:]]
    heading = f"FAIL  {case.name}: {problem}" if problem else f"ok    {case.name}"
    details = textwrap.indent("".join(f"{line}\n" for line in lines), "      ")
    print(f"{heading} ({time.monotonic() - start:.1f} s)\n{details}", end="", flush=True)
    return not problem


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive number")
    return int(text)


def sampled(cases: list[Case], every: int, start: int) -> list[Case]:
    """Keeps one wrong answer in `every`, and all the other cases."""
    kept = [case for case in cases if case.kind == "wrong"][start % every :: every]
    return [case for case in cases if case.kind != "wrong" or case in kept]


def main(arguments: list[str], root: Path = ROOT) -> int:
    parser = argparse.ArgumentParser(prog="tools/exercises/verify", description=__doc__)
    parser.add_argument(
        "names",
        nargs="*",
        metavar="NAME",
        help="step03, step03/map or step03/map/SLUG; step03/given for given_test.cc; "
        "step03/unity for all of a step's checks as one translation unit",
    )
    parser.add_argument(
        "--only",
        action="append",
        choices=["reference", "right", "starter", "wrong"],
        help="repeatable",
    )
    parser.add_argument(
        "--answers", type=Path, metavar="FOLDER", help="judge its {right,wrong}/STEP/SLUG/NAME.h"
    )
    parser.add_argument(
        "--sample",
        type=_positive,
        nargs=2,
        default=[1, 1],
        metavar=("N", "SEED"),
        help="one wrong answer in N; any N seeds in a row take them all",
    )
    parser.add_argument("-j", "--jobs", type=_positive, default=1, help="cases at a time")
    parser.add_argument("-v", "--verbose", action="store_true", help="show all that checks print")
    parser.add_argument(
        "--repeat", type=_positive, default=1, metavar="N", help="N runs each, with every core busy"
    )
    options = parser.parse_args(arguments)
    try:
        verifier = Verifier(root, options.repeat)
        if options.answers:
            cases = verifier.cases_in(options.answers)
        else:
            cases = [case for name in options.names or [None] for case in verifier.cases(name)]
    except CourseError as error:
        parser.error(str(error))
    cases = [case for case in cases if not options.only or case.kind in options.only]
    cases = sampled(cases, *options.sample)

    spinners = len(os.sched_getaffinity(0)) if options.repeat > 1 else 0
    with cpu_load(spinners), ThreadPoolExecutor(options.jobs) as pool:
        outcomes = list(pool.map(partial(_report, verbose=options.verbose), cases))
    print(f"{outcomes.count(True)} passed, {outcomes.count(False)} failed")
    return 0 if all(outcomes) else 1
