"""The starter generator, the patch format and the verdicts of verify, on a one-header course."""

import contextlib
import io
import tempfile
import unittest
from pathlib import Path

from tools.exercises import generation
from tools.exercises.course import CourseError
from tools.exercises.patches import load_patch
from tools.exercises.running import OUTPUT_LIMIT, Run
from tools.exercises.verification import Case, WrongVerdictError, require_rejection, sampled

REFERENCE = "step01_sums/twice.h"
STARTER = "step01_sums/exercises/twice.h"
REPAIR = "step01_sums/exercises/twice_repair.h"
PATCH = "tests/step01/repairs/twice_repair.patch"
LESSON = "".join(
    f"## {heading}\n\nThe {heading} text.\n\n"
    for heading in ("Task", "Contract", "Hint 1", "Hint 2", "Hint 3", "Why")
)
COURSE = {
    "tools/exercises.bzl": """\
EXERCISES = {"step01_sums": [
    {"name": name, "title": "Double", "page": "1-sums.md", "section": "Twice, over",
     "threaded": False}
    for name in ["twice", "twice_repair"]
]}
""",
    REFERENCE: """\
#ifndef STEP01_SUMS_TWICE_H_
#define STEP01_SUMS_TWICE_H_

// [exercise: members] Declare a factor.
inline constexpr int kFactor = 2;
// [end]

inline int twice(int n) {
  // [exercise] Double it,
  //   exactly.
  // The secret.
  return kFactor * n;
  // [end]
}

#endif
""",
    PATCH: "Adds.\nExpect: not doubled\n@@\n-  return kFactor * n;\n+  return kFactor + n;\n",
    "tests/step01/lessons/twice.md": LESSON,
    "tests/step01/lessons/twice_repair.md": LESSON,
}


class GeneratorTest(unittest.TestCase):
    def setUp(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory())) / "my course"
        for name, text in COURSE.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)

    def generate(self, *arguments, status=0):
        output = io.StringIO()
        with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
            self.assertEqual(generation.main(list(arguments), self.root), status, output.getvalue())
        return output.getvalue()

    def text(self, name):
        return (self.root / name).read_text()

    def edit(self, name, old, new):
        (self.root / name).write_text(self.text(name).replace(old, new))

    def test_a_starter_opens_with_task_contract_and_command(self):
        self.generate()
        opening = self.text(STARTER).partition("#ifndef")[0]
        self.assertRegex(opening, r"(?s)Task text.*Contract text.*test //tests/step01:twice\n")
        self.assertIn("step01_sums/1-sums.md#twice-over", opening)
        self.assertNotIn("Hint", opening)

    def test_a_hole_keeps_its_prompt_and_nothing_of_its_answer(self):
        self.generate()
        self.assertIn(
            '#include "tools/exercises/not_started.h"\n\n'
            "// TODO: Declare a factor.\n\n"
            "inline int twice(int n) {\n"
            "  // TODO: Double it,\n"
            "  //   exactly.\n"
            "  rt::not_started();\n"
            "}\n",
            self.text(STARTER),
        )

    def test_a_repair_looks_finished(self):
        self.generate()
        self.assertIn("{\n  // The secret.\n  return kFactor + n;\n}", self.text(REPAIR))
        self.assertNotRegex(self.text(REPAIR), r"\[exercise|\[end|TODO|not_started")
        self.assertIn("Do step01/twice first", self.text(REPAIR))

    def test_crlf_and_a_bom_make_no_difference(self):
        self.generate()
        for name, text in COURSE.items():
            (self.root / name).write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
        self.generate("--check")

    def test_check_finds_drift_and_writes_nothing(self):
        self.generate()
        self.edit(REFERENCE, "Double it", "Make it double")
        self.assertIn(f"{STARTER} is out of date", self.generate("--check", status=1))
        self.assertIn("Double it", self.text(STARTER))

    def test_check_finds_a_file_of_no_exercise(self):
        self.generate()
        (self.root / "tests/step01/thrice_test.cc").touch()
        self.assertIn("thrice_test.cc belongs to no exercise", self.generate("--check", status=1))

    def test_every_edited_starter_is_kept(self):
        self.generate()
        for work in ("first try", "second try"):
            (self.root / STARTER).write_text(work)
            self.assertIn("kept as .learn/", self.generate())
        copies = sorted((self.root / ".learn").rglob("*.h"))
        self.assertEqual([copy.read_text() for copy in copies], ["first try", "second try"])

    def test_an_unpaired_marker_is_named_by_line(self):
        self.edit(REFERENCE, "= 2;\n// [end]", "= 2;")
        self.assertIn(f"{REFERENCE}:8: a marker", self.generate(status=1))

    def test_a_lesson_needs_every_heading(self):
        self.edit("tests/step01/lessons/twice.md", "## Hint 3", "## Hint three")
        self.assertIn("needs text under '## Hint 3'", self.generate(status=1))

    def test_a_bad_patch_is_refused_with_its_cause(self):
        causes = {
            "Why.\nExpect: x\n@@\n-  return 0;\n": "has no line '  return 0;'",
            "Why.\nExpect: x\n@@\n \n+int n;\n": "matches 3 places",
            "Why.\nExpect: x\n@@\n }\n": "changes nothing",
            "Why.\nExpect: x\n@@\n-}\n@@\n-}\n": "overlaps",
            "Why.\nExpect: x\n@@\n}\n": "starts with a space",
            "Why.\n@@\n-}\n": "needs a line 'Expect:",
            "Expect: x\n@@\n-}\n": "what the mistake is",
        }
        for patch, cause in causes.items():
            (self.root / PATCH).write_text(patch)
            with self.subTest(cause), self.assertRaisesRegex(CourseError, cause):
                load_patch(self.root / PATCH).apply(COURSE[REFERENCE])


class RejectionTest(unittest.TestCase):
    def test_only_a_brief_failure_with_the_expected_words_counts(self):
        require_rejection(Run(False, "a wake\n   was lost"), ["wake was lost"])
        reasons = {
            "accepts it": Run(True, "wake was lost"),
            "without saying": Run(False, "Segmentation fault"),
            "floods": Run(False, "wake was lost".ljust(OUTPUT_LIMIT)),
        }
        for reason, run in reasons.items():
            with self.subTest(reason), self.assertRaisesRegex(WrongVerdictError, reason):
                require_rejection(run, ["wake was lost"])

    def test_samples_in_a_row_take_every_wrong_answer_once_and_the_rest_always(self):
        wrong = [Case(f"wrong {n}", "wrong", print) for n in range(7)]
        right = Case("right", "right", print)
        samples = [sampled([*wrong, right], 3, seed) for seed in (5, 6, 7)]
        self.assertCountEqual([c for sample in samples for c in sample], [*wrong, *[right] * 3])
