"""Makes an exercise's starter from its reference header and its lesson."""

import re
import textwrap
from pathlib import Path

from tools.exercises import holes
from tools.exercises.course import CourseError, Exercise, load_exercises, read
from tools.exercises.patches import load_patch

_LESSON_HEADINGS = ("Task", "Contract", "Hint 1", "Hint 2", "Hint 3", "Why")
_PLACEHOLDER_INCLUDE = '#include "tools/exercises/not_started.h"'
_WIDTH = 100 - len("//   ")
_BULLET = re.compile(r" *([-*]|\d+\.) +")


def make_starter(root: Path, exercise: Exercise) -> str:
    names = [each.name for each in load_exercises(root) if each.folder == exercise.folder]
    after_twin = exercise.twin in names[: names.index(exercise.name)]
    lines = _opening(exercise, after_twin, _load_lesson(root / exercise.lesson))
    return "\n".join([*lines, "", *_code(root, exercise)]) + "\n"


def _code(root: Path, exercise: Exercise) -> list[str]:
    reference = read(root / exercise.reference)
    guard = f"#define {exercise.guard}"
    if guard not in reference.splitlines():
        raise CourseError(f"{exercise.reference} must have the include guard {exercise.guard}")
    if exercise.is_repair:
        faulty = load_patch(root / exercise.repair_patch).apply(reference)
        return holes.without_markers(faulty, f"{exercise.reference} with {exercise.repair_patch}")
    lines = holes.without_answers(reference, exercise.reference)
    last = max(i for i, line in enumerate(lines) if line == guard or line.startswith("#include"))
    gap = [] if lines[last].endswith('"') else [""]
    return [*lines[: last + 1], *gap, _PLACEHOLDER_INCLUDE, *lines[last + 1 :]]


def _load_lesson(path: Path) -> dict[str, str]:
    _, *parts = re.split(r"^## (.*?) *$", read(path), flags=re.MULTILINE)
    lesson = {
        heading: text.strip("\n") for heading, text in zip(parts[::2], parts[1::2], strict=True)
    }
    for heading in _LESSON_HEADINGS:
        if not lesson.get(heading, "").strip():
            raise CourseError(f"{path} needs text under '## {heading}'")
    return lesson


def _opening(exercise: Exercise, after_twin: bool, lesson: dict[str, str]) -> list[str]:
    sections = {
        "Task": _wrap(lesson["Task"]),
        "Contract": _wrap(lesson["Contract"]),
        "Check": [f"./bazelw test //tests/{exercise.step}:{exercise.name}"],
        "Help": [exercise.chapter_link, f"./bazelw run //:learn -- hint {exercise.id}"],
    }
    lines = [f"// Exercise {exercise.id}: {exercise.title}"]
    if after_twin:
        twin = f"{exercise.step}/{exercise.twin}"
        lines.append(f"// Do {twin} first: this file shows most of its answer.")
    for heading, text in sections.items():
        lines += ["//", f"// {heading}", *(f"//   {line}".rstrip() for line in text)]
    return lines


def _wrap(markdown: str) -> list[str]:
    """Refills paragraphs and list items to fit a comment. Code and tables keep their lines."""
    lines: list[str] = []
    paragraph: list[str] = []

    def end_paragraph() -> None:
        if paragraph:
            bullet = _BULLET.match(paragraph[0])
            lines.extend(
                textwrap.wrap(
                    " ".join([paragraph[0], *map(str.strip, paragraph[1:])]),
                    _WIDTH,
                    subsequent_indent=" " * (bullet.end() if bullet else 0),
                    break_long_words=False,
                    break_on_hyphens=False,
                )
            )
            paragraph.clear()

    fenced = False
    for line in markdown.splitlines():
        if line.lstrip().startswith("```"):
            end_paragraph()
            fenced = not fenced
        elif fenced:
            lines.append("  " + line)
        elif (
            not line.strip() or line.startswith("|") or (line.startswith("    ") and not paragraph)
        ):
            end_paragraph()
            lines.append(line)
        else:
            if _BULLET.match(line):
                end_paragraph()
            paragraph.append(line)
    end_paragraph()
    return lines
