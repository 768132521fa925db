"""A checkout as Git for Windows makes it, with core.autocrlf=true."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from tools.exercises.course import ROOT

EXERCISE = "step01_threads/exercises/parker.h"
# One of each kind that must keep its bytes: scripts, settings, and what the guide compares.
FILES = [
    ".bazelrc",
    ".bazelversion",
    "Dockerfile",
    "bazelw",
    "tests/step01/starters/parker.txt",
    "tools/bazel/run_check.sh",
    "tools/lint",
]


class WindowsCheckoutTest(unittest.TestCase):
    def setUp(self):
        self.clone = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.git("init")
        for name in [".gitattributes", *FILES]:
            (self.clone / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, self.clone / name)
        self.git("add", ".")

    def git(self, *arguments):
        command = ["git", "-c", "core.autocrlf=true", *arguments]
        environment = {"PATH": os.environ["PATH"]}
        return subprocess.run(
            command, cwd=self.clone, env=environment, capture_output=True, check=True
        ).stdout

    def test_files_keep_their_bytes(self):
        self.git("checkout-index", "--all", "--prefix=out/")
        for name in FILES:
            checked_out = (self.clone / "out" / name).read_bytes()
            self.assertEqual(checked_out, (ROOT / name).read_bytes(), name)

    def save_and_add(self, content):
        (self.clone / EXERCISE).parent.mkdir(parents=True)
        (self.clone / EXERCISE).write_bytes(content)
        self.git("add", EXERCISE)
        self.assertEqual((self.clone / EXERCISE).read_bytes(), content)
        return self.git("cat-file", "blob", f":{EXERCISE}")

    def test_an_answer_with_crlf_is_left_alone_and_committed_with_lf(self):
        self.assertEqual(self.save_and_add("// 答案\r\n".encode()), "// 答案\n".encode())

    def test_an_answer_in_utf16_is_committed_as_it_is(self):
        content = "// 答案\r\n".encode("utf-16")
        self.assertEqual(self.save_and_add(content), content)
