"""Follows docs/build-on-it.md with no network, in paths with spaces. Run it by tests/library/ci."""

import os
import re
import shutil
import socket
import subprocess
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools.exercises import holes
from tools.exercises.course import ROOT, read
from tools.exercises.scratch import Clone, scratch_clone

PATIENCE = 60
# It reaches the learner's parker only through other headers.
SECOND_UNIT = '#include "step02_future/block_on.h"\nstatic_assert(kMyParker);\n'
# It runs before `main`.
ON_A_RUNTIME = "const int kSeven = rt::Runtime(2).spawn(rt::ready(7)).wait();\n"
# What Bazel itself would take from its registry. Of these a C++ build uses only `platforms`.
STUBBED_MODULES = """
    apple_support buildozer protobuf rules_cc rules_java rules_license rules_proto rules_python zlib
"""
HOST = 'use_repo(use_extension("//host:extension.bzl", "host_platform"), "host_platform")'

course: Clone


def setUpModule() -> None:
    global course
    course = unittest.enterModuleContext(scratch_clone())


class Project(unittest.TestCase):
    """A copy of the example, beside the course."""

    folder: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = course.root.with_name(f"my {cls.__name__}")

    def setUp(self) -> None:
        course.reset_exercises()
        shutil.copytree(ROOT / "examples/echo", self.folder, dirs_exist_ok=True)

    def run_in(self, folder: Path, *command: str | Path, succeeds: bool = True) -> str:
        done = subprocess.run(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            check=False,
        )
        self.assertEqual(done.returncode == 0, succeeds, done.stdout)
        return done.stdout

    def change(self, name: str, old: str, new: str) -> None:
        text = read(self.folder / name)
        self.assertIn(old, text)
        (self.folder / name).write_text(text.replace(old, new))

    def solve_two_exercises(self) -> None:
        """A sender that announces itself, and a released parker as saved on Windows."""
        lines = []
        for piece in holes.parse(read(ROOT / "step05_server/sender.h"), "the sender"):
            if isinstance(piece, str):
                lines.append(piece)
            else:
                lines += [] if piece.among_members else ['__builtin_puts("my sender");']
                lines += piece.answer
        course.write("step05_server/exercises/sender.h", "\n".join(lines) + "\n")
        parker = read(ROOT / "tests/step01/right/parker/released.txt")
        parker = f"\ufeff{parker}inline constexpr bool kMyParker = true;\n"
        course.write("step01_threads/exercises/parker.h", parker.replace("\n", "\r\n"))
        (self.folder / "second.cc").write_text(SECOND_UNIT)

    def talk_to(self, program: str) -> set[str]:
        """Checks the echo and the shutdown, and returns the other lines that the server printed."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        server = self.enterContext(subprocess.Popen([self.folder / program], text=True, **pipes))
        self.addCleanup(server.kill)
        first_line = server.stdout.readline()
        self.assertRegex(first_line, r"^Echoing on port \d+$")
        address = ("127.0.0.1", int(first_line.split()[-1]))
        clients = [self.enterContext(socket.create_connection(address, PATIENCE)) for _ in range(4)]
        with ThreadPoolExecutor(1) as writer:
            for client, size in zip(clients, (1, 4096, 4097, 1 << 20), strict=True):
                message = os.urandom(size)
                writer.submit(client.sendall, message)
                with client.makefile("rb") as replies:
                    self.assertEqual(replies.read(size), message)
        # All four are still connected, and silent.
        *others, last_line = server.communicate("\n", PATIENCE)[0].splitlines()
        self.assertEqual((last_line, server.returncode), ("Served 4 connections", 0))
        return set(others)


class CMake(Project):
    def setUp(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        super().setUp()

    def cmake(self, *arguments: str | Path, succeeds: bool = True) -> str:
        return self.run_in(self.folder, "cmake", *arguments, succeeds=succeeds)

    def build(self, *settings: str) -> str:
        self.cmake("-B", "build", "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror", *settings)
        return self.cmake("--build", "build", "--parallel", "2")

    def test_fetch_content_from_a_git_url(self) -> None:
        git = ["git", "-c", "user.name=CI", "-c", "user.email=ci@example.com"]
        for words in ("init --initial-branch=main", "add --all", "commit --message=All"):
            self.run_in(course.root, *git, *words.split())
        self.build(f"-DCOURSE_URL={course.root.as_uri()}")
        self.assertEqual(self.talk_to("build/echo"), set())
        self.cmake("--install", "build", "--prefix", "nothing")
        self.assertFalse((self.folder / "nothing").exists())

    def test_find_package_after_an_install_that_was_moved(self) -> None:
        self.cmake("-S", course.root, "-B", "course")
        self.cmake("--install", "course", "--prefix", self.folder / "first place")
        shutil.rmtree(self.folder / "course")
        prefix = (self.folder / "first place").rename(self.folder / "second place")
        include = prefix / "include/poll_by_poll"
        headers = sorted(path.relative_to(include) for path in include.rglob("*") if path.is_file())
        self.assertCountEqual(
            headers,
            [
                path.relative_to(ROOT)
                for name in ("step*/*.h", "trace/*.h", "tools/trace/trace.h")
                for path in ROOT.glob(name)
            ],
        )
        # No two headers may clash, and none may need a file that wasn't installed.
        includes = "".join(f'#include "{name}"\n' for name in headers)
        (self.folder / "all.cc").write_text(includes + ON_A_RUNTIME)
        self.change("CMakeLists.txt", "echo.cc", "echo.cc all.cc")
        for package_file in prefix.rglob("*.cmake"):
            self.assertNotIn(str(course.root), read(package_file))
        self.build(f"-DCMAKE_PREFIX_PATH={prefix}")
        self.assertEqual(self.talk_to("build/echo"), set())

    def test_the_learners_files_once_they_are_finished(self) -> None:
        settings = [f"-DCOURSE_DIR=../{course.root.name}", "-DPOLL_BY_POLL_MINE=ON"]
        course.write("step01_threads/exercises/my notes.h", "// No exercise.\n")
        self.addCleanup((course.root / "step01_threads/exercises/my notes.h").unlink)
        (self.folder / "second.cc").touch()
        self.change("CMakeLists.txt", "echo.cc", "echo.cc second.cc")
        self.assertIn("code for 0 of", self.cmake("-B", "build", *settings))
        self.solve_two_exercises()
        self.assertIn("code for 2 of", self.cmake("--build", "build", "--parallel", "2"))
        self.assertEqual(self.talk_to("build/echo"), {"my sender"})
        output = self.cmake("-B", "build", "-DPOLL_BY_POLL_REFERENCE=step05/sender")
        self.assertIn("step05/sender, as you asked", output)
        output = self.cmake("-B", "build", "-DPOLL_BY_POLL_REFERENCE=step03/nap", succeeds=False)
        self.assertIn("no exercise 'step03/nap'", output)

    def test_the_learners_files_are_not_installed(self) -> None:
        output = self.cmake("-S", course.root, "-B", "b", "-DPOLL_BY_POLL_MINE=ON", succeeds=False)
        self.assertIn("Only the reference can be installed", output)


class Bazel(Project):
    """Bazel itself would download some rule sets. The course's stubs stand in for them."""

    @classmethod
    def tearDownClass(cls) -> None:
        command = [course.root / "bazelw", "clean", "--expunge"]  # Also stops its server.
        subprocess.run(command, cwd=cls.folder, capture_output=True, check=False)

    def setUp(self) -> None:
        super().setUp()
        for name in ("WORKSPACE", "MODULE.bazel"):
            self.change(name, "../poll-by-poll", f"../{course.root.name}")
        self.stubs = course.root / "third_party/rule_stubs"

    def build(self, *flags: str) -> str:
        command = [course.root / "bazelw", "build", "//:echo", "--repository_disable_download"]
        return self.run_in(self.folder, *command, *flags)

    def build_by_workspace(self, *flags: str) -> str:
        names = ("bazel_skylib", "rules_cc", "rules_python")
        stubs = [f"--override_repository={name}={self.stubs}" for name in names]
        return self.build("--noenable_bzlmod", *stubs, *flags)

    def test_by_workspace(self) -> None:
        course.write("step02_future/exercises/waker.h", "this is } not C++\n")
        self.build_by_workspace()
        self.assertEqual(self.talk_to("bazel-bin/echo"), set())

    def test_by_workspace_on_the_learners_files(self) -> None:
        self.solve_two_exercises()
        self.change("BUILD", '"echo.cc"', '"echo.cc", "second.cc"')
        self.assertIn("code for 2 of", self.build_by_workspace("--define=rt=mine"))
        self.assertEqual(self.talk_to("bazel-bin/echo"), {"my sender"})

    def test_by_module(self) -> None:
        ask = [course.root / "bazelw", "info", "--noenable_bzlmod", "install_base"]
        bazels_own = Path(re.search(r"(?m)^/.*", self.run_in(self.folder, *ask))[0])
        flags = []
        for name in [*STUBBED_MODULES.split(), "platforms"]:
            source, rest = (bazels_own / name, HOST) if name == "platforms" else (self.stubs, "")
            module = shutil.copytree(source, self.folder.with_name("my modules") / name)
            (module / "MODULE.bazel").write_text(f'module(name = "{name}")\n{rest}')
            flags.append(f"--override_module={name}={module}")
        (self.folder / "WORKSPACE").unlink()
        self.build("--enable_bzlmod", "--noenable_workspace", "--registry=file:///dev/null", *flags)
        self.assertEqual(self.talk_to("bazel-bin/echo"), set())
