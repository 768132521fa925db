"""Follows `#include "..."` through the repository."""

import re
from collections.abc import Iterable
from pathlib import Path

from tools.exercises.course import read

_INCLUDE = re.compile(r'^\s*(?:#\s*include|\.incbin)\s*"([^"]+)"', re.MULTILINE)


def included_files(root: Path, texts: Iterable[str]) -> dict[str, str]:
    """The text of each file that `texts` include, directly or not, but for the learner's files."""
    found: dict[str, str] = {}
    waiting = list(texts)
    while waiting:
        for name in _INCLUDE.findall(waiting.pop()):
            is_learners = re.match(r"step\w+/exercises/", name)
            is_outside = name.startswith(("/", "../"))
            if name not in found and not is_learners and not is_outside and (root / name).is_file():
                found[name] = read(root / name)
                waiting.append(found[name])
    return found
