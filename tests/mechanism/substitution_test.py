"""How a learner's file takes the place of its reference, through Bazel in a scratch clone."""

import re
import unittest

from tools.exercises import holes
from tools.exercises.course import ROOT, load_exercises, read, select
from tools.exercises.includes import included_files
from tools.exercises.patches import load_patch
from tools.exercises.scratch import scratch_clone

EXERCISES = load_exercises(ROOT)
HOLES = [exercise for exercise in EXERCISES if not exercise.is_repair]
PART_ONE = [exercise for exercise in HOLES if exercise.step <= "step05"]
[WAKER] = select(EXERCISES, "step02/waker")
[MAP] = select(EXERCISES, "step03/map")
MAP_CHECK = "//tests/step03:map"
GARBAGE = "this is } not C++\n"


def as_saved_on_windows(text):
    return "\ufeff" + text.replace("\n", "\r\n")


def with_fault_in_every_hole(reference):
    fault = '__builtin_puts("planted fault"); __builtin_exit(42);'
    lines = []
    for piece in holes.parse(reference, "the reference"):
        if isinstance(piece, str):
            lines.append(piece)
        else:
            lines += piece.answer if piece.among_members else [fault, *piece.answer]
    return "\n".join(lines) + "\n"


class SubstitutionTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.clone = cls.enterClassContext(scratch_clone())

    def setUp(self):
        self.clone.reset_exercises()

    def succeeds(self, *command):
        done = self.clone.bazel(*command)
        self.assertEqual(done.returncode, 0, done.stdout)
        return done.stdout

    def fails(self, *command):
        done = self.clone.bazel(*command)
        self.assertNotEqual(done.returncode, 0, done.stdout)
        return done.stdout

    def change(self, name, old, new):
        original = read(self.clone.root / name)
        self.assertIn(old, original)
        self.addCleanup(self.clone.write, name, original)
        self.clone.write(name, original.replace(old, new))

    def solve_all(self):
        for exercise in HOLES:
            self.clone.write(exercise.starter, read(ROOT / exercise.reference))

    def test_a_wildcard_is_green_with_garbage_in_every_exercise_or_with_none(self):
        for exercise in EXERCISES:
            self.clone.write(exercise.starter, GARBAGE)
        summary = self.succeeds("test", "//...")
        for exercise in EXERCISES:
            self.assertRegex(summary, rf"//tests/{exercise.step}:{exercise.name}_solution .*PASSED")
        for exercise in EXERCISES:
            (self.clone.root / exercise.starter).unlink()
        self.succeeds("test", "//...")

    def test_the_suites_hold_every_check_and_no_solution(self):
        listed = re.findall(r"(?m)^//.*", self.succeeds("query", "tests(//tests:exercises)"))
        self.assertCountEqual(listed, [f"//tests/{e.step}:{e.name}" for e in EXERCISES])

    def test_a_starter_fails_in_the_terminal_with_its_file_and_line(self):
        self.assertRegex(self.fails("test", MAP_CHECK), rf"{MAP.starter}:\d+: not started")

    def test_the_reference_passes_as_the_learners_file_with_crlf_and_a_bom(self):
        self.clone.write(MAP.starter, as_saved_on_windows(read(ROOT / MAP.reference)))
        self.clone.write(WAKER.starter, GARBAGE)
        self.succeeds("test", MAP_CHECK)

    def test_a_wrong_answer_fails_for_its_reason(self):
        patch = load_patch(min((ROOT / MAP.wrong_answers).glob("*.patch")))
        self.clone.write(MAP.starter, patch.apply(read(ROOT / MAP.reference)))
        self.assertIn(patch.expect[0], " ".join(self.fails("test", MAP_CHECK).split()))

    def test_an_emptied_file_does_not_fall_back_on_the_reference(self):
        self.clone.write(MAP.starter, "")
        self.assertIn("step03/map: it doesn't compile", self.fails("test", MAP_CHECK))

    def test_an_included_reference_fails_in_the_terminal_and_in_the_xml(self):
        self.clone.write(MAP.starter, '#include "../map.h"\n')
        said = f"{MAP.starter}:1: this includes {MAP.reference}"
        self.assertIn(said, self.fails("test", MAP_CHECK))
        self.assertIn(said, read(self.clone.root / "bazel-testlogs/tests/step03/map/test.xml"))
        self.succeeds("build", "//step03_combinators:mine_header")
        forced = read(self.clone.root / "bazel-bin/step03_combinators/mine.inc")
        self.assertIn(f"{MAP.starter} only includes an answer", forced)

    def test_a_file_that_does_not_compile_is_explained_once_and_stops_no_other_check(self):
        [parker] = select(EXERCISES, "step01/parker")
        self.clone.write(parker.starter, "#include <mutex>\nnamespace rt {\n")
        self.clone.write(MAP.starter, read(ROOT / MAP.reference))
        said = f"{parker.starter}:2: error: this '{{' is never closed"
        output = self.fails("test", "//tests/step01:parker", MAP_CHECK)
        self.assertEqual(output.count(said), 1, output)
        self.assertRegex(output, rf"{MAP_CHECK} .*PASSED")
        [log] = re.findall(r"All that the compiler said is in (\S+)", output)
        self.assertIn("error: ", read(self.clone.root / log))
        self.assertEqual(self.fails("build", "//tests/step01:parker").count(said), 1)

    def test_a_check_uses_the_precompiled_header(self):
        self.change("tools/bazel/sanitized.bzl", "+ forced,", '+ forced + ["-H"],')
        self.succeeds("build", f"{MAP_CHECK}_asan")
        log = read(self.clone.root / "bazel-bin/tests/step03/map_asan.log")
        self.assertRegex(log, r"(?m)^! .*precompiled_asan\.h\.gch$")

    def test_a_deleted_file_is_named(self):
        (self.clone.root / MAP.starter).unlink()
        self.assertIn(f"{MAP.starter} is missing", self.fails("test", MAP_CHECK))

    def test_a_reference_included_first_is_an_error(self):
        self.clone.write(MAP.starter, read(ROOT / MAP.reference))
        header = "tools/bazel/check_recipe.bzl"
        self.change(header, "#ifdef {guard}\n", '#include "{reference}"\n#ifdef {guard}\n')
        output = self.fails("test", MAP_CHECK)
        self.assertIn(f"the reference {MAP.reference} was included before yours", output)

    def test_no_separately_compiled_file_sees_a_reference_that_can_be_replaced(self):
        programs = " + ".join(["//tests:exercises", *{f"//{e.folder}:mine" for e in EXERCISES}])
        # A plain query would follow every test to a coverage tool, which is a download.
        listing = self.succeeds("cquery", f"labels(srcs, kind(cc_library, deps({programs})))")
        sources = [s.replace(":", "/") for s in re.findall(r"(?m)^//(\S*\.cc) ", listing)]
        self.assertTrue(any(source.startswith("tests/kit/") for source in sources), listing)
        for source in sources:
            seen = included_files(ROOT, [read(ROOT / source)])
            # The tests behind an adapter are linked into their own exercise's check alone.
            users = [e for e in EXERCISES if e.check == source] or EXERCISES
            self.assertFalse({e.reference for e in users} & seen.keys(), source)

    def test_a_threaded_check_has_both_sanitizers_unless_a_config_chooses_one(self):
        def sanitizers(*config):
            query = "inputs('.*parker_test.cc', deps(//tests/step01:parker))"
            actions = self.succeeds("aquery", *config, query).split("action '")[1:]
            return sorted(" ".join(set(re.findall(r"-fsanitize=([a-z,]+)", a))) for a in actions)

        self.assertEqual(sanitizers(), ["address,undefined", "thread"])
        self.assertEqual(sanitizers("--config=asan"), ["address,undefined"] * 2)
        self.assertEqual(sanitizers("--config=tsan"), ["thread"] * 2)

    def test_no_step_can_depend_on_a_later_one(self):
        self.change("step02_future/BUILD", "//step01_threads:lib", "//step03_combinators:headers")
        self.assertIn("is not visible", self.fails("build", "--nobuild", "//step02_future:lib"))

    def test_mine_takes_untouched_starters_from_the_reference(self):
        self.succeeds("build", "//step05_server:mine_header")
        forced = read(self.clone.root / "bazel-bin/step05_server/mine.inc")
        self.assertIn(f"your code for 0 of {len(PART_ONE)} exercises", forced)
        self.assertNotIn("/exercises/", forced)

    def test_mine_serves_4000_requests_on_the_learners_files_alone(self):
        self.solve_all()
        commented_out = "// rt::not_started();\n/*\n  rt::not_started();\n*/\n"
        solved = commented_out + read(ROOT / WAKER.reference)
        self.clone.write(WAKER.starter, as_saved_on_windows(solved))
        whose, _, rest = self.succeeds("run", "//step05_server:mine").partition("4000/4000")
        self.assertTrue(rest, whose)
        self.assertCountEqual(re.findall(r"yours +(\S+)", whose), [e.starter for e in PART_ONE])

    def test_a_fault_in_step_2_shows_in_step_5(self):
        self.clone.write(WAKER.starter, with_fault_in_every_hole(read(ROOT / WAKER.reference)))
        self.assertRegex(
            self.fails("run", "//step05_server:mine"),
            rf"(?sm)yours +{WAKER.starter}.*^planted fault$",
        )

    def test_a_flag_sets_a_half_finished_file_aside(self):
        self.solve_all()
        self.clone.write(WAKER.starter, GARBAGE)
        self.clone.write(MAP.starter, GARBAGE)
        flag = "--define=reference=step03/map,step02/waker"
        output = self.succeeds("run", flag, "//step03_combinators:mine")
        self.assertIn("step02/waker, as you asked", output)
        self.assertRegex(output, "yours +step03_combinators/exercises/then.h")

    def test_the_flag_refuses_an_unknown_name(self):
        output = self.fails("run", "--define=reference=step03/nap", "//step03_combinators:mine")
        self.assertIn("no exercise 'step03/nap'", output)
