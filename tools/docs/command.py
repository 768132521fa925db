"""The refresh command: reads the pages, builds once, fills each block, checks the links."""

import argparse
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tools.docs import directives, links, project, runner, sittings
from tools.docs.blocks import FILLERS, Filler, Fresh
from tools.docs.project import DocsError

_ATTEMPTS = 3
_CITING_FILES = (".h", ".cc", ".patch", ".bzl")
_MADE_UP_CHAPTERS = "tests/learn"  # The guide's tests invent a course of their own.


def _settle(filler: Filler) -> Fresh:
    """Runs again after a difference, so that one run on a busy machine doesn't count as drift."""
    for _ in range(_ATTEMPTS - 1 if filler.targets and filler.block.body else 0):
        with suppress(DocsError):  # The last attempt reports an error that lasts.
            if not (fresh := filler.fill()).drift:
                return fresh
    return filler.fill()


class Refresh:
    def __init__(self, root: Path, *, check: bool, force: bool, run: bool) -> None:
        self.root, self.check, self.force, self.run = root, check, force, run
        self.problems: list[str] = []
        self.owners: dict[Path, list[str]] = {}
        self.blocks = 0

    def where(self, page: Path, block: directives.Block | None = None) -> str:
        return str(page.relative_to(self.root)) + (f":{block.start + 1}" if block else "")

    @contextmanager
    def reporting(self, where: str) -> Iterator[None]:
        try:
            yield
        except DocsError as error:
            self.problems.append(f"{where}: {error}")

    def read(self, page: Path, text: str) -> Iterator[Filler]:
        for block in directives.parse(text):
            with self.reporting(self.where(page, block)):
                filler = FILLERS[block.kind](self.root, page, block)
                for path, recipe in filler.owns.items():
                    if self.owners.setdefault(path, recipe) != recipe:
                        raise DocsError(f"another directive writes {path.name} differently")
                yield filler

    def fill(self, page: Path, text: str, fillers: list[Filler]) -> None:
        changes = []
        for filler in fillers:
            block, where = filler.block, self.where(page, filler.block)
            with self.reporting(where):
                fresh = filler.fill() if self.force else _settle(filler)
                self.blocks += 1
                if fresh.drift and self.check:
                    detail = textwrap.indent(fresh.drift, "    ")
                    raise DocsError(f"{block.kind} has drifted; run tools/docs/refresh\n{detail}")
                if fresh.drift or self.force:
                    for path, contents in fresh.files.items():
                        project.write(path, contents)
                    directive = text.split("\n")[block.start]
                    changes.append((block, [directive, *fresh.body, directives.END]))
                    print(f"{where}: wrote {block.kind}")
        if changes:
            if project.read(page) != text:
                raise DocsError("the page was edited meanwhile and is left as it is; run again")
            newline = "\r\n" if b"\r\n" in page.read_bytes() else "\n"
            project.write(page, directives.splice(text, changes).replace("\n", newline))

    def pages(self, pages: list[Path]) -> None:
        work: dict[Path, tuple[str, list[Filler]]] = {}
        for page in pages:
            with self.reporting(self.where(page)):
                text = project.read(page)
                work[page] = text, list(self.read(page, text))
        targets = {
            name for _, fillers in work.values() for each in fillers for name in each.targets
        }
        built = False
        if targets and self.run:
            print(f"Building {' '.join(sorted(targets))}", flush=True)
            with self.reporting("bazel"):
                runner.build(self.root, targets)
                built = True
        for page, (text, fillers) in work.items():
            with self.reporting(self.where(page)):
                self.fill(page, text, [each for each in fillers if built or not each.targets])
        for page in work:
            with self.reporting(self.where(page)):
                self.problems += links.in_page(self.root, page)
                self.problems += links.in_exercise_list(self.root, page)
                self.problems += sittings.faults(self.root, page)

    def everything(self) -> None:
        files = project.files(self.root)
        self.pages([path for path in files if path.suffix == ".md"])
        listed = {f"{each.folder}/{each.page}" for each in project.exercises(self.root).values()}
        for page in sorted(listed):
            if not (self.root / page).exists():
                self.problems.append(f"{page} is missing, and tools/exercises.bzl lists it")
        for path in files:
            with self.reporting(self.where(path)):
                cites = path.suffix in _CITING_FILES or path.parent.name == "lessons"
                if cites and not path.is_relative_to(self.root / _MADE_UP_CHAPTERS):
                    self.problems += links.in_messages(self.root, path)
                if path.parent == self.root / "docs/runs" and path not in self.owners:
                    raise DocsError("no player shows this run; delete it")


def main(arguments: list[str], root: Path = project.ROOT) -> int:
    parser = argparse.ArgumentParser(
        prog="tools/docs/refresh",
        description="Fills in the pages' generated blocks and checks their links.",
        epilog="The directives are described in tools/docs/README.md.",
    )
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--check", action="store_true", help="change nothing; fail on drift")
    mode.add_argument("--force", action="store_true", help="rewrite blocks that haven't drifted")
    parser.add_argument("--no-run", action="store_true", help="skip the blocks that run a program")
    parser.add_argument("pages", nargs="*", type=Path, metavar="FILE.md", help="default: all")
    options = parser.parse_args(arguments)
    pages = [page.resolve() for page in options.pages]
    for page in pages:
        if page.suffix != ".md" or not page.is_file() or not page.is_relative_to(root):
            parser.error(f"{page} isn't a Markdown file of this repository")

    refresh = Refresh(root, check=options.check, force=options.force, run=not options.no_run)
    if pages:
        refresh.pages(pages)
    else:
        refresh.everything()
    for problem in refresh.problems:
        print(problem, file=sys.stderr)
    print(f"Blocks: {refresh.blocks}. Problems: {len(refresh.problems)}.")
    return 1 if refresh.problems else 0
