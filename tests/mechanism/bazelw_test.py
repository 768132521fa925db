"""bazelw, on a PATH that holds only what each test puts there."""

import hashlib
import os
import pwd
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from tools.exercises.course import ROOT

VERSION = (ROOT / ".bazelversion").read_text().strip()
BASICS = "bash cat chmod curl dirname env flock head localedef mkdir mv rm sha256sum touch tr uname"
# As on most systems, Bazel's locale is not installed: it can come only from LOCPATH.
LOCALE = f'#!/bin/sh\n[ -n "$LOCPATH" ] && exec {shutil.which("locale")} "$@"\n'
# It starts its server as Bazel does, and then says what a program that it ran would inherit.
SERVING_BAZEL = f"""#!/bin/sh
[ "$1" = --version ] && echo "bazel {VERSION}" && exit
for argument; do
  case $argument in --server_javabase=*) java=${{argument#*=}}/bin/java ;; esac
done
"$java" --install_base="$HOME/install" --default_system_javabase="$HOME/jdk"
printf "[%s]" "${{LOCPATH-unset}}" "${{LC_ALL-unset}}"
"""


def fake_bazel(name: str, version: str = VERSION) -> str:
    """A script that reports its name and each of its arguments."""
    return (
        f'#!/bin/sh\n[ "$1" = --version ] && echo "bazel {version}" && exit\n'
        f'printf "[%s]" {name} "$@"\n'
    )


class BazelwTest(unittest.TestCase):
    def setUp(self):
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory())) / "my home"
        self.bin = self.home / "bin"
        self.bin.mkdir(parents=True)
        for program in BASICS.split():
            (self.bin / program).symlink_to(shutil.which(program))
        self.install("gcc", f'#!/bin/sh\nexec {shutil.which("gcc")} "$@"\n')
        for name in ("bazelw", ".bazelversion"):
            shutil.copy(ROOT / name, self.home)
        self.install("locale", LOCALE)
        self.releases = self.home / "releases"
        self.folder = self.workspace("course")
        self.environment = {
            "BAZELW_BASE_URL": self.releases.as_uri(),
            "HOME": str(self.home),
            "PATH": str(self.bin),
        }

    def workspace(self, name):
        (self.home / name).mkdir()
        (self.home / name / "WORKSPACE").touch()
        return self.home / name

    def install_java(self, folder, name):
        self.install(
            f"../{folder}/bin/java", f'#!/bin/sh\nprintf "[%s]" {name} "$(locale charmap 2>&1)"\n'
        )

    def install(self, name, script):
        (self.bin / name).parent.mkdir(parents=True, exist_ok=True)
        (self.bin / name).write_text(script)
        (self.bin / name).chmod(0o755)

    def publish_release(self, trusted, release=None):
        release = release or fake_bazel("release")
        (self.releases / VERSION).mkdir(parents=True)
        for arch in ("x86_64", "arm64"):
            (self.releases / VERSION / f"bazel-{VERSION}-linux-{arch}").write_text(release)
        if trusted:
            checksum = hashlib.sha256(release.encode()).hexdigest()
            script = self.home / "bazelw"
            script.write_text(re.sub(r"\b[0-9a-f]{64}\b", checksum, script.read_text()))

    def bazelw(self, *arguments):
        command = [self.home / "bazelw", *(arguments or ("run", "two words"))]
        return subprocess.run(
            command, cwd=self.folder, env=self.environment, capture_output=True, text=True
        )

    def assert_runs(self, name):
        done = self.bazelw()
        self.assertEqual((done.returncode, done.stdout), (0, f"[{name}][run][two words]"), done)

    def assert_refuses(self, message):
        done = self.bazelw()
        self.assertEqual((done.returncode, done.stdout), (1, ""), done)
        self.assertIn(message, done.stderr)
        return done.stderr

    def test_uses_the_pinned_bazel_from_path(self):
        self.install("bazel", fake_bazel("path"))
        self.assert_runs("path")

    def test_uses_bazelisk_from_path(self):
        self.install("bazelisk", fake_bazel("bazelisk", version="anything"))
        self.assert_runs("bazelisk")

    def test_passes_over_another_version(self):
        self.install("bazel", fake_bazel("path", version=VERSION + "0"))
        self.publish_release(trusted=True)
        self.assert_runs("release")

    def test_downloads_the_release_only_once(self):
        self.publish_release(trusted=True)
        self.assert_runs("release")
        shutil.rmtree(self.releases)
        self.assert_runs("release")

    def test_keeps_nothing_of_a_release_with_the_wrong_checksum(self):
        self.publish_release(trusted=False)
        self.assert_refuses("does not have the expected checksum")
        kept = [path.name for path in (self.home / ".cache").rglob("*") if path.is_file()]
        self.assertEqual(kept, ["lock"])

    def test_names_a_download_that_fails(self):
        self.assert_refuses(f"could not download {self.releases.as_uri()}")

    def test_prefers_micromamba_and_tries_again_after_its_failure(self):
        self.publish_release(trusted=True)
        self.install("micromamba", '#!/bin/sh\nmkdir -p "$5/bin"\nexit 1\n')
        self.assert_refuses("micromamba could not install")
        self.install("real", fake_bazel("conda"))
        self.install("micromamba", '#!/bin/sh\nmv "$HOME/bin/real" "$5/bin/bazel-real"\n')
        output = self.bazelw().stdout
        self.assertRegex(output, r"^\[conda\]\[--output_user_root=[^]]+\]\[run\]\[two words\]$")

    def test_a_missing_compiler_gets_one_line(self):
        (self.bin / "gcc").unlink()
        self.assertEqual(self.assert_refuses("install g++ 12 or later").count("\n"), 1)

    def test_a_compiler_without_expected_gets_one_line(self):
        self.install("gcc", f'#!/bin/sh\nexec {shutil.which("gcc")} "$@" -std=c++20\n')
        self.assertEqual(self.assert_refuses("install g++ 12 or later").count("\n"), 1)

    def test_passes_over_the_python_bazelisk(self):
        self.install("bazelisk", "#!/usr/bin/env python3\n")
        self.install("bazel", fake_bazel("path"))
        self.assert_runs("path")

    def test_goes_round_the_launcher_of_a_conda_bazel_on_path(self):
        (self.home / "conda-meta").mkdir()
        self.install("bazel", "#!/bin/sh\nexit 2\n")
        self.install("bazel-real", fake_bazel("conda"))
        root = f"--output_user_root={self.home}/share/bazel"
        self.assertEqual(self.bazelw().stdout, f"[conda][{root}][run][two words]")
        self.assertEqual(self.bazelw("--version").stdout, f"bazel {VERSION}\n")

    def test_uses_the_version_that_is_asked_for(self):
        self.environment["USE_BAZEL_VERSION"] = "9.0.0"
        self.install("bazel", fake_bazel("path", version="9.0.0"))
        self.assert_runs("path")

    def test_runs_no_other_version_than_is_asked_for(self):
        self.environment["USE_BAZEL_VERSION"] = "9.0.0"
        self.install("bazel", fake_bazel("path"))
        self.publish_release(trusted=True)
        self.assert_refuses("USE_BAZEL_VERSION is 9.0.0")

    def test_takes_a_missing_home_from_the_user_database(self):
        self.install("bazelisk", '#!/bin/sh\nprintf %s "$HOME"\n')
        self.environment["HOME"] = ""
        self.assertEqual(self.bazelw().stdout, pwd.getpwuid(os.getuid()).pw_dir)
        del self.environment["HOME"]
        self.assertEqual(self.bazelw().stdout, pwd.getpwuid(os.getuid()).pw_dir)

    def test_names_a_cache_that_it_cannot_write(self):
        self.environment["XDG_CACHE_HOME"] = str(self.home / "bazelw")
        self.assert_refuses("set HOME or XDG_CACHE_HOME")

    def assert_only_the_server_gets_latin1(self, *arguments, java="system"):
        self.install_java("jdk", "system")
        done = self.bazelw(*arguments)
        self.assertEqual(done.stdout, f"[{java}][ISO-8859-1][unset][unset]", done)

    def test_a_chinese_checkout_by_every_route(self):
        self.folder = self.workspace("我的 课程")
        self.publish_release(trusted=True, release=SERVING_BAZEL)
        self.assert_only_the_server_gets_latin1()
        shutil.rmtree(self.releases)
        shutil.rmtree(self.home / ".cache")
        self.install("real", SERVING_BAZEL)
        self.install(
            "micromamba", '#!/bin/sh\nmkdir -p "$5/bin"\nmv "$HOME/bin/real" "$5/bin/bazel-real"\n'
        )
        self.assert_only_the_server_gets_latin1()
        for name in ("bazel", "bazelisk"):
            shutil.rmtree(self.home / ".cache")
            self.install(name, SERVING_BAZEL)
            self.assert_only_the_server_gets_latin1()

    def test_bazels_own_java_comes_before_the_systems(self):
        self.folder = self.workspace("课程")
        self.install("bazel", SERVING_BAZEL)
        self.install_java("install/embedded_tools/jdk", "own")
        self.assert_only_the_server_gets_latin1(java="own")

    def test_chinese_in_the_other_paths_that_bazel_uses(self):
        self.install("bazel", SERVING_BAZEL)
        self.assert_only_the_server_gets_latin1("build", "--disk_cache=/缓存")
        for name in ("TMPDIR", "XDG_CACHE_HOME"):
            self.environment[name] = str(self.home / "临时 目录")
            self.assert_only_the_server_gets_latin1()
            del self.environment[name]

    def test_a_chinese_checkout_behind_an_ascii_link(self):
        self.folder = self.home / "link"
        self.folder.symlink_to(self.workspace("课程"))
        self.environment["PWD"] = str(self.folder)
        self.install("bazel", SERVING_BAZEL)
        self.assert_only_the_server_gets_latin1()

    def test_a_chinese_subfolder_or_argument_restarts_no_server(self):
        self.folder /= "作业"
        self.folder.mkdir()
        self.install("bazel", fake_bazel("path"))
        self.assertEqual(self.bazelw("run", "--", "张 三").stdout, "[path][run][--][张 三]")

    def test_a_system_that_has_the_locale_needs_nothing(self):
        self.folder = self.workspace("课程")
        self.install("locale", "#!/bin/sh\necho ISO-8859-1\n")
        self.install("bazel", fake_bazel("path"))
        self.assert_runs("path")

    def test_names_a_locale_that_it_cannot_make(self):
        self.folder = self.workspace("课程")
        (self.bin / "localedef").unlink()
        self.assert_refuses("needs the locale en_US.ISO-8859-1")
