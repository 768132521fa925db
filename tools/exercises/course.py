"""The list of exercises, and where each one's files are."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]


class CourseError(Exception):
    """A file of the course is missing or malformed. The message names it and the cause."""


def read(path: Path) -> str:
    """A text file without its BOM, and with Unix line ends."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        raise CourseError(f"{path} is missing") from None
    except UnicodeDecodeError as error:
        raise CourseError(f"{path} is not UTF-8: {error}") from None


def read_starlark(path: Path) -> dict[str, Any]:
    """The names defined by a .bzl file that keeps to what Starlark shares with Python."""
    names: dict[str, Any] = {}
    exec(compile(read(path), path, "exec"), names)
    return names


anchor: Callable[[str], str] = read_starlark(ROOT / "tools/anchor.bzl")["anchor"]


@dataclass(frozen=True)
class Exercise:
    """One entry of tools/exercises.bzl. Its paths are relative to the repository."""

    folder: str
    name: str
    title: str
    page: str
    section: str
    threaded: bool

    @property
    def step(self) -> str:
        return self.folder.partition("_")[0]

    @property
    def id(self) -> str:
        return f"{self.step}/{self.name}"

    @property
    def twin(self) -> str:
        """The exercise whose header and check this one uses."""
        return self.name.removesuffix("_repair")

    @property
    def is_repair(self) -> bool:
        return self.name != self.twin

    @property
    def reference(self) -> str:
        return f"{self.folder}/{self.twin}.h"

    @property
    def guard(self) -> str:
        return re.sub(r"\W", "_", self.reference).upper() + "_"

    @property
    def starter(self) -> str:
        return f"{self.folder}/exercises/{self.name}.h"

    @property
    def pristine(self) -> str:
        """The copy of the starter that the guide's `reset` restores."""
        return f"tests/{self.step}/starters/{self.name}.txt"

    @property
    def check(self) -> str:
        return f"tests/{self.step}/{self.twin}_test.cc"

    @property
    def adapter(self) -> str:
        """Where this file exists, it is all of the check that is compiled after an edit."""
        return f"tests/{self.step}/{self.twin}_adapter.cc"

    @property
    def lesson(self) -> str:
        return f"tests/{self.step}/lessons/{self.name}.md"

    @property
    def repair_patch(self) -> str:
        return f"tests/{self.step}/repairs/{self.name}.patch"

    @property
    def wrong_answers(self) -> str:
        return f"tests/{self.step}/wrong/{self.name}"

    @property
    def right_answers(self) -> str:
        return f"tests/{self.step}/right/{self.name}"

    @property
    def chapter_link(self) -> str:
        return f"{self.folder}/{self.page}#{anchor(self.section)}"


def load_exercises(root: Path) -> list[Exercise]:
    """Every exercise, in course order."""
    steps = read_starlark(root / "tools/exercises.bzl")["EXERCISES"]
    return [Exercise(folder, **entry) for folder, entries in steps.items() for entry in entries]


def select(exercises: list[Exercise], name: str) -> list[Exercise]:
    """The exercises of `step03`, or the one called `step03/map`."""
    chosen = [e for e in exercises if name.rstrip("/") in (e.step, e.folder, e.id)]
    if not chosen:
        raise CourseError(f"tools/exercises.bzl has no step or exercise called '{name}'")
    return chosen
