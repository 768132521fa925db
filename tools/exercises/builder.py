"""Compiles checks as Bazel does for a learner, but directly, with any text as the learner's file.

An object is kept under the hash of all that it was made from, outside the checkout. So every clone
on a machine shares them, and none is made twice.
"""

import fcntl
import hashlib
import os
import shlex
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

from tools.exercises.course import CourseError, Exercise, read, read_starlark
from tools.exercises.includes import included_files

COMPILER = os.environ.get("CXX") or "g++"
GOOGLETEST = Path("/usr/src/googletest/googletest")
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "poll-by-poll/objects"

_COMMON_FLAGS = [
    "-std=c++23",
    "-Wall",
    "-Wextra",
    "-pthread",
    "-pipe",
    "-iquote.",
    f"-isystem{GOOGLETEST}/include",
]


class CompileError(Exception):
    """Holds the compiler's output."""


def _compiler(arguments: list[str], folder: Path) -> None:
    done = subprocess.run(
        [COMPILER, *arguments], cwd=folder, capture_output=True, errors="replace", check=False
    )
    if done.returncode != 0:
        raise CompileError(done.stderr)


def _write(folder: Path, files: dict[str, str]) -> None:
    for file, text in files.items():
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_text(text, encoding="utf-8")


class Builder:
    """Safe to use from many threads and processes at once."""

    def __init__(self, root: Path, exercises: list[Exercise]) -> None:
        self._root = root
        self._replaceable = {exercise.reference for exercise in exercises}
        self._recipe = read_starlark(root / "tools/bazel/check_recipe.bzl")
        self._version = subprocess.check_output([COMPILER, "--version"], text=True)
        if not GOOGLETEST.exists():
            raise CourseError(f"{GOOGLETEST} is missing: install Debian's googletest package")

    def check(
        self, program: Path, exercise: Exercise, answer: str, sanitizer: str, strict: bool
    ) -> Path:
        """Links `program`: the check of `exercise`, with `answer` in the learner's file.

        As under Bazel, an answer that is only included gives a script that says so and fails.
        """
        if refusal := self._refusal(exercise, answer):
            program.write_text(f"#!/bin/sh\necho {shlex.quote(refusal)}\nexit 1\n")
            program.chmod(0o755)
            return program
        forced = (self._recipe["DESCRIPTION"] + self._recipe["SUBSTITUTION"]).format(
            name=exercise.id,
            file=exercise.starter,
            section=exercise.chapter_link,
            reference=exercise.reference,
            guard=exercise.guard,
        )
        adapted = (self._root / exercise.adapter).exists()
        source = exercise.adapter if adapted else exercise.check
        files = {exercise.starter: answer, "check.cc": f'{forced}#include "{source}"\n'}
        flags = self._recipe["extra_flags"](exercise.twin, sanitizer)
        flags += ["-Werror"] if strict else []
        tests = [self._tests(exercise, sanitizer)] if adapted else []
        return self._program(program, files, sanitizer, flags, tests)

    def together(self, program: Path, name: str, sources: list[str], sanitizer: str) -> Path:
        """Links `program`: some checks of the reference as one translation unit."""
        text = self._recipe["DESCRIPTION"].format(name=name, file=name, section=name)
        text += "".join(f'#include "{source}"\n' for source in sources)
        return self._program(program, {"check.cc": text}, sanitizer, ["-Werror"], [])

    def _refusal(self, exercise: Exercise, answer: str) -> str:
        files = included_files(self._root, [answer, f'#include "{exercise.reference}"'])
        script = self._root / "tools/bazel/own_work.sh"
        with tempfile.TemporaryDirectory() as folder:
            _write(Path(folder), files | {exercise.starter: answer})
            command = [str(script), exercise.id, exercise.starter, COMPILER, *_COMMON_FLAGS]
            done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=False)
        return done.stdout.decode(errors="replace")

    def _tests(self, exercise: Exercise, sanitizer: str) -> Path:
        """The tests of a check that has an adapter, which are the same for every answer."""
        seen = included_files(self._root, [f'#include "{exercise.check}"'])
        if exercise.reference in seen:
            raise CourseError(f"only {exercise.adapter} may include {exercise.reference}")
        return self._make([*self._flags(sanitizer), "-Werror", "-c", exercise.check], seen)

    def _flags(self, sanitizer: str) -> list[str]:
        sanitize = self._recipe["SANITIZERS"][sanitizer]
        flags = [
            *_COMMON_FLAGS,
            *self._recipe["CHECK_FLAGS"],
            *self._recipe["GCC_FLAGS"],
            *sanitize,
        ]
        header = {"precompiled.h": read(self._root / "tools/bazel/precompiled.h")}
        compiled = self._make([*flags, "-x", "c++-header", "precompiled.h"], header, ".gch")
        return [*flags, "-Winvalid-pch", "-include", str(compiled.with_suffix(""))]

    def _program(
        self,
        program: Path,
        files: dict[str, str],
        sanitizer: str,
        extra: list[str],
        tests: list[Path],
    ) -> Path:
        sanitize = self._recipe["SANITIZERS"][sanitizer]
        flags = [*self._flags(sanitizer), *extra]
        included = included_files(self._root, files.values())
        objects = [self._make([*flags, "-c", "check.cc"], included | files), *tests]
        objects += self._libraries(included)
        link = [*sanitize, "-pthread", "-fuse-ld=gold", *map(str, objects)]
        _compiler([*link, *self._recipe["KIT_LINK_FLAGS"], "-o", str(program)], program.parent)
        return program

    def _libraries(self, included: Iterable[str]) -> list[Path]:
        """GoogleTest, the test kit, and the .cc beside each header of tools/ that is in use."""
        kit = sorted(self._root.glob("tests/kit/**/*.cc"))
        waiting = [str(p.relative_to(self._root)) for p in kit if not p.name.endswith("_test.cc")]
        waiting += self._sources_behind(included)
        objects: dict[str, Path] = {}
        while waiting:
            source = waiting.pop(0)
            if source in objects:
                continue
            seen = included_files(self._root, [f'#include "{source}"'])
            if clash := sorted(self._replaceable & seen.keys()):
                raise CourseError(
                    f"{source} is compiled separately and includes {clash[0]}, so a check would "
                    "hold the reference as well as the learner's code"
                )
            flags = self._recipe["KIT_FLAGS"] if source.startswith("tests/kit/") else []
            objects[source] = self._make([*_COMMON_FLAGS, *flags, "-c", source], seen)
            waiting += self._sources_behind(seen)
        googletest = ["-w", f"-I{GOOGLETEST}", "-c", f"{GOOGLETEST}/src/gtest-all.cc"]
        return [*objects.values(), self._make([*_COMMON_FLAGS, *googletest], {})]

    def _sources_behind(self, headers: Iterable[str]) -> list[str]:
        sources = [h.removesuffix(".h") + ".cc" for h in headers if h.startswith("tools/")]
        return [source for source in sources if (self._root / source).exists()]

    def _make(self, arguments: list[str], files: dict[str, str], suffix: str = ".o") -> Path:
        """What the compiler makes in a folder that holds only `files`."""
        made_from = repr((self._version, arguments, sorted(files.items())))
        product = CACHE / (hashlib.sha256(made_from.encode()).hexdigest() + suffix)
        CACHE.mkdir(parents=True, exist_ok=True)
        with product.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not product.exists():
                with tempfile.TemporaryDirectory(dir=CACHE) as name:
                    folder = Path(name)
                    _write(folder, files)
                    _compiler([*arguments, f"-fdebug-prefix-map={folder}=.", "-o", "made"], folder)
                    (folder / "made").replace(product)
            product.touch()  # CI removes what has not been used for a while.
        return product
