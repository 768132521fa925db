"""Uses the book as a reader does, opened from disk. Run it by tests/book/ci."""

import json
import tempfile
import unittest
from pathlib import Path
from typing import Any

from tests.player.browser import Browser
from tools.book import builder
from tools.docs import project

PHONE = 390
WAKERS = "step02_future/2-wakers.html"

book: Path
browser: Browser


def setUpModule() -> None:
    global book, browser
    folder = tempfile.TemporaryDirectory(prefix="a path ", ignore_cleanup_errors=True)
    scratch = Path(unittest.enterModuleContext(folder))
    book = scratch / "book"
    builder.build(project.ROOT, book)
    browser = Browser(scratch / "profile")
    unittest.addModuleCleanup(browser.close)


def each(selector: str, expression: str) -> list[Any]:
    """The value of `expression` for each `node` that `selector` matches."""
    nodes = f"[...document.querySelectorAll({json.dumps(selector)})]"
    return list(browser.evaluate(f"{nodes}.map(node => {expression})"))


def pages_with(text: str) -> list[Path]:
    return [page for page in sorted(book.glob("step*/*.html")) if text in project.read(page)]


class ReaderTest(unittest.TestCase):
    def tearDown(self) -> None:
        browser.evaluate("0")  # Collects whatever the page has reported so far.
        complaints, browser.complaints = browser.complaints, []
        self.assertEqual(complaints, [])


class PlayerTest(ReaderTest):
    def test_every_step_has_a_run_and_every_run_plays(self) -> None:
        pages, lost = pages_with('class="pbp-player"'), []
        self.assertEqual({page.parent for page in pages}, set(book.glob("step*/")))
        for page in pages:
            with self.subTest(page.name):
                browser.open(page, width=PHONE)
                steps = """Array.from({length: Math.min(80, node.querySelector("input").max)}, () =>
                    (node.querySelector(".pbp-do-forward").click(), node.innerHTML))"""
                garbled = rf"{steps}.filter(text => /undefined|NaN|\[object/.test(text)).length"
                self.assertEqual(set(each(".pbp-player", garbled)), {0})
                each(".pbp-do-last", "node.click()")
                lost += browser.texts(".pbp-lost")
                self.assertEqual(
                    set(each(".pbp-player", "node.scrollWidth - node.clientWidth")), {0}
                )
        self.assertTrue(lost, "no sitting shows a lost wake-up")

    def test_keys_go_to_the_focused_one_of_two_players_side_by_side(self) -> None:
        browser.open(pages_with('class="pbp-pair"')[0], scheme="dark")
        browser.click(".pbp-pair > :last-child .pbp-sentence")
        browser.evaluate('addEventListener("keydown", () => (window.escaped = true)); 0')
        browser.press(*["ArrowRight"] * 9, "ArrowLeft")
        browser.screenshot("book-pair")
        positions = each(".pbp-player input[type=range]", "+node.value")
        self.assertEqual([position for position in positions if position], [8])
        self.assertIsNone(browser.evaluate("window.escaped"), "the book would turn its page")
        left, right, *_ = each(".pbp-pair > *", "node.getBoundingClientRect().toJSON()")
        self.assertEqual(left["top"], right["top"])
        self.assertLess(left["right"], right["left"])


class PageTest(ReaderTest):
    def test_a_generated_block_is_hidden_until_its_fold_out_opens(self) -> None:
        browser.open(book / WAKERS)
        self.assertFalse(each("details pre", "node.checkVisibility()")[0])
        browser.click("main details > summary")
        browser.screenshot("book-answer")
        self.assertTrue(each("details pre", "node.checkVisibility()")[0])
        self.assertIn("vtable: clone", browser.texts("details[open] pre")[0])

    def test_a_link_to_a_source_file_shows_the_file(self) -> None:
        name = "step02_future/exercises/waker.h"
        browser.open(book / WAKERS)
        self.assertIn((book / f"{name}.html").as_uri(), each("main a", "node.href"))
        browser.open(book / f"{name}.html", scheme="dark")
        browser.screenshot("book-source")
        self.assertEqual(
            browser.texts(".language-cpp"), [project.read(project.ROOT / name).rstrip()]
        )
        self.assertTrue(browser.texts(".hljs-keyword"))


class SearchTest(ReaderTest):
    def test_search(self) -> None:
        browser.open(book / "index.html")
        browser.press("s")
        browser.wait_until('window.search.doc_urls && document.activeElement.type == "search"')
        browser.press(*"vtable")
        browser.wait_until("""document.querySelector('.searchresults-outer a[href*="step02"]')""")
