"""`grade` end to end, in a clone whose guide is built."""

import csv
import json
import os
import signal
import time
import unittest
from pathlib import Path

from tests.learn.clone import ROOM, Clone
from tests.learn.terminal import Terminal
from tools.exercises.course import Exercise

_ENDLESS = b"""
#include <gtest/gtest.h>
inline const auto* kEndless = testing::RegisterTest("A", "B", nullptr, nullptr, "", 0,
    []() -> testing::Test* { for (volatile bool on = true; on;) {} return nullptr; });
"""


class Classroom(unittest.TestCase):
    def __init__(self, clone: Clone, exercises: list[Exercise]) -> None:
        super().__init__("teach")
        self.clone = clone
        self.exercises = exercises
        # Any two would do. These are the quickest to check.
        self.repair = min((e for e in exercises if e.is_repair), key=lambda e: e.threaded)
        self.hole = min((e for e in exercises if not e.is_repair), key=lambda e: e.threaded)
        self.top = clone.root.parent / "一班"
        self.env = {"BUILD_WORKING_DIRECTORY": str(self.top)}

    def teach(self) -> None:
        own = self.own_files()
        for stage in (
            self.each_trouble_costs_one_row,
            self.an_interrupted_run_goes_on,
            self.a_changed_check_grades_afresh,
        ):
            start = time.monotonic()
            stage()
            self.assertEqual(self.own_files(), own)
            print(f"ok {time.monotonic() - start:5.0f} s  {stage.__name__}", flush=True)

    def own_files(self) -> dict[Path, int]:
        return {path: path.stat().st_ctime_ns for path in self.clone.root.glob("*/exercises/*")}

    def hand_in(self, folder: str, name: str, content: bytes) -> None:
        (self.top / folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.top / folder / name).write_bytes(content)

    def each_trouble_costs_one_row(self) -> None:
        hole, repair, read = self.hole, self.repair, self.clone.read
        for folder in ("张三", "=1+1"):
            self.hand_in(folder, hole.starter, read(hole.reference))
        self.hand_in("张三", repair.starter, read(repair.pristine))
        self.hand_in("=1+1", repair.starter, read(repair.pristine) + b"// Mended?\n")
        for name in (repair.check, repair.reference, "tools/bazel/run_check.sh"):
            self.hand_in("=1+1", name, b"")
        self.hand_in('a, "b"', hole.starter, b"#error oh dear\n")
        self.hand_in('a, "b"', repair.starter, read(repair.reference))
        self.hand_in("loop", hole.starter, read(hole.reference) + _ENDLESS)
        self.hand_in("loop", repair.starter, b'#include "/dev/zero"\n')
        expected = {
            ("张三", hole.id): "passed,",
            ("张三", repair.id): "not started,the file is still the starter",
            ("=1+1", hole.id): "passed,",
            ("=1+1", repair.id): "failing,(?!it doesn't compile|the file|Bazel).+",
            ('a, "b"', hole.id): "failing,it doesn't compile: .*oh dear",
            ('a, "b"', repair.id): "passed,",
            ("loop", hole.id): "failing,an endless loop.*",
            ("loop", repair.id): "failing,Bazel could not build the check",
        }
        folders = ["张三", "=1+1", 'a, "b"', "loop"]

        guide = [str(self.clone.root / "bazelw"), "run", "//:learn", "--"]
        names = [f"../../一班/{folder}" for folder in folders]
        run = self.clone.run("env", "--chdir", "docs", *guide, "grade", "--json", *names)
        self.assertEqual(run.code, 0, run.err)
        self.assertIn("6 new files to check", run.err)
        self.assertIn("Checked 6 of 6", run.err)
        rows = json.loads(run.out)
        everything = [(name, e.id) for name in names for e in self.exercises]
        self.assertEqual([(row["folder"], row["exercise"]) for row in rows], everything)
        for row in rows:
            key = (Path(row["folder"]).name, row["exercise"])
            wanted = expected.get(key, "failing,the file is missing")
            self.assertRegex(f"{row['state']},{row['reason']}", f"^{wanted}$", key)

        again = self.clone.learn("grade", *folders[:3], **self.env)
        self.assertEqual(again.err, "0 new files to check.\n")
        cells = ["张三", "'=1+1", 'a, "b"']
        self.assertEqual(
            list(csv.DictReader(again.out.splitlines())),
            [
                row | {"folder": cells[names.index(row["folder"])]}
                for row in rows
                if row["folder"] in names[:3]
            ],
        )
        nowhere = self.clone.learn("grade", "张三", "李四", **self.env)
        self.assertEqual((nowhere.code, nowhere.out), (2, ""))
        self.assertIn("'李四' is not a folder", nowhere.err)

    def an_interrupted_run_goes_on(self) -> None:
        # Texts are checked in their order, and a compiler that includes a FIFO waits on it.
        latch = self.top / "latch"
        os.mkfifo(latch)
        self.hand_in("first", self.hole.starter, b"#error first\n")
        self.hand_in("second", self.hole.starter, f'#include "{latch}"\n'.encode())
        grade = ["grade", "--only", self.hole.id, "first", "second"]
        bazel = ["env", "--chdir", ROOM, "./bazelw", "--noblock_for_lock"]
        server = int(self.clone.run(*bazel, "info", "server_pid").out)
        with (
            Terminal(self.clone, [self.clone.guide, *grade], rows=24, **self.env) as terminal,
            terminal.wait_for_reader(latch),
        ):
            self.assertIn("another `grade`", self.clone.learn(*grade, **self.env).err)
            os.kill(server, signal.SIGSTOP)  # As deaf to a cancellation as a server can be.
            terminal.press("\x03")
            self.assertEqual(terminal.wait_for_exit(), 128 + signal.SIGINT)
        self.assertNotEqual(int(self.clone.run(*bazel, "info", "server_pid").out), server)

        latch.unlink()
        latch.write_bytes(b"#error second\n")
        run = self.clone.learn(*grade, **self.env)
        self.assertIn("1 new file to check", run.err)
        self.assertRegex(run.out, r"reason\nfirst,.*error first.*\nsecond,.*error second.*\n$")

    def a_changed_check_grades_afresh(self) -> None:
        runner = self.clone.root / "tools/bazel/run_check.sh"
        runner.write_text("#!/bin/sh\necho no sanitizer starts here\nexit 1\n")
        run = self.clone.learn("grade", "张三", **self.env)
        self.assertEqual((run.code, run.out), (2, ""))
        self.assertRegex(run.err, "nothing is graded(.|\n)*no sanitizer starts here")
