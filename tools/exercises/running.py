"""Runs a check within bounds of time and output, and loads the machine on request."""

import contextlib
import os
import resource
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tools.exercises.course import ROOT

OUTPUT_LIMIT = 1 << 20  # Bazel shows nothing of a longer log.
_KILL_AFTER_SECONDS = 180  # As Bazel does.


@dataclass(frozen=True)
class Run:
    passed: bool
    output: str


def run_check(program: Path) -> Run:
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as log:
        with subprocess.Popen(
            [ROOT / "tools/bazel/run_check.sh", "the check", "", program, "--"],
            cwd=folder,
            env=os.environ | {"TEST_TMPDIR": folder},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        ) as process:
            try:
                with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
                    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (64 * OUTPUT_LIMIT,) * 2)
                    process.wait(_KILL_AFTER_SECONDS)
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)  # The check, and any child it left.
        log.seek(0)
        return Run(process.returncode == 0, log.read(OUTPUT_LIMIT).decode(errors="replace"))


@contextlib.contextmanager
def cpu_load(processes: int) -> Iterator[None]:
    """Keeps that many processes spinning. They also stop if this one is killed."""
    spin = f"import os\nwhile os.getppid() == {os.getpid()}: sum(range(100_000))"
    spinners = [subprocess.Popen([sys.executable, "-c", spin]) for _ in range(processes)]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()
