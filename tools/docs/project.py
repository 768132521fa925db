"""What the documentation tools know of the repository: its files and its exercises."""

import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]


class DocsError(Exception):
    """Something that the author of a page has to mend. The message says what."""


def read(path: Path) -> str:
    """The text of a file, with any BOM dropped and CRLF read as LF."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise DocsError(f"can't read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise DocsError(f"{path} isn't UTF-8 (byte {error.start})") from error


def write(path: Path, text: str) -> None:
    """Replaces a file in one step, so that an interruption never leaves half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.draft")
    draft.write_text(text, encoding="utf-8", newline="")
    draft.replace(path)


def files(root: Path) -> list[Path]:
    """Every file that Git tracks or would track."""
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    listing = subprocess.run(command, cwd=root, check=True, capture_output=True, text=True).stdout
    return sorted({root / name for name in listing.split("\0") if (root / name).is_file()})


def sittings(root: Path) -> list[Path]:
    """The pages such as step02_future/1-futures.md, in course order."""
    pages = (page for page in root.glob("step*/*-*.md") if page.name.split("-")[0].isdecimal())
    return sorted(pages, key=lambda page: (page.parent, int(page.name.split("-")[0])))


@dataclass(frozen=True)
class Exercise:
    folder: str
    name: str
    title: str
    page: str
    section: str

    @property
    def step(self) -> str:
        return self.folder.split("_")[0]

    @property
    def file(self) -> str:
        return f"{self.folder}/exercises/{self.name}.h"

    @property
    def target(self) -> str:
        return f"//tests/{self.step}:{self.name}"


def exercises(root: Path) -> dict[str, Exercise]:
    """The exercises in course order, by names such as step03/map."""
    scope: dict[str, Any] = {}
    exec(read(root / "tools/exercises.bzl"), scope)  # That Starlark is also Python.
    found = [
        Exercise(folder, entry["name"], entry["title"], entry["page"], entry["section"])
        for folder, entries in scope["EXERCISES"].items()
        for entry in entries
    ]
    return {f"{each.step}/{each.name}": each for each in found}


def exercise(root: Path, name: str) -> Exercise:
    known = exercises(root)
    if name not in known:
        raise DocsError(f"tools/exercises.bzl has no exercise {name!r}; names look like step03/map")
    return known[name]


def answered_by(root: Path, path: Path) -> Exercise | None:
    """The exercise that a file gives away: as its reference, or as an answer to test its check."""
    for each in exercises(root).values():
        tried = (root / "tests" / each.step / kind / each.name for kind in ("right", "wrong"))
        if path == root / each.folder / f"{each.name}.h" or path.parent in tried:
            return each
    return None
