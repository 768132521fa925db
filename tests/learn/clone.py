"""A scratch copy of the repository in which to play the learner."""

import os
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from tools.exercises.course import ROOT, Exercise, load_exercises

ROOM = ".learn/grade/room"  # The workspace of `grade`.

_KEEP_ONLY = """
EXERCISES = {{
    step: [e for e in exercises if step.partition("_")[0] + "/" + e["name"] in {ids}]
    for step, exercises in _ALL.items()
}}
"""


@dataclass(frozen=True)
class Run:
    code: int
    out: str
    err: str


class Clone:
    """The working tree as git would commit it, with a course of just `exercises`."""

    def __init__(self, root: Path, exercises: list[Exercise]) -> None:
        self.root = root
        self.env = {**os.environ, "TERM": "xterm", "BUILD_WORKSPACE_DIRECTORY": str(root)}
        self.env.pop("NO_COLOR", None)
        listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
        for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
            if (ROOT / name).is_file():
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(ROOT / name, root / name)
        for exercise in exercises:
            self.write(exercise.starter, self.read(exercise.pristine))
        if cache := os.environ.get("BAZEL_DISK_CACHE"):
            self.write("user.bazelrc", f"build --disk_cache={shlex.quote(cache)}\n".encode())
        if exercises != load_exercises(ROOT):
            everything = self.read("tools/exercises.bzl").replace(b"\nEXERCISES =", b"\n_ALL =")
            ids = [exercise.id for exercise in exercises]
            self.write("tools/exercises.bzl", everything + _KEEP_ONLY.format(ids=ids).encode())

    def read(self, name: str) -> bytes:
        return (self.root / name).read_bytes()

    def write(self, name: str, content: bytes) -> None:
        """Saves as many editors do: writes another file and renames it."""
        draft = self.root / f"{name}.swp"
        draft.write_bytes(content)
        draft.rename(self.root / name)

    def run(self, *command: str, **env: str) -> Run:
        done = subprocess.run(
            command,
            cwd=self.root,
            env=self.env | env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=3600,
            check=False,
        )
        return Run(done.returncode, done.stdout, done.stderr)

    @property
    def guide(self) -> str:
        """The built guide. Calling it directly saves a second of Bazel on every call."""
        return str(self.root / "bazel-bin/tools/learn/learn")

    def learn(self, *arguments: str, **env: str) -> Run:
        return self.run(self.guide, *arguments, **env)

    def remove_bazel_state(self) -> None:
        """Stops this clone's own Bazel servers and deletes their output."""
        for workspace in (".", ROOM):
            self.run("env", "--chdir", workspace, "./bazelw", "clean", "--expunge")
