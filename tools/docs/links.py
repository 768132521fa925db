"""Finds dead links: in pages, in the list of exercises and in the checks' messages."""

import difflib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from tools.docs import directives, markdown, project

_CITATION = re.compile(r"\b((?:step\d\d_\w+|docs)/[\w-]+\.md#[\w-]+)")
_TEST_NAME = re.compile(r"([A-Z]\w+)\.([A-Z]\w+)")
_ADJACENT_LITERALS = re.compile(r'"\s*\n\s*"')


def resolve(root: Path, page: Path, destination: str) -> tuple[Path, str]:
    """The file and the anchor that a relative link on `page` leads to."""
    name, _, anchor = (unquote(part) for part in destination.partition("#"))
    base = root if name.startswith("/") else page.parent
    return (Path(os.path.normpath(base / name.lstrip("/"))) if name else page), anchor


def _fault(root: Path, target: Path, anchor: str) -> str | None:
    if not target.is_relative_to(root):
        return "it leads out of the repository"
    if not target.exists():
        return f"there is no {target.relative_to(root)}"
    if not anchor:
        return None
    if target.is_dir():
        return _fault(root, target / "README.md", anchor)
    text = project.read(target)
    if target.suffix != ".md":
        lines = re.fullmatch(r"L(\d+)(?:-L(\d+))?", anchor)
        if lines and int(lines[2] or lines[1]) <= len(text.splitlines()):
            return None
        return f"{target.name} has no such line"
    known = markdown.anchors(text)
    if anchor in known:
        return None
    nearest = difflib.get_close_matches(anchor, sorted(known), n=1)
    return "no heading has that anchor" + (f"; the nearest is #{nearest[0]}" if nearest else "")


def line_of_test(link: markdown.Link, target: Path) -> int | None:
    """Where `target` has the test that is the link's text, as in `Suite.Test`."""
    if not (test := _TEST_NAME.fullmatch(link.code)) or not target.is_file():
        return None
    before, found, _ = project.read(target).partition(f"({test[1]}, {test[2]})")
    return before.count("\n") + 1 if found else None


def in_page(root: Path, page: Path) -> Iterator[str]:
    text, where = project.read(page), page.relative_to(root)
    for link in markdown.links(text):
        if markdown.is_external(link.destination):
            continue
        target, anchor = resolve(root, page, link.destination)
        test = _TEST_NAME.fullmatch(link.code)
        if fault := _fault(root, target, anchor):
            line = text.count("\n", 0, link.start) + 1
            yield f"{where}:{line}: dead link {link.destination}: {fault}"
        elif test and target.is_file() and not line_of_test(link, target):
            yield f"{where}: {target.name} has no test {link.code}"


def in_messages(root: Path, source: Path) -> Iterator[str]:
    """Checks each chapter section that a source file or a lesson cites by its path."""
    text = project.read(source)
    for citation in sorted(set(_CITATION.findall(_ADJACENT_LITERALS.sub("", text)))):
        if fault := _fault(root, *resolve(root, source, "/" + citation)):
            line = text.count("\n", 0, max(text.find(citation), 0)) + 1
            yield f"{source.relative_to(root)}:{line}: dead link {citation}: {fault}"


def in_exercise_list(root: Path, page: Path) -> Iterator[str]:
    """If `page` is a sitting, checks that it has each of its exercises' sections and boxes."""
    text, where = project.read(page), page.relative_to(root)
    headings = markdown.headings(text)
    boxes = [block.words for block in directives.parse(text) if block.kind == "exercise"]
    for name, exercise in project.exercises(root).items():
        if page != root / exercise.folder / exercise.page:
            continue
        if exercise.section not in headings:
            yield f"{where}: no heading {exercise.section!r}, which is the section of {name}"
        if [name] not in boxes:
            yield f"{where}: no <!-- exercise {name} -->"
