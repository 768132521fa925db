"""Builds small books with the real mdBook."""

import re

from tests.docs import refresh_test
from tools.book import builder
from tools.docs.project import DocsError


class BookTest(refresh_test.Scratch):
    def build(self, front_page: str) -> None:
        self.put("README.md", f"# Front\n\n{front_page}\n")
        builder.build(self.root, self.root / "book")

    def test_links_lead_to_pages_sources_and_folders(self) -> None:
        self.put("step01_a/README.md", "# One\n\n## 一、异步 `g++`\n\n[back](../README.md#front)\n")
        self.put("tools/notes.md", "# Notes\n")
        self.build("[a](step01_a#一异步-g) [b](a.h#L3) [c](step01_a/exercises) [d](tools/notes.md)")
        self.assertIn("template &lt;typename T", self.get("book/a.h.html"))
        self.assertIn('href="exercises/map.h.html"', self.get("book/step01_a/exercises.html"))
        self.assertIn("tools/notes.html", self.get("book/toc.html"))

    def test_sittings_come_in_order_under_their_step(self) -> None:
        for name in ("1_a/README", "1_a/10-z", "1_a/2-y", "2_b/README", "2_b/1-x"):
            self.put(f"step0{name}.md", "# Title\n")
        self.build("")
        shape = re.findall(r'</?ol|(?<=href="step0)[^.]+', self.get("book/toc.html"))
        self.assertEqual(
            " ".join(shape),
            "<ol 1_a/index <ol 1_a/2-y 1_a/10-z </ol 2_b/index <ol 2_b/1-x </ol </ol",
        )

    def test_a_run_is_embedded_as_data(self) -> None:
        self.put("docs/runs/t.json", refresh_test.trace(name="</script><b>"))
        self.build("<!-- player t 'title=\"<i>' //demo -->\nOnly for GitHub\n<!-- end -->\nAfter")
        page = self.get("book/index.html")
        self.assertIn(r"\u003c/script>\u003cb>", page)
        self.assertIn("<p>After</p>", page)
        self.assertNotIn("Only for GitHub", page)

    def test_what_would_not_work_offline_is_refused(self) -> None:
        for page, cause in {
            "![a](https://example.com/a.png)": "would fetch",
            "[a](missing.h)": "dead link",
            "[a](#missing)": "dead link",
            "A Poll<T> outside backticks": "mdbook says",
        }.items():
            with self.subTest(page), self.assertRaisesRegex(DocsError, cause):
                self.build(page)

    def test_only_an_earlier_book_is_replaced(self) -> None:
        self.put("book/mine.txt", "precious")
        with self.assertRaisesRegex(DocsError, "left alone"):
            self.build("First")
        self.assertEqual(self.get("book/mine.txt"), "precious")
        (self.root / "book/mine.txt").unlink()
        self.build("First")
        self.build("Second")
        self.assertIn("Second", self.get("book/index.html"))
