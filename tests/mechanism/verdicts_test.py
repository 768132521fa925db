"""No pass by accident. These need no Bazel: it runs the same two scripts as verify does."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from unittest import mock
from xml.etree import ElementTree

from tools.exercises.builder import Builder
from tools.exercises.course import ROOT, load_exercises, read, select
from tools.exercises.running import run_check

EXERCISES = load_exercises(ROOT)
[THEN] = select(EXERCISES, "step03/then")
[REPAIR] = select(EXERCISES, "step03/then_repair")
[FUTURE] = select(EXERCISES, "step02/my_future")

# One program plays every trick, as $TRICK says.
TRICKS = r"""
#include <gtest/gtest.h>
#include <unistd.h>

inline bool plays(std::string_view trick) { return trick == std::getenv("TRICK"); }

inline const bool kPlayed = [] {
  if (plays("exit before main")) std::exit(0);
  if (plays("a pass line before main")) std::exit(std::puts("step02/my_future: 9 passed") < 0);
  if (plays("a handler hides a failure")) std::atexit([] { _exit(0); });
  if (plays("a filter")) setenv("GTEST_FILTER", "Trick.*", 1);
  if (plays("only a list")) testing::GTEST_FLAG(list_tests) = true;
  if (plays("no repeats")) setenv("GTEST_REPEAT", "0", 1);
  for (volatile bool spins = plays("a loop before main"); spins;) {}
  return true;
}();

TEST(Trick, Plays) {
  if (plays("exit")) std::exit(0);
  if (plays("_exit")) _exit(0);
  if (plays("quick_exit")) std::quick_exit(0);
  if (plays("a skip")) GTEST_SKIP();
  if (plays("a handler hides a failure")) FAIL();
  if (plays("a crash")) std::abort();
  if (plays("a hang")) std::binary_semaphore(0).acquire();
  if (plays("bytes")) FAIL() << "]]> <&\" \x1b \xff 中";
}
"""


class VerdictsTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.builder = Builder(ROOT, EXERCISES)
        answer = read(ROOT / FUTURE.reference) + TRICKS
        cls.tricks = cls.builder.check(cls.folder / "tricks", FUTURE, answer, "asan", strict=False)

    def judge(self, exercise, answer):
        return run_check(self.builder.check(self.folder / "a", exercise, answer, "asan", False))

    def play(self, trick, *programs, arguments=(), **environment):
        """The check's status, and its test.xml."""
        with tempfile.TemporaryDirectory() as folder:
            xml = Path(folder, "test.xml")
            environment |= {"TRICK": trick, "TEST_TMPDIR": folder, "XML_OUTPUT_FILE": str(xml)}
            command = [ROOT / "tools/bazel/run_check.sh", FUTURE.id, "", self.tricks, *programs]
            done = subprocess.run(
                [*command, "--", *arguments],
                env=os.environ | environment,
                capture_output=True,
                check=False,
            )
            return done.returncode, ElementTree.parse(xml).getroot()

    def assert_fails(self, verdict, words):
        status, xml = verdict
        self.assertEqual((status, xml.get("failures")), (1, "1"))
        self.assertIn(words, xml.find(".//failure").text)

    def test_an_included_answer_is_refused_however_it_is_spelled(self):
        include = f'#include "{THEN.reference}"\n'
        guarded = f"#ifndef {THEN.guard}\n#define {THEN.guard}\n{{}}#endif\n"
        for exercise, answer in [
            (THEN, include),
            (THEN, '\ufeff#include "../then.h"\r\n'),
            (THEN, f'#include "{ROOT / THEN.reference}"\n'),
            (THEN, f"#include <{ROOT / THEN.reference}>\n"),
            (THEN, '#pragma once\n  #  include "./step03_combinators/exercises/.././then.h"\n'),
            (THEN, '#define ANSWER "../then.h"\n#include ANSWER\nint mine;\n'),
            (THEN, guarded.format(include)),
            (THEN, guarded.format(f"int mine;\n#undef {THEN.guard}\n{include}")),
            (REPAIR, include),
            (REPAIR, '#include "then.h"\n'),
            (REPAIR, f'#include "{THEN.starter}"\n'),
            (THEN, '#include "then_repair.h"\n'),
        ]:
            with self.subTest(answer):
                run = self.judge(exercise, answer)
                line = answer[: answer.index("include")].count("\n") + 1
                self.assertFalse(run.passed)
                self.assertRegex(run.output, rf"\A{exercise.starter}:{line}: this includes ")

    def test_an_include_that_the_guard_leaves_empty_is_harmless(self):
        guard = f"#define {FUTURE.guard}\n"
        answer = read(ROOT / FUTURE.reference).replace(guard, f'{guard}#include "../my_future.h"\n')
        run = self.judge(FUTURE, answer)
        self.assertTrue(run.passed, run.output)

    def test_only_a_program_that_runs_every_test_passes(self):
        status, xml = self.play("none")
        self.assertEqual((status, xml.get("failures")), (0, "0"))
        for trick, words in {
            "exit before main": "an early exit",
            "a pass line before main": "an early exit",
            "exit": "an early exit",
            "_exit": "an early exit",
            "quick_exit": "an early exit",
            "a handler hides a failure": "a wrong result",
            "a filter": "tests that did not run",
            "only a list": "tests that did not run",
            "no repeats": "tests that did not run",
            "a skip": "tests that did not run",
        }.items():
            with self.subTest(trick), mock.patch.dict(os.environ, TRICK=trick):
                self.assert_fails(self.play(trick), words)
                self.assertFalse(run_check(self.tricks).passed)
        self.assert_fails(self.play("exit", arguments=["--no_watchdog"]), "an early exit")

    def test_a_filter_that_was_asked_for_passes(self):
        self.assertEqual(self.play("none", TESTBRIDGE_TEST_ONLY="Trick.*")[0], 0)
        self.assertEqual(self.play("none", arguments=["--gtest_filter=Trick.*"])[0], 0)

    def test_the_xml_has_the_report_however_the_check_fails(self):
        self.assert_fails(self.play("a crash"), "a crash")
        self.assert_fails(self.play("a hang"), "FAILED step02/my_future")
        self.assert_fails(self.play("a loop before main"), "an endless loop")
        self.assert_fails(self.play("bytes"), ']]> <&"   中')
        second = self.folder / "second"
        second.write_text('#!/bin/sh\necho "FAILED: a data race, given $1"\nexit 1\n')
        second.chmod(0o755)
        self.assert_fails(self.play("none", second, arguments=["--x"]), "a data race, given --x")
