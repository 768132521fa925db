"""A throwaway copy of the repository, in which a script can play the learner."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tools.exercises.course import ROOT, load_exercises


@dataclass(frozen=True)
class Clone:
    root: Path

    def bazel(self, command: str, *arguments: str) -> subprocess.CompletedProcess[str]:
        """Runs bazelw in the clone. The result's stdout has stderr mixed in."""
        return subprocess.run(
            ["./bazelw", command, *arguments],
            cwd=self.root,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            check=False,
        )

    def write(self, name: str, text: str) -> None:
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_bytes(text.encode())

    def reset_exercises(self) -> None:
        for exercise in load_exercises(self.root):
            self.write(exercise.starter, (self.root / exercise.pristine).read_text("utf-8"))


@contextlib.contextmanager
def scratch_clone() -> Iterator[Clone]:
    """The working tree with untouched starters, in a path with Chinese and a space.

    BAZEL_DISK_CACHE may name a Bazel cache to share with other clones.
    """
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(listing, cwd=ROOT, text=True).split("\0")
    with tempfile.TemporaryDirectory(prefix="我的 课程") as folder:
        clone = Clone(Path(folder) / "my course")
        for name in names:
            if (ROOT / name).is_file():
                (clone.root / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(ROOT / name, clone.root / name)
        clone.reset_exercises()
        if cache := os.environ.get("BAZEL_DISK_CACHE"):
            clone.write("user.bazelrc", f'build "--disk_cache={cache}"\n')
        try:
            yield clone
        finally:
            clone.bazel("clean", "--expunge")  # Also stops the clone's own server.
