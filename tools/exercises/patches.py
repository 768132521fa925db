"""Patches that turn a reference header into another answer. CONTRIBUTING.md gives the format."""

from dataclasses import dataclass, field
from pathlib import Path

from tools.exercises.course import CourseError, read


@dataclass
class Hunk:
    line: int
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Patch:
    path: Path
    expect: list[str]
    hunks: list[Hunk]

    def apply(self, reference: str) -> str:
        """The patched text. Each hunk must match exactly one place of the unpatched reference."""
        lines = reference.splitlines()
        placed = sorted(
            ((self._find(hunk, lines), hunk) for hunk in self.hunks), key=lambda p: p[0]
        )
        result: list[str] = []
        done = 0
        for start, hunk in placed:
            if start < done:
                raise CourseError(f"{self.path}:{hunk.line}: this hunk overlaps another")
            result += lines[done:start] + hunk.after
            done = start + len(hunk.before)
        result += lines[done:]
        if result == lines:
            raise CourseError(f"{self.path} changes nothing")
        return "\n".join(result) + "\n"

    def _find(self, hunk: Hunk, lines: list[str]) -> int:
        size = len(hunk.before)
        places = [i for i in range(len(lines)) if lines[i : i + size] == hunk.before]
        if len(places) == 1:
            return places[0]
        problem = f"{self.path}:{hunk.line}: this hunk matches {len(places)} places, not one"
        if absent := [line for line in hunk.before if line not in lines]:
            problem += f"; the reference has no line {absent[0]!r}"
        raise CourseError(problem)


def load_patch(path: Path, faulty: bool = True) -> Patch:
    preamble: list[str] = []
    hunks: list[Hunk] = []
    for number, line in enumerate(read(path).rstrip("\n").splitlines(), 1):
        if line.startswith("@@"):
            hunks.append(Hunk(number))
        elif not hunks:
            preamble.append(line)
        elif (sign := line[:1] or " ") in " -+":  # Editors strip a blank context line's space.
            if sign != "+":
                hunks[-1].before.append(line[1:])
            if sign != "-":
                hunks[-1].after.append(line[1:])
        else:
            raise CourseError(f"{path}:{number}: a hunk's line starts with a space, - or +")
    expect = [
        line.removeprefix("Expect:").strip() for line in preamble if line.startswith("Expect:")
    ]
    if not preamble or preamble[0].startswith(("Expect:", "Fault:")):
        raise CourseError(f"{path} must open by saying what the mistake is")
    if (faulty and not expect) or not all(expect):
        raise CourseError(f"{path} needs a line 'Expect: <text of the failure>'")
    return Patch(path, expect, hunks)
