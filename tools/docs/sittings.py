"""Holds a sitting to its form: short, listed in its overview, and with its answers folded away."""

import re
from collections.abc import Iterator
from pathlib import Path

from tools.docs import links, markdown, project

_MOST_LINES = 450
_LANDMARKS = re.compile(r"(?P<question>\*\*Predict\.\*\*)|(?P<answer><details\b)|^#+ ")


def _unanswered(text: str) -> Iterator[int]:
    """The line of each Predict that no fold-out follows before the next heading or Predict."""
    code, asked = markdown.fenced_lines(text), 0
    for index, line in enumerate(text.split("\n")):
        if index not in code and (found := _LANDMARKS.search(line)):
            if asked and not found["answer"]:
                yield asked
            asked = index + 1 if found["question"] else 0
    if asked:
        yield asked


def faults(root: Path, page: Path) -> Iterator[str]:
    if page not in project.sittings(root):
        return
    text, where = project.read(page), page.relative_to(root)
    if (length := len(text.splitlines())) > _MOST_LINES:
        yield f"{where}: {length} lines, and a sitting has at most {_MOST_LINES}; cut or split it"
    overview = page.with_name("README.md")
    listed = markdown.links(project.read(overview))
    if page not in (links.resolve(root, overview, link.destination)[0] for link in listed):
        yield f"{where}: its overview, {overview.relative_to(root)}, doesn't link to it"
    for line in _unanswered(text):
        yield f"{where}:{line}: no fold-out follows this Predict; put its answer in <details>"
