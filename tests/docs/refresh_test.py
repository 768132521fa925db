"""Drives tools/docs/refresh on a scratch repository whose programs are shell scripts."""

import contextlib
import io
import json
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from tools.docs import command, markdown

HEADER = """\
// What this is.
#ifndef A_H_
#define A_H_

namespace rt {

class Box;

/// Holds one thing.
template <typename T = int>
  requires(sizeof(T) > 0)
class [[nodiscard]] Box {
 public:
  /// Braces in text, like }, don't count.
  const char* brace() const { return "}"; }

  Poll<std::function<void()>> poll(Context& cx) {
    // [exercise] Poll it.
    return secret_answer(cx);
    // [end]
  }

 private:
  // [exercise: members] Keep it.
  int secret_member_ = 1'000;
  // [end]
};

inline void twice(int) {}
inline void twice(char) {
  // [region inner]
  if (true) {
    work();
  }
  // [endregion]
}

}  // namespace rt

#endif  // A_H_
"""
EXERCISES = """EXERCISES = {
    "step01_a": [{"name": "map", "title": "A <T>", "page": "README.md", "section": "Map"}],
}"""
CHAPTER = "# One\n\n## Map\n\n<!-- exercise step01/map -->\n"


def trace(name: str = "nap", end: str = "done", time: float = 5000, polls: int = 1) -> str:
    task = {"thread": 0, "task": 0, "wakers": 0}
    turn = [
        {"kind": "poll", "t": 1, "state": "running", **task},
        {"kind": "pending", "t": 2, "state": "waiting", **task},
        {"kind": "wake", "t": time, "state": "queued", "cause": "timer", **task},
    ]
    scene: dict[str, Any] = {"slug": "s", "title": "S", "duration": time, "events": turn * polls}
    scene |= {"threads": [{"name": "main"}], "tasks": [{"name": name, "state": end}]}
    scene["totals"] = {"dropped": 0, "threads": 1, "tasks": 1, "polls": polls, "wakes": polls}
    return json.dumps({"traceEvents": [{}], "run": {"version": 1, "scenes": [scene]}})


class Scratch(unittest.TestCase):
    def setUp(self) -> None:
        folder = self.enterContext(tempfile.TemporaryDirectory(prefix="a path "))
        self.root = Path(folder).resolve()
        subprocess.run(["git", "init", "-q", folder], check=True)
        self.put("a.h", HEADER)
        self.put("tools/exercises.bzl", EXERCISES)
        self.put("step01_a/exercises/map.h", "")
        self.program("bazelw", 'echo "$@" >> builds')

    def put(self, name: str, text: str) -> None:
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text, newline="")

    def get(self, name: str = "page.md") -> str:
        return (self.root / name).read_bytes().decode()

    def program(self, name: str, script: str) -> None:
        self.put(name, f"#!/bin/sh\n{script}\n")
        (self.root / name).chmod(0o755)

    def demo_prints(self, text: str) -> None:
        self.put("printed", text)
        self.program("bazel-bin/demo/demo", "cat printed")

    def demo_traces(self, text: str) -> None:
        self.put("traced", text)
        self.program("bazel-bin/demo/demo", 'for last; do :; done; cp traced "$last"')

    def refresh(self, *flags: str, page: str = "page.md") -> str:
        """Returns the problems that the command reports."""
        errors = io.StringIO()
        pages = [str(self.root / page)] if page else []
        with contextlib.redirect_stderr(errors), contextlib.redirect_stdout(io.StringIO()):
            status = command.main([*flags, *pages], self.root)
        self.assertEqual(status, 1 if errors.getvalue() else 0)
        return errors.getvalue()

    def problems(self, directive: str) -> str:
        self.put("page.md", f"<!-- {directive} -->\n")
        return self.refresh()

    def filled(self, directive: str) -> str:
        self.assertEqual(self.problems(directive), "")
        return self.get().split("\n", 1)[1]


class CodeTest(Scratch):
    def code(self, options: str) -> str:
        return self.filled(f"code a.h {options}").split("```")[1].removeprefix("cpp\n")

    def test_a_class_comes_with_its_comment_and_without_its_answers(self) -> None:
        code = self.code("symbol=Box")
        self.assertTrue(code.startswith("/// Holds one thing.\ntemplate"), code)
        self.assertTrue(code.endswith("  // ... yours to write ...\n};\n"), code)
        self.assertNotIn("secret", code)

    def test_the_link_to_an_answer_says_so_and_offers_the_starter(self) -> None:
        self.put("step01_a/map.h", HEADER)
        warning = "shows the answer. [Its starter](step01_a/exercises/map.h)"
        self.assertIn(warning, self.filled("code step01_a/map.h symbol=Box"))
        self.assertNotIn("starter", self.filled("code a.h symbol=Box"))

    def test_selections(self) -> None:
        inner = "if (true) {\n  work();\n}\n"
        for options, expected in {
            "symbol=Box::brace comments=no": 'const char* brace() const { return "}"; }\n',
            "symbol=twice nth=1": "inline void twice(int) {}\n",
            "region=inner": inner,
            'from="if (true)"': inner,
            'from="if (true)" to=work': "if (true) {\n  work();\n",
            'from="if (true)" until=work': "if (true) {\n",
        }.items():
            with self.subTest(options):
                self.assertEqual(self.code(options), expected)
        self.assertIn("yours to write", self.code("symbol=Box::poll"))
        self.assertEqual(self.code("symbol=twice").count("void twice"), 2)
        self.assertTrue(self.code("").startswith("namespace rt {"))

    def test_bad_directives_name_their_cause(self) -> None:
        for directive, cause in {
            "code a.h from=secret_answer": "inside an exercise's hole",
            "code a.h symbol=Box::secret_member_": "inside an exercise's hole",
            "code a.h symbol=Missing": "no symbol 'Missing'",
            "code a.h from=twice": "2 lines contain",
            "code a.h symbl=Box": "unknown option",
            "code b.h": "can't read",
            "code a.h 'open": "No closing quotation",
            "exercise step01/mop": "no exercise 'step01/mop'",
            "output --scene x": "//target is missing",
            "timeline ../up caption=x //demo": "names a file",
        }.items():
            with self.subTest(directive):
                self.assertIn(cause, self.problems(directive))
                self.assertEqual(self.get(), f"<!-- {directive} -->\n")

    def test_check_reports_drift_and_refresh_mends_only_the_block(self) -> None:
        self.put("page.md", "Before\r\n<!-- code a.h region=inner -->\r\nAfter\r\n")
        self.assertEqual(self.refresh() + self.refresh("--check"), "")
        before = self.get()
        self.put("a.h", HEADER.replace("work()", "rest()"))
        self.assertIn("page.md:2: code has drifted", self.refresh("--check"))
        self.assertEqual(self.get(), before)
        self.assertEqual(self.refresh(), "")
        self.assertEqual(self.get(), before.replace("work()", "rest()"))
        self.assertTrue(before.startswith("Before\r\n") and before.endswith("-->\r\nAfter\r\n"))

    def test_a_directive_in_a_code_block_is_only_text(self) -> None:
        self.put("page.md", "```\n<!-- code missing.h -->\n```\n")
        self.assertEqual(self.refresh("--check"), "")


class OutputTest(Scratch):
    def test_what_may_vary(self) -> None:
        for options, first, same, different in [
            ("", "took 9 ms, 3 polls", "took  1.2 s, 3 polls", "took 9 ms, 4 polls"),
            ("", "port 1 at a.h:3", "port 22 at a.h:44", "port 1 at b.h:3"),
            ("", " 0.09  ●  main polls", "10.20  ●  main polls", " 0.09  ■  main polls"),
            ("vary=numbers", "3 polls", "4,000 polls", "3 wakes"),
            ("vary=order", "a\nb\nb", "b\na\nb", "a\nb"),
            ("vary=repeats", "a\nb\nb", "b\na", "a"),
            ("vary=drawing", "● main, 1 park", "┊ ● main, 2 parks", "● other, 1 park"),
            ("vary=all expect=ok", "ok 1", "quite ok", "failed"),
            ("'mask=One|Two'", "One did", "Two did", "Three did"),
        ]:
            with self.subTest(options or first):
                self.demo_prints(first)
                self.assertIn(first, self.filled(f"output {options} //demo"))
                self.demo_prints(same)
                self.assertEqual(self.refresh("--check") + self.refresh(), "")
                self.assertIn(first, self.get())
                self.demo_prints(different)
                self.assertNotEqual(self.refresh("--check"), "")

    def test_one_odd_run_is_not_drift(self) -> None:
        self.demo_prints("usual")
        self.filled("output //demo")
        self.program(
            "bazel-bin/demo/demo", "if mkdir once 2>&-; then echo odd; else echo usual; fi"
        )
        self.assertEqual(self.refresh("--check"), "")

    def test_selection_and_command_line(self) -> None:
        self.demo_prints("a\nb\n```\nd\ne\nf\n")
        self.assertEqual(
            self.filled("output from=b until=f head=2 tail=1 //demo --name 'x y'"),
            "````text\n$ ./bazelw run //demo -- --name 'x y'\nb\n```\n...\ne\n````\n<!-- end -->\n",
        )

    def test_a_failing_program_or_build_is_a_problem(self) -> None:
        self.program("bazel-bin/demo/demo", "echo broken; exit 3")
        self.assertIn("exit status 3", self.problems("output //demo"))
        self.assertIn("broken", self.filled("output exit=3 //demo"))
        self.program("bazelw", "echo no compiler >&2; exit 1")
        self.assertIn("no compiler", self.refresh("--check"))

    def test_failure_shows_the_report_of_a_check_that_must_fail(self) -> None:
        self.program("bazel-bin/tests/step01/map_asan", "echo ./step01_a/map.h: lost; exit 1")
        shown = "$ ./bazelw test //tests/step01:map\nstep01_a/map.h: lost\n```"
        self.assertIn(shown, self.filled("failure step01/map"))
        self.program("bazel-bin/tests/step01/map_asan", "echo passed")
        self.assertIn("exit status 0", self.refresh("--check"))

    def test_one_build_serves_every_block(self) -> None:
        self.demo_prints("x")
        self.program("bazel-bin/demo/other", "echo y")
        self.put("page.md", "<!-- output //demo -->\n<!-- output //demo:other -->\n")
        self.assertEqual(self.refresh(), "")
        self.assertRegex(self.get("builds"), r"\Abuild .* //demo //demo:other\n\Z")


class TraceTest(Scratch):
    def test_timing_may_vary_but_not_how_a_task_ends(self) -> None:
        for directive, file in {
            "timeline t caption=T //demo": "docs/img/t.svg",
            "player t //demo vs u //demo --other": "docs/runs/u.json",
        }.items():
            with self.subTest(directive):
                self.demo_traces(trace())
                self.filled(directive)
                before = self.get(file)
                self.demo_traces(trace(time=9000, polls=2))
                self.assertEqual(self.refresh("--check") + self.refresh(), "")
                self.assertEqual(self.get(file), before)
                self.demo_traces(trace(end="waiting"))
                self.assertIn("+task nap: waiting", self.refresh("--check"))
                self.assertEqual(self.refresh(), "")
                (self.root / file).unlink()
                self.assertIn("drifted", self.refresh("--check"))

    def test_vary_nothing_counts_polls(self) -> None:
        self.demo_traces(trace())
        self.assertIn("--trace t.html", self.filled("player t vary=nothing //demo"))
        self.demo_traces(trace(polls=2))
        self.assertIn("drifted", self.refresh("--check"))

    def test_lanes_can_be_chosen_by_name(self) -> None:
        self.demo_traces(trace())
        self.filled("timeline t caption=T lanes=^nap //demo")
        self.assertIn(">nap<", self.get("docs/img/t.svg"))
        self.assertNotIn("thread main", self.get("docs/img/t.svg"))

    def test_names_stay_text_in_a_picture(self) -> None:
        self.demo_traces(trace(name="<script>&\x01"))
        for axis in ("events", "time"):
            self.filled(f"timeline t axis={axis} 'caption=a < b' //demo")
            picture = ElementTree.fromstring(self.get("docs/img/t.svg"))
            texts = {node.text for node in picture.iter() if node.tag.endswith("text")}
            self.assertLessEqual({"<script>& ", "a < b", "timer", "5 ms"}, texts)


class SittingTest(Scratch):
    def faults(self, text: str, name: str = "1-a.md") -> str:
        self.put("step01_a/README.md", "[A](1-a.md#top)\n")
        self.put(f"step01_a/{name}", text)
        return self.refresh("--check", page=f"step01_a/{name}")

    def test_a_sitting_is_short_and_its_overview_links_it(self) -> None:
        self.assertEqual(self.faults("line\r\n" * 450), "")
        self.assertIn("1-a.md: 451 lines", self.faults("line\n" * 451))
        self.assertIn("README.md, doesn't link to it", self.faults("", "2-b.md"))
        self.assertEqual(self.faults("**Predict.**\n" * 451, "my-notes.md"), "")

    def test_every_predict_has_a_fold_out_of_its_own(self) -> None:
        ask, fold = "**Predict.** Why?\n\n", "<details><summary>Answer</summary>\n\n</details>\n\n"
        self.assertEqual(self.faults(f"{ask}```sh\n# No heading\n```\n\n{fold}{ask}{fold}"), "")
        for rest in ("So.\n", f"## Next\n\n{fold}", ask + fold, f"```\n{fold}```\n"):
            with self.subTest(rest):
                self.assertRegex(self.faults(ask + rest), r"\Astep01_a/1-a.md:1: no fold-out.*\n\Z")


class LinkTest(Scratch):
    def test_anchors_follow_github(self) -> None:
        page = "# The g++ 12 traps\n## `Async<T>` and _co_ `co_await`\n## 一、异步\n"
        page += "## A\n## A\n```\n# No\n```"
        expected = {"the-g-12-traps", "asynct-and-co-co_await", "一异步", "a", "a-1"}
        self.assertEqual(markdown.anchors(page), expected)

    def test_only_dead_links_are_reported(self) -> None:
        self.put("docs/a b.md", "# 异步\n")
        good = "[a](docs/a%20b.md#%E5%BC%82%E6%AD%A5) [b](a.h#L3) [c](https://example.com) `[x](y)`"
        self.put("page.md", f'# T\n{good} [t](#t)\n[d](#gone)\n![e](e.svg)\n<img src="f.svg">\n')
        lines = [line.split(": ")[:2] for line in self.refresh().splitlines()]
        dead = [
            [f"page.md:{n}", f"dead link {x}"] for n, x in enumerate(["#gone", "e.svg", "f.svg"], 3)
        ]
        self.assertEqual(lines, dead)

    def test_links_are_rewritten_and_their_likenesses_in_code_are_not(self) -> None:
        page = """\
`[a](x)` [a]({0}) [![b]({0})]({0} "title") \\[c](y) [d][label] <https://example.com> [e]()

| `[a](x)` | [a]({0}) |
|---|---|
| [`a`]({0}) | <img alt="a=b" src='{0}'> |

> - [over
>   two lines](
>   {0})
>
>   ```
>   [a](x)
>   ```

    [indented code](x)

<!-- [a](x) <a href="x"> -->

[label]: {0}
"""
        changed = markdown.rewrite_links(
            page.format("x"), lambda old: old.destination and old.destination + ".html"
        )
        self.assertEqual(changed, page.format("x.html"))

    def test_a_destination_is_read_as_commonmark_spells_it(self) -> None:
        page = r'[a](<a b.md>) [b](a\_(1).md) [c](异步.md) <a href="a&amp;b.md">d</a>'
        found = [link.destination for link in markdown.links(page)]
        self.assertEqual(found, ["a b.md", "a_(1).md", "异步.md", "a&b.md"])

    def test_an_underlined_heading_and_an_id_are_anchors(self) -> None:
        page = 'A [b](c)\n===\n\n<a id="here"></a> `<a id="no">`\n\n<!--\n# No\n-->\n'
        self.assertEqual(markdown.anchors(page), {"a-b", "here"})

    def test_a_cited_test_must_exist(self) -> None:
        self.put("a_test.cc", "TEST(Map, Waits) {}\n")
        self.put("page.md", "[`Map.Waits`](a_test.cc) [`Map.Gone`](a_test.cc)\n")
        self.assertEqual(self.refresh().strip(), "page.md: a_test.cc has no test Map.Gone")

    def test_messages_sections_boxes_and_saved_runs(self) -> None:
        self.put("step01_a/README.md", CHAPTER)
        self.put("kit.cc", '"Reread step01_a/README.md#map."')
        self.assertEqual(self.refresh(page=""), "")
        self.assertIn(r"`step01/map`: A \<T\>", self.get("step01_a/README.md"))
        self.put("step01_a/README.md", "## Maps\n")
        self.put("docs/runs/old.json", "{}")
        problems = self.refresh("--check", page="")
        self.assertIn("kit.cc:1: dead link step01_a/README.md#map", problems)
        self.assertIn("no heading 'Map'", problems)
        self.assertIn("no <!-- exercise step01/map -->", problems)
        self.assertIn("old.json: no player shows this run", problems)
