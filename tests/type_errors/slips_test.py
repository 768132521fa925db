"""What a learner is told when their file doesn't compile, from real runs of both compilers.

COMPILERS names others to try, and SHOW=1 prints every report.
"""

import os
import shutil
import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools.exercises.course import ROOT

COMPILERS = os.environ.get("COMPILERS", "g++ clang++-19").split()
LINKER = "lld" if shutil.which("ld.lld") else "bfd"  # gold crashes on clang's line numbers.
FILE = "step09_slips/exercises/slip.h"
MARK = "// <-"  # On the line that the learner must see first.

POLL = '#include <memory>\n#include "step02_future/poll.h"\nusing Box = std::unique_ptr<int>;\n'
WAKER = '#include "step02_future/waker.h"\n'
ASYNC = '#include "step04_executor/async.h"\nrt::Async<int> nap();\n'
CLASS = """\
namespace rt {

class Counter {
 public:
  int add(int first,
          int second) {  // A brace: {
    if (first > 1'000) {
      return '}';
    }
    return first + second;
  }

 private:
  const char* name_ = "}；";
};

}  // namespace rt
"""


def counter(wrong: str, right: str, marked: str) -> str:
    """CLASS with `wrong` typed for `right`."""
    lines = CLASS.replace(right, wrong).split("\n")
    [index] = [i for i, line in enumerate(lines) if line.startswith(marked)]
    lines[index] += f"  {MARK}"
    return "\n".join(lines)


# Each slip's file, and words of its sentence.
ERRORS = {
    "a copy into Ready": (
        POLL + "rt::Poll<Box> f(Box box) { return rt::Ready{box}; }  // <-",
        "std::move",
    ),
    "a copy inside the standard library": (
        POLL + "#include <vector>\nvoid f(std::vector<Box>& all, Box box) {\n"
        "  all.push_back(box);  // <-\n}",
        "std::move",
    ),
    "a copy in a template": (
        POLL + "struct Parcel { Box box; };\ntemplate <class T> void keep(T& to, T from) {\n"
        "  to = from;  // <-\n}\nvoid f(Parcel& to) { keep(to, Parcel{}); }",
        "std::move",
    ),
    "wake on an lvalue": (WAKER + "void f(rt::Waker w) { w.wake(); }  // <-", "move(waker).wake()"),
    "wake on a const": (WAKER + "void f(const rt::Waker& w) { w.wake(); }  // <-", "wake_by_ref"),
    "no Ready": (POLL + "rt::Poll<int> f() { return 1; }  // <-", "Ready{value}"),
    "no Ready around a call": (
        POLL + "rt::Poll<int> f(rt::Poll<int> inner) { return inner.take(); }  // <-",
        "Ready{value}",
    ),
    "Pending as a type": (
        POLL + "using rt::Pending;\nrt::Poll<int> f() { return Pending; }  // <-",
        "Pending{}",
    ),
    "a conditional": (
        POLL + "rt::Poll<int> f(bool b) { return b ? rt::Ready{1} : rt::Pending{}; }  // <-",
        "Write an if",
    ),
    "the inner Poll": (
        POLL + "rt::Poll<Box> f(rt::Poll<int> inner) { return inner; }  // <-",
        "another type",
    ),
    "an error in a course template": (POLL + "rt::Poll<void> f() { throw 1; }  // <-", "use Unit"),
    "return for co_return": (ASYNC + "rt::Async<int> f() { return 1; }  // <-", "Write co_return"),
    "return in a coroutine": (
        ASYNC + "rt::Async<int> f() {\n  int n = co_await nap();\n  return n;  // <-\n}",
        "co_return for return",
    ),
    "no co_await": (
        ASYNC + "rt::Async<int> f() {\n  int n = nap();  // <-\n  co_return n;\n}",
        "co_await missing",
    ),
    "an open if": (counter("", "    }\n", "    if"), "never closed"),
    "an open function": (counter(";\n\n priv", ";\n  }\n\n priv", "          int"), "never closed"),
    "an open class": (counter("", "};\n", "class"), "never closed"),
    "an open namespace": (counter("", "}  // namespace rt", "namespace"), "never closed"),
    "an extra brace": (counter("  }\n  } \n\n", "  }\n\n", "  } "), "extra '}'"),
    "no semicolon after a class": (CLASS.replace("};\n", "}  // <-\n"), "semicolon"),
    "a full-width semicolon": (counter("second；", "second;", "    return f"), "input method"),
    "a full-width bracket": (counter("if （", "if (", "    if"), "not the ASCII '('"),
    "an open comment": ("struct S {\n  /* // <-\n};\n", "unterminated"),
    "a function never defined": ("int g();\nint n = g();  // <-", "defined nowhere"),
}

# These compile, so the sentence goes above the check's report.
WARNINGS = {
    "never awaited": (
        ASYNC + "rt::Async<int> nap() { co_return 1; }\n"
        "rt::Async<> f() {\n  nap();  // <-\n  co_return;\n}",
        "never awaited",
    ),
    "a combinator never awaited": (
        ASYNC + '#include "step03_combinators/map.h"\nrt::Async<int> nap() { co_return 1; }\n'
        "rt::Async<> f() {\n  nap() | rt::map([](int n) { return n; });  // <-\n  co_return;\n}",
        "never awaited",
    ),
    "no coroutine at all": (ASYNC + "rt::Async<> f() {\n}  // <-", "co_return is missing"),
    "no return": ("int f(int n) {\n  if (n > 0) return 1;\n}  // <-", "without a return"),
}


class SlipsTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.explain = Path(cls.enterClassContext(tempfile.TemporaryDirectory())) / "explain"
        build = ["g++", "-std=c++23", "-iquote.", "tools/explain/main.cc", "-o", cls.explain]
        subprocess.run(build, cwd=ROOT, check=True)

    def verdict(self, compiler, content):
        """The program's exit status, and all that a learner reads of its check."""
        with tempfile.TemporaryDirectory(prefix="my course") as name:
            folder = Path(name)
            for entry in ROOT.iterdir():
                (folder / entry.name).symlink_to(entry)
            (folder / FILE).parent.mkdir(parents=True)
            (folder / FILE).write_bytes(content)
            (folder / "step09_slips/slip.h").touch()
            (folder / "forced.inc").write_text(f'#include "{FILE}"\n')
            (folder / "check.cc").write_text("#include <utility>\nint main() {}\n")
            settings = {"CXX": compiler, "EXPLAIN": str(self.explain), "FORCED": "forced.inc"}
            settings |= {"NAME": "step09/slip", "PROGRAM": "slip", "QUIET": ""}
            flags = ["-std=c++23", "-Wall", "-g1", "-iquote.", "-Wp,-include,forced.inc"]
            in_folder = {"cwd": folder, "capture_output": True, "text": True}
            command = ["tools/bazel/compile.sh", "check.cc", *flags, "--", f"-fuse-ld={LINKER}"]
            build = subprocess.run(command, env=os.environ | settings, check=False, **in_folder)
            self.assertEqual(build.returncode, 0, build.stderr)
            run = subprocess.run(["./slip"], check=False, **in_folder)
            said = (folder / "slip.remarks").read_text() + run.stdout
            if os.environ.get("SHOW"):
                print(f"--- {compiler}\n{said}", flush=True)
            return run.returncode, said

    def expect(self, slips, status):
        cases = [(compiler, name) for name in slips for compiler in COMPILERS]
        with ThreadPoolExecutor(2) as pool:
            verdicts = pool.map(lambda c: self.verdict(c[0], slips[c[1]][0].encode()), cases)
        for (compiler, name), (code, said) in zip(cases, verdicts, strict=True):
            with self.subTest(name, compiler=compiler):
                text, words = slips[name]
                line = text[: text.index(MARK)].count("\n") + 1
                self.assertEqual(code, status, said)
                self.assertRegex(said, rf"\A(Remark: )?{FILE}:{line}: ")
                self.assertIn(words, said)
                self.assertNotIn("[with ", said)
                self.assertLessEqual(said.count("\n"), 9, said)

    def test_an_error_starts_at_the_learners_line_and_has_its_sentence(self):
        self.expect(ERRORS, 1)

    def test_a_slip_that_only_warns_still_compiles(self):
        self.expect(WARNINGS, 0)

    def test_a_file_from_windows_has_the_same_line(self):
        text, words = ERRORS["an open if"]
        self.expect({"CRLF and a BOM": ("\ufeff" + text.replace("\n", "\r\n"), words)}, 1)

    def test_utf16_is_named(self):
        for compiler in COMPILERS:
            for encoding in ("utf-16", "utf-16-be"):
                _, said = self.verdict(compiler, (WAKER + CLASS).encode(encoding))
                self.assertRegex(said, rf"\A{FILE}:1: .*saved as UTF-16")

    def test_braces_that_are_no_code_are_not_blamed(self):
        text = CLASS + '#if 0\n{\n#endif\nauto* raw = R"x(\n{")x";\nint n = oops;  // <-\n'
        self.expect({"a name": (text, "oops")}, 1)
