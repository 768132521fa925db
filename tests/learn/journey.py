"""The guide end to end: one learner's way from a fresh clone to the last exercise.

The stages share one clone and run in order, because compiling the checks is what takes the time:
each check is compiled once with the reference, and only two exercises are ever wrong.
"""

import json
import os
import re
import select
import signal
import subprocess
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.learn.clone import Clone, Run
from tests.learn.terminal import Terminal, squeeze
from tools.exercises.course import Exercise

_BOM = b"\xef\xbb\xbf"
_BROKEN = (
    b"".join(b"#error mistake %d\n" % n for n in range(1, 40)) + b"#include <no_such_header>\n"
)
_REMARK = b'inline const int kRemark = __builtin_puts("Remark: it could do better");\n'
_CHATTER = re.compile(r"INFO:|ERROR:|Loading:|Analyzing:|sandbox_debug|Executed \d")
_COLOUR = re.compile(rb"\x1b\[\d+m")


def as_on_windows(text: bytes) -> bytes:
    return _BOM + text.replace(b"\n", b"\r\n")


class Journey(unittest.TestCase):
    def __init__(self, clone: Clone, exercises: list[Exercise]) -> None:
        super().__init__("travel")
        self.clone = clone
        self.exercises = exercises
        # A threaded check is two programs, so it is the dearer one to get wrong.
        self.repair = min((e for e in exercises if e.is_repair), key=lambda e: e.threaded)
        earlier = exercises[: exercises.index(self.repair)]
        self.hole = min((e for e in earlier if not e.is_repair), key=lambda e: e.threaded)

    def travel(self) -> None:
        for stage in (
            self.builds_with_files_deleted_and_broken,
            self.reset_keeps_every_version,
            self.a_fresh_clone_needs_no_check,
            self.mistakes_are_explained,
            self.hints_come_one_at_a_time,
            self.setup_serves_clangd,
            self.a_half_done_file_shows_its_check,
            self.one_batch_judges_every_exercise,
            self.the_guide_follows_the_last_edit,
            self.solution_shows_the_difference,
            self.check_shows_the_first_error,
            self.watch_in_a_terminal,
            self.watch_in_a_pipe_to_the_end,
        ):
            start = time.monotonic()
            stage()
            print(f"ok {time.monotonic() - start:5.0f} s  {stage.__name__}", flush=True)

    def expect(self, run: Run, code: int, *texts: str) -> None:
        said = run.err if code == 2 else run.out
        self.assertEqual(run.code, code, run.out + run.err)
        self.assertNotIn("\x1b", said)
        for text in texts:
            self.assertTrue(squeeze(text) in squeeze(said), f"no {text!r} in:\n{said}")

    def states(self, *step: str) -> dict[str, str]:
        run = self.clone.learn("list", *step)
        self.expect(run, 0)
        return dict(re.findall(r"^(\S+) +(not started|failing|passed) ", run.out, re.MULTILINE))

    def lesson(self, exercise: Exercise, heading: str) -> str:
        """The first line of a section of the lesson, code fences aside."""
        section = self.clone.read(exercise.lesson).decode().partition(f"## {heading}\n")[2]
        return next(line for line in section.splitlines() if line and not line.startswith("```"))

    def builds_with_files_deleted_and_broken(self) -> None:
        (self.clone.root / self.repair.starter).unlink()
        self.clone.write(self.hole.starter, b"\xff\0 not C++")
        self.expect(self.clone.run("./bazelw", "run", "//:learn", "--", "--help"), 0, "reset NAME")
        self.expect(
            self.clone.learn("check", self.repair.id), 1, "missing", f"reset {self.repair.id}"
        )

    def reset_keeps_every_version(self) -> None:
        copies = f".learn/copies/{self.hole.step}/{self.hole.name}"
        self.expect(self.clone.learn("reset", self.hole.id), 0, f"{copies}.1.h")
        self.clone.write(self.hole.starter, b"second try")
        self.expect(self.clone.learn("reset", self.hole.name), 0, f"{copies}.2.h")
        self.assertEqual(self.clone.read(f"{copies}.1.h"), b"\xff\0 not C++")
        self.assertEqual(self.clone.read(f"{copies}.2.h"), b"second try")
        self.expect(self.clone.learn("reset", self.repair.id), 0)
        for exercise in (self.hole, self.repair):
            self.assertEqual(self.clone.read(exercise.starter), self.clone.read(exercise.pristine))
        self.clone.run("git", "init")
        self.expect(self.clone.run("git", "check-ignore", f"{copies}.1.h"), 0)

    def a_fresh_clone_needs_no_check(self) -> None:
        for exercise in (self.hole, self.repair):
            self.clone.write(exercise.starter, as_on_windows(self.clone.read(exercise.pristine)))
        first = self.exercises[0]
        self.expect(
            self.clone.learn(),
            0,
            f"0/{sum(e.step <= 'step05' for e in self.exercises)} exercises passed",
            f"Next is {first.id}",
            first.starter,
            first.chapter_link,
            f"./bazelw test //tests/{first.step}:{first.name}",
        )
        self.assertEqual(
            list(self.states().items()), [(e.id, "not started") for e in self.exercises]
        )
        self.expect(self.clone.learn("check"), 1, first.id, self.lesson(first, "Task"))
        self.expect(
            self.clone.learn("check", first.step), 1, f"{first.step}: 0/", f"check {first.id}"
        )
        for path in (f"{first.name}.h", f"exercises/{first.name}.h"):
            self.expect(self.clone.learn("check", path), 1, f"{first.id} is not started")
        last_step = self.exercises[-1].step
        self.assertEqual(
            list(self.states(last_step)), [e.id for e in self.exercises if e.step == last_step]
        )
        self.assertFalse((self.clone.root / "bazel-bin/tests").exists())

    def mistakes_are_explained(self) -> None:
        self.expect(
            self.clone.learn("hint", self.hole.id + "x"), 2, f"Did you mean {self.hole.id}?"
        )
        self.expect(self.clone.learn("wacth"), 2, "Did you mean watch?")
        self.expect(self.clone.learn("reset"), 2, "needs an exercise's name")
        self.expect(self.clone.learn("setup", "all"), 2, "'all' is one word too many")
        self.expect(self.clone.learn("reset", self.hole.step), 2, "not a step")
        no_compiler = self.clone.learn("check", self.repair.id, CC="no-such-compiler")
        self.expect(no_compiler, 2, "Bazel could not run", "no-such-compiler")

    def hints_come_one_at_a_time(self) -> None:
        for exercise in self.exercises:
            for number in (1, 2, 3, 3):
                run = self.clone.learn("hint", exercise.id)
                self.expect(run, 0, self.lesson(exercise, f"Hint {number}"))
                self.assertEqual(len(re.findall(r"^Hint \d of 3", run.out, re.MULTILINE)), number)

    def setup_serves_clangd(self) -> None:
        self.clone.write("compile_commands.json", b"[]")
        kept = ".learn/copies/editor/compile_commands.1.json"
        self.expect(self.clone.learn("setup"), 0, "planted use-after-free", "planted race", kept)
        self.assertEqual(self.clone.read(kept), b"[]")
        described = {
            entry["file"] for entry in json.loads(self.clone.read("compile_commands.json"))
        }
        self.assertLessEqual({exercise.starter for exercise in self.exercises}, described)

        def clangd(exercise: Exercise) -> Run:
            return self.clone.run("clangd-19", f"--check={exercise.starter}", "--check-locations=0")

        with ThreadPoolExecutor(2) as pool:
            for run in pool.map(clangd, self.exercises):
                self.expect(run, 0)
                self.assertIn("Compile command from CDB", run.err)
        self.clone.write(self.hole.starter, b"int real_error = undeclared;\n")
        self.assertNotEqual(clangd(self.hole).code, 0)
        self.expect(self.clone.learn("setup", CC="no-such-compiler"), 1, "FAIL compiler")

    def a_half_done_file_shows_its_check(self) -> None:
        self.clone.write(self.hole.starter, self.clone.read(self.hole.pristine) + b"// Begun.\n")
        run = self.clone.learn("check", self.hole.id)
        self.expect(run, 1, "Still to replace", "This is expected")
        self.assertNotRegex(run.out, _CHATTER)
        self.assertEqual(self.states()[self.hole.id], "not started")

    def one_batch_judges_every_exercise(self) -> None:
        for position, exercise in enumerate(self.exercises):
            reference = self.clone.read(exercise.reference)
            self.clone.write(
                exercise.starter, as_on_windows(reference) if position % 3 == 0 else reference
            )
        self.clone.write(self.hole.starter, _BROKEN)
        self.clone.write(self.repair.starter, self.clone.read(self.repair.pristine) + b"// Hm.\n")
        expected = {exercise.id: "passed" for exercise in self.exercises}
        expected |= {self.hole.id: "failing", self.repair.id: "failing"}
        states = self.states()
        for name, state in expected.items():
            if states[name] != state:
                self.fail(f"{name} should be {state}:\n{self.clone.learn('check', name).out}")
        rows = {row["exercise"]: row for row in json.loads(self.clone.learn("list", "--json").out)}
        self.assertEqual({name: row["state"] for name, row in rows.items()}, expected)
        self.assertEqual({row["folder"] for row in rows.values()}, {str(self.clone.root)})
        self.assertRegex(rows[self.hole.id]["reason"], "^it doesn't compile: .*mistake 1$")

    def the_guide_follows_the_last_edit(self) -> None:
        # The hole comes first in the course and fails too. `watch` is to begin there.
        self.clone.write(self.repair.starter, self.clone.read(self.repair.starter))
        self.expect(self.clone.learn(), 0, f"Next is {self.repair.id}:")
        self.expect(self.clone.learn("hint"), 0, f"Hint 1 of 3 for {self.repair.id}")
        self.clone.write(self.hole.starter, _BROKEN)

    def solution_shows_the_difference(self) -> None:
        for exercise in self.exercises:
            if exercise not in (self.hole, self.repair):
                run = self.clone.learn("solution", exercise.id)
                self.expect(run, 0, "the same code as the reference")
        run = self.clone.learn("solution", self.repair.id)
        self.expect(run, 0, f"+++ reference: {self.repair.reference}", "-// Hm.")
        self.assertNotRegex(run.out, r"\[exercise|\[end\]|// Task")

    def check_shows_the_first_error(self) -> None:
        run = self.clone.learn("check", self.hole.id)
        self.expect(run, 1, f"{self.hole.id} is failing")
        self.assertRegex(run.out.splitlines()[1], f"^{self.hole.starter}:1:.*mistake 1$")
        self.assertNotRegex(run.out, _CHATTER)

    def watch_in_a_terminal(self) -> None:
        with Terminal(
            self.clone, ["./bazelw", "run", "//:learn", "--", "watch"], rows=24
        ) as terminal:
            screen = terminal.wait_for(f"{self.hole.id} is failing", "mistake 1", "q:quit")
            self.assertLessEqual(len(screen), 24)
            self.assertLessEqual(max(map(len, screen)), 80)
            self.assertNotRegex("\n".join(screen), _CHATTER)
            terminal.press("h")
            terminal.wait_for("Hint 1 of 3", self.hole.id, "mistake 1")

            self.clone.write(self.hole.starter, self.clone.read(self.hole.reference) + _REMARK)
            terminal.wait_for(
                f"{self.hole.id} passed",
                "Remark: it could do better",
                self.lesson(self.hole, "Why"),
                f"{self.repair.id} is failing",
            )
            self.assertRegex(terminal.received.rpartition(b"\x1b[J")[2], _COLOUR)

            self.interrupt_a_build(terminal)

        self.clone.write(self.repair.starter, _BROKEN)
        with Terminal(self.clone, [self.clone.guide, "watch"], rows=9, NO_COLOR="1") as terminal:
            screen = terminal.wait_for(self.repair.title, "mistake 1", "more lines")
            self.assertLessEqual(len(screen), 9)
            terminal.resize(40)
            terminal.wait_for("mistake 3", "All that the compiler said", "q:quit")
            terminal.press("hh")
            terminal.wait_for("Hint 1 of 3", "Hint 2 of 3", "mistake 1")
            terminal.press("q")
            self.assertEqual(terminal.wait_for_exit(), 0)
            self.assertEqual(terminal.modes(), terminal.modes_at_start)
            self.assertNotRegex(terminal.received, _COLOUR)

    def interrupt_a_build(self, terminal: Terminal) -> None:
        # A compiler that includes a FIFO waits on it, so Ctrl-C is sure to come in mid-build.
        latch = self.clone.root / "latch"
        os.mkfifo(latch)
        self.clone.write(self.repair.starter, f'#include "{latch}"\n'.encode())
        terminal.wait_for(f"Checking {self.repair.id}...")
        with terminal.wait_for_reader(latch) as writer:
            (bazel,) = terminal.children()
            terminal.press("\x03")
            self.assertEqual(terminal.wait_for_exit(), 128 + signal.SIGINT)
            self.assertEqual(terminal.modes(), terminal.modes_at_start)
            self.assertFalse(Path(f"/proc/{bazel}").exists())
            reader_gone = select.poll()
            reader_gone.register(writer, select.POLLERR)
            self.assertTrue(reader_gone.poll(120_000), "the compiler is still running")
        self.assertEqual(self.clone.run("./bazelw", "--noblock_for_lock", "info").code, 0)

    def watch_in_a_pipe_to_the_end(self) -> None:
        with subprocess.Popen(
            ["timeout", "900", self.clone.guide, "watch", self.repair.id],
            env=self.clone.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        ) as watch:
            assert watch.stdout is not None
            self.assertTrue(any("Save to check" in line for line in watch.stdout))
            (self.clone.root / self.repair.starter).write_bytes(
                self.clone.read(self.repair.reference)
            )
            rest = Run(out=watch.stdout.read(), code=watch.wait(), err="")
        self.expect(rest, 0, self.lesson(self.repair, "Why"), "Every exercise passes")
        count = len(self.exercises)
        self.expect(self.clone.learn(), 0, f"{count}/{count} exercises passed", ":mine")
        self.expect(self.clone.learn("check", self.hole.step), 0, self.hole.id)
