"""A learner takes this release by the command on the set-up page."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from tools.exercises.course import ROOT, load_exercises

FIRST_RELEASE = "4d0b5f5e95e88f86dcbd04eb29bde2151ca5351a"
[COMMAND] = re.findall(r"^git fetch .*", (ROOT / "docs/setup.md").read_text(), re.MULTILINE)
MAP, THEN, JOIN = (f"step03/exercises/{name}.h" for name in ("map", "then", "join"))


class UpdateTest(unittest.TestCase):
    def setUp(self):
        top = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.origin, self.clone = top / "origin", top / "我的 course"
        # The learner has never told Git their name.
        self.env = {"PATH": os.environ["PATH"], "HOME": str(top), "GIT_CONFIG_NOSYSTEM": "1"}
        self.git(top, "init", "--initial-branch=main", self.origin)

    def git(self, folder, *arguments):
        someone = ["-c", "user.name=Someone", "-c", "user.email=someone@localhost"]
        command = ["git", *someone, "-C", folder, *arguments]
        return subprocess.check_output(command, env=self.env, stderr=subprocess.STDOUT)

    def write(self, folder, files):
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)

    def release(self, files):
        self.write(self.origin, files)
        self.git(self.origin, "add", "--all")
        self.git(self.origin, "commit", "--message", "A release")

    def begin(self):
        tools = {name: (ROOT / name).read_bytes() for name in ("tools/update", ".gitignore")}
        starters = dict.fromkeys((MAP, THEN, JOIN), b"top\n\n\n\nhole\n")
        self.release(tools | starters | {"main.cc": b"old\n", "gone.cc": b"old\n"})
        self.git(self.origin, "clone", ".", self.clone)

    def update(self, status=0):
        done = subprocess.run(
            ["bash", "-c", COMMAND], cwd=self.clone, env=self.env, capture_output=True, text=True
        )
        self.assertEqual(done.returncode, status, done.stderr)
        if status == 0:
            self.assertEqual(self.git(self.clone, "status", "--porcelain"), b"")
            self.git(self.clone, "merge-base", "--is-ancestor", "origin/main", "HEAD")
        return done.stdout + done.stderr

    def assert_holds(self, files):
        self.assertEqual({name: (self.clone / name).read_bytes() for name in files}, files)

    def test_half_a_course_from_the_first_release(self):
        if subprocess.run(["git", "cat-file", "-e", FIRST_RELEASE], cwd=ROOT).returncode != 0:
            self.skipTest("this clone's history doesn't reach the first release")
        objects = subprocess.check_output(
            ["git", "rev-parse", "--path-format=absolute", "--git-path", "objects"], cwd=ROOT
        )
        self.write(self.origin, {".git/objects/info/alternates": objects})
        self.git(self.origin, "reset", "--hard", FIRST_RELEASE)
        self.git(self.origin, "clone", ".", self.clone)

        exercises = load_exercises(ROOT)
        solved = [e for e in exercises if (self.clone / e.starter).exists()][:22]
        work = {e.starter: (self.clone / e.reference).read_bytes() for e in solved}
        self.write(self.clone, dict(list(work.items())[:10]))
        self.git(self.clone, "commit", "--all", "--message", "My answers")
        work[solved[-1].starter] = b"\xef\xbb\xbf// Half done.\r\n"
        self.write(self.clone, work)

        self.git(self.origin, "rm", "-r", ".")
        listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
        for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
            if (ROOT / name).is_file():
                (self.origin / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(ROOT / name, self.origin / name)
        starters = {e.starter: (ROOT / e.pristine).read_bytes() for e in exercises}
        self.release(starters)

        self.assertIn("kept as you had them: 22", self.update())
        self.assert_holds(starters | work)
        differing = self.git(self.clone, "diff", "--name-only", "origin/main").decode().split()
        self.assertLessEqual(set(differing), set(work))

    def test_a_file_is_kept_whole_release_after_release(self):
        self.begin()
        mine = {MAP: b"top\n\n\n\nmy answer\n"}
        self.write(self.clone, mine)
        os.utime(self.clone / MAP, (1, 1))
        for text in (b"new top\n\n\n\nhole\n", b"newer\n"):
            self.release(dict.fromkeys((MAP, THEN), text))
            self.update()
            self.assert_holds(mine | {THEN: text})
        self.assertEqual((self.clone / MAP).stat().st_mtime, 1)
        self.assertIn("newest release already", self.update())

    def test_a_starter_that_was_only_saved_or_deleted_is_renewed(self):
        self.begin()
        self.write(self.clone, {MAP: b"\xef\xbb\xbftop\r\n\r\n\r\n\r\nhole"})
        (self.clone / THEN).unlink()
        renewed = dict.fromkeys((MAP, THEN, JOIN), b"new\n")
        self.release(renewed)
        self.assertIn("kept as you had them: 0", self.update())
        self.assert_holds(renewed)

    def test_an_untouched_clone_only_moves_on(self):
        self.begin()
        self.release({MAP: b"new\n"})
        self.update()
        head = ["rev-parse", "HEAD"]
        self.assertEqual(self.git(self.clone, *head), self.git(self.origin, *head))

    def test_other_files_in_the_way_are_copied_aside(self):
        self.begin()
        mine = dict.fromkeys(("main.cc", "gone.cc", "笔记 [1].md"), b"mine\n")
        self.write(self.clone, mine)
        (self.origin / "gone.cc").unlink()
        theirs = dict.fromkeys(("main.cc", "笔记 [1].md"), b"new\n")
        self.release(theirs)
        said = self.update()
        self.assert_holds(theirs)
        self.assertFalse((self.clone / "gone.cc").exists())
        for name, content in mine.items():
            self.assertIn(f".learn/copies/update.1/{name}", said)
            self.assert_holds({f".learn/copies/update.1/{name}": content})

    def test_a_merge_that_is_under_way_is_left_alone(self):
        self.begin()
        self.write(self.clone, {MAP: b"mine\n"})
        self.git(self.clone, "commit", "--all", "--message", "Mine")
        self.release({MAP: b"new\n"})
        with self.assertRaises(subprocess.CalledProcessError):
            self.git(self.clone, "pull", "--no-rebase")
        self.assertIn("git merge --abort", self.update(status=1))
        self.git(self.clone, "merge", "--abort")
        self.update()
        self.assert_holds({MAP: b"mine\n"})
