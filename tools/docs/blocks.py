"""The six kinds of block: what each writes, and when it has drifted."""

import difflib
import os
import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path

from tools.docs import excerpt, markdown, output, project, runner, svg, traces
from tools.docs.directives import Block, Words
from tools.docs.project import DocsError

_LANGUAGES = {".h": "cpp", ".cc": "cpp", ".bzl": "python", ".py": "python", ".rs": "rust"}
_LANGUAGES |= {
    "BUILD": "python",
    "WORKSPACE": "python",
    ".bazel": "python",
    "CMakeLists.txt": "cmake",
}
_LARGEST_SAVED_RUN = 300_000


@dataclass
class Fresh:
    """A block as it would be written now."""

    body: list[str]
    drift: str  # How the page differs from it in what may not vary. Empty if it doesn't.
    files: dict[Path, str] = field(default_factory=dict)


def _difference(old: list[str], new: list[str]) -> str:
    lines = list(difflib.unified_diff(old, new, "the page", "now", n=1, lineterm=""))
    return "\n".join(lines[:30])


def _command_line(verb: str, command: list[str]) -> str:
    arguments = ["--", *command[1:]] if command[1:] else []
    return shlex.join(["./bazelw", verb, command[0], *arguments])


def _file_name(words: Words) -> str:
    if not re.fullmatch(r"\w[\w-]*", words.name):
        raise DocsError(f"{words.name!r} names a file: use letters, digits and hyphens")
    return words.name


def player_runs(block: Block) -> list[Words]:
    """The one or two runs of a `player` directive."""
    split = block.words.index("vs") if "vs" in block.words else len(block.words)
    halves = [block.words[:split], block.words[split + 1 :]]
    return [Words(half, "title vary exit", named=True, runs=True) for half in halves if half]


def saved_run(root: Path, words: Words) -> Path:
    return root / "docs/runs" / f"{_file_name(words)}.json"


class Filler:
    """Fills one block. Making one checks the directive's words; `fill` does the work."""

    def __init__(self, root: Path, page: Path, block: Block) -> None:
        self.root, self.page, self.block = root, page, block
        self.targets: set[str] = set()  # What has to be built first.
        self.owns: dict[Path, list[str]] = {}  # The files it writes, and what decides each.
        self.prepare()

    def prepare(self) -> None:
        raise NotImplementedError

    def fill(self) -> Fresh:
        raise NotImplementedError

    def link(self, path: Path) -> str:
        return os.path.relpath(path, self.page.parent).replace(" ", "%20")

    def exactly(self, body: list[str]) -> Fresh:
        return Fresh(body, _difference(self.block.body, body))


class Code(Filler):
    def prepare(self) -> None:
        self.words = Words(self.block.words, excerpt.KEYS, named=True, runs=False)

    def fill(self) -> Fresh:
        path = self.root / self.words.name
        lines = excerpt.cut(project.read(path), self.words)
        source = f"From [{self.words.name}]({self.link(path)})"
        if exercise := project.answered_by(self.root, path):
            starter = self.link(self.root / exercise.file)
            source += f", which shows the answer. [Its starter]({starter}) doesn't."
        language = _LANGUAGES.get(path.name) or _LANGUAGES.get(path.suffix, "text")
        return self.exactly([*markdown.fence(language, lines), f"<sub>{source}</sub>", ""])


class ExerciseBox(Filler):
    def prepare(self) -> None:
        self.name = Words(self.block.words, "", named=True, runs=False).name

    def fill(self) -> Fresh:
        exercise = project.exercise(self.root, self.name)
        repair = exercise.name.endswith("_repair")
        kind, verb = ("Repair", "Find the fault in") if repair else ("Exercise", "Edit")
        file = f"[`{exercise.file}`]({self.link(self.root / exercise.file)})"
        return self.exactly(
            [
                f"> **{kind} `{self.name}`: {markdown.escape(exercise.title)}**",
                ">",
                f"> {verb} {file}, then check it:",
                ">",
                "> ```sh",
                f"> ./bazelw test {exercise.target}",
                "> ```",
                ">",
                f"> For a hint: `./bazelw run //:learn -- hint {self.name}`",
                "",
            ]
        )


class Output(Filler):
    def prepare(self) -> None:
        self.words = Words(self.block.words, output.KEYS, named=False, runs=True)
        self.prompt = _command_line("run", self.words.command)
        self.targets = {self.words.command[0]}

    def printed(self) -> list[str]:
        return runner.run(self.root, self.words.command, self.words.text("exit") or "0")

    def fill(self) -> Fresh:
        lines = output.select(self.printed(), self.words)
        prompt = [f"$ {self.prompt}"] if self.words.choice("command", "yes", "no") == "yes" else []
        old = self.block.body[1:-1]
        old_prompt, old_lines = old[: len(prompt)], old[len(prompt) :]
        drift = _difference(
            old_prompt + output.essence(old_lines, self.words),
            prompt + output.essence(lines, self.words),
        )
        if missing := output.unmet(old_lines, self.words):
            drift = drift or f"the page lacks {missing[0]!r}"
        return Fresh(markdown.fence("text", prompt + lines), drift)


class Failure(Output):
    def prepare(self) -> None:
        self.words = Words(self.block.words, f"{output.KEYS} test", named=True, runs=False)
        check = project.exercise(self.root, self.words.name).target
        self.prompt = _command_line("test", [check])
        self.target = f"{check}_asan"  # The first of the programs that the check runs.
        self.targets = {self.target}

    def printed(self) -> list[str]:
        only = [f"--gtest_filter={name}" for name in self.words.all("test")]
        return runner.run(self.root, [self.target, *only], "fail")


def _record(root: Path, words: Words) -> str:
    trace = runner.record(root, words.command, words.text("exit") or "0")
    traces.load(trace)  # Says what is wrong with it, if anything is.
    return traces.for_player(trace)


def _shape(trace: str, words: Words) -> list[str]:
    exact = words.choice("vary", "timing", "nothing") == "nothing"
    return traces.shape(traces.load(trace), exact=exact)


class Timeline(Filler):
    def prepare(self) -> None:
        self.words = Words(
            self.block.words, "caption axis tasks lanes vary exit", named=True, runs=True
        )
        if not self.words.text("caption"):
            raise DocsError("a timeline needs a caption=")
        self.path = self.root / "docs/img" / f"{_file_name(self.words)}.svg"
        self.targets = {self.words.command[0]}
        self.owns = {self.path: self.block.words}

    def fill(self) -> Fresh:
        trace, caption = _record(self.root, self.words), self.words.text("caption")
        recipe = [shlex.join(self.block.words), *_shape(trace, self.words)]
        picture = svg.draw(
            traces.load(trace),
            caption,
            recipe,
            to_scale=self.words.choice("axis", "events", "time") == "time",
            most_tasks=self.words.number("tasks", 6),
            lanes=next(iter(self.words.patterns("lanes")), re.compile("")),
        )
        fresh = self.exactly([f"![{markdown.escape(caption)}]({self.link(self.path)})", ""])
        old = svg.recipe(project.read(self.path)) if self.path.exists() else []
        return Fresh(fresh.body, fresh.drift or _difference(old, recipe), {self.path: picture})


class Player(Filler):
    def prepare(self) -> None:
        self.runs = player_runs(self.block)
        self.targets = {words.command[0] for words in self.runs}
        self.owns = {saved_run(self.root, words): words.command for words in self.runs}

    def fill(self) -> Fresh:
        titles = [
            markdown.escape(words.text("title")) for words in self.runs if words.text("title")
        ]
        commands = [
            _command_line("run", [*words.command, "--trace", f"{words.name}.html"])
            for words in self.runs
        ]
        pages = "the page that this writes" if len(commands) == 1 else "the pages that these write"
        heading = "Step through it" + (f": {' | '.join(titles)}" if titles else "")
        intro = f"**{heading.rstrip('.')}.** Open {pages} in a browser:"
        lines = [intro, "", *markdown.fence("sh", commands)]
        fresh = self.exactly([*(f"> {line}".rstrip() for line in lines), ""])
        for words in self.runs:
            path, trace = saved_run(self.root, words), _record(self.root, words)
            if len(trace) > _LARGEST_SAVED_RUN:
                raise DocsError(f"{words.name} is {len(trace) // 1000} kB: record a smaller run")
            old = _shape(project.read(path), words) if path.exists() else []
            fresh.drift = fresh.drift or _difference(old, _shape(trace, words))
            fresh.files[path] = trace
        return fresh


FILLERS: dict[str, type[Filler]] = {
    "code": Code,
    "exercise": ExerciseBox,
    "output": Output,
    "failure": Failure,
    "timeline": Timeline,
    "player": Player,
}
